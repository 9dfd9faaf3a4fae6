"""`Translator`: a decoder conditioned on a sentence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath, require
from zengo.base.sequences import checked_texts
from zengo.nn.conditioning import SentenceReader, Writer
from zengo.nn.decoder import END, Source
from zengo.tasks.generation.conditional import (
    LONGEST_SENTENCE,
    Attention,
    Conditional,
    Example,
    checked_pairs,
    numbered,
    one_line,
)
from zengo.tasks.generation.generator import Reporter
from zengo.tasks.generation.options import TranslatorOptions
from zengo.tasks.generation.symbols import Symbols
from zengo.tasks.neural.course import padded
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.saving import undone_on_failure

Pairs = Iterable[tuple[str, str]]


class Translator(Conditional):
    """From one sequence to another. Keyword options are those of `TranslatorOptions`.

    Unless `max_length` says otherwise, an output stops at 10 tokens plus twice what the training
    pairs would suggest for its input.
    """

    KIND, OPTIONS = "seq2seq", TranslatorOptions

    @undone_on_failure
    def fit(
        self,
        pairs: Pairs | Iterable[str],
        targets: Iterable[str] | None = None,
        *,
        dev: Pairs | None = None,
        progress: Reporter = lambda _: None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train on (source, target) pairs, or on sources and their `targets`."""
        given = [pair for pair in _text_pairs(pairs, targets) if pair[0]]
        if not given:
            raise InputError("there is nothing to train on: there are no pairs")
        sides = zip(("source", "target"), zip(*given, strict=True), strict=True)
        options, self._network = self.options, None
        self._symbols = {
            name: Symbols.learn(x, options.level, options.min_count) for name, x in sides
        }
        examples = self._examples(given)
        held_out = (
            None if dev is None else self._examples([x for x in _text_pairs(dev, None) if x[0]])
        )
        self._ratio = sum(len(x.targets[0]) for x in examples) / sum(
            len(x.source) - 1 for x in examples
        )
        return self._learn(examples, held_out, progress, checkpoint)

    def score(
        self, pairs: Pairs | Iterable[str], targets: Iterable[str] | None = None, **search: Any
    ) -> dict[str, Any]:
        """sacrebleu's BLEU, on the model's own tokens."""
        given = _text_pairs(pairs, targets)
        return self._bleu(self.generate([x for x, _ in given], **search), [[y] for _, y in given])

    def contents(self) -> Contents:
        contents = super().contents()
        return contents._replace(config=contents.config | {"ratio": self._ratio})

    def _restore(self, contents: Contents) -> None:
        self._ratio = float(contents.config["ratio"])
        require(0 <= self._ratio <= LONGEST_SENTENCE, "ratio")

    def _examples(self, pairs: list[tuple[str, str]]) -> list[Example]:
        return [
            Example(
                self._source(x, f"pair {n}"), [numbered(self._symbols["target"], y, f"pair {n}")]
            )
            for n, (x, y) in enumerate(pairs)
        ]

    def _source(self, text: str, place: str) -> Array:
        tokens = numbered(self._symbols["source"], one_line(text), place)
        return np.array(tokens and [*tokens, END], np.int64)

    def _sources(self, inputs: Iterable[str]) -> Iterator[list[Array]]:
        texts = checked_texts(inputs)
        yield [self._source(text, f"input {number}") for number, text in enumerate(texts)]

    def _read(self, network: Writer, sources: Sequence[Array]) -> Source:
        device, lengths = network.decoder.bias.device, torch.tensor([*map(len, sources)])
        return network.read(padded(sources, END).to(device), lengths.to(device))

    def _usual_limit(self, source: Array) -> int:
        return min(10 + int(2 * self._ratio * (len(source) - 1)), 2 * LONGEST_SENTENCE)

    def _attention(self, tokens: list[str], weights: Array, item: str) -> Attention:
        return Attention(tokens, weights, [*self._symbols["source"].split(one_line(item)), "\n"])

    def _build(self) -> Writer:
        options, tokens = self.options, len(self._symbols["source"].names)
        sizes = (
            tokens,
            options.embedding,
            options.hidden,
            options.cell or "lstm",
            options.layers or 1,
        )
        reader = SentenceReader(*sizes, options.attention, **recurrent_keywords(options))
        # A layer between the two saturates early in training, and alone would then pass nothing.
        return Writer(self._decoder(reader.width * options.attention, options.attention), reader)


def _text_pairs(pairs: Iterable[Any], targets: Iterable[str] | None) -> list[tuple[str, str]]:
    given = checked_pairs(pairs, targets)
    sources = checked_texts([source for source, _ in given])
    lines = [(one_line(x), one_line(y)) for x, (_, y) in zip(sources, given, strict=True)]
    for number, (source, target) in enumerate(lines):
        if target and not source:
            raise InputError(f"pair {number} has a target but no source")
    return lines
