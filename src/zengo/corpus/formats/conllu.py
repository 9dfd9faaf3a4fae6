"""CoNLL-U and CoNLL-U Plus. The only input is FORM, since the rest would give the answer away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.detect import kinds, treebanks
from zengo.corpus.detect.treebanks import BARE_ENTRY, EMPTY, MISC_ENTRY, NEW_KEY, STANDARD_COLUMNS
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.formats.shared.comments import NEW_DOCUMENT, by_sentence
from zengo.corpus.io.fields import Lines, bounds_from, rows_where, sentence_openings
from zengo.corpus.io.quoting import Dialect
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, with_text
from zengo.corpus.table import Table
from zengo.corpus.tokenising.projection import aligned
from zengo.spans.scheme import OUTSIDE

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage

_TEXT = re.compile(r"#\s*text\s*=\s*(.*\S)")
_ID = re.compile(r"\d+([-.]\d+)?")
#: In place of a key, where MISC has the label as an entry of its own.
_BARE = "="
_NO_SPACE = "SpaceAfter=No"
_TABS = Dialect("\t")
_SAMPLE_LINES = 3000


class Conllu(Format):
    name = "conllu"
    inputs = 1
    writes_tokens = True

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self.require_token_labels(head, options)
        declared = [name.lower() for name in kinds.declared_columns(head)]
        self._names = declared or list(STANDARD_COLUMNS)
        self._options = options
        values = self._sample(head)
        word = treebanks.word_column(values, options, head.name)
        column = treebanks.label_column(values, options, head.name)
        if column == word:
            raise InputError(f"{head.name}: the words and the labels are both in {word.upper()}")

        name, _, key = (column, "", "") if column in values else column.partition(":")
        self._word = self._names.index(word)
        self._label = self._names.index(name) if name else None
        is_bare = column == "misc" and treebanks.has_bare_labels(values[name])
        self._key = key = _BARE if is_bare else key
        found = {_value_of(key, x) for x in values[name]} if key else values.get(name, set())
        spelt = treebanks.holds_span_labels(found | set(options.known_labels))
        #: What a token has if the file says nothing.
        self._missing = OUTSIDE if spelt else "_"
        self._is_empty = found <= set(EMPTY)

        labels = (
            f"labels in {name.upper()}{f':{key}' if key not in ('', _BARE) else ''}"
            if name
            else "no labels"
        )
        self.description = (
            f"CoNLL-U{' Plus' if declared else ''}, words in {word.upper()}, {labels}"
        )
        self.layout = ColumnLayout(column or None, None if word == "form" else word)
        if values[word] and self._is_empty and options.labelled:
            raise InputError(f"{head.name}: the {column} column is empty; choose a --column")

    def _sample(self, head: Head) -> dict[str, set[str]]:
        """Return each column's values. Labels may be rare, so to read them takes the whole head."""
        text = head.text if self._options.wants_labels else "\n".join(head.lines(_SAMPLE_LINES))
        lines = Lines(Chunk.of(text, head.name), _TABS)
        rows = np.flatnonzero(lines.counts == len(self._names))
        if "id" in self._names:
            rows = rows_where(lines, rows, self._names.index("id"), str.isdecimal)
        columns = (lines.field(rows, number).distinct()[0] for number in range(len(self._names)))
        return {name: set(x.tolist()) for name, x in zip(self._names, columns, strict=True)}

    def boundary(self, text: str, opens_file: bool) -> int:
        return after_last_blank_line(text)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        lines = Lines(chunk, _TABS)
        comments = lines.starting_with("#")
        if self._names[0] != "id":  # Then "#" may be a word.
            comments = comments[lines.counts[comments] != len(self._names)]
        is_row = lines.counts > 0
        is_row[comments] = False
        rows = np.flatnonzero(is_row)
        uneven = rows[lines.counts[rows] != len(self._names)]
        if len(uneven):
            found = f"{lines.counts[uneven[0]]} tab-separated field(s)"
            raise InputError(
                f"{chunk.place(uneven[0])}: {found} where CoNLL-U has {len(self._names)}"
            )
        tokens, gaps = self._words_among(lines, rows)
        bounds = bounds_from(sentence_openings(tokens, gaps))

        options, place = self._options, lines.place
        is_absent = options.labelled is False or self._is_empty or self._label is None
        column = None if is_absent else self._labels(lines, tokens)
        labels, predicted = (None, column) if options.predicted else (column, None)
        words = [lines.field(tokens, self._word)]
        table = Table(words, labels, bounds, lambda token: place(tokens[token]), predicted)
        block = ParsedChunk(
            table, with_texts=lambda: self._with_texts(table, lines, tokens, comments)
        )
        if self._label is not None:
            block.relabel = lambda names, ids: self._relabelled(lines, tokens, names, ids)
        if options.wants_labels and b"newdoc" in chunk.data:
            marks = {n: x[1] for n in comments.tolist() if (x := NEW_DOCUMENT.match(lines.text(n)))}
            block.documents = by_sentence(marks, tokens[bounds[:-1]])
        return block

    def _words_among(self, lines: Lines, rows: Array) -> tuple[Array, Array]:
        """Return the lines of words, and marks on the lines that part sentences."""
        if "id" not in self._names:
            return rows, lines.blank
        distinct, ids = lines.field(rows, self._names.index("id")).distinct()
        numbers = distinct.tolist()
        for i, number in enumerate(numbers):
            if not _ID.fullmatch(number):
                raise InputError(f"{lines.place(rows[ids == i][0])}: {number!r} is not a word's ID")
        gaps = lines.blank.copy()
        first = "0" if "0" in numbers else "1"
        gaps[rows[np.array([number == first for number in numbers], bool)[ids]]] = True
        # Multiword tokens (1-2) and empty nodes (1.1) are not labelled.
        return rows[np.array([number.isdecimal() for number in numbers], bool)[ids]], gaps

    def _labels(self, lines: Lines, tokens: Array) -> Strings:
        assert self._label is not None
        column = lines.field(tokens, self._label)
        if not self._key and self._missing != OUTSIDE:
            return column
        distinct, ids = column.distinct()
        values = [_value_of(self._key, x) if self._key else x for x in distinct.tolist()]
        return Strings.of([self._missing if x in EMPTY else x for x in values]).take(ids)

    def _relabelled(self, lines: Lines, tokens: Array, names: Sequence[str], ids: Array) -> bytes:
        assert self._label is not None
        for name in names:
            if _TABS.spelt(name) is None or (self._key and "|" in name):
                raise InputError(f"the label {name!r} cannot be written in CoNLL-U; use --jsonl")
        if not self._key:
            return lines.replaced(tokens, self._label, Strings.of(names).take(ids))
        distinct, old = lines.field(tokens, self._label).distinct()
        entries = distinct.tolist()
        pairs, ids = np.unique(old.astype(np.int64) * len(names) + ids, return_inverse=True)
        codes = (divmod(pair, len(names)) for pair in pairs.tolist())
        texts = [_with_value(self._key, names[label], entries[entry]) for entry, label in codes]
        return lines.replaced(tokens, self._label, Strings.of(texts).take(ids))

    def _with_texts(
        self, table: Table, lines: Lines, tokens: Array, comments: Array
    ) -> list[Sentence]:
        """Return the sentences with the texts in their comments, if those have the same words."""
        marks = {n: x[1] for n in comments.tolist() if (x := _TEXT.match(lines.text(n)))}
        texts = by_sentence(marks, tokens[table.bounds[:-1]])
        misc = (
            lines.field(tokens, self._names.index("misc")).tolist()
            if "misc" in self._names
            else None
        )
        sentences = []
        for number, sentence in enumerate(table.sentences()):
            offsets = aligned(texts[number], sentence.tokens) if number in texts else None
            if offsets is not None:
                sentence = replace(sentence, text=texts[number], offsets=offsets)
            elif misc is not None:
                own = zip(
                    sentence.tokens,
                    misc[table.bounds[number] : table.bounds[number + 1]],
                    strict=True,
                )
                text = "".join(word + ("" if _NO_SPACE in notes else " ") for word, notes in own)
                text = text.removesuffix(" ")
                sentence = replace(sentence, text=text, offsets=aligned(text, sentence.tokens))
            sentences.append(with_text(sentence))
        return sentences

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        """Span labels go in MISC, and plain labels in UPOS."""
        count = 0
        for passage in passages:
            if passage.needs_mark:
                yield (
                    "",
                    "# newdoc"
                    + ("" if passage.id is None else f" id = {_line(passage.id)}")
                    + "\n",
                )
            for sentence in passage.sentences():
                count += 1
                yield "", f"# sent_id = {count}\n# text = {_line(sentence.text)}\n"
                labels = None if sentence.labels is None else passage.whole_labels(sentence)
                yield "", "".join(_rows(sentence, labels, passage.scheme is not None)) + "\n"

    @classmethod
    def reading_back(cls, passages: Sequence["Passage"]) -> dict[str, object]:
        return {"column": f"misc:{NEW_KEY}" if passages[0].scheme else "upos"}


def _rows(sentence: Sentence, labels: list[str] | None, spans: bool) -> Iterator[str]:
    offsets = sentence.offsets or []
    touches = [end == start for (_, end), (start, _) in pairwise(offsets)] + [False]
    for number, token in enumerate(sentence.tokens):
        notes = [f"{NEW_KEY}={labels[number]}"] if labels and spans else []
        notes += [_NO_SPACE] if touches[number] else []
        tag = labels[number] if labels and not spans else "_"
        yield "\t".join([str(number + 1), token, "_", tag, *"_____", "|".join(notes) or "_"]) + "\n"


def _line(value: Any) -> str:
    return " ".join(str(value).splitlines()).strip()


def _value_in(key: str, entries: str) -> tuple[int, int] | None:
    """Return where a key's value lies in a MISC field."""
    if key == _BARE:
        return found.span() if (found := BARE_ENTRY.search(entries)) else None
    entries_of_key = (x for x in MISC_ENTRY.finditer(entries) if x[1].lower() == key.lower())
    return next((found.span(2) for found in entries_of_key), None)


def _value_of(key: str, entries: str) -> str:
    place = _value_in(key, entries)
    return "_" if place is None else entries[place[0] : place[1]]


def _with_value(key: str, value: str, entries: str) -> str:
    """Return a MISC field with this key set, and its other entries as they were."""
    if place := _value_in(key, entries):
        return entries[: place[0]] + value + entries[place[1] :]
    entry = value if key == _BARE else f"{key}={value}"
    return entry if entries in EMPTY else f"{entries}|{entry}"


is_conllu = kinds.is_conllu
