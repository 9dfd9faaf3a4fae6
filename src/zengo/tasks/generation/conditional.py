"""What translators and captioners share: learning from pairs, searching and scoring."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.base.modelfile import FilePath
from zengo.nn.conditioning import Writer
from zengo.nn.decoder import END, Source, Step
from zengo.nn.search import Output, search
from zengo.nn.weights import require_finite, threads
from zengo.optim.schedule import like_lengths
from zengo.tasks.generation.generator import BEAMS_AT_ONCE, Generator, Reporter, Searching
from zengo.tasks.generation.symbols import Symbols
from zengo.tasks.neural.course import Batching, held_out, padded

LONGEST_SENTENCE = 2048


class Example(NamedTuple):
    """An input as its reader takes it, and each of its outputs' tokens."""

    source: Array
    targets: list[list[int]]


class Attention(NamedTuple):
    """`weights[t]` is where the decoder looked while it wrote `tokens[t]`: over the `source`
    tokens and their end, or over an image's grid."""

    tokens: list[str]
    weights: Array
    source: Any


class Conditional(Generator):
    def generate(
        self,
        inputs: Iterable[Any],
        *,
        beam: int = 5,
        max_length: int | None = None,
        length_penalty: float = 1.0,
    ) -> list[str]:
        """The best output that a beam search finds for each input. An empty input gives ""."""
        found = self.top(inputs, 1, beam=beam, max_length=max_length, length_penalty=length_penalty)
        return [outputs[0][0] for outputs in found]

    def top(
        self,
        inputs: Iterable[Any],
        k: int,
        *,
        beam: int = 5,
        max_length: int | None = None,
        length_penalty: float = 1.0,
    ) -> list[list[tuple[str, float]]]:
        """Up to k outputs for each input, with their probabilities. They are ranked by
        log probability / length^length_penalty."""
        how = Searching(max(beam, checked_count("k", k, 1)), max_length, length_penalty).checked()
        target = self._target
        return [
            [(target.spell(x.tokens), math.exp(x.log_probability)) for x in outputs[:k]]
            for sources in self._sources(inputs)
            for outputs in self._search(sources, how)
        ]

    @torch.no_grad()
    def attention(self, item: Any, **search: Any) -> Attention:
        """Where the decoder looks for each token of its output."""
        if not self.options.attention:
            raise InputError("this model was trained without attention")
        [[source]], defaults = self._sources([item]), Searching(5, None, 1.0)
        if not len(source):
            raise InputError("an empty input has nothing to attend to")
        tokens = self._search([source], defaults._replace(**search).checked())[0][0].tokens
        weights = self._step_along(source, tokens).attention
        assert weights is not None
        names = [self._target.names[x] for x in tokens]
        return self._attention(names, require_finite(weights[0, :-1].numpy(force=True)), item)

    @torch.no_grad()
    def hidden_states(self, inputs: Iterable[Any]) -> list[Array]:
        """For each input, the decoder's top layer after each token of its output."""
        states = []
        for sources in self._sources(inputs):
            for source, outputs in zip(
                sources, self._search(sources, Searching(5, None, 1.0)), strict=True
            ):
                if not len(source):
                    raise InputError("an empty input has no hidden states")
                step = self._step_along(source, outputs[0].tokens)
                states.append(require_finite(step.hidden[0, 1:].numpy(force=True)))
        return states

    def _step_along(self, source: Array, tokens: list[int]) -> Step:
        with threads(self.n_jobs):
            return self._forced(self.network, [Example(source, [tokens])])[0]

    def _sources(self, inputs: Iterable[Any]) -> Iterator[list[Array]]:
        """The inputs as the reader takes them, some at a time."""
        raise NotImplementedError

    def _read(self, network: Writer, sources: Sequence[Array]) -> Source:
        raise NotImplementedError

    def _usual_limit(self, source: Array) -> int:
        raise NotImplementedError

    def _attention(self, tokens: list[str], weights: Array, item: Any) -> Attention:
        raise NotImplementedError

    @torch.no_grad()
    def _search(self, sources: list[Array], how: Searching) -> list[list[Output]]:
        results, network = [[Output([], 0.0)]] * len(sources), self.network
        lengths, size = np.array([*map(len, sources)]), max(BEAMS_AT_ONCE // how.beam, 1)
        filled = np.flatnonzero(lengths)
        with threads(self.n_jobs):
            for batch in (filled[x] for x in like_lengths(lengths[filled], size, 8192)):
                own = [sources[n] for n in batch]
                source = self._read(network, own)
                last = torch.full((len(own),), END, device=self.device)
                limits = [
                    self._usual_limit(x) if how.max_length is None else how.max_length for x in own
                ]
                state = network.decoder.start(len(own), source)
                found = search(
                    network.decoder, state, last, source, limits, how.beam, how.length_penalty
                )
                for n, outputs in zip(batch, found, strict=True):
                    results[n] = outputs
        return results

    def _forced(self, network: Writer, examples: Sequence[Example]) -> tuple[Step, Tensor]:
        """The decoder's steps along the targets, and the tokens that it should write there."""
        device = network.decoder.bias.device
        targets = [x for each in examples for x in each.targets]
        source = self._read(network, [example.source for example in examples])
        if len(targets) > len(examples):
            counts = torch.tensor([len(example.targets) for example in examples], device=device)
            source = source.take(torch.repeat_interleave(counts))
        read = padded([[END, *x] for x in targets], END).to(device)
        step = network.decoder(read, network.decoder.start(len(targets), source), source)
        return step, padded([[*x, END] for x in targets], -1).to(device)

    def _learn(
        self,
        examples: list[Example],
        dev: list[Example] | None,
        progress: Reporter,
        checkpoint: FilePath | None,
    ) -> Self:
        if dev is None:
            spare = held_out(len(examples))
            dev, examples = (
                [x for x, y in zip(examples, spare, strict=True) if y == wanted]
                for wanted in (True, False)
            )
        data = {"the training data": _values_of(examples), "the dev data": _values_of(dev)}
        tokens = sum(len(x) for example in examples for x in example.targets)
        summary = {"inputs": len(examples), "tokens": tokens}
        return self._train(_Pairs(self, examples, dev), data, summary, progress, checkpoint)

    def _bleu(self, outputs: list[str], references: list[list[str]]) -> dict[str, Any]:
        require_extra("sacrebleu", "neural", "BLEU")
        from sacrebleu.metrics.bleu import BLEU

        if not outputs:
            raise InputError("there is nothing to score: there are no pairs")
        metric = BLEU(tokenize="none" if self._target.level == "words" else "char", force=True)
        streams: Any = [
            [x[n] if n < len(x) else None for x in references]
            for n in range(max(map(len, references)))
        ]
        result = metric.corpus_score(outputs, streams)
        facts = {"brevity_penalty": result.bp, "signature": str(metric.get_signature())}
        return {"inputs": len(outputs), "bleu": result.score} | facts


class _Pairs:
    """The `TrainingTask`."""

    def __init__(self, model: Conditional, examples: list[Example], dev: list[Example]) -> None:
        self._model, self._examples, self._dev = model, examples, dev
        self._size = model.options.batch_size
        self._batching = Batching(_lengths(examples), self._size)
        items = sum(len(x) + 1 for example in examples for x in example.targets)
        self.batch_items = items * self._batching.share

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        return self._batching.shuffled(rng)

    def loss(self, network: Writer, batch: Array, rng: np.random.Generator) -> tuple[Tensor, int]:
        return self._loss(
            network, [self._examples[n] for n in batch], self._model.options.smoothing
        )

    @torch.no_grad()
    def quality(self, network: Writer) -> float | None:
        batches = like_lengths(_lengths(self._dev), self._size, 8192)
        losses = [self._loss(network, [self._dev[n] for n in batch], 0) for batch in batches]
        return -sum(x.item() for x, _ in losses) / sum(n for _, n in losses) if losses else None

    def _loss(
        self, network: Writer, examples: list[Example], smoothing: float
    ) -> tuple[Tensor, int]:
        step, tokens = self._model._forced(network, examples)
        return network.decoder.loss(step.features, tokens, smoothing), int((tokens >= 0).sum())


def _values_of(examples: list[Example]) -> Iterator[Any]:
    for example in examples:
        yield example.source
        yield example.targets


def _lengths(examples: list[Example]) -> Array:
    """Padding follows the longest target, and less so the source."""
    return np.array([max(map(len, x.targets)) + 1 + len(x.source) // 4 for x in examples], int)


def checked_pairs(pairs: Iterable[Any], targets: Iterable[str] | None) -> list[tuple[Any, str]]:
    """From pairs, or from the inputs and their targets."""
    given = list(pairs)
    if targets is not None:
        if len(given) != len(targets := list(targets)):
            raise InputError(f"there are {len(given):,} inputs but {len(targets):,} targets")
        given = list(zip(given, targets, strict=True))
    for number, pair in enumerate(given):
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], str)):
            raise InputError(f"pair {number} is not an input and a text")
    return given


def one_line(text: str) -> str:
    return " ".join(text.split())


def numbered(symbols: Symbols, text: str, place: str) -> list[int]:
    if len(tokens := symbols.numbers(text)) > LONGEST_SENTENCE:
        raise InputError(f"{place} has {len(tokens):,} tokens; the limit is {LONGEST_SENTENCE:,}")
    return tokens
