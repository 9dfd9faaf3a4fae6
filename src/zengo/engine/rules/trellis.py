"""`PrunedTrellis`: one sequence, with only some of its labels at each token.

A *cell* is a label at a token, and an *edge* joins cells at adjacent tokens.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import allocating_kernel, helper

#: The source of the one edge into each of the first token's cells.
START = -1


class PrunedTrellis(NamedTuple):
    """The kept cells in order of token and label, and the edges that are not forbidden."""

    cell_bounds: Array  # By token.
    labels: Array  # By cell.
    edge_bounds: Array  # By cell: the edges into it.
    sources: Array  # By edge: the cell that it leaves.
    #: By edge: its transition's score plus its target's, less the largest of those at its token.
    scores: Array
    #: What was taken from the scores of every path.
    offset: float

    @classmethod
    def of(cls, scores: Array, matrices: Array, is_kept: Array) -> Self:
        """Return the trellis of some cells. There is one matrix, or else one into each token."""
        return cls(*_build(scores, matrices, is_kept))


@helper
def cells_at(trellis: PrunedTrellis, token: int) -> range:
    """Return a token's cells."""
    return range(trellis.cell_bounds[token], trellis.cell_bounds[token + 1])


@helper
def edges_into(trellis: PrunedTrellis, cell: int) -> range:
    """Return the edges that reach a cell."""
    return range(trellis.edge_bounds[cell], trellis.edge_bounds[cell + 1])


@allocating_kernel
def _build(
    scores: Array, matrices: Array, is_kept: Array
) -> tuple[Array, Array, Array, Array, Array, float]:
    """Return the fields of `PrunedTrellis`."""
    n_tokens, n_labels = is_kept.shape
    cell_bounds = np.zeros(n_tokens + 1, np.int64)
    labels = np.empty(is_kept.size + 1, np.int64)
    most_edges = 0
    n_cells = 0
    for token in range(n_tokens):
        for label in range(n_labels):
            labels[n_cells] = label
            n_cells += is_kept[token, label]
        cell_bounds[token + 1] = n_cells
        n_before = cell_bounds[token] - cell_bounds[token - 1] if token else 1
        most_edges += n_before * (n_cells - cell_bounds[token])

    edge_bounds = np.zeros(n_cells + 1, np.int64)
    sources = np.empty(most_edges, np.int64)
    edge_scores = np.empty(most_edges)
    n_edges = 0
    offset = 0.0
    for token in range(n_tokens):
        matrix = matrices[min(token, len(matrices) - 1)]
        first_edge = n_edges
        largest = -math.inf
        first_source = cell_bounds[token - 1] if token else START
        previous_labels = labels[first_source : cell_bounds[token]]
        for cell in range(cell_bounds[token], cell_bounds[token + 1]):
            column = np.uint64(labels[cell])  # An unsigned index needs no check for its sign.
            own_score = scores[token, column]
            for i in range(len(previous_labels) if token else 1):
                score = own_score + (
                    matrix[np.uint64(previous_labels[i]), column] if token else 0.0
                )
                if score > -math.inf:
                    sources[n_edges] = first_source + i
                    edge_scores[n_edges] = score
                    largest = max(largest, score)
                    n_edges += 1
            edge_bounds[cell + 1] = n_edges
        for edge in range(first_edge, n_edges):
            edge_scores[edge] -= largest
        offset += largest
    kept = slice(n_edges)
    return cell_bounds, labels[:n_cells], edge_bounds, sources[kept], edge_scores[kept], offset
