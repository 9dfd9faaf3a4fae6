"""`NodeLattice`: a text's lattice with MeCab's numbering of nodes, and its order among ties.

The engine answers questions about a lattice more quickly. This is for output that shows MeCab's
own workings: its node ids, each node's best cost, and the order of equally good readings.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.morph.dictionary.lexicon import COST, LEFT, RIGHT
from zengo.morph.output.macros import BOS, EOS, KNOWN, UNKNOWN, Entry
from zengo.morph.search.partial import NO_ENTRY, Constraints, fitting_words
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.viterbi import (
    END,
    ENTRY,
    FIRST_BYTE,
    LAST_BYTE,
    ORIGIN,
    START,
    WORD_COLUMNS,
)

#: MeCab's search for the n best may try every mix of tied words, which grows exponentially. It is
#: followed for this many steps, which sentences rarely need, and then ties are taken depth first.
_MOST_STEPS_AS_MECAB = 5000


class Step(NamedTuple):
    """A node as it is written: with the cost of reaching it, and of its own part of that."""

    node: int
    total: int
    cost: int


class Marginals(NamedTuple):
    """Each node's forward and backward log weight. Only the forward one counts the node's own."""

    alpha: Array
    beta: Array


class _Column(NamedTuple):
    """The nodes that start at one place, those that end there, and the cost of each pair."""

    nodes: slice
    before: Array
    costs: Array  # (nodes, before): the connection and the later word.


class _Tail(float):
    """The end of a reading, from `node` on. It compares as the cost of its best completion."""

    __slots__ = "cost", "node", "rest"
    cost: int
    node: int
    rest: "_Tail | None"


class NodeLattice:
    """Node 0 is BOS, the last is EOS, and the words between are in the order of MeCab's making.

    `words` has a row for each node, with the columns that `viterbi` names. A reading's log weight
    is -theta times its cost.
    """

    def __init__(self, searcher: Searcher, constraints: Constraints, theta: float) -> None:
        self.text, self.theta = constraints.text, theta
        self._searcher, self._patterns = searcher, constraints.patterns
        found = searcher.find(Strings.of([self.text]), True, constraints.marks)
        words = found.words
        if constraints.patterns:
            words = fitting_words(searcher, constraints, words)
        edges = np.zeros((2, WORD_COLUMNS), np.int32)
        edges[:, ENTRY] = NO_ENTRY
        edges[1, ORIGIN] = words[:, END].max(initial=0)
        edges[1, [START, END]] = len(self.text)
        edges[1, [FIRST_BYTE, LAST_BYTE]] = found.texts.ends[0]
        self.words = np.vstack([edges[0], _in_order_of_making(words, searcher), edges[1]])
        self.eos = len(self.words) - 1

        has_entry = self.words[:, ENTRY] != NO_ENTRY
        self._numbers = np.zeros((len(self.words), 4), np.int64)
        self._numbers[has_entry] = searcher.numbers(self.words[has_entry, ENTRY])
        self._columns = self._connected()
        #: For each node, the least cost of reaching it and the node before it on that way.
        self.totals = np.zeros(len(self.words), np.int64)
        self._back = np.zeros(len(self.words), np.int64)
        for nodes, before, costs in self._columns.values():
            totals = costs + self.totals[before]
            self.totals[nodes] = totals.min(axis=1)
            self._back[nodes] = before[::-1][totals[:, ::-1].argmin(axis=1)]

    def _connected(self) -> dict[int, _Column]:
        """Return the columns by their place, from the first to the last."""
        origins, ends = self.words[:, ORIGIN], self.words[:, END].tolist()
        firsts = np.flatnonzero(np.diff(origins[1:], prepend=-1)) + 1
        connections = self._searcher.dictionary.connections
        ending = defaultdict(list, {0: [0]})
        columns = {}
        for first, last in pairwise([*firsts.tolist(), len(origins)]):
            place, numbers = int(origins[first]), self._numbers[first:last]
            before = np.array(ending.pop(place))
            links = connections[numbers[:, LEFT, None], self._numbers[before, RIGHT]]
            columns[place] = _Column(slice(first, last), before, links + numbers[:, COST, None])
            for node in reversed(range(first, last)):
                ending[ends[node]].append(node)
        return columns

    def paths_into(self, node: int) -> tuple[Array, Array]:
        """Return the nodes that may come just before this one, and the cost of each such step."""
        if node == 0:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        column = self._columns[self.words.item(node, ORIGIN)]
        return column.before, column.costs[node - column.nodes.start]

    def entry(self, node: int) -> Entry:
        """Return a node's features, ids, cost and status."""
        if node in (0, self.eos):
            features = self._searcher.dictionary.settings.get("bos-feature", "")
            return Entry(features, status=EOS if node else BOS)
        number = self.words.item(node, ENTRY)
        if number == NO_ENTRY:
            return Entry(self._patterns[self.words.item(node, END)], status=UNKNOWN)
        status = UNKNOWN if number >= self._searcher.first_unknown else KNOWN
        return Entry(self._searcher.feature_text(number), self._numbers[node].tolist(), status)

    def character_class(self, node: int) -> int:
        """Return the main class of a word's first character."""
        if node in (0, self.eos):
            return 0
        return self._class_of(self.text[self.words[node, START]])

    def id(self, node: int) -> int:
        """Return MeCab's id, which counts the nodes that it makes in vain after final spaces."""
        if node != self.eos or self.words[node, ORIGIN] == len(self.text):
            return node
        first, last = self._searcher.dictionary.unknown_bounds[self._class_of(self.text[-1])]
        return node + int(last - first)

    def _class_of(self, character: str) -> int:
        return int(self._searcher.dictionary.characters.main_classes(np.array(ord(character))))

    @lazy
    def best_nodes(self) -> frozenset[int]:
        """The nodes of the best reading."""
        nodes = [self.eos]
        while nodes[-1]:
            nodes.append(self._back.item(nodes[-1]))
        return frozenset(nodes)

    def best(self) -> list[Step]:
        """Return the best reading, from BOS to EOS."""
        return [*map(self._best_step, sorted(self.best_nodes))]

    def every_node(self) -> list[Step]:
        """Return all the nodes as `mecab -a` lists them: by place, and there the latest first."""
        words = sorted(range(1, self.eos), key=lambda node: (self.words[node, ORIGIN], -node))
        return [*map(self._best_step, [0, *words, self.eos])]

    def _best_step(self, node: int) -> Step:
        total = self.totals.item(node)
        return Step(node, total, total - self.totals.item(self._back[node]))

    def top(self, count: int) -> list[list[Step]]:
        """Return so many of the best readings, or all if there are fewer, by A* from the end."""
        readings = self._top(count, self.totals, _MOST_STEPS_AS_MECAB * max(count // 10, 1))
        if readings is None:
            # Costs are whole, so a fraction only breaks ties, in favour of the longest tail.
            estimates = self.totals + np.arange(len(self.totals)) / len(self.totals)
            readings = self._top(count, estimates, count * len(self.totals))
        assert readings is not None
        return readings

    def _top(self, count: int, estimates: Array, most_steps: int) -> list[list[Step]] | None:
        """Return None if this takes more steps. Python's heap moves equal items as GCC's does."""
        start = _Tail()
        start.node, start.cost, start.rest = self.eos, 0, None
        agenda = [start]
        readings: list[list[Step]] = []
        for _ in range(most_steps + 1):
            if not agenda or len(readings) >= count:
                return readings
            tail = heapq.heappop(agenda)
            if tail.node == 0:
                readings.append([*_steps(tail)])
                continue
            before, costs = self.paths_into(tail.node)
            for node, cost, estimate in zip(
                before.tolist(), costs.tolist(), estimates[before].tolist(), strict=True
            ):
                longer = _Tail(estimate + cost + tail.cost)
                longer.node, longer.cost, longer.rest = node, cost + tail.cost, tail
                heapq.heappush(agenda, longer)
        return None

    @lazy
    def marginals(self) -> Marginals:
        """The weights that forward-backward gives."""
        alpha, beta = np.zeros((2, len(self.words)))
        beta[: self.eos] = -np.inf
        for nodes, before, costs in self._columns.values():
            alpha[nodes] = np.logaddexp.reduce(alpha[before] - self.theta * costs, axis=1)
        for nodes, before, costs in reversed(self._columns.values()):
            beta[before] = np.logaddexp.reduce(beta[nodes, None] - self.theta * costs, axis=0)
        return Marginals(alpha, beta)

    def probability(self, node: int) -> float:
        """Return the probability that a node is in the reading. MeCab leaves that of BOS at 0."""
        alpha, beta = self.marginals
        return float(np.exp(alpha[node] + beta[node] - alpha[-1])) if node else 0.0

    def path_probabilities(self, node: int) -> Array:
        """Return the probability of each of the paths into a node."""
        alpha, beta = self.marginals
        before, costs = self.paths_into(node)
        return np.asarray(np.exp(alpha[before] - self.theta * costs + beta[node] - alpha[-1]))


def _in_order_of_making(words: Array, searcher: Searcher) -> Array:
    """At each place MeCab makes the system's words from the shortest up, then the users', and
    then the unknown ones, whose spans the search takes in the same order."""
    entries = words[:, ENTRY]
    firsts = len(searcher.dictionary.system.entries), searcher.first_unknown
    # The search lists a span's entries downward, so this sum is the same for all of them.
    unknown_spans = np.arange(len(words)) + entries
    spans = np.where(entries < searcher.first_unknown, words[:, END], unknown_spans)
    lexicons = np.searchsorted(firsts, entries, "right")
    return np.asarray(words[np.lexsort((entries, spans, lexicons, words[:, ORIGIN]))])


def _steps(whole: _Tail) -> Iterator[Step]:
    tail: _Tail | None = whole
    reached = 0
    while tail is not None:
        total = whole.cost - tail.cost
        yield Step(tail.node, total, total - reached)
        reached = total
        tail = tail.rest
