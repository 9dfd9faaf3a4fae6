"""Additive functions."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.runs import Runs
from zengo.engine.scaled import Edges

LabelNgrams = Runs


class AdditiveFunction(NamedTuple):
    """An additive function. On a chain it may also count runs of labels, or single edges."""

    nodes: Array
    edges: Array | None = None
    ngrams: Runs | None = None
    single_edges: Edges | None = None

    def parts(self) -> list[Array]:
        return [self.nodes] if self.edges is None else [self.nodes, self.edges]

    def is_whole(self) -> bool:
        return all((part == np.rint(part)).all() for part in self.parts())

    def is_negative_somewhere(self) -> bool:
        return any((part < 0).any() for part in self.parts())

    def take(self, rows: Array, link_rows: Array | slice) -> "AdditiveFunction":
        links = None if self.edges is None else self.edges[link_rows]
        if (edges := self.single_edges) is not None:
            edges = Edges(*(part[np.isin(edges.tokens, rows)] for part in edges))
            edges = edges._replace(tokens=np.searchsorted(rows, edges.tokens))
        return AdditiveFunction(
            self.nodes[rows], links, self.ngrams and self.ngrams.take(rows), edges
        )

    def has_negative_values(self) -> bool:
        return self.is_negative_somewhere()

    @property
    def links(self) -> Array | None:  # SHIM
        return self.edges
