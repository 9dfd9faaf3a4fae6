"""Splitting words into a pretrained encoder's subwords."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import tokenizers
import transformers
from tokenizers import models, normalizers, pre_tokenizers, processors
from transformers.utils import is_protobuf_available, is_sentencepiece_available

from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.nn.pretrained import configuration, hub
from zengo.nn.pretrained.configuration import EncoderConfig

_MOST_SUBWORDS = 24  # Of one word; only its first is read out.
_MOST_CHARACTERS = 2048  # Of one word; far more than those subwords can span.
_WORDS_AT_ONCE = 1024  # The tokenizer's own results take over 100 bytes a character.
_SHORTEST_WINDOW = 4  # In subwords. Windows overlap by half, and words are taken from the middle.
_LONGEST_CAUSE = 100  # Characters; one such message lists every converter.


class Subwords(NamedTuple):
    """A tokenizer, and how its model wants a window of subwords framed."""

    #: A tokenizer of the library `tokenizers`.
    tokenizer: Any
    #: The ids of the special tokens that go before a window, and of those that go after it.
    opening: list[int]
    closing: list[int]
    #: The id that stands for a word of which the tokenizer makes nothing.
    unknown: int
    #: The most subwords in a window, not counting the special tokens.
    window_size: int

    @property
    def framing(self) -> list[Any]:
        """The fields other than the tokenizer, as a model file holds them."""
        return [self.opening, self.closing, self.unknown, self.window_size]

    @classmethod
    def download(cls, name: str, config: EncoderConfig) -> Self:
        """Read the tokenizer of a model on the hub, or in a folder."""
        with hub.loading_errors(name):
            wrapper = _auto_tokenizer(name)
            tokenizer = _backend_of(wrapper)
            vocabulary = tokenizer.get_vocab()
            if len(vocabulary) <= len(wrapper.all_special_tokens):
                raise InputError("it has no tokenizer, or one with no vocabulary")
            if max(vocabulary.values()) >= config["vocab_size"]:
                raise InputError("its tokenizer has more subwords than the model has vectors")
            opening, closing = _special_tokens(tokenizer, wrapper)
            positions = min(configuration.position_limit(config), wrapper.model_max_length)
            subwords = cls(
                tokenizer,
                opening,
                closing,
                unknown=wrapper.unk_token_id or 0,
                window_size=positions - len(opening) - len(closing),
            )
            # Training uses just what loading will give, and so meets any fault in that now.
            return cls.restore(tokenizer.to_str(), subwords.framing, config)

    @classmethod
    def restore(cls, text: str, framing: Sequence[Any], config: EncoderConfig) -> Self:
        """Rebuild from what a model file holds: the tokenizer as JSON, and the `framing`."""
        configuration.require_supported(config)
        with configuration.rebuilding_errors(config):
            tokenizer = tokenizers.Tokenizer.from_str(text)
        opening, closing, unknown, window_size = framing
        ids = [*opening, *closing, unknown, *tokenizer.get_vocab().values()]
        require(configuration.is_text_encoder(config["model_type"]), "encoder")
        require(window_size >= _SHORTEST_WINDOW, "window")
        require(0 <= min(ids) <= max(ids) < config["vocab_size"], "tokenizer")
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A word such as "[SEP]" stays text.
        return cls(tokenizer, opening, closing, unknown, window_size)

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """Return the ids of each word's first subwords, of which there is at least one."""
        subwords = []
        for first in range(0, len(words), _WORDS_AT_ONCE):
            # Each word is a text of its own, so that its subwords do not depend on its neighbours.
            texts = [[_readable(word)] for word in words[first : first + _WORDS_AT_ONCE]]
            encodings = self.tokenizer.encode_batch(
                texts, is_pretokenized=True, add_special_tokens=False
            )
            subwords += [each.ids[:_MOST_SUBWORDS] or [self.unknown] for each in encodings]
        return subwords


def _readable(word: str) -> str:
    """Return the start of a word, without the lone surrogates that a tokenizer would refuse."""
    return word[:_MOST_CHARACTERS].encode(errors="replace").decode()


def _auto_tokenizer(name: str) -> Any:
    """Return transformers' own tokenizer, which mostly wraps one of the library `tokenizers`."""
    try:
        # `do_word_tokenize` is for Japanese BERT, which would otherwise need MeCab.
        return transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, add_prefix_space=True, do_word_tokenize=False
        )
    except Exception as error:  # The libraries raise every kind, even the plainest.
        cause = configuration.error_summary(error)
        # Without these, transformers tries other formats and reports the last of them.
        if not (is_sentencepiece_available() and is_protobuf_available()):
            cause = f"it may need pip install sentencepiece protobuf: {cause[:_LONGEST_CAUSE]}"
        raise InputError(f"its tokenizer cannot be read; {cause}") from error


def _backend_of(wrapper: Any) -> Any:
    """Return a tokenizer of the `tokenizers` library, which is data that a model file can hold."""
    if wrapper.is_fast:
        return wrapper.backend_tokenizer
    if isinstance(wrapper, transformers.BertJapaneseTokenizer):
        return _japanese_backend(wrapper)
    raise InputError(f"a model file cannot hold its {type(wrapper).__name__}, which is Python code")


def _japanese_backend(wrapper: Any) -> Any:
    """Return the equal of a `BertJapaneseTokenizer`, for text that is already split into words."""
    vocabulary = wrapper.get_vocab()
    unknown = str(wrapper.unk_token)
    if wrapper.subword_tokenizer_type == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token=unknown))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif wrapper.subword_tokenizer_type == "character":
        tokenizer = tokenizers.Tokenizer(models.WordLevel(vocabulary, unk_token=unknown))
        each_character = pre_tokenizers.Split(tokenizers.Regex("."), "isolated")
        splitters = [pre_tokenizers.WhitespaceSplit(), each_character]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    else:
        raise InputError(f"its Japanese tokenizer uses {wrapper.subword_tokenizer_type}")
    lowering = [normalizers.Lowercase()] if wrapper.do_lower_case else []
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), *lowering])
    tokenizer.post_processor = processors.BertProcessing(
        (str(wrapper.sep_token), wrapper.sep_token_id),
        (str(wrapper.cls_token), wrapper.cls_token_id),
    )
    return tokenizer


def _special_tokens(tokenizer: Any, wrapper: Any) -> tuple[list[int], list[int]]:
    """Return the ids that a tokenizer puts before a text, and those that it puts after it."""
    tokenizer.no_padding()
    example = tokenizer.encode(["a"], is_pretokenized=True)
    of_the_word = [place for place, word in enumerate(example.word_ids) if word is not None]
    opening = example.ids[: of_the_word[0]]
    closing = example.ids[of_the_word[-1] + 1 :]
    if not (opening or closing) and None not in (wrapper.cls_token_id, wrapper.sep_token_id):
        # transformers 5.0 forgets these when it converts a SentencePiece model.
        return [wrapper.cls_token_id], [wrapper.sep_token_id]
    return opening, closing
