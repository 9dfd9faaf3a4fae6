"""Scores from an HMM over words, whose emissions lean on a word's form when it is rare."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.table import Table
from zengo.corpus.views import View, WordViews
from zengo.engine import Links
from zengo.hmm.em import logarithm, normalised

#: From the vaguest view of a word to the word itself, each with how many sightings the estimate
#: before it is worth. Model files hold counts, so this must not change for them.
_LEVELS = (
    (("shape",), 2.0),
    (("shape", "suffix1"), 4.0),
    (("shape", "suffix2"), 4.0),
    (("shape", "suffix3"), 4.0),
    (("shape", "suffix4"), 4.0),
    (("lower",), 1.0),
    (("word",), 2.0),
)
_SMOOTHING = 0.1
_MOST_CELLS = 2**27


class Tallies(NamedTuple):
    """How often each value of a column has had each label."""

    values: Vocabulary
    counts: Array

    @classmethod
    def over(cls, values: Vocabulary, labels: int) -> Self:
        if values.size * labels > _MOST_CELLS:
            sizes = f"{values.size:,} words by {labels:,} labels"
            raise InputError(f"{sizes} is past the HMM's limit of {_MOST_CELLS:,}")
        return cls(values, np.zeros((values.size, labels)))

    def plus(self, values: Strings, counts: Array) -> "Tallies":
        """With the counts of these different values, for which its own vocabulary grows."""
        ids, larger = self.values.add(values), Tallies.over(self.values, counts.shape[1])
        larger.counts[: len(self.counts)] = self.counts
        larger.counts[ids] += counts
        return larger

    def of(self, values: Strings) -> Array:
        ids = self.values.find(values)
        return np.asarray(self.counts[ids] * (ids != ABSENT)[:, None])


@dataclass(frozen=True)
class MarkovScoring:
    """`pairs` counts [previous, next] labels; its last row and column are a sentence's edges.
    Extra columns are emitted independently of the word."""

    tallies: list[Tallies]
    pairs: Array
    constraints: Links
    temperature: float = 1.0

    @property
    def columns(self) -> int:
        return len(self.tallies)

    @lazy
    def links(self) -> Links:
        allowed = np.zeros(self.pairs.shape, bool)
        allowed[:-1, :-1], allowed[-1, :-1], allowed[:-1, -1] = (
            x > -np.inf for x in self.constraints
        )
        logs = logarithm(normalised((self.pairs + _SMOOTHING) * allowed, allowed))
        return Links(
            *map(np.ascontiguousarray, (logs[:-1, :-1], logs[-1, :-1], logs[:-1, -1]))
        ).with_temperature(self.temperature)

    def emissions(self, table: Table) -> tuple[Array, Array]:
        """log P(token | label), up to a constant of the token, for each different token; and each
        token's number."""
        columns = table.word_columns(self.columns)
        views, labels = WordViews(columns[0]), self.tallies[0].counts.sum(axis=0) + _SMOOTHING
        chances = np.tile(self._usual, (views.count, 1))
        for (names, worth), tallies in zip(_LEVELS, self._by_level, strict=True):
            keys = _keys(views, names)
            counts = tallies.of(keys.values)[keys.ids]
            chances = (counts + worth * chances) / (counts.sum(axis=1, keepdims=True) + worth)
        logs, ids = np.log(chances * (labels.sum() / labels)), views.ids
        for column, tallies in zip(columns[1:], self.tallies[1:], strict=True):
            values, own = column.distinct()
            pairs, ids = np.unique(ids.astype(np.int64) * values.size + own, return_inverse=True)
            counts = tallies.of(values)
            gains = np.log((counts + labels / labels.sum()) / labels)
            logs = logs[pairs // values.size] + gains[pairs % values.size]
        return logs / self.temperature, ids

    def scores(self, table: Table) -> Array:
        logs, ids = self.emissions(table)
        return self.links.add_ends(logs.take(ids, axis=0), table.bounds)

    @lazy
    def _rare_counts(self) -> Array:
        """A word counts once towards its shape and endings, as new words are like rare ones."""
        counts = self.tallies[0].counts
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    @lazy
    def _usual(self) -> Array:
        counts = self._rare_counts.sum(axis=0) + _SMOOTHING
        return np.asarray(counts / counts.sum())

    @lazy
    def _by_level(self) -> list[Tallies]:
        views, levels = WordViews(self.tallies[0].values.strings), []
        for names, _ in _LEVELS:
            keys = _keys(views, names)
            counts = self._rare_counts if "shape" in names else self.tallies[0].counts
            values = Vocabulary()
            ids = values.add(keys.values)[keys.ids]
            levels.append(
                Tallies(values, np.stack([np.bincount(ids, x) for x in counts.T], axis=1))
            )
        return levels

    def with_temperature(self, temperature: float) -> Self:
        return replace(self, temperature=self.temperature * temperature)

    def reads_as_input(self, labels: list[str]) -> bool:
        return self.columns > 1 and bool(self.tallies[-1].of(Strings.of(labels)).any())

    def contents(self) -> Contents:
        arrays = {"pairs": self.pairs}
        for c, (values, counts) in enumerate(self.tallies):
            cells = np.flatnonzero(counts)
            arrays |= string_arrays(f"column{c}", values.strings)
            arrays |= {f"column{c}_cells": cells, f"column{c}_counts": counts.ravel()[cells]}
        return Contents(
            "tagger", {"columns": self.columns, "temperature": self.temperature}, arrays
        )

    @classmethod
    def from_contents(cls, contents: Contents, constraints: Links) -> Self:
        labels = len(constraints.start)
        temperature = float(contents.config["temperature"])
        tallies = []
        pairs = contents.array("pairs", "f", labels + 1, labels + 1)
        for c in range(contents.config["columns"]):
            tallies.append(Tallies.over(contents.vocabulary(f"column{c}"), labels))
            cells = contents.array(f"column{c}_cells", "i", None)
            tallies[-1].counts.ravel()[cells] = contents.array(f"column{c}_counts", "f", len(cells))
        tables = pairs, *(each.counts for each in tallies)
        require(tallies and all(0 <= x.min() <= x.max() < 1e18 for x in tables), "counts")
        require(0.01 < temperature < 100, "temperature")
        return cls(tallies, pairs, constraints, temperature)


def _keys(views: WordViews, names: tuple[str, ...]) -> View:
    """Each word's values of one or two views, joined."""
    first, *others = map(views.view, names)
    if not others:
        return first
    size = others[0].values.size
    pairs, ids = np.unique(first.ids.astype(np.int64) * size + others[0].ids, return_inverse=True)
    parts = first.values.take(pairs // size).tolist(), others[0].values.take(pairs % size).tolist()
    return View(Strings.of([*map(" ".join, zip(*parts, strict=True))]), ids)
