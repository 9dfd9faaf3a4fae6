"""A token on each line, with its fields beside it: CoNLL-2000 to 2003, and CSV with a header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import spell_choice
from zengo.base.strings import Strings
from zengo.corpus.detect.line_kinds import LineSorter, SortedLines
from zengo.corpus.detect.profiles import Column, has_language_prefixes
from zengo.corpus.detect.roles import column_roles
from zengo.corpus.detect.sheet import DOCUMENT_MARKER, grid_of
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.formats.shared.comments import NEW_DOCUMENT, by_sentence
from zengo.corpus.io.fields import Lines, bounds_from, rows_where, sentence_openings
from zengo.corpus.io.quoting import after_last_record, has_long_records, unclosed_quote
from zengo.corpus.io.source import Chunk, Head, after_last_line
from zengo.corpus.options import ALL_COLUMNS, ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions, named_label
from zengo.corpus.table import Table
from zengo.spans.scheme import OUTSIDE

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage

#: So much of the end of a chunk nearly always has the start of a sentence in it.
_TAIL_CHARACTERS = 1 << 14


class Columns(Format):
    """Blank lines part the sentences, unless a column says which sentence each token is in."""

    name = "columns"
    writes_tokens = True

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self.require_token_labels(head, options)
        grid = grid_of(head, options)
        self._dialect = grid.dialect
        self._width = grid.width
        self._names = grid.names
        self._first_line = grid.first_line
        self._titles = grid.titles
        self._label_names = options.known_label_names
        self._wants_labels = options.wants_labels
        self._roles = roles = column_roles(grid, options if grid.rows else ReadOptions())
        self._prefixed = has_language_prefixes(roles.word)
        self._sorter = LineSorter(grid, roles, options)

        self.inputs = 1 + len(roles.inputs) if grid.rows else None
        if roles.label is not None and not grid.names:
            self.label_columns = {(grid.width, roles.word.number): roles.label.number}
        self.description = self._describe()
        self.left_out = [f"{grid.columns[n]} ({why})" for n, why in sorted(roles.left_out.items())]
        self.layout = ColumnLayout(label_names=options.label_names)
        if options.names_columns and options.input_columns != ALL_COLUMNS:
            names = options.column, options.word_column, options.input_columns
            self.layout = ColumnLayout(*names, options.label_names, grid.width)

    def _describe(self) -> str:
        roles = self._roles
        parts = ["columns" + (f" separated by {self._dialect.name}" if self._width > 1 else "")]
        parts.append(f"words in {roles.word}" + " less their language prefixes" * self._prefixed)
        parts += [f"an extra input in {column}" for column in roles.inputs[:3]]
        if len(roles.inputs) > 3:
            parts.append(f"{len(roles.inputs) - 3} more inputs")
        for name, column in (("labels", roles.label), ("predictions", roles.predicted)):
            if column is not None:
                parts.append(f"{name} in {column}")
        return ", ".join(parts)

    def boundary(self, text: str, opens_file: bool) -> int:
        roles = self._roles
        is_keyed = roles.sentence_keys or roles.document_key or roles.position
        text = text[: after_last_line(text)]
        if has_long_records(text, self._dialect):
            return self._last_opening(text[: after_last_record(text, self._dialect)], opens_file)
        ends_sentence = text.endswith("\n\n") and not roles.sentence_keys
        if ends_sentence or not is_keyed:
            end = after_last_blank_line(text, padding=self._dialect.padding)
            return 0 if opens_file and text.count("\n", 0, end) <= self._first_line else end
        start = after_last_line(text[:-_TAIL_CHARACTERS])
        is_past_header = not opens_file or text.count("\n", 0, start) >= self._first_line
        if is_past_header and (end := self._last_opening(text[start:], opens_file=False)):
            return start + end
        return self._last_opening(text, opens_file)

    def _last_opening(self, text: str, opens_file: bool) -> int:
        """Return where the last sentence but one ends among these whole records, or 0."""
        found = self._sorter.sort(Chunk.of(text, "")._replace(opens_file=opens_file))
        firsts = np.flatnonzero(self._openings(found))
        if len(firsts) < 2:
            return 0
        # The chunk ends after a token, so that what leads up to the next sentence stays with it.
        after = found.tokens[firsts[-1] - 1] + 1
        while not (found.lines.counts[after] or found.lines.blank[after]):
            after += 1
        return len(found.lines.text_before(after))

    def parse(self, chunk: Chunk) -> ParsedChunk:
        found = self._sorter.sort(chunk)
        lines, tokens = found.lines, found.tokens
        lines.require_closed_quotes()
        self._require_even_rows(lines, tokens)
        self._require_constants(lines, tokens)
        roles, place = self._roles, lines.place
        columns = [
            self._words(lines, tokens),
            *(lines.field(tokens, x.number) for x in roles.inputs),
        ]
        labels = self._labels(lines, tokens, roles.label, required=self._wants_labels)
        predicted = self._labels(lines, tokens, roles.predicted, required=True)
        if predicted is not None and not self._names and not self._label_names:
            predicted = lines.last_field(tokens)  # It follows any fields that only some rows have.
        bounds = bounds_from(self._openings(found))
        table = Table(columns, labels, bounds, lambda token: place(tokens[token]), predicted)

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            return self._relabelled(found, names, ids)

        left_out = Counter({"empty token": len(found.empty), "comment": len(found.comments)})
        left_out["title line"] = self._titles if chunk.opens_file else 0
        documents = self._documents(found, bounds)
        return ParsedChunk(table, relabel=relabel, documents=documents, left_out=+left_out)

    def _require_even_rows(self, lines: Lines, tokens: Array) -> None:
        roles, counts = self._roles, lines.counts[tokens]
        used = filter(None, [roles.word, *roles.inputs, roles.label, roles.predicted])
        needed = 1 + max(column.number for column in used)
        uneven = tokens[(counts > self._width) if self._names else (counts != self._width)]
        # Columns after those that are read may come and go, as the links of entities do.
        if not self._names and roles.label is not None:
            enough = uneven[lines.counts[uneven] >= needed]
            if needed == self._width and self._dialect.separator != "\t":
                enough = enough[:0]
            sound = rows_where(lines, enough, roles.label.number, self._sorter.is_label)
            uneven = np.setdiff1d(uneven, sound) if len(sound) else uneven
        elif not self._names and needed < self._width:
            uneven = uneven[lines.counts[uneven] < needed]
        if len(uneven):
            raise InputError(
                f"{lines.place(uneven[0])}: {lines.counts[uneven[0]]} field(s) where other lines "
                f"have {self._width}, separated by {self._dialect.name}"
            )

    def _require_constants(self, lines: Lines, tokens: Array) -> None:
        for column in self._roles.must_stay_constant:
            if len(others := rows_where(lines, tokens, column.number, column.values[0].__ne__)):
                raise InputError(
                    f"{lines.place(others[0])}: {column} was left out for having one value, but "
                    "has another here; name the extra inputs with --input-columns, or none"
                )

    def _words(self, lines: Lines, tokens: Array) -> Strings:
        words = self._filled(lines, tokens, self._roles.word, "token")
        # Two stray quotation marks would make one token of all the rows between them.
        long = np.array(lines.long_records, np.int64)
        if len(merged := rows_where(lines, long, self._roles.word.number, self._has_rows)):
            raise unclosed_quote(lines.place(merged[0]))
        if not self._prefixed:
            return words
        distinct, ids = words.distinct()
        return Strings.of([x.partition(":")[2] or x for x in distinct.tolist()]).take(ids)

    def _has_rows(self, field: str) -> bool:
        return "\n" in field and self._dialect.separator in field

    def _labels(
        self, lines: Lines, tokens: Array, column: Column | None, required: bool
    ) -> Strings | None:
        if column is None:
            return None
        labels = (
            self._filled(lines, tokens, column, "label")
            if required
            else lines.field(tokens, column.number)
        )
        if not self._label_names:
            return labels
        distinct, ids = labels.distinct()
        names = []
        for number, value in enumerate(distinct.tolist()):
            try:
                names.append(spell_choice(named_label(value, self._label_names)))
            except InputError as error:
                raise InputError(
                    f"{lines.place(tokens[np.argmax(ids == number)])}: {error}"
                ) from None
        return Strings.of(names).take(ids)

    @staticmethod
    def _filled(lines: Lines, tokens: Array, column: Column, name: str) -> Strings:
        values = lines.field(tokens, column.number)
        empty = values.starts == values.ends
        if empty.any():
            raise InputError(f"{lines.place(tokens[np.argmax(empty)])}: the {name} is empty")
        return values

    def _openings(self, found: SortedLines) -> Array:
        """Mark the tokens that open a sentence."""
        roles, lines, tokens = self._roles, found.lines, found.tokens
        # With a sentence column, an empty row is only one that a spreadsheet left behind.
        gaps = np.zeros_like(lines.blank) if roles.sentence_keys else lines.blank.copy()
        gaps[found.document_markers + found.headers + found.breaks] = True
        openings = sentence_openings(tokens, gaps)
        for key in filter(None, [*roles.sentence_keys, roles.document_key]):
            openings[_changes(lines.field(tokens, key.number))] = True
        if roles.position is not None:
            numbers, ids = lines.field(tokens, roles.position.number).distinct()
            openings |= np.array(
                [x == roles.position.first_position for x in numbers.tolist()], bool
            )[ids]
        return openings

    def _documents(self, found: SortedLines, bounds: Array) -> dict[int, Any]:
        marks: dict[int, Any] = dict.fromkeys(found.document_markers)
        for line in found.comments:
            if mark := NEW_DOCUMENT.match(found.lines.text(line)):
                marks[line] = mark[1]
        if self._roles.document_key is not None:
            ids = found.lines.field(found.tokens, self._roles.document_key.number)
            marks |= {int(found.tokens[token]): ids.text(token) for token in _changes(ids).tolist()}
        return by_sentence(marks, found.tokens[bounds[:-1]])

    def _relabelled(self, found: SortedLines, names: Sequence[str], ids: Array) -> bytes:
        """Return the chunk with one more field on each row, and on each marker and header."""
        spelt = [self._dialect.spelt(name) for name in (*names, OUTSIDE, "predicted")]
        if None in spelt:
            label = names[spelt.index(None)]
            raise InputError(
                f"the label {label!r} cannot be written in this file's columns; use --jsonl"
            )
        rows = found.tokens
        outside = found.document_markers + found.empty
        if outside or found.headers:
            rows = np.concatenate([rows, outside, found.headers]).astype(np.int64)
            extra = [len(names)] * len(outside) + [len(names) + 1] * len(found.headers)
            order = np.argsort(rows)
            rows, ids = rows[order], np.append(ids, extra)[order]
        # Each label has enough separators before it for the shortest row, and skips the rest.
        separator, width = self._dialect.separator, self._width
        texts = Strings.of([f"{separator * width}{name}" for name in spelt]).take(ids)
        present = np.minimum(found.lines.written_counts(rows), width)
        skipped = width - 1 if separator == " " else present - 1
        return found.lines.extended(rows, texts._replace(starts=texts.starts + skipped))

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        for passage in passages:
            if passage.needs_mark:
                yield "", f"{DOCUMENT_MARKER}\n\n"
            for sentence in passage.sentences():
                labels = [] if sentence.labels is None else [passage.whole_labels(sentence)]
                rows = zip(sentence.tokens, *sentence.columns, *labels, strict=True)
                yield "", "".join("\t".join(row) + "\n" for row in rows) + "\n"

    @classmethod
    def could_have_written(cls, head: Head) -> bool:
        # Almost any text can be read as columns: a word list, a file of vectors or a program.
        rows = [line for line in head.text.split("\n") if line and line != DOCUMENT_MARKER]
        has_tabs = all("\t" in row for row in rows)
        has_bare_tokens = not any(" " in row for row in rows)
        return "\n\n" in head.text and (has_tabs or has_bare_tokens)

    @classmethod
    def reading_back(cls, passages: Sequence["Passage"]) -> dict[str, object]:
        labelled = any(passage.is_annotated for passage in passages)
        return {"input_columns": ALL_COLUMNS, "labelled": labelled}


def _changes(keys: Strings) -> Array:
    """Return the rows whose key is not the last one given. A key may be blank after its first."""
    given = np.flatnonzero(keys.ends > keys.starts)
    return np.asarray(given[np.diff(keys.distinct()[1][given], prepend=-1) != 0])
