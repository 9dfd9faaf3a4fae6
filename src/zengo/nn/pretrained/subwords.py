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
from zengo.nn.pretrained.configuration import Config

_MOST_SUBWORDS = 24  # Of one word; only its first is read out.
_MOST_CHARACTERS = 2048  # Of one word; far more than those subwords can span.
_WORDS_AT_ONCE = 1024  # The tokenizer's own results take over 100 bytes a character.
_SHORTEST_WINDOW = 4
_LONGEST_CAUSE = 100  # Characters; one such message lists every converter.


class Subwords(NamedTuple):
    """A tokenizer, and how its model wants a window of subwords framed."""

    tokenizer: Any
    opening: list[int]
    closing: list[int]
    unknown: int
    longest: int

    @classmethod
    def download(cls, name: str, config: Config) -> Self:
        """Read the tokenizer of a model on the hub, or in a folder."""
        with hub.fetching(name):
            full = _auto_tokenizer(name)
            tokenizer = _backend_of(full)
            if len(tokenizer.get_vocab()) <= len(full.all_special_tokens):
                raise InputError("it has no tokenizer, or one with no vocabulary")
            if max(tokenizer.get_vocab().values()) >= config["vocab_size"]:
                raise InputError("its tokenizer has more subwords than the model has vectors")
            opening, closing = _frame_of(tokenizer)
            if not (opening or closing) and None not in (full.cls_token_id, full.sep_token_id):
                # transformers 5.0 forgets these when it converts a SentencePiece model.
                opening, closing = [full.cls_token_id], [full.sep_token_id]
            positions = min(configuration.position_limit(config), full.model_max_length)
            longest = positions - len(opening) - len(closing)
            framing = [opening, closing, full.unk_token_id or 0, longest]
            return cls.restore(tokenizer.to_str(), framing, config)

    @classmethod
    def restore(cls, text: str, framing: Sequence[Any], config: Config) -> Self:
        """Rebuild from a model file: the tokenizer as JSON, and the other fields in order."""
        configuration.require_supported(config)
        with configuration.rebuilding(config):
            tokenizer = tokenizers.Tokenizer.from_str(text)
        made = cls(tokenizer, *framing)
        ids = [*made.opening, *made.closing, made.unknown, *tokenizer.get_vocab().values()]
        require(configuration.is_text_encoder(config["model_type"]), "encoder")
        require(made.longest >= _SHORTEST_WINDOW, "window")
        require(0 <= min(ids) <= max(ids) < config["vocab_size"], "tokenizer")
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A word such as "[SEP]" stays text.
        return made

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each word's first subwords, of which there is at least one."""
        subwords = []
        for first in range(0, len(words), _WORDS_AT_ONCE):
            texts = [
                [word[:_MOST_CHARACTERS].encode(errors="replace").decode()]
                for word in words[first : first + _WORDS_AT_ONCE]
            ]
            found = self.tokenizer.encode_batch(
                texts, is_pretokenized=True, add_special_tokens=False
            )
            subwords += [each.ids[:_MOST_SUBWORDS] or [self.unknown] for each in found]
        return subwords


def _auto_tokenizer(name: str) -> Any:
    try:
        # `do_word_tokenize` is for Japanese BERT, which would otherwise need MeCab.
        return transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, add_prefix_space=True, do_word_tokenize=False
        )
    except Exception as error:  # The libraries raise every kind, even the plainest.
        cause = configuration.summary_of(error)
        # Without these, transformers tries other formats and reports the last of them.
        if not (is_sentencepiece_available() and is_protobuf_available()):
            cause = f"it may need pip install sentencepiece protobuf: {cause[:_LONGEST_CAUSE]}"
        raise InputError(f"its tokenizer cannot be read; {cause}") from error


def _backend_of(full: Any) -> Any:
    """Return a tokenizer of the `tokenizers` library, which is data that a model file can hold."""
    if full.is_fast:
        return full.backend_tokenizer
    if isinstance(full, transformers.BertJapaneseTokenizer):
        return _japanese_backend(full)
    raise InputError(f"a model file cannot hold its {type(full).__name__}, which is Python code")


def _japanese_backend(full: Any) -> Any:
    """Return the equal of a `BertJapaneseTokenizer`, for text that is already split into words."""
    vocabulary, unknown = full.get_vocab(), str(full.unk_token)
    if full.subword_tokenizer_type == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token=unknown))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif full.subword_tokenizer_type == "character":
        tokenizer = tokenizers.Tokenizer(models.WordLevel(vocabulary, unk_token=unknown))
        each_character = pre_tokenizers.Split(tokenizers.Regex("."), "isolated")
        splitters = [pre_tokenizers.WhitespaceSplit(), each_character]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    else:
        raise InputError(f"its Japanese tokenizer uses {full.subword_tokenizer_type}")
    lowering = [normalizers.Lowercase()] if full.do_lower_case else []
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), *lowering])
    tokenizer.post_processor = processors.BertProcessing(
        (str(full.sep_token), full.sep_token_id), (str(full.cls_token), full.cls_token_id)
    )
    return tokenizer


def _frame_of(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the special tokens that a tokenizer puts before a text, and after it."""
    tokenizer.no_padding()
    example = tokenizer.encode(["a"], is_pretokenized=True)
    inside = [place for place, word in enumerate(example.word_ids) if word is not None]
    return example.ids[: inside[0]], example.ids[inside[-1] + 1 :]
