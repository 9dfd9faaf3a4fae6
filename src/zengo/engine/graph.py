"""The general form of a batch of structures, on which the log-space recursions are written once.

Arcs carry the scores and end at states. A junction is one way to leave a state: the arcs that
leave it with the same left id share a junction, and so share the sum over what came before. A
structure's last state has one junction, its end. Everything is numbered in topological order.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.array_checks import as_floats
from zengo.base.arrays import Array, bounds_of, owners

END = -1


class Graph(NamedTuple):
    states: Array  # Structure b has states[b]:states[b + 1]; its paths run from first to last.
    arcs: Array  # The arcs that end at state s are arcs[s]:arcs[s + 1].
    junctions: Array  # The junctions that leave state s are junctions[s]:junctions[s + 1].
    scores: Array  # By arc.
    origin: Array  # By arc: the junction it leaves from.
    right: Array  # By arc: its row of connections.
    state: Array  # By junction: the state it leaves.
    left: Array  # By junction: its column of connections, or END.
    connections: Array  # Arc a followed by junction j adds connections[right[a], left[j]].


def chain_graph(scores: Array, transitions: Array, bounds: Array) -> Graph:
    """Arc t·K + k is label k at token t. Transitions are shared (K, K) or (tokens, K, K)."""
    tokens, labels = scores.shape
    states = bounds + np.arange(len(bounds))
    arriving, leaving = np.full((2, states[-1] + 1), labels)
    arriving[0] = leaving[0] = arriving[states[:-1] + 1] = 0
    leaving[states[1:]] = 1
    junctions = leaving.cumsum()
    origin = np.arange(tokens * labels) + np.repeat(owners(bounds), labels)
    label = np.tile(np.arange(labels), tokens)
    left = np.full(junctions[-1], END)
    left[origin] = label
    # Row t of per-position transitions leads into token t, so it follows the arcs of t - 1.
    right = label if transitions.ndim == 2 else np.arange(labels, (tokens + 1) * labels)
    return Graph(
        states,
        arriving.cumsum(),
        junctions,
        np.ascontiguousarray(scores, np.float64).ravel(),
        origin,
        right,
        owners(junctions),
        left,
        as_floats(transitions).reshape(-1, labels),
    )


def lattice_graph(
    source: Array, target: Array, left: Array, right: Array, bounds: Array
) -> tuple[Graph, Array]:
    """A graph whose scores are still to be filled in, and which of the given arcs each one is.

    States are numbered within each lattice, and may skip numbers.
    """
    count, span = len(bounds) - 1, int(target.max(initial=0)) + 1
    firsts, shifts = np.arange(count) * span, owners(bounds) * span
    keys = np.concatenate([firsts, shifts + source, shifts + target])
    distinct, numbers = np.unique(keys, return_inverse=True)
    states = np.append(numbers[:count], len(distinct))
    order = np.argsort(numbers[count + len(source) :], kind="stable")
    source, target = numbers[count:].reshape(2, -1)[:, order]

    columns = int(left.max(initial=0)) + 1 - END
    ways_out = np.concatenate([source * columns + left[order] - END, (states[1:] - 1) * columns])
    junctions, origin = np.unique(ways_out, return_inverse=True)
    state, column = np.divmod(junctions, columns)
    arriving, leaving = (
        bounds_of(np.bincount(x, minlength=len(distinct))) for x in (target, state)
    )
    ways = origin[: len(order)], right[order], state, column + END
    return Graph(states, arriving, leaving, np.empty(0), *ways, np.empty((0, 0))), order
