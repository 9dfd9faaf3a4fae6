"""Additive functions: numbers that add up along a path, as its scores do.

A function f gives a value to each node (a label at a token, or an arc of a lattice), and perhaps to
each edge (a transition or a connection). Its sum along a path is written F.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges, segment_ids, take_segments


class LabelNgrams(NamedTuple):
    """A function of a chain's path that adds `values[n]` for each n-gram n that the path follows.

    N-gram n is the labels `labels[bounds[n]:bounds[n + 1]]`, from token `starts[n]` on. It lies
    within one sequence, and the starts are in rising order. A span is such an n-gram.
    """

    starts: Array
    labels: Array
    bounds: Array
    values: Array

    def take(self, tokens: Array) -> "LabelNgrams":
        """Return the n-grams of these tokens, which are whole sequences in rising order."""
        firsts = np.searchsorted(self.starts, tokens, "left")
        counts = np.searchsorted(self.starts, tokens, "right") - firsts
        chosen = joined_ranges(firsts, counts)
        bounds, label_indices = take_segments(self.bounds, chosen)
        return LabelNgrams(
            starts=segment_ids(bounds_of(counts)),
            labels=self.labels[label_indices],
            bounds=bounds,
            values=self.values[chosen],
        )


class SingleEdges(NamedTuple):
    """A value for each of some transitions at particular tokens of a chain, sorted by token.

    Edge e is label `previous[e]` followed by label `labels[e]` at token `tokens[e]`.
    """

    tokens: Array
    previous: Array
    labels: Array
    values: Array

    def take(self, tokens: Array) -> "SingleEdges":
        """Return the edges into these tokens, which are in rising order and are numbered anew."""
        kept = self._select(np.isin(self.tokens, tokens))
        return kept._replace(tokens=np.searchsorted(tokens, kept.tokens))

    def within(self, bounds: Array) -> "SingleEdges":
        """Return views of the edges of some consecutive sequences."""
        if not len(self.tokens):
            return self
        first, stop = np.searchsorted(self.tokens, (bounds[0], bounds[-1]))
        return self._select(slice(first, stop))

    def _select(self, chosen: Array | slice) -> "SingleEdges":
        return SingleEdges(*(field[chosen] for field in self))


class Counted(NamedTuple):
    """What a count along a chain's path adds 1 for. No step may be counted by both fields."""

    #: Booleans: the labels that count wherever they stand.
    labels: Array
    #: Booleans, by previous label and next: any pairs that count.
    pairs: Array | None = None

    @classmethod
    def of_pairs(cls, pairs: Array) -> "Counted":
        """Return the count of some pairs, and of no label by itself."""
        return cls(np.zeros(len(pairs), bool), pairs)

    def as_function(self, n_tokens: int) -> Array | tuple[Array, Array]:
        """Return the count as the additive function that a `Chain`'s queries take."""
        on_nodes = np.broadcast_to(self.labels.astype(float), (n_tokens, len(self.labels)))
        return on_nodes if self.pairs is None else (on_nodes, self.pairs.astype(float))


_NO_INDICES = np.empty(0, np.int64)
#: Kernels take these in place of None.
NO_NGRAMS = LabelNgrams(_NO_INDICES, _NO_INDICES, bounds=np.zeros(1, np.int64), values=np.empty(0))
NO_SINGLE_EDGES = SingleEdges(_NO_INDICES, _NO_INDICES, _NO_INDICES, values=np.empty(0))


class AdditiveFunction(NamedTuple):
    """An additive function on a batch. It is the sum of its fields, and None stands for 0."""

    nodes: Array  # Shaped like the batch's scores.
    edges: Array | None = None  # Shaped like the batch's edge scores.
    ngrams: LabelNgrams | None = None  # On chains only, and only for means and their gradients.
    single_edges: SingleEdges | None = None  # What the engine turns n-grams into, for a gradient.

    def is_zero(self) -> bool:
        """Return whether the value of every node and edge is 0."""
        return not any(values.any() for values in self._arrays())

    def is_whole(self) -> bool:
        """Return whether the value of every node and edge is a whole number."""
        return all((values == np.rint(values)).all() for values in self._arrays())

    def has_negative_values(self) -> bool:
        """Return whether the value of any node or edge is below 0."""
        return any((values < 0).any() for values in self._arrays())

    def take(self, rows: Array, edge_rows: Array | slice) -> "AdditiveFunction":
        """Return the function on the structures that have these rows of the batch's arrays."""
        return AdditiveFunction(
            nodes=self.nodes[rows],
            edges=None if self.edges is None else self.edges[edge_rows],
            ngrams=None if self.ngrams is None else self.ngrams.take(rows),
            single_edges=None if self.single_edges is None else self.single_edges.take(rows),
        )

    def _arrays(self) -> list[Array]:
        return [self.nodes] if self.edges is None else [self.nodes, self.edges]


class GraphFunctions(NamedTuple):
    """Several additive functions on a graph. The last axis of each array is the function."""

    on_arcs: Array
    on_connections: Array  # It has no rows if every function is 0 there.

    def take(self, chosen: list[int]) -> "GraphFunctions":
        """Return some of the functions, in this order."""
        return GraphFunctions(*(np.ascontiguousarray(values[..., chosen]) for values in self))

    def joined(self, others: "GraphFunctions") -> "GraphFunctions":
        """Return these functions, and then some others."""
        pairs = zip(self, others, strict=True)
        return GraphFunctions(*(np.concatenate(pair, axis=-1) for pair in pairs))

    def scaled(self, factors: float | list[float]) -> "GraphFunctions":
        """Return the functions times one factor, or times a factor each."""
        return GraphFunctions(self.on_arcs * factors, self.on_connections * factors)

    def has_both_signs(self, function: int) -> bool:
        """Return whether one of the functions has both positive and negative values."""
        parts = [values[..., function] for values in self]
        return any((part > 0).any() for part in parts) and any((part < 0).any() for part in parts)
