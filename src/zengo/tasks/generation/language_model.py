"""`LanguageModel`: a decoder conditioned on nothing."""

import math
import sys
import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.base.sequences import checked_texts
from zengo.nn.conditioning import Writer
from zengo.nn.decoder import END, UNKNOWN, Decoder, Step
from zengo.nn.openmp import adapt_to_load
from zengo.nn.recurrent import State
from zengo.nn.search import Output, Sampling, search
from zengo.nn.weights import require_finite, threads
from zengo.optim.schedule import like_lengths
from zengo.tasks.generation.generator import BEAMS_AT_ONCE, Generator, Reporter, Searching
from zengo.tasks.generation.options import LanguageOptions
from zengo.tasks.generation.symbols import Symbols
from zengo.tasks.neural.course import padded
from zengo.tasks.saving import undone_on_failure

Texts = str | Iterable[str]
_POSITIONS_AT_ONCE = 2048
_FEWEST_TO_SPLIT, _MOST_HELD_OUT, _HELD_OUT_RUNS = 20_000, 100_000, 10
#: The chance that training forgets a lane's state, as a prompt starts with none.
_FRESH_STARTS = 0.05
#: How far back a gradient goes if no truncation is set, since a whole text's steps would not fit.
_LONGEST_UNROLLING = 512
_MOST_NATS = math.log(sys.float_info.max)  # No float holds the perplexity of more.


class LanguageModel(Generator):
    """Predicts the next word or character. Keyword options are those of `LanguageOptions`.

    A line feed is a token, and every text is read as if it followed one. Methods that take many
    texts read each by itself. Logarithms are natural.
    """

    KIND, OPTIONS = "lm", LanguageOptions

    @undone_on_failure
    def fit(
        self,
        texts: Texts,
        *,
        dev: Texts | None = None,
        progress: Reporter = lambda _: None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train on a text, or on many as the lines of one. Without `dev`, a fortieth of a large
        one, in runs spread through it, picks the epoch."""
        lines = _whole_lines(texts)
        symbols = Symbols.learn(lines, self.options.level, self.options.min_count)
        if len(symbols.names) <= 2:
            raise InputError("there is nothing to train on: the text has no tokens")
        self._network, self._symbols = None, {"target": symbols}
        stream, held_out = (
            np.array([END, *symbols.numbers("".join(x))]) for x in (lines, _whole_lines(dev or ()))
        )
        if dev is None and len(stream) > _FEWEST_TO_SPLIT:
            period = len(stream) // _HELD_OUT_RUNS
            run = min(len(stream) // 40, _MOST_HELD_OUT) // _HELD_OUT_RUNS
            held = (np.arange(len(stream)) + period // 2) % period < run
            stream, held_out = stream[~held], stream[held]
        course = _Stream(stream, held_out, self.options.batch_size, self.options.truncation)
        data = {"the training data": [stream], "the dev data": [held_out]}
        return self._train(course, data, {"tokens": len(stream) - 1}, progress, checkpoint)

    def surprisal(self, texts: Iterable[str]) -> list[list[tuple[str, float]]]:
        """Each token of each text, with minus the log of its probability. An unknown token gets
        the probability of all unknown tokens together."""
        given = checked_texts(texts)
        pairs = zip(map(self._target.split, given), self._losses(given), strict=True)
        return [list(zip(tokens, losses.tolist(), strict=True)) for tokens, losses in pairs]

    def score(self, texts: Texts) -> dict[str, Any]:
        """Perplexity and nats for each token, the ends of lines included."""
        lines = _whole_lines(texts)
        if not lines:
            raise InputError("there is nothing to score: the text has no tokens")
        losses = np.concatenate(self._losses(lines))
        unknown = sum(self._target.numbers(text).count(UNKNOWN) for text in lines)
        nats = float(losses.mean())
        if nats > _MOST_NATS:
            raise InputError(f"the perplexity overflowed: the text costs {nats:.3g} nats a token")
        return {
            "tokens": len(losses),
            "unknown": unknown,
            "nats": nats,
            "perplexity": math.exp(nats),
        }

    def perplexity(self, texts: Texts) -> float:
        return float(self.score(texts)["perplexity"])

    @torch.no_grad()
    def next_probabilities(self, prompt: str = "") -> dict[str, float]:
        """Of every token after the prompt, the likeliest first."""
        with threads(self.n_jobs):
            tokens = self._inputs([self._target.numbers(*checked_texts([prompt]))])
            [step] = deque(self._steps(tokens), maxlen=1)
            chances = self.network.decoder.scores(step.features[0, -1]).cpu().double().softmax(0)
        pairs = zip(self.vocabulary, require_finite(chances.numpy()).tolist(), strict=True)
        return dict(sorted(pairs, key=lambda x: -x[1]))

    @torch.no_grad()
    def hidden_states(self, texts: Iterable[str]) -> list[Array]:
        """For each text, the top recurrent layer after each token."""
        states = []
        with threads(self.n_jobs):
            for text in checked_texts(texts):
                steps = self._steps(self._inputs([self._target.numbers(text)]))
                hidden = torch.cat([step.hidden[0] for step in steps])[1:]
                states.append(require_finite(hidden.numpy(force=True)))
        return states

    def generate(
        self,
        prompts: Iterable[str] = ("",),
        *,
        temperature: float = 1.0,
        seed: int | None = None,
        max_length: int = 200,
        lines: int = 1,
    ) -> list[str]:
        """What follows each prompt, to the end of that many lines or for `max_length` tokens. A
        temperature of 0 takes the likeliest token each time."""
        if not 0 <= temperature < math.inf:
            raise InputError(f"temperature must be a number, at least 0, not {temperature!r}")
        given, seen = checked_texts(prompts), Counter[str]()
        entropy = np.random.SeedSequence(
            None if seed is None else checked_count("seed", seed, 0)
        ).entropy
        generators = []
        for prompt in given:  # A prompt's draws depend on it alone, and on how often it has come.
            seen[prompt] += 1
            key = zlib.crc32(prompt.encode("utf-8", "surrogatepass")), seen[prompt]
            generators.append(np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=key)))
        sampling = Sampling(temperature, generators) if temperature else None
        found = self._search(
            given, Searching(1, max_length, 0), sampling, checked_count("lines", lines, 1)
        )
        return [self._target.spell(outputs[0].tokens) for outputs in found]

    def top(
        self,
        prompts: Iterable[str],
        k: int,
        *,
        beam: int = 5,
        max_length: int = 200,
        length_penalty: float = 0.0,
    ) -> list[list[tuple[str, float]]]:
        """The k best ends to each prompt's line that a beam finds, with their probabilities."""
        how = Searching(max(beam, checked_count("k", k, 1)), max_length, length_penalty)
        return [
            [(self._target.spell(x.tokens), math.exp(x.log_probability)) for x in outputs[:k]]
            for outputs in self._search(checked_texts(prompts), how, None, 1)
        ]

    def _build(self) -> Writer:
        return Writer(self._decoder())

    def _inputs(self, sequences: Sequence[list[int]]) -> Tensor:
        return padded([[END, *each] for each in sequences], END).to(self.device)

    def _steps(self, tokens: Tensor) -> Iterator[Step]:
        return _in_pieces(self.network.decoder, tokens)

    def _losses(self, texts: list[str]) -> list[Array]:
        sequences = [self._target.numbers(text) for text in texts]
        losses = [np.empty(0)] * len(texts)
        with threads(self.n_jobs):
            for batch in like_lengths(np.array([*map(len, sequences)]), 256, 1 << 20):
                rows = _surprisals(
                    self.network.decoder, self._inputs([sequences[n] for n in batch])
                )
                for n, row in zip(batch, rows, strict=True):
                    losses[n] = require_finite(row[: len(sequences[n])])
        return losses

    @torch.no_grad()
    def _search(
        self, prompts: list[str], how: Searching, sampling: Sampling | None, lines: int
    ) -> list[list[Output]]:
        sequences, decoder = [self._target.numbers(x) for x in prompts], self.network.decoder
        results, size = [list[Output]()] * len(prompts), max(BEAMS_AT_ONCE // how.checked().beam, 1)

        def length(n: int) -> int:
            return len(sequences[n])

        # A state is read at the end of a batch, so only prompts of one length go together.
        groups = ([*group] for _, group in groupby(sorted(range(len(prompts)), key=length), length))
        with threads(self.n_jobs):
            for batch in (x[at : at + size] for x in groups for at in range(0, len(x), size)):
                tokens = self._inputs([sequences[n] for n in batch])
                state = decoder.start(len(batch), None)
                for step in self._steps(tokens[:, :-1]):
                    state = step.state
                own = sampling and sampling._replace(
                    generators=[sampling.generators[n] for n in batch]
                )
                limits = [how.max_length or 0] * len(batch)
                found = search(
                    decoder,
                    state,
                    tokens[:, -1],
                    None,
                    limits,
                    how.beam,
                    how.length_penalty,
                    own,
                    lines,
                )
                for n, outputs in zip(batch, found, strict=True):
                    results[n] = outputs
        return results


class _Stream:
    """The `TrainingTask`: the text is cut into lanes, read side by side a few steps at a time. Each
    piece starts from the state that the one before it left, but no gradient goes there."""

    def __init__(self, stream: Array, dev: Array, lanes: int, steps: int | None) -> None:
        self._stream, self._dev = stream, dev
        self._lanes = min(lanes, max(len(stream) // (4 * (steps or 64)), 1))
        self._length = (len(stream) - 1) // self._lanes
        self._steps = min(steps or _LONGEST_UNROLLING, self._length)
        self.batch_items = float(self._lanes * self._steps)
        self._state: State | None = None

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        ring = np.roll(self._stream[:-1], -rng.integers(len(self._stream) - 1))
        lanes = np.append(ring, ring[0])[
            np.arange(self._lanes)[:, None] * self._length + np.arange(self._length + 1)
        ]
        self._state = None
        return [lanes[:, at : at + self._steps + 1] for at in range(0, self._length, self._steps)]

    def loss(self, network: Writer, batch: Array, rng: np.random.Generator) -> tuple[Tensor, int]:
        decoder = network.decoder
        tokens = torch.from_numpy(batch).to(decoder.bias.device)
        fresh = rng.random((len(batch), 1)) < _FRESH_STARTS * min(self._steps / 64, 1)
        kept = torch.from_numpy(~fresh).to(tokens.device)
        state = self._state or decoder.start(len(batch), None)
        step = decoder(tokens[:, :-1], tuple(part.detach().float() * kept for part in state))
        self._state = step.state
        return decoder.loss(step.features, tokens[:, 1:]), batch[:, 1:].size

    def quality(self, network: Writer) -> float | None:
        if len(self._dev) < 2:
            return None
        lanes = min(len(self._dev) // 2000 + 1, 32)
        tokens = torch.from_numpy(self._dev[: len(self._dev) // lanes * lanes].reshape(lanes, -1))
        return -float(_surprisals(network.decoder, tokens.to(network.decoder.bias.device)).mean())


def _whole_lines(texts: Texts) -> list[str]:
    given = checked_texts([texts] if isinstance(texts, str) else texts)
    return [text if text.endswith("\n") else text + "\n" for text in given]


def _in_pieces(decoder: Decoder, tokens: Tensor) -> Iterator[Step]:
    """The steps of a batch of any length, in constant memory."""
    state, size = decoder.start(len(tokens), None), max(_POSITIONS_AT_ONCE // len(tokens), 1)
    for at in range(0, tokens.size(1), size):
        adapt_to_load()
        step = decoder.forward(tokens[:, at : at + size], state)
        state = step.state
        yield step


@torch.no_grad()
def _surprisals(decoder: Decoder, tokens: Tensor) -> Array:
    """Of each token but the first."""
    losses, at = np.empty((len(tokens), tokens.size(1) - 1)), 0
    for step in _in_pieces(decoder, tokens[:, :-1]):
        logs, end = decoder.scores(step.features).log_softmax(-1), at + step.features.size(1)
        losses[:, at:end] = -logs.gather(2, tokens[:, at + 1 : end + 1, None])[..., 0].numpy(
            force=True
        )
        at = end
    return losses
