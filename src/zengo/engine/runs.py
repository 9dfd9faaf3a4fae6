"""Runs of given labels on a chain, such as spans, and their probabilities."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, followers, owners, ranges, take_pieces
from zengo.engine.scaled import Edges


class Runs(NamedTuple):
    """A function of a path: `values[r]` for each run r that it follows. Run r has the labels
    `steps[bounds[r]:bounds[r + 1]]` from token `starts[r]` on. Starts are in rising order."""

    starts: Array
    labels: Array
    bounds: Array
    values: Array

    def take(self, rows: Array) -> "Runs":
        """The runs within these rows, which are whole sequences in rising order."""
        firsts, lasts = (np.searchsorted(self.starts, rows, side) for side in ("left", "right"))
        chosen, starts = ranges(firsts, lasts - firsts), owners(bounds_of(lasts - firsts))
        bounds, steps = take_pieces(self.bounds, chosen)
        return Runs(starts, self.labels[steps], bounds, self.values[chosen])


NO_RUNS = Runs(np.empty(0, np.int64), np.empty(0, np.int64), np.zeros(1, np.int64), np.empty(0))


class RunProbabilities:
    """On a Markov chain, P(run) = Π P(its edges) / Π P(its inner nodes).

    A pass over the chain fills in the values of `edges`; `finish` then takes the nodes' marginals.
    """

    def __init__(self, runs: Runs) -> None:
        self._runs, self._tokens = runs, ranges(runs.starts, np.diff(runs.bounds))
        later = followers(runs.bounds)
        self._later = later = later[np.argsort(self._tokens[later], kind="stable")]
        self.edges = Edges(
            self._tokens[later], runs.labels[later - 1], runs.labels[later], np.zeros(len(later))
        )

    def finish(self, marginals: Array) -> Array:
        """Each run's value times its probability."""
        self._shape, self._on_nodes = marginals.shape, marginals[self._tokens, self._runs.labels]
        factors = self._on_nodes.copy()
        factors[self._later] = _ratios(self.edges.values, self._on_nodes[self._later - 1])
        self.means: Array = (
            np.multiply.reduceat(factors, self._runs.bounds[:-1]) * self._runs.values
        )
        return self.means

    def linearised(self) -> tuple[Array, Edges]:
        """An additive function whose mean has the same value and gradient as the runs' sum."""
        by_token, later = self.means[owners(self._runs.bounds)], self._later
        powers = np.ones(len(by_token))  # Of a node's marginal: 1, less 1 for each of its edges.
        powers[later] -= 1
        powers[later - 1] -= 1
        nodes = np.zeros(self._shape)
        np.add.at(
            nodes, (self._tokens, self._runs.labels), powers * _ratios(by_token, self._on_nodes)
        )
        return nodes, self.edges._replace(values=_ratios(by_token[later], self.edges.values))


def _ratios(parts: Array, wholes: Array) -> Array:
    return np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
