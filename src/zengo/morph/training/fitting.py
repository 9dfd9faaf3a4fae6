"""Learning a dictionary's costs: a CRF over word lattices (Kudo and others, 2004)."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.shards import Workers, cut
from zengo.engine import Lattice
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.features import Names
from zengo.morph.evaluation.gold import Gold
from zengo.morph.options import CostOptions
from zengo.morph.search.searcher import Searcher
from zengo.morph.training.lattices import Arcs, candidates_for
from zengo.morph.training.weights import Entries, Features
from zengo.optim.lbfgs import Iteration, Result, Settings, minimise
from zengo.spans.expected import expected_f

_PENALTIES = 0.5, 1.5, 0.15  # c2: the default, then the others to try on dev data.
_ARCS_PER_SHARD = 1 << 15
_F_ITERATIONS = 10


class _Shard:
    """The lattices of some sentences, each opened and closed by an arc for its edge. Scores come
    from one vector, in which `places` are those of the `entries` and then of the `pairs`."""

    def __init__(self, arcs: Arcs, ends: Array, entries: Entries) -> None:
        sentences, local = np.unique(arcs.sentence, return_inverse=True)
        count, last = len(sentences), ends[sentences] + 1
        edge, zeros = np.full(2 * count, entries.edge), np.zeros(count, int)
        owner = np.concatenate([local, np.arange(count), np.arange(count)])
        source = np.concatenate([arcs.source + 1, zeros, last])
        target = np.concatenate([arcs.target + 1, zeros + 1, last + 1])
        order = np.lexsort((target, owner))
        entry = np.append(arcs.entry, edge)[order]
        self.entries, self._entry = np.unique(entry, return_inverse=True)
        (lefts, left), (rights, right) = (
            np.unique(x[entry], return_inverse=True) for x in entries.ids
        )
        self._shape = len(rights), len(lefts)
        self._lattice = Lattice(
            source[order],
            target[order],
            np.zeros(len(order)),
            left,
            right,
            np.zeros(self._shape),
            np.bincount(owner),
            n_jobs=1,
        )
        self._cells = np.flatnonzero(self._lattice.transition_marginals())
        rows, columns = np.divmod(self._cells, len(lefts))
        self.pairs = lefts[columns] << 16 | rights[rows]
        self.places = np.empty(0, np.int64)
        self._correct = np.append(arcs.gold, np.zeros(2 * count))[order]
        self._is_word, self._sentences = 1.0 * (entry != entries.edge), sentences

    def log_partition(self, scores: Array) -> tuple[float, Array]:
        batch = self._scored(scores).batch
        values, by_arc, by_link = batch.marginals(np.ones(batch.size))
        return float(values.sum()), self._gathered(by_arc[:, 0], by_link)

    def errors(self, words: Array, scores: Array) -> tuple[float, Array]:
        """Σ 2 · gold words · (1 - expected F) over sentences: about the number of errors."""
        golds = words[self._sentences]
        f, gradient = expected_f(
            self._scored(scores),
            self._correct,
            self._is_word,
            golds,
            tolerance=1e-5,
            gradient=-2.0 * golds,
        )
        return float(2 * golds @ (1 - f)), self._gathered(gradient.scores, gradient.connections)

    def _scored(self, scores: Array) -> Lattice:
        own, links, lattice = scores[self.places], np.zeros(self._shape), copy.copy(self._lattice)
        links.ravel()[self._cells] = own[len(self.entries) :]
        lattice.batch = lattice.batch.rescored(own[self._entry, None], links)
        return lattice

    def _gathered(self, by_arc: Array, by_link: Array) -> Array:
        return np.append(np.bincount(self._entry, by_arc), by_link.ravel()[self._cells])


Term = tuple[_Shard, float, Callable[[Array], tuple[float, Array]]]


class _Problem:
    def __init__(
        self, searcher: Searcher, names: Names, gold: Gold, adapt: bool, workers: Workers
    ) -> None:
        dictionary = searcher.dictionary
        found = candidates_for(searcher, names, gold, workers)
        ends = gold.ends[gold.bounds[1:] - 1]
        entries, self._workers = Entries(dictionary, found.new, names, adapt), workers
        self.new_words, self._words = len(found.new.numbers), np.diff(gold.bounds)

        def shards(arcs: Arcs) -> list[_Shard]:
            bounds = bounds_of(np.bincount(arcs.sentence))
            parts = [
                arcs.take(slice(bounds[a], bounds[b])) for a, b in cut(bounds, _ARCS_PER_SHARD)
            ]
            return workers.map(lambda part: _Shard(part, ends, entries), parts)

        self._all, self._gold = shards(found.arcs), shards(found.arcs.take(found.arcs.gold))
        every = self._all + self._gold
        used, pairs = (
            np.unique(np.concatenate([getattr(x, name) for x in every]))
            for name in ("entries", "pairs")
        )
        for shard in every:
            shard.places = np.append(
                used.searchsorted(shard.entries), len(used) + pairs.searchsorted(shard.pairs)
            )
        self.features = Features(entries, used, pairs >> 16, pairs & 0xFFFF)
        counts = self._evaluate(
            [(x, 1, x.log_partition) for x in self._gold], np.zeros(self.features.size)
        )[1]
        self._scale = (1 + counts) ** -0.25

    def likelihood(self) -> list[Term]:
        return [
            (x, sign, x.log_partition)
            for sign, shards in ((1, self._all), (-1, self._gold))
            for x in shards
        ]

    def errors(self) -> list[Term]:
        return [(shard, 1, partial(shard.errors, self._words)) for shard in self._all]

    def fit(
        self,
        terms: list[Term],
        settings: Settings,
        report: Callable[[Iteration], None],
        start: Array,
        centre: Array,
    ) -> Result:
        """The penalties apply to the distance from the centre."""

        def objective(change: Array, gradient: Array) -> float:
            loss, by_weight = self._evaluate(terms, centre + change)
            gradient += by_weight
            return loss

        result = minimise(objective, start - centre, self._scale, settings, self._workers, report)
        return result._replace(weights=centre + result.weights)

    def _evaluate(self, terms: list[Term], weights: Array) -> tuple[float, Array]:
        scores = self.features.base + self.features.matrix @ weights
        loss, gradient = 0.0, np.zeros(len(scores))
        results = self._workers.stream(lambda term: term[2](scores), terms)
        for (shard, sign, _), (value, score_gradient) in zip(terms, results, strict=True):
            loss += sign * value
            gradient[shard.places] += sign * score_gradient
        return loss, gradient @ self.features.matrix


def train_costs(
    searcher: Searcher,
    names: Names,
    gold: Gold,
    quality: Callable[[Dictionary], float] | None,
    given: dict[str, Any],
    n_jobs: int | None,
    progress: Callable[[str, float], None],
) -> tuple[Dictionary, dict[str, Any]]:
    """The new dictionary and a summary. `quality` is a score on dev data."""
    options = CostOptions.from_keywords(given, "a morph model")
    penalties = _PENALTIES[: None if quality else 1] if options.c2 is None else (options.c2,)
    grid = [Settings(options.c1, c2, options.max_iterations, 12, delta=2e-3) for c2 in penalties]
    passes = 0

    def reporter(name: str, settings: Settings) -> Callable[[Iteration], None]:
        def report(iteration: Iteration) -> None:
            nonlocal passes
            passes += iteration.linesearch_trials
            progress(
                f"{name} c2={settings.c2:g}",
                iteration.num / max(settings.max_iterations, iteration.num),
            )

        return report

    with Workers(n_jobs) as workers:
        plain = Searcher(searcher.merged(), rules=searcher.rules)
        problem = _Problem(plain, names, gold, not options.from_scratch, workers)
        weights = zeros = np.zeros(problem.features.size, np.float32)
        trials = []
        for settings in grid:
            result = problem.fit(
                problem.likelihood(), settings, reporter("likelihood", settings), weights, zeros
            )
            weights = result.weights
            score = (
                quality(problem.features.dictionary(weights)) if quality and len(grid) > 1 else 0
            )
            trials.append((score, settings, result))
        _, settings, result = max(trials, key=lambda trial: trial[0])
        weights = result.weights
        converged = result.reason.startswith("converged")
        if not converged:
            _warn_of_stopping(settings.max_iterations)
        if options.objective == "f1":
            short = replace(
                settings,
                max_iterations=min(options.max_iterations or _F_ITERATIONS, _F_ITERATIONS),
                period=3,
            )
            report = reporter("f1", short)
            weights = problem.fit(problem.errors(), short, report, weights, weights).weights
    dictionary = problem.features.dictionary(weights)
    summary: dict[str, Any] = {
        "sentences": len(gold.texts),
        "words": len(gold.ids),
        "new_words": problem.new_words,
    }
    facts = {"objective": options.objective, "c1": settings.c1, "c2": settings.c2, "passes": passes}
    summary |= facts | {"converged": converged}
    return dictionary, summary | ({"dev_score": quality(dictionary)} if quality else {})


def _warn_of_stopping(max_iterations: int) -> None:
    from sklearn.exceptions import ConvergenceWarning  # It takes a second to import.

    warnings.warn(
        f"the dictionary's costs had not converged after {max_iterations} iteration(s); "
        "raise max_iterations (--max-iterations)",
        ConvergenceWarning,
        stacklevel=4,  # The caller of Analyzer.train.
    )
