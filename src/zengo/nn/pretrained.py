"""A pretrained text encoder under a tagger."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import tokenizers
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from zengo.base.arrays import bounds_of
from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.nn.hub import bare_model, fetch

_MOST_SUBWORDS = 24  # Of one word; only its first is read out.
_LONGEST_WINDOW, _WINDOWS_AT_ONCE = 512, 128


class Subwords(NamedTuple):
    """A tokenizer, and how its model wants a window of subwords framed."""

    tokenizer: Any
    opening: list[int]
    closing: list[int]
    unknown: int
    longest: int

    @classmethod
    def download(cls, name: str, config: dict[str, Any]) -> Self:
        if not _is_text_encoder(config):
            raise InputError(f"{name!r} is a {config['model_type']} model, not a text encoder")
        full = fetch(transformers.AutoTokenizer.from_pretrained, name, add_prefix_space=True)
        probe = full(["a"], is_split_into_words=True)
        ids, inside = probe["input_ids"], [word is not None for word in probe.word_ids()]
        opening, closing = ids[: inside.index(True)], ids[len(ids) - inside[::-1].index(True) :]
        # Models of RoBERTa's kind keep two positions for padding.
        room = config.get("max_position_embeddings", _LONGEST_WINDOW) - 2
        longest = min(room, full.model_max_length, _LONGEST_WINDOW) - len(opening + closing)
        framing = [opening, closing, full.unk_token_id or 0, longest]
        return cls.restore(full.backend_tokenizer.to_str(), framing, config)

    @classmethod
    def restore(cls, text: str, framing: Sequence[Any], config: dict[str, Any]) -> Self:
        try:
            made = cls(tokenizers.Tokenizer.from_str(text), *framing)
        except Exception as error:  # The library raises nothing narrower.
            raise ValueError("invalid tokenizer") from error
        ids = [*made.opening, *made.closing, made.unknown, *made.tokenizer.get_vocab().values()]
        require(_is_text_encoder(config) and made.longest >= 4, "encoder")
        require(0 <= min(ids) <= max(ids) < config["vocab_size"], "tokenizer")
        made.tokenizer.no_padding()
        made.tokenizer.no_truncation()
        made.tokenizer.encode_special_tokens = True  # A word such as "[SEP]" stays text.
        return made

    def split(self, words: Sequence[str]) -> list[list[int]]:
        texts = [[word.encode(errors="replace").decode()] for word in words]
        found = self.tokenizer.encode_batch(texts, is_pretokenized=True, add_special_tokens=False)
        return [each.ids[:_MOST_SUBWORDS] or [self.unknown] for each in found]


def _is_text_encoder(config: dict[str, Any]) -> bool:
    known = config["model_type"] in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    return known and "vocab_size" in config and not config.get("is_encoder_decoder")


class TextEncoder(nn.Module):
    """Gives each word the vector of its first subword. A long sentence is read in windows that
    overlap by half, and a word takes its vector from the one where it is most central."""

    def __init__(self, config: dict[str, Any], subwords: Subwords) -> None:
        super().__init__()
        self.pretrained = bare_model(config)
        self.width: int = self.pretrained.config.hidden_size
        self._opening, self._closing = subwords.opening, subwords.closing
        self._longest = subwords.longest

    def forward(self, sentences: list[list[list[int]]]) -> Tensor:
        """(length, batch, width), from each word's subwords."""
        size, stride, device = self._longest, self._longest // 2, self.pretrained.device
        windows: list[Tensor] = []
        places = np.zeros((2, max(map(len, sentences)), len(sentences)), np.int64)
        for s, words in enumerate(sentences):
            ids, firsts = [*chain.from_iterable(words)], bounds_of([*map(len, words)])[:-1]
            starts = range(0, max(len(ids) - size, 0) + stride, stride)
            own = np.clip((firsts - stride // 2) // stride, 0, len(starts) - 1)
            places[:, : len(words), s] = len(windows) + own, firsts - own * stride
            framed = (self._opening + ids[at : at + size] + self._closing for at in starts)
            windows += map(torch.tensor, framed)
        padded = pad_sequence(windows, batch_first=True, padding_value=-1).to(device)
        hidden = [
            self.pretrained(input_ids=ids.clamp(min=0), attention_mask=(ids >= 0).long())[0]
            for ids in padded.split(_WINDOWS_AT_ONCE)
        ]
        window, position = torch.from_numpy(places).to(device)
        return torch.cat(hidden)[window, position + len(self._opening)]
