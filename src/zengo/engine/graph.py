"""The general form of a batch of structures, on which the log-space recursions are written once.

Arcs carry the scores and end at states. A junction is one way to leave a state: the arcs that
leave it with the same left id share a junction, and so share the sum over what came before. A
structure's last state has one junction, its end. Everything is numbered in topological order.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, owners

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
        np.ascontiguousarray(transitions, np.float64).reshape(-1, labels),
    )
