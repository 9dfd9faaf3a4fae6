"""Words as text: MeCab's output formats, and JSON Lines.

A format is cut into pieces. Each gives a string for every word at once, and a kernel weaves them.
What depends on the entry alone is written once for each entry, and kept.
"""

import json
import re
import threading
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, edges, grown, owners
from zengo.base.errors import InputError, checked_choice
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append
from zengo.morph.fields import Names, features_class, split_fields
from zengo.morph.lexicon import COST, LEFT, POS_ID, RIGHT
from zengo.morph.searcher import Found, Searcher
from zengo.morph.viterbi import END, ENTRY, FIRST_BYTE, LAST_BYTE, START

_BUILT_IN = {
    "mecab": {"node": r"%m\t%H\n", "eos": r"EOS\n"},
    "wakati": {"node": r"%m\s", "eos": r"\n"},
    "none": {"node": "", "eos": ""},
}
_ESCAPES = dict(zip("0abtnvfrs\\", "\0\a\b\t\n\v\f\r \\", strict=True))
_MACRO = re.compile(
    r"\\.|%(?:(?:f|F\\?.)\[\d{1,4}(?:,\d{1,4})*\]|ph[lr]|p.|.)?|[^%\\]+|\\", re.DOTALL
)
_NUMBER_COLUMNS = {"%h": POS_ID, "%c": COST, "%pw": COST, "%phl": LEFT, "%phr": RIGHT}
_json = json.JSONEncoder(ensure_ascii=False).encode


class _Entry(NamedTuple):
    features: str
    numbers: list[int]
    unknown: bool


class Batch(NamedTuple):
    """Words to write. `originals` are the texts, if the words are of their normal forms."""

    found: Found
    probabilities: Array | None = None
    originals: list[str] | None = None
    path_probabilities: list[float] | None = None


Piece = Callable[[Batch], Strings]


class Writer:
    """A named format, of those built in or of the dictionary's."""

    def __init__(
        self, searcher: Searcher, names: Names, name: str | None, probabilities: bool = False
    ) -> None:
        self._searcher, self._names, settings = searcher, names, searcher.dictionary.settings
        own = [
            key.removeprefix("node-format-") for key in settings if key.startswith("node-format-")
        ]
        name = settings.get("output-format-type", "") if name is None else name
        checked_choice(
            "the output format", name or "mecab", *dict.fromkeys([*_BUILT_IN, "jsonl", *own])
        )
        self.needs_probabilities = probabilities
        self._arguments = (searcher, names, name, probabilities)
        if name == "jsonl":
            self._opening: Piece = _json_opening
            self._closing: Piece = _constant("]}\n")
            self._pieces = [
                _json_surfaces,
                _json_offsets,
                *[_json_chances] * probabilities,
                self._by_entry(self._json_entry),
            ]
            return
        if probabilities:
            raise InputError("probabilities are written in the jsonl format, or by %P in a dicrc's")
        suffix = f"-{name}" if name else ""
        # MeCab would drop unknown words from a format that does not say how to write them.
        formats = _BUILT_IN.get(name) or ({} if name else _BUILT_IN["mecab"]) | {
            part: settings[key]
            for part in ("node", "unk", "bos", "eos")
            if (key := f"{part}-format{suffix}") in settings
        }
        self._opening, self._closing = (
            self._by_text(formats.get(part, "")) for part in ("bos", "eos")
        )
        self._pieces = self._by_word(formats["node"])
        if formats.get("unk", formats["node"]) != formats["node"]:
            self._pieces = [self._only(piece, False) for piece in self._pieces]
            self._pieces += [self._only(piece, True) for piece in self._by_word(formats["unk"])]

    def __reduce__(self) -> tuple[Any, ...]:
        return Writer, self._arguments

    def write(self, batch: Batch) -> Array:
        """UTF-8."""
        pieces = self._opening, self._closing, *self._pieces
        columns = tuple(piece(batch) for piece in pieces)
        output = np.empty(sum(x.ends.sum() - x.starts.sum() for x in columns), np.uint8)
        _weave(columns, np.ascontiguousarray(batch.found.bounds), output)
        return output

    def _by_text(self, format: str) -> Piece:
        macros = _macros(format)
        if "%S" in macros or "%L" in macros:
            return lambda batch: Strings.of(
                [self._frame(macros, x) for x in batch.found.texts.tolist()]
            )
        return _constant(self._frame(macros, ""))

    def _frame(self, macros: list[str], text: str) -> str:
        entry = _Entry(self._searcher.dictionary.settings.get("bos-feature", ""), [0] * 4, False)
        own = {"%S": text, "%L": str(len(text.encode())), "%m": "", "%M": ""}
        return "".join(own[x] if x in own else _entry_macro(x)(entry) for x in macros)

    def _by_word(self, format: str) -> list[Piece]:
        pieces: list[Piece] = []
        for varies, run in groupby(_macros(format), _WORD_MACROS.__contains__):
            if varies:
                macros = [*run]
                self.needs_probabilities |= bool({"%P", "%pP"} & {*macros})
                pieces += [partial(self._word_macro, macro) for macro in macros]
            else:
                pieces.append(self._by_entry(partial(_all_of, [*map(_entry_macro, run)])))
        return pieces

    def _word_macro(self, macro: str, batch: Batch) -> Strings:
        return _WORD_MACROS[macro](batch, self._searcher)

    def _by_entry(self, write: Callable[[_Entry], str]) -> Piece:
        return _Kept(self._searcher, write).strings

    def _only(self, piece: Piece, unknown: bool) -> Piece:
        def chosen(batch: Batch) -> Strings:
            strings = piece(batch)
            wanted = (batch.found.words[:, ENTRY] >= self._searcher.first_unknown) == unknown
            return strings._replace(ends=np.where(wanted, strings.ends, strings.starts))

        return chosen

    def _json_entry(self, entry: _Entry) -> str:
        features = features_class(self._names, entry.unknown)(split_fields(entry.features))
        named = {name: features.get(name) for name in ("pos", "lemma", "reading")}
        return ", " + _json(named | {"unknown": entry.unknown, "features": features})[1:]


class _Kept:
    """Each entry's text, written when it is first needed."""

    def __init__(self, searcher: Searcher, write: Callable[[_Entry], str]) -> None:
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
                    (new >= searcher.first_unknown).tolist(),
                )
                data, bounds = Strings.of([*map(self._write, map(_Entry, *facts))]).pack()
                self._data = grown(self._data, self._used + len(data))
                self._data[self._used : self._used + len(data)] = data
                self._places[new] = self._used + np.stack([bounds[:-1], bounds[1:]], axis=1)
                self._used += len(data)
                places = self._places.take(entries, axis=0)
            return Strings(self._data, *np.ascontiguousarray(places.T))


def _macros(format: str) -> list[str]:
    return _MACRO.findall(format)


def _all_of(writers: list[Callable[[_Entry], str]], entry: _Entry) -> str:
    return "".join([write(entry) for write in writers])


def _entry_macro(macro: str) -> Callable[[_Entry], str]:
    if macro == "%H":
        return lambda entry: entry.features
    if macro == "%s":
        return lambda entry: "01"[entry.unknown]
    if macro in _NUMBER_COLUMNS:
        column = _NUMBER_COLUMNS[macro]
        return lambda entry: str(
            entry.numbers[column] % 65_536 if column == POS_ID else entry.numbers[column]
        )
    if listed := re.fullmatch(r"%(?:f|F(\\?.))\[(.*)\]", macro, re.DOTALL):
        mark = listed[1] or "\t"
        mark, places = _ESCAPES.get(mark[1:], mark), [*map(int, listed[2].split(","))]
        return lambda entry: _joined_fields(split_fields(entry.features), places, mark)
    if macro[0] == "%" and macro != "%%":
        raise InputError(f"dicrc: zengo does not write {macro} in this place of a format")
    text = "%" if macro == "%%" else _ESCAPES.get(macro[1:], "") if macro[0] == "\\" else macro
    return lambda _: text


def _joined_fields(fields: list[str], places: Sequence[int], mark: str) -> str:
    """MeCab leaves out a field that starts with "*", and the mark on either side of it."""
    text, joined = "", False
    for place in places:
        filled = place < len(fields) and not fields[place].startswith("*")
        text += (mark if joined else "") + fields[place] if filled else ""
        joined = filled
    return text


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


@helper
def _put(output: Array, at: int, strings: Strings, i: int) -> int:
    return append(output, at, strings.data, strings.starts[i], strings.ends[i])


@kernel
def _weave(columns: tuple[Strings, ...], bounds: Array, output: Array) -> None:
    """The first two columns open and close each text, and the others have one for each word."""
    at = 0
    for text in range(len(bounds) - 1):
        at = _put(output, at, columns[0], text)
        for word in range(bounds[text], bounds[text + 1]):
            for column in range(2, len(columns)):
                at = _put(output, at, columns[column], word)
        at = _put(output, at, columns[1], text)
