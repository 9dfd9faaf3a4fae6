"""MeCab's output written node by node, for what `formats` cannot write from the best words alone.

That is the formats `dump` and `em`, every candidate word, and the macros that show the lattice.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from zengo.morph.dictionary.lexicon import COST, LEFT, RIGHT
from zengo.morph.dictionary.settings import DUMP, EM, output_format, whole_number
from zengo.morph.output.macros import BOS, EON, EOS, Entry, entry_macro, macros_in, separator
from zengo.morph.search.nodes import NodeLattice, Step
from zengo.morph.search.viterbi import END, FIRST_BYTE, LAST_BYTE, ORIGIN, START

#: The format `em` leaves out nodes and paths that are less probable than this.
_LEAST_PROBABILITY = 1e-4
_EDGE_NAMES = {BOS: "BOS", EOS: "EOS"}


class _Node(NamedTuple):
    lattice: NodeLattice
    step: Step
    entry: Entry

    @property
    def number(self) -> int:
        return self.step.node

    def column(self, column: int) -> int:
        return int(self.lattice.words.item(self.number, column))

    def text(self, first: int, last: int) -> str:
        """Return the text between two of the node's columns. BOS and EOS have none."""
        if self.entry.status >= BOS:
            return ""
        return self.lattice.text[self.column(first) : self.column(last)]

    @property
    def name(self) -> str:
        return _EDGE_NAMES.get(self.entry.status) or self.text(START, END)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def _real(value: float) -> str:
    return f"{value:f}"


_NODE_MACROS: dict[str, Callable[[_Node], object]] = {
    "%m": lambda node: node.text(START, END),
    "%M": lambda node: node.text(ORIGIN, END),
    "%pS": lambda node: node.text(ORIGIN, START),
    "%S": lambda node: node.lattice.text,
    "%L": lambda node: _size(node.lattice.text),
    "%ps": lambda node: node.column(FIRST_BYTE),
    "%pe": lambda node: node.column(LAST_BYTE),
    "%pl": lambda node: _size(node.text(START, END)),
    "%pL": lambda node: _size(node.text(ORIGIN, END)),
    "%pC": lambda node: node.step.cost - node.entry.numbers[COST],
    "%pn": lambda node: node.step.cost,
    "%pc": lambda node: node.step.total,
    "%t": lambda node: node.lattice.character_class(node.number),
    "%pi": lambda node: node.lattice.id(node.number),
    "%pb": lambda node: "*" if node.number in node.lattice.best_nodes else " ",
    "%P": lambda node: _real(node.lattice.probability(node.number)),
    "%pP": lambda node: _real(node.lattice.probability(node.number)),
    "%pA": lambda node: _real(node.lattice.marginals.alpha[node.number]),
    "%pB": lambda node: _real(node.lattice.marginals.beta[node.number]),
}
#: These depend on the reading that the node is in.
_READING_MACROS = frozenset({"%pC", "%pn", "%pc"})
#: These give one item for each path into the node, and are followed by what to put between them.
_PATH_MACROS: dict[str, Callable[[_Node], list[str]]] = {
    "%ppi": lambda node: [*map(str, node.lattice.paths_into(node.number)[0])],
    "%ppc": lambda node: [*map(str, node.lattice.paths_into(node.number)[1])],
    "%ppP": lambda node: [*map(_real, node.lattice.path_probabilities(node.number))],
}
_PATH_MACRO_SIZE = len("%ppi")


def reads_the_lattice(macro: str) -> bool:
    """Return whether a macro needs more than a node's entry."""
    return macro in _NODE_MACROS or macro[:_PATH_MACRO_SIZE] in _PATH_MACROS


class NodeWriter:
    """Writes lattices as the settings in effect ask."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        format = output_format(settings)
        self._name = format.name
        by_status = format.node, format.unk, format.bos, format.eos, format.eon
        self._macros = [[*map(_macro, macros_in(each))] for each in by_status]
        self._reads_costs = any(_READING_MACROS.intersection(macros_in(x)) for x in by_status)
        level = whole_number(settings, "lattice-level")
        self._every_node = bool(whole_number(settings, "all-morphs"))
        self._marginals = level >= 2 or bool(whole_number(settings, "marginal"))
        self._paths = self._marginals or level >= 1 or whole_number(settings, "nbest") >= 2

    def readings(self, lattice: NodeLattice, nbest: int | None) -> list[list[Step]]:
        """Return the nodes to list for the best reading, or for each of the n best."""
        readings = [lattice.best()] if nbest is None else lattice.top(nbest)
        return [lattice.every_node()] * len(readings) if self._every_node else readings

    def write(self, lattice: NodeLattice, nbest: int | None) -> str:
        """Return the text of the best reading, or of the n best."""
        parts = []
        written: dict[Step | int, str] = {}  # The n best share most of their nodes.
        for steps in self.readings(lattice, nbest):
            for step in steps:
                key = step if self._reads_costs else step.node
                if key not in written:
                    node = _Node(lattice, step, lattice.entry(step.node))
                    written[key] = self._text_of(node, self._paths or nbest is not None)
                parts.append(written[key])
        if nbest is not None:
            end = _Node(lattice, Step(lattice.eos, 0, 0), Entry("", status=EON))
            parts.append(self._formatted(end))
        return "".join(parts)

    def _text_of(self, node: _Node, with_paths: bool) -> str:
        if self._name == DUMP:
            return self._dumped(node, with_paths)
        if self._name == EM:
            lines = _expectations(node) if self._marginals else ""
            return lines + "EOS\n" if node.entry.status == EOS else lines
        return self._formatted(node)

    def _formatted(self, node: _Node) -> str:
        return "".join([str(macro(node)) for macro in self._macros[node.entry.status]])

    def _dumped(self, node: _Node, with_paths: bool) -> str:
        lattice, number, entry = node.lattice, node.number, node.entry
        before, costs = lattice.paths_into(number)
        weights, probabilities = [0.0] * 3, np.zeros(len(before))
        if self._marginals:
            weights = [*(each[number] for each in lattice.marginals), lattice.probability(number)]
            probabilities = lattice.path_probabilities(number)
        fields = [
            *(lattice.id(number), node.name, entry.features),
            *(node.column(FIRST_BYTE), node.column(LAST_BYTE)),
            *(entry.numbers[RIGHT], entry.numbers[LEFT], entry.pos_id),
            *(lattice.character_class(number), entry.status, int(number in lattice.best_nodes)),
            *map(_real, weights),
            lattice.totals[number],
        ]
        if with_paths:
            fields += map("{}:{}:{:f}".format, before, costs, probabilities)
        return " ".join(map(str, fields)) + "\n"


def _expectations(node: _Node) -> str:
    """Return the lines of the format `em`: a node's probability, and those of its paths."""
    lattice, features = node.lattice, node.entry.features
    lines = [("U", node.name, features, lattice.probability(node.number))]
    before, _ = lattice.paths_into(node.number)
    for other, probability in zip(before, lattice.path_probabilities(node.number), strict=True):
        lines.append(("B", lattice.entry(other).features, features, probability))
    return "".join(
        f"{kind}\t{first}\t{second}\t{probability:f}\n"
        for kind, first, second, probability in lines
        if probability >= _LEAST_PROBABILITY
    )


def _macro(macro: str) -> Callable[[_Node], object]:
    if macro in _NODE_MACROS:
        return _NODE_MACROS[macro]
    name, mark = macro[:_PATH_MACRO_SIZE], macro[_PATH_MACRO_SIZE:]
    if name in _PATH_MACROS:
        return lambda node: separator(mark).join(_PATH_MACROS[name](node))
    write = entry_macro(macro)
    return lambda node: write(node.entry)
