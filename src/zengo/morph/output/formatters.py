"""From lines of text to their output. A formatter does the least search that its format needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.morph.dictionary.features import FieldNames
from zengo.morph.dictionary.settings import is_switched_on
from zengo.morph.output.columns import AnalysedPaths, ColumnWriter, utf8
from zengo.morph.output.formats import JSONL, chosen_format
from zengo.morph.output.json_writer import json_writer
from zengo.morph.output.macro_writer import fits_columns, macro_writer
from zengo.morph.output.node_writer import NodeWriter
from zengo.morph.search.node_lattice import NodeLattice
from zengo.morph.search.partial import unconstrained
from zengo.morph.search.text_searchers import TextSearcher


class FormatRequest(NamedTuple):
    """All that decides a formatter."""

    text_searcher: TextSearcher
    field_names: FieldNames
    #: The effective settings, which choose the format.
    settings: Mapping[str, str]
    nbest: int | None
    probabilities: bool


class LineFormatter(ABC):
    """Analyses lines and writes the result. Threads may share one, and a cluster gets copies."""

    def __init__(self, request: FormatRequest) -> None:
        self._request = request

    @abstractmethod
    def format(self, lines: Strings) -> list[Array]:
        """Return the output for these lines, as blocks of UTF-8."""

    def __reduce__(self) -> tuple[Any, ...]:
        return make_formatter, (self._request,)  # A writer has locks and closures.


def make_formatter(request: FormatRequest) -> LineFormatter:
    """Return the quickest formatter that can write what is asked for."""
    writer = _column_writer(request)
    if writer is None:
        return _NodeFormatter(request)
    if writer.needs_probabilities or request.nbest is not None:
        return _LatticeFormatter(request, writer)
    return _BestPathFormatter(request, writer)


def _column_writer(request: FormatRequest) -> ColumnWriter | None:
    """Return the writer of the format, or None if that has to be written node by node."""
    searcher = request.text_searcher.searcher
    output_format = chosen_format(request.settings)
    if output_format.name == JSONL:
        return json_writer(searcher, request.field_names, request.probabilities)
    if request.probabilities:
        raise InputError("probabilities are written in the jsonl format, or by %P in a dicrc's")
    if fits_columns(output_format) and not is_switched_on(request.settings, "all-morphs"):
        return macro_writer(searcher, output_format)
    return None


class _BestPathFormatter(LineFormatter):
    """Searches and writes all the lines at once, and builds no lattice."""

    def __init__(self, request: FormatRequest, writer: ColumnWriter) -> None:
        super().__init__(request)
        self._writer = writer

    def format(self, lines: Strings) -> list[Array]:
        words = self._request.text_searcher.best_words_of_lines(lines)
        return [self._writer.write(AnalysedPaths(words))]


class _LatticeFormatter(LineFormatter):
    """Asks the engine for each line's n best paths and its words' probabilities."""

    def __init__(self, request: FormatRequest, writer: ColumnWriter) -> None:
        super().__init__(request)
        self._writer = writer
        self._theta = request.text_searcher.checked_theta()

    def format(self, lines: Strings) -> list[Array]:
        return [self._writer.write(self._paths(line)) for line in lines.tolist()]

    def _paths(self, line: str) -> AnalysedPaths:
        nbest = self._request.nbest
        lattice = self._request.text_searcher.lattice(line, self._theta)
        paths = lattice.top_paths(nbest or 1)
        return AnalysedPaths(
            words=lattice.path_words(paths.arcs),
            word_probabilities=lattice.word_probabilities()[np.concatenate(paths.arcs)],
            path_probabilities=None if nbest is None else paths.probabilities,
        )


class _NodeFormatter(LineFormatter):
    """Builds each line's lattice as MeCab numbers it, and writes it node by node."""

    def __init__(self, request: FormatRequest) -> None:
        super().__init__(request)
        self._writer = NodeWriter(request.settings)
        self._theta = request.text_searcher.checked_theta()

    def format(self, lines: Strings) -> list[Array]:
        text_searcher = self._request.text_searcher
        blocks = []
        for line in lines.tolist():
            text = unconstrained(text_searcher.searched_form(line))
            lattice = NodeLattice(text_searcher.searcher, text, self._theta)
            blocks.append(utf8(self._writer.write(lattice, self._request.nbest)))
        return blocks
