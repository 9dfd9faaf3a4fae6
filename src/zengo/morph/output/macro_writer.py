"""MeCab's formats of macros, as columns."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.strings import Strings
from zengo.morph.dictionary.lexicon import COST
from zengo.morph.output.columns import (
    AnalysedPaths,
    ColumnWriter,
    EntryColumn,
    OutputColumn,
    constant_column,
    number_strings,
    probability_strings,
)
from zengo.morph.output.formats import DUMP, EM, OutputFormat
from zengo.morph.output.macros import EntryMacro, entry_macro, split_macros
from zengo.morph.output.node_writer import reads_the_lattice
from zengo.morph.search.node_entry import NodeEntry, NodeStatus
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import END_BYTE, START_BYTE, WordTable

_PROBABILITY_MACROS = {"%P", "%pP"}
#: The macros of BOS, EOS and EON that need only the sentence, by what they make of it.
_SENTENCE_MACROS: dict[str, Callable[[str], str]] = {
    "%S": lambda text: text,
    "%L": lambda text: str(len(text.encode())),
}
#: Those nodes have no surface.
_SURFACE_MACROS = {"%m", "%M"}


def fits_columns(output_format: OutputFormat) -> bool:
    """Return whether a format shows no more of the lattice than the words of a path do."""
    if output_format.name in (DUMP, EM):
        return False
    word_macros = _macros_of(output_format.node, output_format.unk)
    edge_macros = _macros_of(output_format.bos, output_format.eos, output_format.eon)
    other_macros = word_macros - _WORD_MACROS.keys() - _PROBABILITY_MACROS
    other_macros |= edge_macros - _SENTENCE_MACROS.keys() - _SURFACE_MACROS
    return not any(map(reads_the_lattice, other_macros))


def macro_writer(searcher: Searcher, output_format: OutputFormat) -> ColumnWriter:
    """Return the writer of a format that `fits_columns`."""
    columns = _word_columns(searcher, output_format.node)
    if output_format.unk != output_format.node:
        unknown_columns = _word_columns(searcher, output_format.unk)
        columns = [_only_for(column, searcher, unknown=False) for column in columns]
        columns += [_only_for(column, searcher, unknown=True) for column in unknown_columns]

    word_macros = _macros_of(output_format.node, output_format.unk)
    eon_macros = split_macros(output_format.eon)
    eon_entry = NodeEntry.of_edge(NodeStatus.EON, searcher.dictionary)
    return ColumnWriter(
        opening=_edge_column(searcher, output_format.bos, NodeStatus.BOS),
        word_columns=columns,
        closing=_edge_column(searcher, output_format.eos, NodeStatus.EOS),
        needs_probabilities=bool(word_macros & _PROBABILITY_MACROS),
        nbest_ending=partial(_edge_text, eon_macros, eon_entry),
    )


def _macros_of(*templates: str) -> set[str]:
    return {macro for template in templates for macro in split_macros(template)}


def _edge_column(searcher: Searcher, template: str, status: NodeStatus) -> OutputColumn:
    """Return the column of BOS or of EOS."""
    macros = split_macros(template)
    write = partial(_edge_text, macros, NodeEntry.of_edge(status, searcher.dictionary))
    for_any_text = write("")  # A faulty macro is reported now, before any text is read.
    if _SENTENCE_MACROS.keys().isdisjoint(macros):
        return constant_column(for_any_text)
    return lambda paths: Strings.of(list(map(write, paths.words.texts.tolist())))


def _edge_text(macros: list[str], entry: NodeEntry, text: str) -> str:
    parts = []
    for macro in macros:
        if macro in _SENTENCE_MACROS:
            parts.append(_SENTENCE_MACROS[macro](text))
        elif macro not in _SURFACE_MACROS:
            parts.append(entry_macro(macro)(entry))
    return "".join(parts)


def _word_columns(searcher: Searcher, template: str) -> list[OutputColumn]:
    """Return a column for each macro that depends on the text, and one for each run between."""
    columns: list[OutputColumn] = []
    for depends_on_text, macros in groupby(split_macros(template), _depends_on_text):
        if depends_on_text:
            columns += [_word_macro_column(searcher, macro) for macro in macros]
        else:
            entry_macros = [entry_macro(macro) for macro in macros]
            columns.append(EntryColumn(searcher, partial(_entry_text, entry_macros)))
    return columns


def _depends_on_text(macro: str) -> bool:
    return macro in _WORD_MACROS or macro in _PROBABILITY_MACROS


def _word_macro_column(searcher: Searcher, macro: str) -> OutputColumn:
    if macro in _PROBABILITY_MACROS:
        return lambda paths: probability_strings(paths, "{:.6f}")
    return lambda paths: _WORD_MACROS[macro](paths.words, searcher)


def _entry_text(macros: list[EntryMacro], entry: NodeEntry) -> str:
    return "".join([macro(entry) for macro in macros])


def _only_for(column: OutputColumn, searcher: Searcher, unknown: bool) -> OutputColumn:
    """Return a column that is empty except for the unknown words, or except for the known ones."""

    def masked(paths: AnalysedPaths) -> Strings:
        strings = column(paths)
        is_unknown = paths.words.entries >= searcher.first_unknown_entry
        return strings._replace(ends=np.where(is_unknown == unknown, strings.ends, strings.starts))

    return masked


def _from_previous_word(words: WordTable, byte_column: int) -> Strings:
    """Return the text from the end of the word before, up to each word's start or its end."""
    starts = words.previous(words.surfaces.ends, words.texts.starts)
    return Strings(words.texts.data, starts, words.rows[:, byte_column].astype(np.int64))


def _sentences(words: WordTable) -> Strings:
    return words.texts.take(words.text_numbers)


def _byte_offsets(words: WordTable, byte_column: int) -> Strings:
    return number_strings(words.rows[:, byte_column] - words.texts.starts[words.text_numbers])


def _byte_counts(strings: Strings) -> Strings:
    return number_strings(strings.ends - strings.starts)


def _step_costs(words: WordTable, searcher: Searcher) -> Array:
    """Return each word's cost plus that of its connection to the word before."""
    return np.asarray(searcher.connection_costs(words) + searcher.params(words.entries)[:, COST])


def _path_costs(words: WordTable, searcher: Searcher) -> Array:
    """Return the cost from BOS up to and including each word."""
    running_totals = bounds_of(_step_costs(words, searcher))
    totals_before_text = running_totals[words.bounds[:-1]]
    return np.asarray(running_totals[1:] - totals_before_text[words.text_numbers])


def _character_classes(words: WordTable, searcher: Searcher) -> Array:
    codes = np.array([ord(surface[0]) for surface in words.surfaces.tolist()], np.int64)
    return searcher.dictionary.characters.main_classes(codes)


#: The macros that depend on where a word stands. `node_writer` says what each one means.
_WORD_MACROS: dict[str, Callable[[WordTable, Searcher], Strings]] = {
    "%m": lambda words, _: words.surfaces,
    "%M": lambda words, _: _from_previous_word(words, END_BYTE),
    "%pS": lambda words, _: _from_previous_word(words, START_BYTE),
    "%S": lambda words, _: _sentences(words),
    "%L": lambda words, _: _byte_counts(_sentences(words)),
    "%ps": lambda words, _: _byte_offsets(words, START_BYTE),
    "%pe": lambda words, _: _byte_offsets(words, END_BYTE),
    "%pl": lambda words, _: _byte_counts(words.surfaces),
    "%pL": lambda words, _: _byte_counts(_from_previous_word(words, END_BYTE)),
    "%pC": lambda words, searcher: number_strings(searcher.connection_costs(words)),
    "%pn": lambda words, searcher: number_strings(_step_costs(words, searcher)),
    "%pc": lambda words, searcher: number_strings(_path_costs(words, searcher)),
    "%t": lambda words, searcher: number_strings(_character_classes(words, searcher)),
}
