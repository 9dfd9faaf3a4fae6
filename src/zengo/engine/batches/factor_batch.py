"""One factor graph as a batch of structures, whose scores are the entries of all its tables."""

from typing import Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.engine.batches.layouts import ALL_ROWS, Layout, LayoutSelection, Shard
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.factors.tables import Tables
from zengo.engine.junction_tree.elimination import Elimination, best_elimination, require_memory
from zengo.engine.junction_tree.recursions import TreeRecursions
from zengo.engine.junction_tree.tree import JunctionTree


class FactorLayout(Layout):
    """A factor graph's shape. Its tree is planned at the first exact query, and then kept."""

    def __init__(self, factors: Tables, memory_limit: int) -> None:
        self.bounds = factors.entry_bounds[[0, -1]]
        self.factors = factors
        self._memory_limit = memory_limit

    @lazy
    def elimination(self) -> Elimination:
        """The order in which the variables are summed out."""
        return best_elimination(self.factors)

    @lazy
    def _tree(self) -> JunctionTree:
        require_memory(self.elimination, self._memory_limit)
        return JunctionTree.of(self.factors, self.elimination)

    def shard(self, first: int, stop: int, scores: Array, edge_scores: Array) -> Shard:
        recursions = TreeRecursions(self.factors, self._tree, scores[:, 0], self._memory_limit)
        return Shard(slice(0, 1), slice(0, len(scores)), ALL_ROWS, recursions)

    def take(self, chosen: Array) -> LayoutSelection:
        return LayoutSelection(self, np.arange(self.bounds[-1]), ALL_ROWS)


class FactorBatch(StructureBatch):
    """A batch of one factor graph. Its scores are one column, and its one edge score is unused."""

    layout: FactorLayout

    def centred(self) -> Self:
        # Every assignment has one entry from each table, so their offsets change nothing.
        factors = self.layout.factors
        offsets = factors.by_entry(factors.maxima(self.scores[:, 0]))
        return self.with_scores(self.scores - offsets[:, None], self.edge_scores)
