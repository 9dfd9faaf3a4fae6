"""MeCab's output written node by node, for what cannot be written from a path's words alone.

That is the formats `dump` and `em`, every candidate word, and the macros that show the lattice.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from zengo.morph.dictionary.lexicon import COST, LEFT_ID, RIGHT_ID
from zengo.morph.dictionary.settings import integer_setting, is_switched_on
from zengo.morph.output.formats import DUMP, EM, chosen_format
from zengo.morph.output.macros import entry_macro, split_macros, unescaped_separator
from zengo.morph.search.a_star import PathNode
from zengo.morph.search.node_entry import NodeEntry, NodeStatus
from zengo.morph.search.node_lattice import NodeLattice
from zengo.morph.search.words import END, END_BYTE, ORIGIN, START, START_BYTE

#: The format `em` leaves out nodes and connections that are less probable than this.
_LEAST_EM_PROBABILITY = 1e-4
#: MeCab's `lattice-level` keeps every connection from the first, and marginals from the second.
_LEVEL_WITH_CONNECTIONS = 1
_LEVEL_WITH_MARGINALS = 2


class _NodeView(NamedTuple):
    """All that a macro may read of one node."""

    lattice: NodeLattice
    on_path: PathNode
    entry: NodeEntry

    @property
    def number(self) -> int:
        return self.on_path.node

    @property
    def is_best(self) -> bool:
        return self.number in self.lattice.best_nodes

    @property
    def label(self) -> str:
        """A word's surface, or "BOS" or "EOS"."""
        return self.text(START, END) if self.entry.is_word else self.entry.status.name

    def column(self, column: int) -> int:
        return int(self.lattice.rows.item(self.number, column))

    def text(self, from_column: int, to_column: int) -> str:
        """Return the text between two of the node's offsets. Only a word has any."""
        if not self.entry.is_word:
            return ""
        return self.lattice.text[self.column(from_column) : self.column(to_column)]


def _byte_count(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def _decimal(value: float) -> str:
    return f"{value:f}"


_NodeMacro = Callable[[_NodeView], object]
_NODE_MACROS: dict[str, _NodeMacro] = {
    # The surface; the same with the spaces before it; those spaces alone; and the sentence.
    "%m": lambda node: node.text(START, END),
    "%M": lambda node: node.text(ORIGIN, END),
    "%pS": lambda node: node.text(ORIGIN, START),
    "%S": lambda node: node.lattice.text,
    # In bytes: the sentence's length, the word's start and end, and its length and that of %M.
    "%L": lambda node: _byte_count(node.lattice.text),
    "%ps": lambda node: node.column(START_BYTE),
    "%pe": lambda node: node.column(END_BYTE),
    "%pl": lambda node: _byte_count(node.text(START, END)),
    "%pL": lambda node: _byte_count(node.text(ORIGIN, END)),
    # The cost of the connection from the word before; that plus the word's; and the path's so far.
    "%pC": lambda node: node.on_path.step_cost - node.entry.params[COST],
    "%pn": lambda node: node.on_path.step_cost,
    "%pc": lambda node: node.on_path.path_cost,
    # The first character's class, the node's id, and a star if it is on the best path.
    "%t": lambda node: node.lattice.character_class(node.number),
    "%pi": lambda node: node.lattice.mecab_id(node.number),
    "%pb": lambda node: "*" if node.is_best else " ",
    # Its marginal probability, under two names, and its forward and backward log weights.
    "%P": lambda node: _decimal(node.lattice.probability(node.number)),
    "%pP": lambda node: _decimal(node.lattice.probability(node.number)),
    "%pA": lambda node: _decimal(node.lattice.alpha_beta.alpha[node.number]),
    "%pB": lambda node: _decimal(node.lattice.alpha_beta.beta[node.number]),
}
#: These depend on the path that the node is on.
_PATH_COST_MACROS = frozenset({"%pC", "%pn", "%pc"})
#: These list the ids, the costs or the probabilities of the connections into a node. Each is
#: followed by the separator to put between its items.
_INCOMING_MACROS: dict[str, Callable[[NodeLattice, int], list[str]]] = {
    "%ppi": lambda lattice, node: list(map(str, lattice.incoming(node).predecessors)),
    "%ppc": lambda lattice, node: list(map(str, lattice.incoming(node).costs)),
    "%ppP": lambda lattice, node: list(map(_decimal, lattice.incoming_probabilities(node))),
}
_INCOMING_MACRO_LENGTH = len("%ppi")


def reads_the_lattice(macro: str) -> bool:
    """Return whether a macro needs more than a node's entry."""
    return macro in _NODE_MACROS or macro[:_INCOMING_MACRO_LENGTH] in _INCOMING_MACROS


class NodeWriter:
    """Writes lattices as the effective settings ask."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        output_format = chosen_format(settings)
        self._format_name = output_format.name
        macros_by_status = [split_macros(template) for template in output_format.templates]
        self._macros_by_status = [list(map(_node_macro, macros)) for macros in macros_by_status]
        self._shows_path_costs = any(map(_PATH_COST_MACROS.intersection, macros_by_status))

        level = integer_setting(settings, "lattice-level")
        self._lists_every_node = is_switched_on(settings, "all-morphs")
        self._has_marginals = level >= _LEVEL_WITH_MARGINALS or is_switched_on(settings, "marginal")
        self._has_connections = (
            self._has_marginals
            or level >= _LEVEL_WITH_CONNECTIONS
            or integer_setting(settings, "nbest") > 1
        )

    def listed_nodes(self, lattice: NodeLattice, nbest: int | None) -> list[list[PathNode]]:
        """Return the nodes to list for the best path, or for each of the n best."""
        paths = [lattice.best_path()] if nbest is None else lattice.n_best_paths(nbest)
        if self._lists_every_node:
            return [lattice.every_node()] * len(paths)
        return paths

    def write(self, lattice: NodeLattice, nbest: int | None) -> str:
        """Return the text of the best path, or of the n best."""
        with_connections = self._has_connections or nbest is not None
        parts = []
        written: dict[PathNode | int, str] = {}  # The n best share most of their nodes.
        for path in self.listed_nodes(lattice, nbest):
            for on_path in path:
                key = on_path if self._shows_path_costs else on_path.node
                if key not in written:
                    node = _NodeView(lattice, on_path, lattice.entry(on_path.node))
                    written[key] = self._node_text(node, with_connections)
                parts.append(written[key])
        if nbest is not None:
            at_end = PathNode(lattice.eos, path_cost=0, step_cost=0)
            parts.append(
                self._macro_text(_NodeView(lattice, at_end, NodeEntry(NodeStatus.EON, "")))
            )
        return "".join(parts)

    def _node_text(self, node: _NodeView, with_connections: bool) -> str:
        if self._format_name == DUMP:
            return self._dump_line(node, with_connections)
        if self._format_name == EM:
            lines = _em_lines(node) if self._has_marginals else ""
            return lines + "EOS\n" if node.entry.status == NodeStatus.EOS else lines
        return self._macro_text(node)

    def _macro_text(self, node: _NodeView) -> str:
        return "".join([str(macro(node)) for macro in self._macros_by_status[node.entry.status]])

    def _dump_line(self, node: _NodeView, with_connections: bool) -> str:
        lattice = node.lattice
        number = node.number
        predecessors, costs = lattice.incoming(number)
        if self._has_marginals:
            alpha = lattice.alpha_beta.alpha[number]
            beta = lattice.alpha_beta.beta[number]
            probability = lattice.probability(number)
            incoming_probabilities = lattice.incoming_probabilities(number)
        else:
            alpha = beta = probability = 0.0
            incoming_probabilities = np.zeros(len(predecessors))

        fields = [
            lattice.mecab_id(number),
            node.label,
            node.entry.features,
            node.column(START_BYTE),
            node.column(END_BYTE),
            node.entry.params[RIGHT_ID],
            node.entry.params[LEFT_ID],
            node.entry.pos_id,
            lattice.character_class(number),
            node.entry.status.value,
            int(node.is_best),
            _decimal(alpha),
            _decimal(beta),
            _decimal(probability),
            lattice.path_costs[number],
        ]
        if with_connections:
            fields += map("{}:{}:{:f}".format, predecessors, costs, incoming_probabilities)
        return " ".join(map(str, fields)) + "\n"


def _em_lines(node: _NodeView) -> str:
    """Return a node's probability as a unigram line, and its connections' as bigram lines."""
    lattice = node.lattice
    features = node.entry.features
    lines = []
    probability = lattice.probability(node.number)
    if probability >= _LEAST_EM_PROBABILITY:
        lines.append(f"U\t{node.label}\t{features}\t{probability:f}\n")

    predecessors = lattice.incoming(node.number).predecessors
    probabilities = lattice.incoming_probabilities(node.number)
    for predecessor, probability in zip(predecessors, probabilities, strict=True):
        if probability >= _LEAST_EM_PROBABILITY:
            lines.append(f"B\t{lattice.entry(predecessor).features}\t{features}\t{probability:f}\n")
    return "".join(lines)


def _node_macro(macro: str) -> _NodeMacro:
    if macro in _NODE_MACROS:
        return _NODE_MACROS[macro]
    name = macro[:_INCOMING_MACRO_LENGTH]
    if name in _INCOMING_MACROS:
        separator = unescaped_separator(macro.removeprefix(name))
        return lambda node: separator.join(_INCOMING_MACROS[name](node.lattice, node.number))
    write_entry = entry_macro(macro)
    return lambda node: write_entry(node.entry)
