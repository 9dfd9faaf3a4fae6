"""A fitted tagger, and what it makes of one table of sentences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np

import zengo  # Its `Chain` loads on first use, and the best path alone has no need of it.
from zengo.base.arrays import Array, bounds_of, pieces
from zengo.base.checks import checked_count
from zengo.base.errors import InputError, NoPathError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents
from zengo.base.sequences import bounds_in
from zengo.corpus.table import Table
from zengo.engine import Links, Trellis
from zengo.spans.annotation import Annotation
from zengo.spans.counts import Counts
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.probability import candidates, found_spans, most_gainful, probabilities
from zengo.spans.scheme import Span, Spans

if TYPE_CHECKING:
    from zengo.engine import Chain
    from zengo.tasks.tagging.backends.crf.scoring import FeatureScoring
    from zengo.tasks.tagging.gazetteer import Gazetteer

_MOST_TOKENS, _MOST_CELLS = 40_000, 1 << 22
_SAMPLE_TOKENS = 500


class Scoring(Protocol):
    """A model that scores each label of each token."""

    @property
    def columns(self) -> int:
        """How many input columns it reads."""

    @property
    def links(self) -> Links: ...

    def scores(self, table: Table) -> Array:
        """A new float64 matrix, start and end scores included. It may have spare columns."""

    def with_temperature(self, temperature: float) -> "Scoring":
        """With every score divided by the temperature."""

    def reads_as_input(self, labels: list[str]) -> bool:
        """Whether the last input column was seen to hold these, as when taggers are stacked."""

    def contents(self) -> Contents:
        """Its part of a model file."""


@dataclass(frozen=True)
class Decoder:
    """From scores to labels."""

    coding: LabelEncoder
    transitions: Array  # Shared, or a table for each position of one batch of sentences.
    #: Predict the disjoint spans that maximise Σ (probability - threshold); None is the best path.
    threshold: float | None = None
    whole_sequence: bool = False

    @lazy
    def trellis(self) -> Trellis:
        return Trellis(self.transitions)

    def best_path(self, scores: Array, bounds: Array) -> Array:
        if self.transitions.ndim == 3:
            paths = zengo.Chain(
                scores[:, : len(self.coding.labels)], self.transitions, np.diff(bounds), n_jobs=1
            ).batch.best()
            return paths.arcs % len(self.coding.labels)
        steps = np.empty(len(scores), np.int64)
        self.trellis.viterbi(scores, bounds, steps)
        return steps


@dataclass(frozen=True)
class Labeller:
    model: Scoring
    coding: LabelEncoder
    threshold: float | None = None
    whole_sequence: bool = False
    gazetteer: "Gazetteer | None" = None

    @property
    def columns(self) -> int:
        return self.model.columns - (self.gazetteer is not None)

    @property
    def positional(self) -> bool:
        return bool(getattr(self.model, "positional", False))

    @property
    def tokens_at_once(self) -> int:
        return tokens_at_once(self.coding, self.positional)

    def readable(self, table: Table) -> Table:
        """With the columns that the model reads."""
        if self.gazetteer is None:
            return table
        return self.gazetteer.marked(replace(table, columns=table.word_columns(self.columns)))

    def require_inputs(self, table: Table) -> None:
        """Refuse a file that has labels in place of the model's last input column."""
        if table.width != self.columns or table.width == 1 or not table.tokens:
            return
        values = table.columns[-1].take(slice(_SAMPLE_TOKENS)).tolist()
        labels = set(self.coding.names) - {"."}  # That one is often an input too.
        if 2 * sum(value in labels for value in values) <= len(values):
            return
        if self.gazetteer or not self.model.reads_as_input(self.coding.names):
            raise InputError(
                f"{table.place(0)}: the model reads {self.columns} input columns, but the last of "
                "them here holds its labels; an input column is missing, or was left out and "
                "needs --input-columns all"
            )

    def decoder(self, table: Table) -> Decoder:
        """For a readable table."""
        if self.positional:
            return replace(
                self._shared, transitions=cast("FeatureScoring", self.model).transitions(table)
            )
        return self._shared

    @lazy
    def _shared(self) -> Decoder:
        transitions = self.model.links.transitions
        return Decoder(self.coding, transitions, self.threshold, self.whole_sequence)

    def analyse(self, table: Table, fixed: Annotation | None = None) -> "Analysis":
        table = self.readable(table)
        scores, bounds = self.model.scores(table), table.targets(self.whole_sequence).bounds
        if fixed is None:
            return Analysis(self.decoder(table), scores, bounds)
        rows, ids = fixed.allowed(self.coding.labels, self.coding.scheme)
        scores[:, : rows.shape[1]][~rows[ids]] = -np.inf
        analysis = Analysis(self.decoder(table), scores, bounds, np.asarray(~rows.all(axis=1))[ids])
        require_possible(analysis.chain, fixed.place)
        return analysis


def tokens_at_once(coding: LabelEncoder, positional: bool) -> int:
    """Few enough that their scores, and any tables of transitions, take little memory."""
    return min(_MOST_TOKENS, _MOST_CELLS // len(coding.labels) ** (1 + positional) + 1)


def annotation_of(table: Table, unlabelled: str | None) -> Annotation:
    assert table.labels is not None
    return Annotation.of(table.labels, table.bounds, table.place, unlabelled)


def require_possible(chain: "Chain", place: Callable[[int], str]) -> None:
    try:
        chain.batch.best()
    except NoPathError as error:
        where = place(int(chain.batch.bounds[error.sequence]))
        raise InputError(
            f"{where}: no well-formed labelling agrees with this sentence's labels"
        ) from None


class Analysis:
    """Queries about some sentences' scores. Each is worked out only if it is asked for."""

    def __init__(
        self, decoder: Decoder, scores: Array, bounds: Array, pinned: Array | None = None
    ) -> None:
        self._decoder, self._coding, self._labels = decoder, decoder.coding, decoder.coding.spans
        self._scores, self.bounds, self._pinned = scores, bounds, pinned

    @lazy
    def chain(self) -> "Chain":
        scores = self._scores[:, : len(self._coding.labels)]
        return zengo.Chain(scores, self._decoder.transitions, np.diff(self.bounds), n_jobs=1)

    @lazy
    def steps(self) -> Array:
        """Each token's predicted model label."""
        threshold = self._decoder.threshold
        if threshold is None:
            return self._decoder.best_path(self._scores, self.bounds)
        steps = self.steps_above(threshold, *candidates(self.chain.batch, self._labels, threshold))
        if self._pinned is not None:  # Only a whole path is sure to respect fixed labels.
            held = np.repeat(
                np.diff(bounds_of(self._pinned)[self.bounds]) > 0, np.diff(self.bounds)
            )
            steps[held] = self._decoder.best_path(self._scores, self.bounds)[held]
        return steps

    def steps_above(self, threshold: float, spans: Spans, chances: Array) -> Array:
        steps = np.full(len(self._scores), self._labels.outside)
        tokens, labels = self._labels.spell(spans.take(most_gainful(spans, chances - threshold)))
        steps[tokens] = labels
        return steps

    def label_ids(self) -> Array:
        """Each token's number among the coding's names."""
        return self._coding.write(self.steps, self.bounds)

    def labels(self) -> list[Any]:
        return self._named(self.steps, self.bounds)

    def confidences(self) -> list[Any]:
        marginals = self.chain.batch.log_z_and_marginals[1][np.arange(len(self.steps)), self.steps]
        return self._by_sentence(np.minimum(marginals, 1).tolist(), self.bounds)

    def chances(self) -> Array:
        """By token: at a predicted span's first, its probability."""
        spans, chances = self._labels.spans(self.steps, self.bounds), np.zeros(len(self.steps))
        chances[spans.starts] = probabilities(self.chain.batch, self._labels, spans)
        return chances

    def spans(self) -> list[list[Span]]:
        self._require_tokens()
        return found_spans(self.chain.batch, self._labels, self.steps)

    def span_probabilities(
        self, asked: list[list[tuple[int, int, str]]], name: Callable[[int], str]
    ) -> list[list[float]]:
        """For each sentence's (start, end, type). `name` says where a sentence came from."""
        self._require_tokens()
        stacked = self._labels.stacked(asked, self.bounds, name)
        return pieces(
            probabilities(self.chain.batch, self._labels, stacked).tolist(), bounds_in(asked)
        )

    def top(self, k: int) -> list[list[tuple[Any, float]]]:
        batch = self.chain.batch
        paths = batch.top(checked_count("k", k, 1))
        chances = np.exp(
            np.minimum(
                paths.scores - np.repeat(batch.log_z_and_marginals[0], np.diff(paths.owned)), 0
            )
        )
        labels = self._named(paths.arcs % len(self._coding.labels), paths.bounds)
        return pieces(list(zip(labels, chances.tolist(), strict=True)), paths.owned)

    def entropies(self) -> list[float]:
        return self.chain.entropy().tolist()  # type: ignore[no-any-return]

    def counts(self, label: str, after: str | None = None) -> list[Counts]:
        function: Any = self._labels.openings(self.chain.batch, self._labels.kind(label))[:2]
        if after is not None:
            before, own = (self._coding.marks(x, edge) for x, edge in ((after, "E"), (label, "B")))
            function = 0, np.outer(before, own)
        return [Counts(np.trim_zeros(row, "b")) for row in self.chain.distribution(function)]

    def _named(self, steps: Array, bounds: Array) -> list[Any]:
        names, ids = self._coding.names, self._coding.write(steps, bounds)
        return self._by_sentence([names[i] for i in ids.tolist()], bounds)

    def _by_sentence(self, values: list[Any], bounds: Array) -> list[Any]:
        return values if self._decoder.whole_sequence else pieces(values, bounds)

    def _require_tokens(self) -> None:
        if self._decoder.whole_sequence:
            raise InputError("this tagger labels whole sequences, so it has no spans")
