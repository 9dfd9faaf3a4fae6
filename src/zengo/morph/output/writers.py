"""Words as text: MeCab's output formats, and JSON Lines.

A format is cut into pieces. Each gives a string for every word at once, and a kernel weaves them.
What depends on the entry alone is written once for each entry, and kept.
"""

import json
import threading
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, edges, grown, owners
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.morph.dictionary.features import Names, features_class, split_fields
from zengo.morph.dictionary.lexicon import COST, LEFT, RIGHT
from zengo.morph.dictionary.settings import (
    DUMP,
    EM,
    JSONL,
    OutputFormat,
    in_effect,
    output_format,
    whole_number,
)
from zengo.morph.output.joining import weave
from zengo.morph.output.macros import BOS, EON, EOS, KNOWN, UNKNOWN, Entry, entry_macro, macros_in
from zengo.morph.output.node_writer import NodeWriter, reads_the_lattice
from zengo.morph.search.nodes import NodeLattice
from zengo.morph.search.partial import unconstrained
from zengo.morph.search.searcher import Found, Searcher
from zengo.morph.search.viterbi import END, ENTRY, FIRST_BYTE, LAST_BYTE, START

#: What the formats of BOS and EOS may read of the lattice, and still be written for many at once.
_TEXT_MACROS = {"%S", "%L", "%m", "%M"}
_json = json.JSONEncoder(ensure_ascii=False).encode


class Batch(NamedTuple):
    """Words to write. `originals` are the texts, if the words are of their normal forms.

    Readings from one text's lattice have its `theta`, and the n best have `path_probabilities`.
    """

    found: Found
    probabilities: Array | None = None
    originals: list[str] | None = None
    path_probabilities: list[float] | None = None
    theta: float = 0.0


Piece = Callable[[Batch], Strings]


class Writer:
    """A named format, of those built in or of the dictionary's.

    `options` are those of MeCab's command line, by their long names. If `needs_probabilities`,
    each batch must come from a text's lattice.
    """

    def __init__(
        self,
        searcher: Searcher,
        names: Names,
        name: str | None,
        probabilities: bool = False,
        options: Mapping[str, str] | None = None,
    ) -> None:
        self._searcher, self._names = searcher, names
        self._arguments = searcher, names, name, probabilities, options
        settings = in_effect(searcher.dictionary.settings, options or {})
        if name is not None:
            settings["output-format-type"] = name
        format = output_format(settings)
        self.needs_probabilities = probabilities
        self._node_writer = None
        if format.name == JSONL:
            self._opening: Piece = _json_opening
            self._closing: Piece = _constant("]}\n")
            self._pieces = [
                _json_surfaces,
                _json_offsets,
                *[_json_chances] * probabilities,
                self._by_entry(self._json_entry),
            ]
        elif probabilities:
            raise InputError("probabilities are written in the jsonl format, or by %P in a dicrc's")
        elif _needs_nodes(format) or whole_number(settings, "all-morphs"):
            self._node_writer = NodeWriter(settings)
            self.needs_probabilities = True
        else:
            self._opening = self._by_text(format.bos, BOS)
            self._closing = self._by_text(format.eos, EOS)
            self._pieces = self._by_word(format.node)
            if format.unk != format.node:
                self._pieces = [self._only(piece, False) for piece in self._pieces]
                self._pieces += [self._only(piece, True) for piece in self._by_word(format.unk)]
        self._eon = format.eon

    def __reduce__(self) -> tuple[Any, ...]:
        return Writer, self._arguments

    def write(self, batch: Batch) -> Array:
        """Return the words as UTF-8."""
        nbest = None if batch.path_probabilities is None else len(batch.path_probabilities)
        if self._node_writer is not None:
            text = unconstrained(batch.found.texts.text(0))
            lattice = NodeLattice(self._searcher, text, batch.theta)
            return Strings.of([self._node_writer.write(lattice, nbest)]).pack()[0]
        columns = [piece(batch) for piece in self._pieces]
        output = weave(self._opening(batch), columns, self._closing(batch), batch.found.bounds)
        if nbest and self._eon:
            ending = self._frame(macros_in(self._eon), EON, batch.found.texts.text(0))
            return np.append(output, Strings.of([ending]).pack()[0])
        return output

    def _by_text(self, format: str, status: int) -> Piece:
        macros = macros_in(format)
        constant = self._frame(macros, status, "")
        if "%S" in macros or "%L" in macros:
            return lambda batch: Strings.of(
                [self._frame(macros, status, x) for x in batch.found.texts.tolist()]
            )
        return _constant(constant)

    def _frame(self, macros: list[str], status: int, text: str) -> str:
        entry = Entry(self._searcher.dictionary.settings.get("bos-feature", ""), status=status)
        own = {"%S": text, "%L": str(len(text.encode())), "%m": "", "%M": ""}
        return "".join(own[x] if x in own else entry_macro(x)(entry) for x in macros)

    def _by_word(self, format: str) -> list[Piece]:
        pieces: list[Piece] = []
        for varies, run in groupby(macros_in(format), _WORD_MACROS.__contains__):
            if varies:
                macros = [*run]
                self.needs_probabilities |= bool({"%P", "%pP"} & {*macros})
                pieces += [partial(self._word_macro, macro) for macro in macros]
            else:
                pieces.append(self._by_entry(partial(_all_of, [*map(entry_macro, run)])))
        return pieces

    def _word_macro(self, macro: str, batch: Batch) -> Strings:
        return _WORD_MACROS[macro](batch, self._searcher)

    def _by_entry(self, write: Callable[[Entry], str]) -> Piece:
        return _Kept(self._searcher, write).strings

    def _only(self, piece: Piece, unknown: bool) -> Piece:
        def chosen(batch: Batch) -> Strings:
            strings = piece(batch)
            wanted = (batch.found.words[:, ENTRY] >= self._searcher.first_unknown) == unknown
            return strings._replace(ends=np.where(wanted, strings.ends, strings.starts))

        return chosen

    def _json_entry(self, entry: Entry) -> str:
        unknown = entry.status == UNKNOWN
        features = features_class(self._names, unknown)(split_fields(entry.features))
        named = {name: features.get(name) for name in ("pos", "lemma", "reading")}
        return ", " + _json(named | {"unknown": unknown, "features": features})[1:]


class _Kept:
    """Each entry's text, written when it is first needed."""

    def __init__(self, searcher: Searcher, write: Callable[[Entry], str]) -> None:
        self._searcher, self._write, self._lock = searcher, write, threading.Lock()
        self._places = np.zeros((searcher.size, 2), np.int64)
        self._data, self._used = np.zeros(1, np.uint8), 1  # An end of 0 means not yet written.

    def strings(self, batch: Batch) -> Strings:
        entries, searcher = batch.found.words[:, ENTRY], self._searcher
        with self._lock:
            places = self._places.take(entries, axis=0)
            if len(new := np.unique(entries[places[:, 1] == 0])):
                facts = (
                    searcher.features(new),
                    searcher.numbers(new).tolist(),
                    np.where(new < searcher.first_unknown, KNOWN, UNKNOWN).tolist(),
                )
                data, bounds = Strings.of([*map(self._write, map(Entry, *facts))]).pack()
                self._data = grown(self._data, self._used + len(data))
                self._data[self._used : self._used + len(data)] = data
                self._places[new] = self._used + np.stack([bounds[:-1], bounds[1:]], axis=1)
                self._used += len(data)
                places = self._places.take(entries, axis=0)
            return Strings(self._data, *np.ascontiguousarray(places.T))


def _needs_nodes(format: OutputFormat) -> bool:
    """Return whether a format shows more of the lattice than the words of a reading do."""
    of_words = {*macros_in(format.node), *macros_in(format.unk)} - _WORD_MACROS.keys()
    of_edges = {x for each in (format.bos, format.eos, format.eon) for x in macros_in(each)}
    others = of_words | (of_edges - _TEXT_MACROS)
    return format.name in (DUMP, EM) or any(map(reads_the_lattice, others))


def _all_of(writers: list[Callable[[Entry], str]], entry: Entry) -> str:
    return "".join([write(entry) for write in writers])


def _constant(text: str) -> Piece:
    strings = Strings.of([text])
    return lambda batch: strings.take(np.zeros(batch.found.texts.size, np.intp))


def _numbers(values: Array, form: str = "{}") -> Strings:
    distinct, ids = np.unique(values, return_inverse=True)
    return Strings.of([*map(form.format, distinct.tolist())]).take(ids)


def _previous(found: Found, values: Array, first: Array | int) -> Array:
    """Each word's predecessor's value, or `first` for a text's first word."""
    shifted, filled = np.roll(values, 1), np.diff(found.bounds) > 0
    shifted[edges(found.bounds)[0]] = np.broadcast_to(first, filled.shape)[filled]
    return shifted


def _with_spaces(found: Found, column: int) -> Strings:
    starts = _previous(found, found.surfaces.ends, found.texts.starts)
    return Strings(found.texts.data, starts, found.words[:, column].astype(np.int64))


def _bytes_before(found: Found, column: int) -> Strings:
    return _numbers(found.words[:, column] - found.texts.starts[owners(found.bounds)])


def _sizes(strings: Strings) -> Strings:
    return _numbers(strings.ends - strings.starts)


def _costs(found: Found, searcher: Searcher, own: bool = True) -> Array:
    numbers = searcher.numbers(found.words[:, ENTRY])
    links = searcher.dictionary.connections[
        numbers[:, LEFT], _previous(found, numbers[:, RIGHT], 0)
    ]
    return np.asarray(links + own * numbers[:, COST])


def _running_costs(found: Found, searcher: Searcher) -> Array:
    totals = bounds_of(_costs(found, searcher))
    return np.asarray(totals[1:] - totals[found.bounds[:-1]][owners(found.bounds)])


def _classes(found: Found, searcher: Searcher) -> Strings:
    codes = np.array([ord(word[0]) for word in found.surfaces.tolist()], np.int64)
    return _numbers(searcher.dictionary.characters.main_classes(codes))


def _chances(batch: Batch, form: str) -> Strings:
    assert batch.probabilities is not None
    return _numbers(batch.probabilities.round(6), form)


_WORD_MACROS: dict[str, Callable[[Batch, Searcher], Strings]] = {
    "%m": lambda batch, _: batch.found.surfaces,
    "%M": lambda batch, _: _with_spaces(batch.found, LAST_BYTE),
    "%pS": lambda batch, _: _with_spaces(batch.found, FIRST_BYTE),
    "%S": lambda batch, _: batch.found.texts.take(owners(batch.found.bounds)),
    "%L": lambda batch, _: _sizes(batch.found.texts.take(owners(batch.found.bounds))),
    "%ps": lambda batch, _: _bytes_before(batch.found, FIRST_BYTE),
    "%pe": lambda batch, _: _bytes_before(batch.found, LAST_BYTE),
    "%pl": lambda batch, _: _sizes(batch.found.surfaces),
    "%pL": lambda batch, _: _sizes(_with_spaces(batch.found, LAST_BYTE)),
    "%pC": lambda batch, searcher: _numbers(_costs(batch.found, searcher, own=False)),
    "%pn": lambda batch, searcher: _numbers(_costs(batch.found, searcher)),
    "%pc": lambda batch, searcher: _numbers(_running_costs(batch.found, searcher)),
    "%t": lambda batch, searcher: _classes(batch.found, searcher),
    "%P": lambda batch, _: _chances(batch, "{:.6f}"),
    "%pP": lambda batch, _: _chances(batch, "{:.6f}"),
}


def _json_opening(batch: Batch) -> Strings:
    texts = map(_json, batch.originals or batch.found.texts.tolist())
    if batch.path_probabilities is not None:
        texts = map('{}, "probability": {}'.format, texts, batch.path_probabilities)
    return Strings.of([f'{{"text": {text}, "tokens": [' for text in texts])


def _json_surfaces(batch: Batch) -> Strings:
    surfaces, ids = batch.found.surfaces.distinct()
    strings = Strings.of([f', {{"surface": {_json(word)}' for word in surfaces.tolist()]).take(ids)
    strings.starts[edges(batch.found.bounds)[0]] += 2  # No comma before a text's first word.
    return strings


def _json_offsets(batch: Batch) -> Strings:
    words = batch.found.words
    spans, ids = np.unique(
        words[:, START].astype(np.int64) << 32 | words[:, END], return_inverse=True
    )
    return Strings.of([f', "start": {x >> 32}, "end": {x % 2**32}' for x in spans.tolist()]).take(
        ids
    )


def _json_chances(batch: Batch) -> Strings:
    return _chances(batch, ', "probability": {}')
