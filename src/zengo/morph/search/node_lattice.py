"""`NodeLattice`: a text's lattice with MeCab's numbering of nodes, and its order among ties.

It serves only output that shows MeCab's own workings, and has recursions of its own because the
engine's `Lattice` cannot give that output:

- `dump` and `%pc` show every node's least cost from BOS, and `%pA` and `%pB` its forward and its
  backward weight apart. The engine keeps those tables to itself, and returns only paths and
  marginals.
- MeCab lists equally good paths in the order in which its A* search's heap happens to give them up
  (see `a_star`). The engine's k best paths have a fixed rule for ties, which is another order.

Everything else about a text's lattice goes through `scored_lattice`, and so through the engine.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, N_PARAMS, RIGHT_ID
from zengo.morph.search.a_star import BOS_NODE, Incoming, PathNode, n_best_paths
from zengo.morph.search.node_entry import NodeEntry, NodeStatus
from zengo.morph.search.partial import NO_ENTRY, ConstrainedText, apply_patterns
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import (
    BOUNDARY_COST,
    END,
    END_BYTE,
    ENTRY,
    ORIGIN,
    START,
    START_BYTE,
    WORD_COLUMNS,
)


class AlphaBeta(NamedTuple):
    """Each node's forward and backward log weight. Only the forward one counts the node's own."""

    alpha: Array
    beta: Array


class _Junction(NamedTuple):
    """The nodes that have one origin, those that end there, and the cost of each pair."""

    nodes: slice
    predecessors: Array
    #: Shaped (nodes, predecessors): the costs of the connection, the boundary and the later word.
    costs: Array


class NodeLattice:
    """Node 0 is BOS, the last is EOS, and the words between are in the order of MeCab's making.

    A path's log weight is -theta times its cost.
    """

    def __init__(self, searcher: Searcher, constrained: ConstrainedText, theta: float) -> None:
        self.text = constrained.text
        self._searcher = searcher
        self._dictionary = searcher.dictionary
        self._patterns = constrained.patterns
        self._theta = theta
        #: A row for each node, with the columns of a `WordTable`.
        self.rows = _node_rows(searcher, constrained)
        self.eos = len(self.rows) - 1

        has_entry = self.rows[:, ENTRY] != NO_ENTRY
        self._params = np.zeros((len(self.rows), N_PARAMS), np.int64)
        self._params[has_entry] = searcher.params(self.rows[has_entry, ENTRY])
        self._junctions = self._connect()
        #: For each node, the least cost of reaching it, and the node before it on that path.
        self.path_costs, self._previous = self._viterbi()

    def _connect(self) -> dict[int, _Junction]:
        """Return the junctions by their positions, from the first to the last."""
        origins = self.rows[:, ORIGIN]
        ends = self.rows[:, END].tolist()
        first_nodes = np.flatnonzero(np.diff(origins[1:], prepend=-1)) + 1
        nodes_ending_at = defaultdict(list, {0: [BOS_NODE]})
        junctions = {}
        for first, end in pairwise([*first_nodes.tolist(), len(origins)]):
            position = int(origins[first])
            predecessors = np.array(nodes_ending_at.pop(position))
            params = self._params[first:end]
            right_ids = self._params[predecessors, RIGHT_ID]
            connection_costs = self._dictionary.connections[params[:, LEFT_ID, None], right_ids]
            word_costs = params[:, COST] + self.rows[first:end, BOUNDARY_COST]
            costs = connection_costs + word_costs[:, None]
            junctions[position] = _Junction(slice(first, end), predecessors, costs)
            for node in reversed(range(first, end)):
                nodes_ending_at[ends[node]].append(node)
        return junctions

    def _viterbi(self) -> tuple[Array, Array]:
        path_costs = np.zeros(len(self.rows), np.int64)
        previous = np.zeros(len(self.rows), np.int64)
        for nodes, predecessors, costs in self._junctions.values():
            totals = costs + path_costs[predecessors]
            path_costs[nodes] = totals.min(axis=1)
            # Of equally good predecessors, the last that is listed wins.
            previous[nodes] = predecessors[::-1][totals[:, ::-1].argmin(axis=1)]
        return path_costs, previous

    def incoming(self, node: int) -> Incoming:
        """Return the nodes that may come just before this one, and the cost of each such step."""
        if node == BOS_NODE:
            return Incoming(np.empty(0, np.int64), np.empty(0, np.int64))
        junction = self._junctions[self.rows.item(node, ORIGIN)]
        return Incoming(junction.predecessors, junction.costs[node - junction.nodes.start])

    def entry(self, node: int) -> NodeEntry:
        """Return a node's status, features, ids and cost."""
        if node == BOS_NODE:
            return NodeEntry.of_edge(NodeStatus.BOS, self._dictionary)
        if node == self.eos:
            return NodeEntry.of_edge(NodeStatus.EOS, self._dictionary)
        entry = self.rows.item(node, ENTRY)
        if entry == NO_ENTRY:
            return NodeEntry(NodeStatus.UNKNOWN, self._patterns[self.rows.item(node, END)])
        is_known = entry < self._searcher.first_unknown_entry
        status = NodeStatus.KNOWN if is_known else NodeStatus.UNKNOWN
        return NodeEntry(status, self._searcher.feature_text(entry), self._params[node].tolist())

    def character_class(self, node: int) -> int:
        """Return the main class of a word's first character, or 0 for BOS and EOS."""
        if node in (BOS_NODE, self.eos):
            return 0
        return self._dictionary.characters.main_class(self.text[self.rows[node, START]])

    def mecab_id(self, node: int) -> int:
        """Return MeCab's id, which counts the nodes that it makes in vain after final spaces."""
        if node != self.eos or self.rows[node, ORIGIN] == len(self.text):
            return node
        space_class = self._dictionary.characters.main_class(self.text[-1])
        first, end = self._dictionary.unknown_bounds[space_class]
        return node + int(end - first)

    @lazy
    def best_nodes(self) -> frozenset[int]:
        """The nodes of the best path."""
        nodes = [self.eos]
        while nodes[-1] != BOS_NODE:
            nodes.append(self._previous.item(nodes[-1]))
        return frozenset(nodes)

    def best_path(self) -> list[PathNode]:
        """Return the best path, from BOS to EOS."""
        return [self._reached_best(node) for node in sorted(self.best_nodes)]

    def n_best_paths(self, count: int) -> list[list[PathNode]]:
        """Return so many of the best paths, or all if there are fewer."""
        return n_best_paths(self.incoming, self.path_costs, count)

    def every_node(self) -> list[PathNode]:
        """Return all the nodes as `mecab -a` lists them: by origin, and there the latest first."""
        words = sorted(range(1, self.eos), key=lambda node: (self.rows[node, ORIGIN], -node))
        return [self._reached_best(node) for node in (BOS_NODE, *words, self.eos)]

    def _reached_best(self, node: int) -> PathNode:
        path_cost = self.path_costs.item(node)
        return PathNode(node, path_cost, path_cost - self.path_costs.item(self._previous[node]))

    @lazy
    def alpha_beta(self) -> AlphaBeta:
        """The log weights that forward-backward gives."""
        alpha = np.zeros(len(self.rows))
        for nodes, predecessors, costs in self._junctions.values():
            alpha[nodes] = np.logaddexp.reduce(alpha[predecessors] - self._theta * costs, axis=1)

        beta = np.full(len(self.rows), -np.inf)
        beta[self.eos] = 0
        for nodes, predecessors, costs in reversed(self._junctions.values()):
            log_weights = beta[nodes, None] - self._theta * costs
            beta[predecessors] = np.logaddexp.reduce(log_weights, axis=0)
        return AlphaBeta(alpha, beta)

    def probability(self, node: int) -> float:
        """Return the probability that a node is on the path. MeCab leaves that of BOS at 0."""
        if node == BOS_NODE:
            return 0.0
        alpha, beta = self.alpha_beta
        return float(np.exp(alpha[node] + beta[node] - alpha[self.eos]))

    def incoming_probabilities(self, node: int) -> Array:
        """Return the probability of each of the connections that `incoming` lists."""
        alpha, beta = self.alpha_beta
        predecessors, costs = self.incoming(node)
        log_weights = alpha[predecessors] - self._theta * costs + beta[node]
        return np.asarray(np.exp(log_weights - alpha[self.eos]))


def _node_rows(searcher: Searcher, constrained: ConstrainedText) -> Array:
    """Return the rows of BOS, of the candidates in MeCab's order, and of EOS."""
    candidates = searcher.candidates(Strings.of([constrained.text]), constrained.marks)
    rows = candidates.rows
    if constrained.patterns:
        rows = apply_patterns(searcher, constrained, rows)

    bos = np.zeros(WORD_COLUMNS, np.int32)
    bos[ENTRY] = NO_ENTRY
    eos = bos.copy()
    eos[ORIGIN] = rows[:, END].max(initial=0)
    eos[[START, END]] = len(constrained.text)
    eos[[START_BYTE, END_BYTE]] = candidates.texts.ends[0]
    return np.vstack([bos, _in_mecabs_order(rows, searcher), eos])


def _in_mecabs_order(rows: Array, searcher: Searcher) -> Array:
    """Sort candidates into the order in which MeCab makes them.

    At each origin it makes the system's words from the shortest up, then the users', and then the
    unknown ones, whose spans the search has already taken in MeCab's order.
    """
    entries = rows[:, ENTRY]
    lexicon_starts = searcher.first_user_entry, searcher.first_unknown_entry
    lexicons = np.searchsorted(lexicon_starts, entries, "right")
    # The search lists a span's entries downward, so this sum is the same for all of them.
    unknown_span_ranks = np.arange(len(rows)) + entries
    span_ranks = np.where(entries < searcher.first_unknown_entry, rows[:, END], unknown_span_ranks)
    return np.asarray(rows[np.lexsort((entries, span_ranks, lexicons, rows[:, ORIGIN]))])
