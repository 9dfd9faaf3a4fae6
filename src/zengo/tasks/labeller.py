"""A fitted tagger, and what it makes of one table of sentences."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from zengo.base.arrays import Array, bounds_of, pieces
from zengo.base.errors import InputError, NoPathError
from zengo.base.lazy import lazy
from zengo.base.sequences import bounds_in
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.table import Table
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Model
from zengo.crf.templates import Templates
from zengo.engine.chain import Chain
from zengo.engine.checks import checked_count
from zengo.spans.annotation import Annotation
from zengo.spans.coding import Coding
from zengo.spans.counts import Counts
from zengo.spans.probability import candidates, found_spans, most_gainful, probabilities
from zengo.spans.scheme import Span, Spans


@dataclass(frozen=True)
class Labeller:
    templates: Templates
    lexicon: Lexicon
    model: Model
    coding: Coding
    #: Predict the disjoint spans that maximise Σ (probability - threshold); None is the best path.
    threshold: float | None = None

    def scores(self, table: Table) -> Array:
        table.require_width(self.templates.columns, "the model reads")
        # A table with no tokens cannot tell how many columns it has.
        columns = table.columns if table.tokens else table.columns[:1] * self.templates.columns
        return self.templates.scores(columns, table.bounds, self.lexicon.view, self.model)

    def reads_its_own_labels(self) -> bool:
        """Whether the last input column was seen to hold labels, as when taggers are stacked."""
        names = [f"column{self.templates.columns}[0]={label}" for label in self.coding.names]
        return bool((self.model.attributes.find(Strings.of(names)) != ABSENT).any())

    def analyse(self, table: Table, fixed: Annotation | None = None) -> "Analysis":
        scores = self.scores(table)
        if fixed is None:
            return Analysis(self, scores, table.bounds)
        rows, ids = fixed.allowed(self.coding.labels, self.coding.scheme)
        scores[:, : rows.shape[1]][~rows[ids]] = -np.inf
        analysis = Analysis(self, scores, table.bounds, np.asarray(~rows.all(axis=1))[ids])
        require_possible(analysis.chain, fixed.place)
        return analysis


def annotation_of(table: Table, unlabelled: str | None) -> Annotation:
    assert table.labels is not None
    return Annotation.of(table.labels, table.bounds, table.place, unlabelled)


def require_possible(chain: Chain, place: Callable[[int], str]) -> None:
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
        self, labeller: Labeller, scores: Array, bounds: Array, pinned: Array | None = None
    ) -> None:
        self._labeller = labeller
        self._coding = labeller.coding
        self._labels = labeller.coding.spans
        self._scores, self.bounds, self._pinned = scores, bounds, pinned

    @lazy
    def chain(self) -> Chain:
        scores = self._scores[:, : len(self._coding.labels)]
        transitions = self._labeller.model.links.transitions
        return Chain(scores, transitions, np.diff(self.bounds), n_jobs=1)

    @lazy
    def steps(self) -> Array:
        """Each token's predicted model label."""
        model, threshold = self._labeller.model, self._labeller.threshold
        if threshold is None:
            return model.decode(self._scores, self.bounds)
        steps = self.steps_above(threshold, *candidates(self.chain.batch, self._labels, threshold))
        if self._pinned is not None:  # Only a whole path is sure to respect fixed labels.
            held = np.repeat(
                np.diff(bounds_of(self._pinned)[self.bounds]) > 0, np.diff(self.bounds)
            )
            steps[held] = model.decode(self._scores, self.bounds)[held]
        return steps

    def steps_above(self, threshold: float, spans: Spans, chances: Array) -> Array:
        steps = np.full(len(self._scores), self._labels.outside)
        tokens, labels = self._labels.spell(spans.take(most_gainful(spans, chances - threshold)))
        steps[tokens] = labels
        return steps

    def label_ids(self) -> Array:
        """Each token's number among the coding's names."""
        return self._coding.write(self.steps, self.bounds)

    def labels(self) -> list[list[str]]:
        return self._named(self.steps, self.bounds)

    def confidences(self) -> list[list[float]]:
        marginals = self.chain.batch.unweighted[1][np.arange(len(self.steps)), self.steps]
        return pieces(np.minimum(marginals, 1).tolist(), self.bounds)

    def spans(self) -> list[list[Span]]:
        return found_spans(self.chain.batch, self._labels, self.steps)

    def span_probabilities(
        self, asked: list[list[tuple[int, int, str]]], name: Callable[[int], str]
    ) -> list[list[float]]:
        """For each sentence's (start, end, type). `name` says where a sentence came from."""
        stacked = self._labels.stacked(asked, self.bounds, name)
        return pieces(
            probabilities(self.chain.batch, self._labels, stacked).tolist(), bounds_in(asked)
        )

    def top(self, k: int) -> list[list[tuple[list[str], float]]]:
        batch = self.chain.batch
        paths = batch.top(checked_count("k", k, 1))
        chances = np.exp(
            np.minimum(paths.scores - np.repeat(batch.unweighted[0], np.diff(paths.owned)), 0)
        )
        labels = self._named(paths.arcs % len(self._coding.labels), paths.bounds)
        return pieces(list(zip(labels, chances.tolist(), strict=True)), paths.owned)

    def entropies(self) -> list[float]:
        return self.chain.entropy().tolist()  # type: ignore[no-any-return]

    def counts(self, label: str) -> list[Counts]:
        openings = self._labels.openings(self.chain.batch, self._labels.kind(label))
        return [Counts(np.trim_zeros(row, "b")) for row in self.chain.distribution(openings[:2])]

    def _named(self, steps: Array, bounds: Array) -> list[list[str]]:
        names = self._coding.names
        return pieces([names[i] for i in self._coding.write(steps, bounds).tolist()], bounds)
