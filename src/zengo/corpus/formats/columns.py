"""A token on each line, with its fields beside it: CoNLL-2000 to 2003, and CSV with a header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import spell_choice
from zengo.base.strings import Strings
from zengo.corpus.block import Block
from zengo.corpus.detect import grid as guess
from zengo.corpus.detect.profiles import SPAN_LABEL, Column
from zengo.corpus.detect.roles import column_roles
from zengo.corpus.fields import Lines, bounds_from, sentence_openings
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.formats.comments import NEW_DOCUMENT, by_sentence
from zengo.corpus.options import ALL_COLUMNS, Layout, ReadOptions, named_label
from zengo.corpus.quoting import after_last_record, has_long_records, unclosed_quote
from zengo.corpus.source import Chunk, Head, after_last_line
from zengo.corpus.table import Table
from zengo.spans.scheme import OUTSIDE

if TYPE_CHECKING:
    from zengo.corpus.passages import Passage

#: So much of the end of a chunk nearly always has the start of a sentence in it.
_TAIL_CHARACTERS = 1 << 14


class _Sorted(NamedTuple):
    """A chunk's lines, by what they are."""

    lines: Lines
    tokens: Array
    headers: list[int]
    markers: list[int]
    comments: list[int]
    #: The rows that have the label O and no token.
    empty: list[int]


class Columns(Format):
    """Blank lines part the sentences, unless a column says which sentence each token is in."""

    name = "columns"
    writes_tokens = True

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self.require_token_labels(head, options)
        grid = guess.grid_of(head, options)
        self._dialect = grid.dialect
        self._width = grid.width
        self._names = grid.names
        self._first_line = grid.first_line
        self._header_line = grid.header_line
        self._titles = grid.titles
        self._label_names = options.names
        self._wants_labels = options.wants_labels
        self._roles = roles = column_roles(grid, options if grid.rows else ReadOptions())
        self._prefixed = guess.has_language_prefixes(roles.word)
        self._skips_empty_tokens = guess.empty_tokens_are_slips(roles.word)
        self._known = {*options.known_labels, *(roles.label.counts if roles.label else ())}

        self.inputs = 1 + len(roles.inputs) if grid.rows else None
        self.description = self._describe()
        self.left_out = [f"{grid.columns[n]} ({why})" for n, why in sorted(roles.left_out.items())]
        self.layout = Layout(label_names=options.label_names)
        if options.names_columns and options.input_columns != ALL_COLUMNS:
            names = options.column, options.word_column, options.input_columns
            self.layout = Layout(*names, options.label_names, grid.width)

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
        if not is_keyed:
            end = after_last_blank_line(text, padding=self._dialect.padding)
            return 0 if opens_file and text.count("\n", 0, end) <= self._first_line else end
        start = after_last_line(text[:-_TAIL_CHARACTERS])
        is_past_header = not opens_file or text.count("\n", 0, start) >= self._first_line
        if is_past_header and (end := self._last_opening(text[start:], opens_file=False)):
            return start + end
        return self._last_opening(text, opens_file)

    def _last_opening(self, text: str, opens_file: bool) -> int:
        """Return where the last sentence but one ends among these whole records, or 0."""
        found = self._sorted(Chunk.of(text, "")._replace(opens_file=opens_file))
        firsts = np.flatnonzero(self._openings(found))
        if len(firsts) < 2:
            return 0
        # The chunk ends after a token, so that what leads up to the next sentence stays with it.
        after = found.tokens[firsts[-1] - 1] + 1
        while not (found.lines.counts[after] or found.lines.blank[after]):
            after += 1
        return len(found.lines.text_before(after))

    def parse(self, chunk: Chunk) -> Block:
        found = self._sorted(chunk)
        lines, tokens = found.lines, found.tokens
        lines.require_closed_quotes()
        self._require_even_rows(lines, tokens)
        roles, place = self._roles, lines.place
        columns = [
            self._words(lines, tokens),
            *(lines.field(tokens, x.number) for x in roles.inputs),
        ]
        labels = self._labels(lines, tokens, roles.label, required=self._wants_labels)
        predicted = self._labels(lines, tokens, roles.predicted, required=True)
        bounds = bounds_from(self._openings(found))
        table = Table(columns, labels, bounds, lambda token: place(tokens[token]), predicted)

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            return self._relabelled(found, names, ids)

        left_out = Counter({"empty token": len(found.empty)})
        left_out["title line"] = self._titles if chunk.opens_file else 0
        documents = self._documents(found, bounds)
        return Block(table, relabel=relabel, documents=documents, left_out=+left_out)

    def _sorted(self, chunk: Chunk) -> _Sorted:
        lines = Lines(chunk, self._dialect)
        is_token = lines.counts > 0
        headers = []
        if chunk.opens_file:
            is_token[: self._first_line] = False
            headers = [] if self._header_line is None else [self._header_line]
        if self._names:  # Files that were joined have the header again.
            again = self._with_value(
                lines, np.flatnonzero(is_token), self._names[-1], self._width - 1
            )
            headers += [n for n in again.tolist() if lines.rows(np.array([n])) == [self._names]]
        markers = []
        if guess.DOCUMENT_MARKER.encode() in chunk.data:
            rows = np.flatnonzero(is_token)
            for column in {0, self._roles.word.number}:
                markers += self._with_value(lines, rows, guess.DOCUMENT_MARKER, column).tolist()
        is_token[headers + markers] = False
        comments = self._comments(lines, is_token) if b"#" in chunk.data else []
        is_token[comments] = False
        tokens = np.flatnonzero(is_token)
        self._mend_rows(lines, tokens)
        empty = self._empty_rows(lines, tokens)
        tokens = np.setdiff1d(tokens, empty) if empty else tokens
        return _Sorted(lines, tokens, headers, sorted(set(markers)), comments, empty)

    def _empty_rows(self, lines: Lines, tokens: Array) -> list[int]:
        """Return the rows outside any span whose token was white space, and has been trimmed."""
        word, label = self._roles.word, self._roles.label
        if label is None or not self._skips_empty_tokens:
            return []
        words = lines.field(tokens, word.number)
        rows = tokens[words.starts == words.ends]
        labels = lines.field(rows, label.number).tolist() if len(rows) else []
        return [line for line, x in zip(rows.tolist(), labels, strict=True) if x == OUTSIDE]

    @staticmethod
    def _with_value(lines: Lines, rows: Array, value: str, column: int) -> Array:
        """Return the rows whose field in this column starts with the value."""
        distinct, ids = lines.field(rows, column).distinct()
        return np.asarray(
            rows[np.array([x.startswith(value) for x in distinct.tolist()], bool)[ids]]
        )

    def _comments(self, lines: Lines, is_token: Array) -> list[int]:
        candidates = lines.starting_with("#")
        candidates = candidates[is_token[candidates]]
        comments: list[int] = []
        for line, row in zip(candidates.tolist(), lines.rows(candidates), strict=True):
            opens = line == 0 or not is_token[line - 1] or comments[-1:] == [line - 1]
            if guess.is_comment(lines.text(line), self._could_be_row(row), opens):
                comments.append(line)
        return comments

    def _could_be_row(self, fields: list[str]) -> bool:
        """Tell whether the fields of a line that starts with "#" fit the columns."""
        word, label = self._roles.word, self._roles.label
        if len(fields) != self._width or (word.number > 0 and not self._names):
            return False
        if label is None or not label.has_span_labels or fields[label.number] in self._known:
            return True
        return bool(SPAN_LABEL.fullmatch(fields[label.number]))

    def _mend_rows(self, lines: Lines, tokens: Array) -> None:
        """Read again the rows that were typed with spaces, and those whose token is a space."""
        label = None if self._roles.label is None else self._roles.label.number
        mended = {}
        for line in tokens[lines.counts[tokens] < self._width].tolist():
            text = lines.text(line)
            if self._dialect.separator == "\t":
                if guess.is_row_with_spaces(text, self._width, label, self._known):
                    mended[line] = text.split()
            elif text.startswith(" ") and self._width == 2 and text.strip() in self._known:
                mended[line] = [" ", text.strip()]
        lines.set_fields(mended)

    def _require_even_rows(self, lines: Lines, tokens: Array) -> None:
        roles, counts = self._roles, lines.counts[tokens]
        used = filter(None, [roles.word, *roles.inputs, roles.label, roles.predicted])
        needed = 1 + max(column.number for column in used)
        if self._names:
            uneven = counts > self._width
        elif needed < self._width or (self._dialect.separator == "\t" and roles.word.number):
            # Columns after those that are read may come and go, as links on entities do.
            uneven = counts < needed
        else:
            uneven = counts != self._width
        if uneven.any():
            line = tokens[np.argmax(uneven)]
            raise InputError(
                f"{lines.place(line)}: {lines.counts[line]} field(s) where other lines have "
                f"{self._width}, separated by {self._dialect.name}"
            )
        for column in roles.must_stay_constant:
            others = np.setdiff1d(
                tokens, self._with_value(lines, tokens, column.values[0], column.number)
            )
            if len(others):
                raise InputError(
                    f"{lines.place(others[0])}: {column} was left out for having one value, but "
                    "has another here; name the extra inputs with --input-columns, or none"
                )

    def _words(self, lines: Lines, tokens: Array) -> Strings:
        words = self._filled(lines, tokens, self._roles.word, "token")
        # Two stray quotation marks would make one token of all the rows between them.
        long = (
            np.flatnonzero(np.isin(tokens, lines.long_records)).tolist()
            if lines.long_records
            else ()
        )
        for token in long:
            if "\n" in words.text(token) and self._dialect.separator in words.text(token):
                raise unclosed_quote(lines.place(tokens[token]))
        if not self._prefixed:
            return words
        distinct, ids = words.distinct()
        return Strings.of([x.partition(":")[2] or x for x in distinct.tolist()]).take(ids)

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

    def _openings(self, found: _Sorted) -> Array:
        """Mark the tokens that open a sentence."""
        roles, lines, tokens = self._roles, found.lines, found.tokens
        # With a sentence column, an empty row is only one that a spreadsheet left behind.
        gaps = np.zeros_like(lines.blank) if roles.sentence_keys else lines.blank.copy()
        gaps[found.markers + found.headers] = True
        openings = sentence_openings(tokens, gaps)
        for key in filter(None, [*roles.sentence_keys, roles.document_key]):
            openings[_changes(lines.field(tokens, key.number))] = True
        if roles.position is not None:
            numbers, ids = lines.field(tokens, roles.position.number).distinct()
            openings |= np.array(
                [x == roles.position.first_position for x in numbers.tolist()], bool
            )[ids]
        return openings

    def _documents(self, found: _Sorted, bounds: Array) -> dict[int, Any]:
        marks: dict[int, Any] = dict.fromkeys(found.markers)
        for line in found.comments:
            if mark := NEW_DOCUMENT.match(found.lines.text(line)):
                marks[line] = mark[1]
        if self._roles.document_key is not None:
            ids = found.lines.field(found.tokens, self._roles.document_key.number)
            marks |= {int(found.tokens[token]): ids.text(token) for token in _changes(ids).tolist()}
        return by_sentence(marks, found.tokens[bounds[:-1]])

    def _relabelled(self, found: _Sorted, names: Sequence[str], ids: Array) -> bytes:
        """Return the chunk with one more field on each row, and on each marker and header."""
        spelt = [self._dialect.spelt(name) for name in (*names, OUTSIDE, "predicted")]
        if None in spelt:
            label = names[spelt.index(None)]
            raise InputError(
                f"the label {label!r} cannot be written in this file's columns; use --jsonl"
            )
        rows = found.tokens
        outside = found.markers + found.empty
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
            if passage.is_marked:
                yield "", f"{guess.DOCUMENT_MARKER}\n\n"
            for sentence in passage.sentences():
                labels = [] if sentence.labels is None else [passage.whole_labels(sentence)]
                rows = zip(sentence.tokens, *sentence.columns, *labels, strict=True)
                yield "", "".join("\t".join(row) + "\n" for row in rows) + "\n"

    @classmethod
    def reading_back(cls, passages: Sequence["Passage"]) -> dict[str, object]:
        labelled = any(passage.is_annotated for passage in passages)
        return {"input_columns": ALL_COLUMNS, "labelled": labelled}


def _changes(keys: Strings) -> Array:
    """Return the rows whose key is not the last one given. A key may be blank after its first."""
    given = np.flatnonzero(keys.ends > keys.starts)
    return np.asarray(given[np.diff(keys.distinct()[1][given], prepend=-1) != 0])
