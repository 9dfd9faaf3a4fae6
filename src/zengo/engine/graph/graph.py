"""`Graph`: the general form of a batch of structures, and how chains and lattices are put in it.

Arcs carry the scores and end at states. A junction is one way to leave a state: the arcs that
leave it with the same left id share a junction, and so share the sum over what came before. A
structure's last state has one junction, its end. Everything is numbered in topological order.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.array_checks import as_floats
from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.jit import helper

#: The left id of the junction at which a structure's paths end.
END = -1


class Graph(NamedTuple):
    """A batch of acyclic graphs whose paths are scored by their arcs and pairs of adjacent arcs."""

    state_bounds: Array  # By structure: its states. Its paths run from the first to the last.
    arc_bounds: Array  # By state: the arcs that end there.
    junction_bounds: Array  # By state: the junctions that leave it.
    scores: Array  # By arc.
    origin: Array  # By arc: the junction it leaves from.
    right: Array  # By arc: its row of connections.
    state: Array  # By junction: the state it leaves.
    left: Array  # By junction: its column of connections, or END.
    connections: Array  # Arc a followed by junction j adds connections[right[a], left[j]].


class LatticeArcs(NamedTuple):
    """The arcs of a batch of lattices. States are numbered within each, and may skip numbers."""

    source: Array
    target: Array
    left: Array
    right: Array

    def take(self, chosen: Array | slice) -> "LatticeArcs":
        """Return some of the arcs."""
        return LatticeArcs(*(field[chosen] for field in self))


@helper
def arcs_into(graph: Graph, state: int) -> range:
    """Return the arcs that end at a state."""
    return range(graph.arc_bounds[state], graph.arc_bounds[state + 1])


@helper
def junctions_from(graph: Graph, state: int) -> range:
    """Return the junctions that leave a state."""
    return range(graph.junction_bounds[state], graph.junction_bounds[state + 1])


def end_junctions(graph: Graph) -> Array:
    """Return the junction at which each structure's paths end."""
    return np.asarray(graph.junction_bounds[graph.state_bounds[1:]] - 1)


def arc_buffer(graph: Graph) -> Array:
    """Return scratch space with a number for each arc into any one state."""
    return np.empty(np.diff(graph.arc_bounds).max(initial=0))


def chain_graph(scores: Array, transitions: Array, bounds: Array) -> Graph:
    """Return the graph of a batch of chains, in which arc t·K + k is label k at token t.

    The transitions are shared, (K, K), or have a table for each token, (tokens, K, K).
    """
    n_tokens, n_labels = scores.shape
    # A sequence has a state before each token, and one more at its end.
    state_bounds = bounds + np.arange(len(bounds))

    # Entry s + 1 counts the arcs into state s, and the junctions out of it.
    arc_counts, junction_counts = np.full((2, state_bounds[-1] + 1), n_labels)
    arc_counts[0] = 0
    arc_counts[state_bounds[:-1] + 1] = 0  # Nothing arrives at a sequence's first state.
    junction_counts[0] = 0
    junction_counts[state_bounds[1:]] = 1  # Its last state has only the end.
    junction_bounds = junction_counts.cumsum()

    # Each arc has a junction to itself, and each earlier sequence adds one for its end.
    origin = np.arange(n_tokens * n_labels) + np.repeat(segment_ids(bounds), n_labels)
    label_of_arc = np.tile(np.arange(n_labels), n_tokens)
    left = np.full(junction_bounds[-1], END)
    left[origin] = label_of_arc

    if transitions.ndim == 2:
        right = label_of_arc
    else:
        # Table t leads into token t, so the arcs of token t - 1 are its rows.
        right = np.arange(n_labels, (n_tokens + 1) * n_labels)
    return Graph(
        state_bounds=state_bounds,
        arc_bounds=arc_counts.cumsum(),
        junction_bounds=junction_bounds,
        scores=np.ascontiguousarray(scores, np.float64).ravel(),
        origin=origin,
        right=right,
        state=segment_ids(junction_bounds),
        left=left,
        connections=as_floats(transitions).reshape(-1, n_labels),
    )


def lattice_graph(arcs: LatticeArcs, bounds: Array) -> tuple[Graph, Array]:
    """Return the graph of a batch of lattices, and which of the given arcs each of its arcs is.

    Its scores and connections are empty, for the caller to fill in.
    """
    n_lattices = len(bounds) - 1
    n_arcs = len(arcs.source)

    # Number the states in use through the whole batch. State 0 counts even with no arcs.
    stride = int(arcs.target.max(initial=0)) + 1
    offsets = segment_ids(bounds) * stride
    state_keys = [np.arange(n_lattices) * stride, offsets + arcs.source, offsets + arcs.target]
    distinct_keys, states = np.unique(np.concatenate(state_keys), return_inverse=True)
    n_states = len(distinct_keys)
    state_bounds = np.append(states[:n_lattices], n_states)
    source, target = states[n_lattices:].reshape(2, -1)
    order = np.argsort(target, kind="stable")

    # A junction is a distinct pair of a state and a left id. END, the lowest id, is column 0.
    n_columns = int(arcs.left.max(initial=0)) + 1 - END
    arc_keys = source[order] * n_columns + arcs.left[order] - END
    end_keys = (state_bounds[1:] - 1) * n_columns
    junction_keys, junctions = np.unique(np.concatenate([arc_keys, end_keys]), return_inverse=True)
    state_of_junction, column = np.divmod(junction_keys, n_columns)

    graph = Graph(
        state_bounds=state_bounds,
        arc_bounds=bounds_of(np.bincount(target, minlength=n_states)),
        junction_bounds=bounds_of(np.bincount(state_of_junction, minlength=n_states)),
        scores=np.empty(0),
        origin=junctions[:n_arcs],
        right=arcs.right[order],
        state=state_of_junction,
        left=column + END,
        connections=np.empty((0, 0)),
    )
    return graph, order
