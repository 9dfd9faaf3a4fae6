"""Beam search over a batch of inputs. Greedy decoding and sampling are beams of width 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.nn.decoding.decoder import END, UNKNOWN, Decoder, EncodedInputs
from zengo.nn.layers.recurrent import RecurrentState
from zengo.nn.runtime.devices import require_finite
from zengo.nn.runtime.threads import adapt_to_load


class Hypothesis(NamedTuple):
    """One finished output."""

    #: Its tokens, without the closing END.
    tokens: list[int]
    #: The model's own log probability of those tokens and then END.
    log_probability: float


class SearchStart(NamedTuple):
    """Where the search for each input of a batch begins."""

    state: RecurrentState
    #: The token that the decoder reads first, shaped (batch,).
    tokens: Tensor
    encoded: EncodedInputs | None
    #: The most tokens in each input's outputs.
    max_lengths: Sequence[int]


class Sampler(NamedTuple):
    """Draws each next token at random, at a temperature above 0."""

    temperature: float
    #: One for each input, so that its draws do not depend on the others in its batch.
    rngs: Sequence[np.random.Generator]

    def take(self, inputs: Sequence[int]) -> "Sampler":
        """Return the sampler of these inputs."""
        return self._replace(rngs=[self.rngs[number] for number in inputs])

    def draw(self, log_probabilities: Tensor, inputs: Array) -> Tensor:
        """Return a token for each of these inputs, shaped (inputs, 1)."""
        centred = log_probabilities - log_probabilities.amax(1, keepdim=True)
        cumulative = (centred.cpu().double() / self.temperature).exp().cumsum(1)
        uniform = [[self.rngs[number].random()] for number in inputs]
        thresholds = torch.tensor(uniform, dtype=torch.float64) * cumulative[:, -1:]
        return torch.searchsorted(cumulative, thresholds, right=True).to(log_probabilities.device)


@dataclass(frozen=True)
class BeamSettings:
    """What is the same for all the inputs of a search."""

    #: The number of open hypotheses kept for each input, and the most that are returned.
    width: int = 1
    #: Hypotheses are ranked by their log probability divided by their length to this power.
    length_penalty: float = 0.0
    #: With a width of 1, the number of ENDs that close a hypothesis.
    lines: int = 1


@torch.no_grad()
def beam_search(
    decoder: Decoder, start: SearchStart, settings: BeamSettings, sampler: Sampler | None = None
) -> list[list[Hypothesis]]:
    """Return the best hypotheses for each input, best first. They never hold UNKNOWN.

    An input's search ends at its greatest length, or when it has a full number of finished
    hypotheses and no open one is ahead of the worst of them.
    """
    search = _BeamSearch(decoder, start, settings, sampler)
    while not search.is_over:
        adapt_to_load()
        search.step()
    return search.results()


class _Candidates(NamedTuple):
    """Ways to lengthen the open hypotheses by a token. Each array has a row for each input."""

    log_probabilities: Array  # Of the lengthened hypothesis.
    parents: Array  # The hypothesis that is lengthened, by its place in the beam.
    tokens: Array

    def best(self, count: int) -> "_Candidates":
        """Return each input's likeliest candidates, best first."""
        order = _best_first(self.log_probabilities)[:, :count]
        return _Candidates._make(np.take_along_axis(field, order, 1) for field in self)


class _Finished(NamedTuple):
    """A finished hypothesis, and the score by which it is ranked."""

    score: float
    hypothesis: Hypothesis


class _BeamSearch:
    """The state of a search.

    An input is active until its search ends. Every active input has a beam of as many open
    hypotheses as the others. The decoder has a row for each of those, input after input.
    """

    def __init__(
        self,
        decoder: Decoder,
        start: SearchStart,
        settings: BeamSettings,
        sampler: Sampler | None,
    ) -> None:
        self._decoder = decoder
        self._settings = settings
        self._sampler = sampler
        self._max_lengths = np.asarray(start.max_lengths)
        n_inputs = len(start.max_lengths)
        self._finished: list[list[_Finished]] = [[] for _ in range(n_inputs)]
        #: For each input, the score of its worst finished hypothesis once it has a full number.
        self._scores_to_beat = np.full(n_inputs, -np.inf)

        self._active = np.arange(n_inputs)
        #: The open hypotheses' tokens, shaped (active, beam, length), and their log probabilities.
        self._prefixes: Array = np.zeros((n_inputs, 1, 0), np.int64)
        self._log_probabilities: Array = np.zeros((n_inputs, 1))
        self._state = start.state
        self._last_tokens = start.tokens
        self._encoded = start.encoded

    @property
    def is_over(self) -> bool:
        """Whether every input's search has ended."""
        return not len(self._active)

    def results(self) -> list[list[Hypothesis]]:
        """Return each input's finished hypotheses, best first."""
        return [[each.hypothesis for each in finished] for finished in self._finished]

    def step(self) -> None:
        """Lengthen each open hypothesis by a token, and set aside those that end."""
        width = self._settings.width
        length = self._prefixes.shape[2] + 1
        length_divisor = length**self._settings.length_penalty
        output = self._decoder(self._last_tokens[:, None], self._state, self._encoded)
        next_tokens = self._decoder.scores(output.features[:, 0]).log_softmax(-1)
        if_ended = self._log_probabilities_if_ended(next_tokens)
        candidates = self._candidates(next_tokens)

        # A hypothesis finishes if its END is among the best candidates, or if it is out of room.
        is_end = (candidates.tokens == END) & self._is_on_last_line()
        is_out_of_room = self._max_lengths[self._active] < length
        is_finishing = np.zeros(if_ended.shape, bool)
        rows, ranks = np.nonzero(is_end[:, :width])
        is_finishing[rows, candidates.parents[rows, ranks]] = True
        is_finishing[is_out_of_room] = True
        for row, beam in np.argwhere(is_finishing & (if_ended > -np.inf)).tolist():
            hypothesis = Hypothesis(self._prefixes[row, beam].tolist(), float(if_ended[row, beam]))
            score = hypothesis.log_probability / length_divisor
            self._add_finished(self._active[row], _Finished(score, hypothesis))

        candidates.log_probabilities[is_end] = -np.inf
        survivors = candidates.best(width)
        best_open_scores = survivors.log_probabilities[:, 0] / length_divisor
        is_ahead = best_open_scores > self._scores_to_beat[self._active]
        self._advance(survivors, np.flatnonzero(is_ahead & ~is_out_of_room), output.state)

    def _log_probabilities_if_ended(self, next_tokens: Tensor) -> Array:
        """Return each open hypothesis's log probability if END came next, shaped (active, beam)."""
        so_far = self._log_probabilities
        if_ended: Array = so_far + next_tokens[:, END].numpy(force=True).reshape(so_far.shape)
        require_finite(if_ended[so_far > -np.inf])
        return if_ended

    def _candidates(self, next_tokens: Tensor) -> _Candidates:
        """Return each input's candidates, best first, from the next tokens' log probabilities."""
        next_tokens[:, UNKNOWN] = -math.inf
        if self._sampler is None:
            # At most one of a hypothesis's candidates is END, so one spare keeps the beam full.
            count = min(self._settings.width + 1, next_tokens.size(1))
            gains, tokens = next_tokens.topk(count)
        else:
            tokens = self._sampler.draw(next_tokens, self._active)
            gains = next_tokens.gather(1, tokens)

        n_active, beam_size = self._log_probabilities.shape
        per_parent = gains.size(1)
        gains_by_parent = gains.numpy(force=True).reshape(n_active, beam_size, per_parent)
        totals = (self._log_probabilities[..., None] + gains_by_parent).reshape(n_active, -1)
        order = _best_first(totals)
        return _Candidates(
            log_probabilities=np.take_along_axis(totals, order, 1),
            parents=order // per_parent,
            tokens=np.take_along_axis(tokens.numpy(force=True).reshape(totals.shape), order, 1),
        )

    def _is_on_last_line(self) -> Array:
        """Return whether another END would close each input's output, shaped (active, 1)."""
        lines_written: Array = (self._prefixes[:, :1] == END).sum(axis=2)
        return lines_written >= self._settings.lines - 1

    def _add_finished(self, number: int, new: _Finished) -> None:
        """Add a hypothesis to those of an input, and keep only the best."""
        finished = self._finished[number]
        finished.append(new)
        finished.sort(key=lambda each: -each.score)
        del finished[self._settings.width :]
        if len(finished) == self._settings.width:
            self._scores_to_beat[number] = finished[-1].score

    def _advance(self, survivors: _Candidates, rows: Array, state: RecurrentState) -> None:
        """Make the survivors the open hypotheses, for those rows of the active inputs that stay."""
        device = self._last_tokens.device
        n_active, beam_size = self._log_probabilities.shape
        parents = survivors.parents[rows]
        tokens = survivors.tokens[rows]

        decoder_rows = torch.from_numpy((rows[:, None] * beam_size + parents).ravel()).to(device)
        self._state = tuple(vector.index_select(0, decoder_rows) for vector in state)
        self._last_tokens = torch.from_numpy(tokens.ravel()).to(device)
        if self._encoded is not None and len(rows) < n_active:
            self._encoded = self._encoded.take(torch.from_numpy(rows).to(device))

        parent_prefixes = self._prefixes[rows[:, None], parents]
        self._prefixes = np.concatenate([parent_prefixes, tokens[..., None]], axis=2)
        self._log_probabilities = survivors.log_probabilities[rows]
        self._active = self._active[rows]


def _best_first(log_probabilities: Array) -> Array:
    """Return the order that sorts each row from its highest value down. Ties keep their order."""
    return np.argsort(-log_probabilities, axis=1, kind="stable")
