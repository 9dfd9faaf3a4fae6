"""The distribution of additive functions over a batch, as moments or as probabilities.

Weights are shaped like the result, and ask for the gradient of its weighted sum.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.batches.layouts import Shard
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.moments.tables import moment_table, probability_table
from zengo.engine.results import BatchGradient, ValueAndGradient


def batch_moments(
    batch: StructureBatch,
    functions: list[AdditiveFunction],
    orders: list[int],
    central: bool,
    method: str,
    weights: Array | None,
) -> ValueAndGradient:
    """Return each structure's table of moments."""
    if not batch.size:
        no_tables = np.empty((0, *(order + 1 for order in orders)))
        zeros = BatchGradient(np.zeros(batch.scores.shape), np.zeros(batch.edge_scores.shape))
        return ValueAndGradient(no_tables, None if weights is None else zeros)

    def solve(shard: Shard) -> ValueAndGradient:
        shard_functions = batch.graph_functions(shard, functions)
        shard_weights = None if weights is None else weights[shard.structures]
        return moment_table(
            shard.recursions, shard_functions, orders, central, method, shard_weights
        )

    return batch.collect(solve)


def batch_covariances(
    batch: StructureBatch, f: AdditiveFunction, g: AdditiveFunction, weights: Array | None
) -> ValueAndGradient:
    """Return each Cov(F, G)."""
    if g.edges is not None:
        f, g = g, f
    if weights is None and g.edges is None:
        return ValueAndGradient(batch.covariances(f, g))

    # Otherwise it is the central moment of order (1, 1).
    table_weights = None
    if weights is not None:
        table_weights = np.zeros((batch.size, 2, 2))
        table_weights[:, 1, 1] = weights
    tables, gradient = batch_moments(
        batch, [f, g], orders=[1, 1], central=True, method="direct", weights=table_weights
    )
    return ValueAndGradient(tables[:, 1, 1], gradient)


def batch_probabilities(
    batch: StructureBatch, f: AdditiveFunction, largest_values: Array, weights: Array | None
) -> ValueAndGradient:
    """Return P(F = 0), P(F = 1), ... for each structure, given the largest F that each can have.

    Every row goes up to the largest of all.
    """
    batch_largest = int(largest_values.max(initial=0))

    def solve(shard: Shard) -> ValueAndGradient:
        largest = int(largest_values[shard.structures].max(initial=0))
        shard_weights = None if weights is None else weights[shard.structures, : largest + 1]
        functions = batch.graph_functions(shard, [f])
        table, gradient = probability_table(shard.recursions, functions, largest, shard_weights)
        return ValueAndGradient(np.pad(table, ((0, 0), (0, batch_largest - largest))), gradient)

    return batch.collect(solve)
