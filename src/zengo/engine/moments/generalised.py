"""The generalised forward-backward algorithm (Azuma and Matsumoto, 2009) on a `Graph`.

Forward
-------
Let φ(F) be a vector that describes the value of additive functions, such as (1, F, F², ...), and
for which adding a value is linear: φ(F + v) = T(v) · φ(F). An `Algebra` defines φ and T. Each
junction carries an element, the mean of φ over the paths that reach it. Given the junction, those
paths come by each arc with the probability that the ordinary forward pass found. So::

    element[arc]      = T(f[arc]) · element[origin[arc]]
    element[junction] = Σ_arc P(arc | junction) · T(f[arc, junction]) · element[arc]

A structure starts from φ(0), and the element at its end is E[φ(F)]. The weights are probabilities,
so every element is a plain expectation and nothing needs scaling.

Backward
--------
For a vector of coefficients c, let h = c · φ(F), which is a number on each path. The forward pass
is linear, so its transpose carries c back from the end::

    adjoint[arc]      = Σ_junction P(arc | junction) · T(f[arc, junction])ᵀ · adjoint[junction]
    adjoint[junction] = Σ_(arc that leaves it) T(f[arc])ᵀ · adjoint[arc]

Then adjoint[arc] · element[arc] = E[h · (the path uses the arc)], and each term of the first sum
gives the same for a connection. The derivative of E[h] by a score is the covariance of h with the
number of uses of that score. So if c is chosen to make E[h] = 0, these products are the gradient.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, segment_ids
from zengo.base.jit import helper, kernel
from zengo.base.rows import add_row, copy_row, dot_rows
from zengo.base.simd import lanes, load, padded_rows, splat, store
from zengo.engine.functions import GraphFunctions
from zengo.engine.graph.forward import ForwardTables, fill_predecessor_probabilities
from zengo.engine.graph.graph import END, Graph, arc_buffer, arcs_into, junctions_from
from zengo.engine.graph.posterior import Posterior
from zengo.engine.moments.algebra import (
    Algebra,
    add_values,
    add_values_transposed,
    set_to_identity,
)
from zengo.engine.results import BatchGradient


class _Scratch(NamedTuple):
    """The elements, or the adjoints, that a pass is working on."""

    at_junctions: Array  # A ring whose length is a power of two: junction j is row j % length.
    at_arcs: Array  # For the arcs into one state, and then a spare row.
    probabilities: Array


def expected_elements(
    posterior: Posterior, functions: GraphFunctions, algebra: Algebra, radii: Array | None = None
) -> Array:
    """Return E[φ(F)] for each structure, by the forward pass.

    Each structure's radius multiplies the algebra's points, if it has any.
    """
    graph = posterior.graph
    # A junction is needed until the last arc that leaves it has arrived.
    junctions_so_far = graph.junction_bounds[segment_ids(graph.arc_bounds) + 1]
    longest_reach = (junctions_so_far - graph.origin).max(initial=1)
    most_at_one_state = np.diff(graph.junction_bounds).max(initial=1)
    scratch = _make_scratch(graph, algebra, max(longest_reach, most_at_one_state))
    results = np.empty((posterior.size, algebra.width))
    if radii is None:
        radii = np.ones(posterior.size)
    _expected_elements(graph, posterior.tables, functions, algebra, radii, scratch, results)
    return results


def expected_uses(
    posterior: Posterior, functions: GraphFunctions, algebra: Algebra, coefficients: Array
) -> BatchGradient:
    """Return E[h · uses] for each arc and connection, by the forward and the backward pass.

    For structure b, h is `coefficients[b]` · φ(F). If its mean is 0, this is that mean's gradient.
    """
    graph = posterior.graph
    most_junctions = np.diff(graph.junction_bounds[graph.state_bounds]).max(initial=1)
    elements = _make_scratch(graph, algebra, most_junctions)
    adjoints = _make_scratch(graph, algebra, most_junctions)
    uses = BatchGradient(np.zeros(len(graph.scores)), np.zeros(graph.connections.shape))
    _expected_uses(
        graph, posterior.tables, functions, algebra, coefficients, elements, adjoints, uses
    )
    return uses


def _make_scratch(graph: Graph, algebra: Algebra, n_junctions: int) -> _Scratch:
    probabilities = arc_buffer(graph)
    ring_length = 1 << int(n_junctions - 1).bit_length()
    rows = padded_rows(ring_length + len(probabilities) + 1, algebra.width, np.float64)
    rows[:] = 0
    return _Scratch(rows[:ring_length], rows[ring_length:], probabilities)


@helper
def _ring_row(ring: Array, junction: int) -> int:
    return junction & (len(ring) - 1)


@helper
def _fill_arc_elements(
    graph: Graph,
    tables: ForwardTables,
    functions: GraphFunctions,
    algebra: Algebra,
    radius: float,
    scratch: _Scratch,
    state: int,
) -> None:
    """Fill in the element of each arc into a state: its junction's, plus its own values."""
    for i, arc in enumerate(arcs_into(graph, state)):
        if tables.log_alpha[arc] == -np.inf:
            scratch.at_arcs[i] = 0
            continue
        origin_row = _ring_row(scratch.at_junctions, graph.origin[arc])
        copy_row(scratch.at_arcs, i, scratch.at_junctions, origin_row)
        add_values(algebra, scratch.at_arcs, i, functions.on_arcs[arc], radius)


@helper
def _forward(
    graph: Graph,
    tables: ForwardTables,
    functions: GraphFunctions,
    algebra: Algebra,
    radius: float,
    scratch: _Scratch,
    structure: int,
) -> int:
    """Fill in the elements of one structure's junctions, and return the row of its end."""
    at_junctions = scratch.at_junctions
    at_arcs = scratch.at_arcs
    probabilities = scratch.probabilities
    spare = len(at_arcs) - 1
    first_state = graph.state_bounds[structure]
    row = 0
    for state in range(first_state, graph.state_bounds[structure + 1]):
        _fill_arc_elements(graph, tables, functions, algebra, radius, scratch, state)
        arcs = arcs_into(graph, state)
        for junction in junctions_from(graph, state):
            row = _ring_row(at_junctions, junction)
            left = graph.left[junction]
            if (
                state == first_state
                or fill_predecessor_probabilities(graph, tables, junction, probabilities) == -np.inf
            ):
                set_to_identity(algebra, at_junctions, row)
            elif left == END or len(functions.on_connections) == 0:
                for k in range(0, at_junctions.shape[1], lanes(at_junctions)):
                    mixture = splat(at_junctions, 0)
                    for i in range(len(arcs)):
                        mixture += probabilities[i] * load(at_arcs, i, k)
                    store(at_junctions, row, k, mixture)
            else:
                at_junctions[row] = 0
                for i, arc in enumerate(arcs):
                    if probabilities[i] > 0:
                        copy_row(at_arcs, spare, at_arcs, i)
                        values = functions.on_connections[graph.right[arc], left]
                        add_values(algebra, at_arcs, spare, values, radius)
                        add_row(at_junctions, row, probabilities[i], at_arcs, spare)
    return row


@helper
def _backward_through_junction(
    graph: Graph,
    functions: GraphFunctions,
    algebra: Algebra,
    elements: _Scratch,
    adjoints: _Scratch,
    junction: int,
    uses: BatchGradient,
) -> None:
    """Add a junction's part to the adjoints and the uses of the arcs before it.

    `elements` must hold those arcs' elements, and their probabilities given the junction.
    """
    spare = len(adjoints.at_arcs) - 1
    row = _ring_row(adjoints.at_junctions, junction)
    left = graph.left[junction]
    for i, arc in enumerate(arcs_into(graph, graph.state[junction])):
        probability = elements.probabilities[i]
        if probability == 0:
            continue
        right = graph.right[arc]
        copy_row(adjoints.at_arcs, spare, adjoints.at_junctions, row)
        if left != END and len(functions.on_connections):
            values = functions.on_connections[right, left]
            add_values_transposed(algebra, adjoints.at_arcs, spare, values)
        add_row(adjoints.at_arcs, i, probability, adjoints.at_arcs, spare)

        use = probability * dot_rows(elements.at_arcs, i, adjoints.at_arcs, spare)
        uses.nodes[arc] += use
        if left != END:
            uses.edges[right, left] += use


@kernel
def _expected_elements(
    graph: Graph,
    tables: ForwardTables,
    functions: GraphFunctions,
    algebra: Algebra,
    radii: Array,
    scratch: _Scratch,
    results: Array,
) -> None:
    for structure in range(len(results)):
        end_row = _forward(graph, tables, functions, algebra, radii[structure], scratch, structure)
        for k in range(algebra.width):
            results[structure, k] = scratch.at_junctions[end_row, k]


@kernel
def _expected_uses(
    graph: Graph,
    tables: ForwardTables,
    functions: GraphFunctions,
    algebra: Algebra,
    coefficients: Array,
    elements: _Scratch,
    adjoints: _Scratch,
    uses: BatchGradient,
) -> None:
    for structure in range(len(coefficients)):
        first_state = graph.state_bounds[structure]
        stop_state = graph.state_bounds[structure + 1]
        end_row = _forward(graph, tables, functions, algebra, 1.0, elements, structure)

        for junction in range(
            graph.junction_bounds[first_state], graph.junction_bounds[stop_state]
        ):
            adjoints.at_junctions[_ring_row(adjoints.at_junctions, junction)] = 0
        for k in range(algebra.width):
            adjoints.at_junctions[end_row, k] = coefficients[structure, k]

        for state in range(stop_state - 1, first_state, -1):
            # Only the junctions' elements were kept, so the arcs' are made again.
            _fill_arc_elements(graph, tables, functions, algebra, 1.0, elements, state)
            arcs = arcs_into(graph, state)
            adjoints.at_arcs[: len(arcs)] = 0
            for junction in junctions_from(graph, state):
                log_weight = fill_predecessor_probabilities(
                    graph, tables, junction, elements.probabilities
                )
                if log_weight != -np.inf:
                    _backward_through_junction(
                        graph, functions, algebra, elements, adjoints, junction, uses
                    )
            for i, arc in enumerate(arcs):
                add_values_transposed(algebra, adjoints.at_arcs, i, functions.on_arcs[arc])
                origin_row = _ring_row(adjoints.at_junctions, graph.origin[arc])
                add_row(adjoints.at_junctions, origin_row, 1.0, adjoints.at_arcs, i)
