"""The generalised forward-backward algorithm (Azuma and Matsumoto, 2009) on a `Graph`.

Each junction carries an element of an `Algebra`: the distribution of additive functions over the
paths that reach it. The weights are `weigh`'s probabilities, so elements are plain expectations.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, lanes, load, padded_rows, splat, store, total
from zengo.engine.algebra import Algebra, add_values, add_values_transposed, set_to_one
from zengo.engine.forward import Forward, arc_buffer, arcs_into, weigh
from zengo.engine.graph import END, Graph
from zengo.engine.posterior import Posterior


class Terms(NamedTuple):
    """Additive functions, along the last axis."""

    nodes: Array  # By arc.
    links: Array  # By connection; no rows if every function is 0 there.

    def take(self, functions: list[int]) -> "Terms":
        return Terms(*(np.ascontiguousarray(part[..., functions]) for part in self))


class _Room(NamedTuple):
    at_junctions: Array  # A ring: junction j is row j % len.
    at_arcs: Array  # For the arcs into one state, and a spare row.
    chances: Array


def expect(
    posterior: Posterior, terms: Terms, algebra: Algebra, radii: Array | None = None
) -> Array:
    """The forward pass alone: each structure's element. It keeps only the junctions in reach."""
    graph = posterior.graph
    reach = (graph.junctions[owners(graph.arcs) + 1] - graph.origin).max(initial=1)
    room = _room(graph, algebra, max(reach, np.diff(graph.junctions).max(initial=1)))
    results = np.empty((len(graph.states) - 1, algebra.width))
    radii = np.ones(len(results)) if radii is None else radii
    _expect(graph, posterior.forward, terms, algebra, radii, room, results)
    return results


def differentiate(
    posterior: Posterior, terms: Terms, algebra: Algebra, weights: Array
) -> tuple[Array, Array]:
    """Forward and backward: Σ_b E[weights[b] · element · (a path uses this)], for each arc and
    each connection. If each weights[b] · element has mean 0, that is the gradient of its mean."""
    graph = posterior.graph
    most = np.diff(graph.junctions[graph.states]).max(initial=1)
    rooms = _room(graph, algebra, most), _room(graph, algebra, most)
    on_arcs, on_links = np.zeros(len(graph.scores)), np.zeros(graph.connections.shape)
    _differentiate(graph, posterior.forward, terms, algebra, weights, *rooms, on_arcs, on_links)
    return on_arcs, on_links


def centred(posterior: Posterior, terms: Terms, chosen: list[int], keep_mean: bool) -> Terms:
    """The chosen functions with their running means taken out, state by state.

    Path totals are unchanged, or lose their mean, but partial sums stay near 0. Without this,
    high central moments would be small differences of huge raw ones.
    """
    if not chosen:
        return terms
    graph, result = posterior.graph, terms._replace(nodes=terms.nodes.copy())
    on_arcs, _ = posterior.marginals(np.ones(len(graph.states) - 1))
    scratch = np.zeros(len(graph.arcs)), np.zeros(len(graph.left)), arc_buffer(graph)
    for function in chosen:
        _centre(graph, posterior.forward, on_arcs, result, function, keep_mean, *scratch)
    return result


def _room(graph: Graph, algebra: Algebra, junctions: int) -> _Room:
    chances, ring = arc_buffer(graph), 1 << int(junctions - 1).bit_length()
    rows = padded_rows(ring + len(chances) + 1, algebra.width, np.float64)
    rows[:] = 0
    return _Room(rows[:ring], rows[ring:], chances)


@helper
def _copy(to: Array, i: int, source: Array, j: int) -> None:
    for k in range(0, to.shape[1], lanes(to)):
        store(to, i, k, load(source, j, k))


@helper
def _add(to: Array, i: int, share: float, source: Array, j: int) -> None:
    for k in range(0, to.shape[1], lanes(to)):
        accumulate(to, i, k, share * load(source, j, k))


@helper
def _cross_arcs(
    graph: Graph,
    forward: Forward,
    terms: Terms,
    algebra: Algebra,
    radius: float,
    room: _Room,
    state: int,
) -> None:
    """The element at the end of each arc into a state: its junction's, plus its own values."""
    for i, arc in enumerate(arcs_into(graph, state)):
        if forward.alpha[arc] == -np.inf:
            room.at_arcs[i] = 0
            continue
        _copy(room.at_arcs, i, room.at_junctions, graph.origin[arc] & (len(room.at_junctions) - 1))
        add_values(algebra, room.at_arcs, i, terms.nodes[arc], radius)


@helper
def _run_forward(
    graph: Graph,
    forward: Forward,
    terms: Terms,
    algebra: Algebra,
    radius: float,
    room: _Room,
    b: int,
) -> int:
    """element[junction] = Σ P(arc | junction) · (element[arc] plus the connection's values).

    Gives the row of the structure's end.
    """
    elements, at_arcs, chances = room
    row, spare = 0, len(at_arcs) - 1
    for state in range(graph.states[b], graph.states[b + 1]):
        _cross_arcs(graph, forward, terms, algebra, radius, room, state)
        arcs = arcs_into(graph, state)
        for junction in range(graph.junctions[state], graph.junctions[state + 1]):
            row, left = junction & (len(elements) - 1), graph.left[junction]
            if state == graph.states[b] or weigh(graph, forward, junction, chances) == -np.inf:
                set_to_one(algebra, elements, row)
            elif left == END or len(terms.links) == 0:
                for k in range(0, elements.shape[1], lanes(elements)):
                    mixture = splat(elements, 0)
                    for i in range(len(arcs)):
                        mixture += chances[i] * load(at_arcs, i, k)
                    store(elements, row, k, mixture)
            else:
                elements[row] = 0
                for i, arc in enumerate(arcs):
                    if chances[i] > 0:
                        _copy(at_arcs, spare, at_arcs, i)
                        add_values(
                            algebra, at_arcs, spare, terms.links[graph.right[arc], left], radius
                        )
                        _add(elements, row, chances[i], at_arcs, spare)
    return row


@kernel
def _expect(
    graph: Graph,
    forward: Forward,
    terms: Terms,
    algebra: Algebra,
    radii: Array,
    room: _Room,
    results: Array,
) -> None:
    for b in range(len(results)):
        row = _run_forward(graph, forward, terms, algebra, radii[b], room, b)
        for k in range(algebra.width):
            results[b, k] = room.at_junctions[row, k]


@kernel
def _differentiate(
    graph: Graph,
    forward: Forward,
    terms: Terms,
    algebra: Algebra,
    weights: Array,
    room: _Room,
    back: _Room,
    on_arcs: Array,
    on_links: Array,
) -> None:
    """The backward elements are the forward pass transposed, starting from the weights. A forward
    element dotted with its backward one is the weighted sum over the paths through that point."""
    mask, spare = len(back.at_junctions) - 1, len(back.at_arcs) - 1
    for b in range(len(weights)):
        end = _run_forward(graph, forward, terms, algebra, 1.0, room, b)
        for junction in range(
            graph.junctions[graph.states[b]], graph.junctions[graph.states[b + 1]]
        ):
            back.at_junctions[junction & mask] = 0
        for k in range(algebra.width):
            back.at_junctions[end, k] = weights[b, k]
        for state in range(graph.states[b + 1] - 1, graph.states[b], -1):
            _cross_arcs(graph, forward, terms, algebra, 1.0, room, state)
            arcs = arcs_into(graph, state)
            back.at_arcs[: len(arcs)] = 0
            for junction in range(graph.junctions[state], graph.junctions[state + 1]):
                if weigh(graph, forward, junction, room.chances) == -np.inf:
                    continue
                for i, arc in enumerate(arcs):
                    chance, link = room.chances[i], (graph.right[arc], graph.left[junction])
                    if chance == 0:
                        continue
                    _copy(back.at_arcs, spare, back.at_junctions, junction & mask)
                    if link[1] != END and len(terms.links):
                        add_values_transposed(algebra, back.at_arcs, spare, terms.links[link])
                    _add(back.at_arcs, i, chance, back.at_arcs, spare)
                    products = splat(back.at_arcs, 0)
                    for k in range(0, algebra.width, lanes(back.at_arcs)):
                        products += load(room.at_arcs, i, k) * load(back.at_arcs, spare, k)
                    on_arcs[arc] += chance * total(products)
                    if link[1] != END:
                        on_links[link] += chance * total(products)
            for i, arc in enumerate(arcs):
                add_values_transposed(algebra, back.at_arcs, i, terms.nodes[arc])
                _add(back.at_junctions, graph.origin[arc] & mask, 1.0, back.at_arcs, i)


@kernel
def _centre(
    graph: Graph,
    forward: Forward,
    on_arcs: Array,
    terms: Terms,
    f: int,
    keep_mean: bool,
    levels: Array,
    means: Array,
    chances: Array,
) -> None:
    """levels[state] = E[F so far | the state]; means[junction] = E[F so far | it] - that level.

    Adding levels[source] - levels[target] to each arc telescopes along any path.
    """
    nodes = terms.nodes[:, f]
    for b in range(len(graph.states) - 1):
        for state in range(graph.states[b] + 1, graph.states[b + 1]):
            arcs, mass, moment = arcs_into(graph, state), 0.0, 0.0
            for arc in arcs:
                origin = graph.origin[arc]
                mass += on_arcs[arc]
                moment += on_arcs[arc] * (levels[graph.state[origin]] + means[origin] + nodes[arc])
            kept = keep_mean and state + 1 == graph.states[b + 1]
            levels[state] = moment / mass if mass > 0 and not kept else 0.0
            for arc in arcs:
                drop = levels[graph.state[graph.origin[arc]]] - levels[state]
                nodes[arc] = nodes[arc] + drop if on_arcs[arc] > 0 else 0.0
            for junction in range(graph.junctions[state], graph.junctions[state + 1]):
                means[junction], left = 0.0, graph.left[junction]
                if weigh(graph, forward, junction, chances) == -np.inf:
                    continue
                for i, arc in enumerate(arcs):
                    linked = left != END and len(terms.links) > 0
                    link = terms.links[graph.right[arc], left, f] if linked else 0.0
                    means[junction] += chances[i] * (means[graph.origin[arc]] + nodes[arc] + link)
