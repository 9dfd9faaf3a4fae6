"""A token on each line, with its fields beside it: CoNLL-2000 to 2003, and CSV with a header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from operator import ne
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.joint_labels import column_count, joined_columns, split_labels
from zengo.base.partial_labels import encode_partial_label
from zengo.base.strings import Strings
from zengo.corpus.detect.comments import DOCUMENT_MARKER
from zengo.corpus.detect.line_kinds import ClassifiedLines, LineClassifier
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.roles.assignment import column_roles
from zengo.corpus.detect.roles.nesting import Nesting, spans_in
from zengo.corpus.detect.sheet import sheet_of
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.shared.document_marks import by_next_sentence, document_comments
from zengo.corpus.io.fields import Lines, bounds_from, sentence_openings
from zengo.corpus.io.quoting import after_last_row, has_multiline_rows, unclosed_quote
from zengo.corpus.io.source import Chunk, Head, after_last_blank_line, after_last_line
from zengo.corpus.options import ALL_COLUMNS, ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions, named_label
from zengo.corpus.sentence import plain_labels
from zengo.corpus.table import Table
from zengo.spans.scheme import OUTSIDE
from zengo.spans.span import ExtraSpan

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument

#: So much of the end of a chunk nearly always has the start of a sentence in it.
_TAIL_CHARACTERS = 1 << 14
_MOST_INPUTS_NAMED = 3


class Columns(Format):
    """Blank lines part the sentences, unless a column says which sentence each token is in."""

    name = "columns"
    document_marks = (DOCUMENT_MARKER, "newdoc")
    needs_reading_back = True

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Take any file, since this format is asked last."""
        return True

    def __init__(self, head: Head, options: ReadOptions) -> None:
        super().__init__(head, options)
        sheet = sheet_of(head, options)
        # A file without rows has no columns for the options to name.
        roles = column_roles(sheet, options if sheet.rows else ReadOptions())
        self._roles = roles
        self._dialect = sheet.dialect
        self._width = sheet.width
        self._has_header = bool(sheet.header)
        self._first_line = sheet.first_line
        self._title_count = sheet.title_count
        self._label_names = options.known_label_names
        self._wants_labels = options.wants_labels
        self._has_language_prefixes = roles.word.has_language_prefixes
        self._classifier = LineClassifier(sheet, roles, options)

        self.inputs = 1 + len(roles.inputs) if sheet.rows else None
        if roles.label is not None and not sheet.header:
            self.label_columns = {(sheet.width, roles.word.number): roles.label.number}
        self.description = self._describe()
        self.left_out = [f"{sheet.columns[n]} ({why})" for n, why in sorted(roles.left_out.items())]
        if options.names_columns and options.input_columns != ALL_COLUMNS:
            self.layout = ColumnLayout.named_by(options, sheet.width)
        else:
            self.layout = ColumnLayout(label_names=options.label_names)

    def _describe(self) -> str:
        roles = self._roles
        title = f"columns separated by {self._dialect.name}" if self._width > 1 else "columns"
        words = f"words in {roles.word}"
        if self._has_language_prefixes:
            words += " less their language prefixes"
        phrases = [title, words]
        phrases += [f"an extra input in {column}" for column in roles.inputs[:_MOST_INPUTS_NAMED]]
        if len(roles.inputs) > _MOST_INPUTS_NAMED:
            phrases.append(f"{len(roles.inputs) - _MOST_INPUTS_NAMED} more inputs")
        if roles.label is not None:
            phrases.append(f"labels in {_listed([roles.label, *roles.joint_labels])}")
            phrases += [f"nested spans in {column}" for column in roles.label_layers]
        if roles.predicted is not None:
            phrases.append(f"predictions in {_listed([roles.predicted, *roles.joint_predicted])}")
            phrases += [f"nested predictions in {column}" for column in roles.predicted_layers]
        return ", ".join(phrases)

    # Where sentences end.

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the end of a sentence. The first chunk has at least one after any header."""
        roles = self._roles
        text = text[: after_last_line(text)]
        if has_multiline_rows(text, self._dialect):
            whole_rows = text[: after_last_row(text, self._dialect)]
            return self._before_last_sentence(whole_rows, opens_file)
        has_keys = roles.sentence_keys or roles.document_key or roles.position
        ends_sentence = text.endswith("\n\n") and not roles.sentence_keys
        if ends_sentence or not has_keys:
            end = after_last_blank_line(text, padding=self._dialect.padding)
            return 0 if opens_file and text.count("\n", 0, end) <= self._first_line else end

        # Only parsing shows where a key changes, so the tail is tried before the whole text.
        tail = after_last_line(text[:-_TAIL_CHARACTERS])
        is_past_header = not opens_file or text.count("\n", 0, tail) >= self._first_line
        end = self._before_last_sentence(text[tail:], opens_file=False) if is_past_header else 0
        return tail + end if end else self._before_last_sentence(text, opens_file)

    def _before_last_sentence(self, text: str, opens_file: bool) -> int:
        """Return where the last sentence but one ends among these whole rows, or 0."""
        classified = self._classifier.classify(Chunk.of(text, "")._replace(opens_file=opens_file))
        first_tokens = np.flatnonzero(self._sentence_openings(classified))
        if len(first_tokens) < 2:
            return 0
        # The chunk ends after a token, so that what leads up to the next sentence stays with it.
        lines = classified.lines
        line = classified.tokens[first_tokens[-1] - 1] + 1
        while not (lines.counts[line] or lines.blank[line]):  # The token's row goes on here.
            line += 1
        return len(lines.text_before(line))

    def _sentence_openings(self, classified: ClassifiedLines) -> Array:
        """Mark the tokens that open a sentence."""
        roles = self._roles
        lines = classified.lines
        tokens = classified.tokens
        # With a sentence column, an empty row is only one that a spreadsheet left behind.
        is_gap = np.zeros_like(lines.blank) if roles.sentence_keys else lines.blank.copy()
        is_gap[classified.document_markers + classified.headers + classified.breaks] = True
        openings = sentence_openings(tokens, is_gap)
        for key in [*roles.sentence_keys, roles.document_key]:
            if key is not None:
                openings[_key_changes(lines.field(tokens, key.number))] = True
        if roles.position is not None:
            first = roles.position.first_position
            openings |= lines.matches(tokens, roles.position.number, lambda value: value == first)
        return openings

    # Parsing.

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a table of the chunk's tokens, which can be written back with labels."""
        roles = self._roles
        classified = self._classifier.classify(chunk)
        lines = classified.lines
        tokens = classified.tokens
        lines.require_closed_quotes()
        self._require_even_rows(lines, tokens)
        self._require_constants(lines, tokens)

        words = self._words(lines, tokens)
        extra_inputs = [lines.field(tokens, column.number) for column in roles.inputs]
        label_columns = roles.label, *roles.joint_labels
        labels = self._joint_labels(lines, tokens, label_columns, required=self._wants_labels)
        predicted_columns = roles.predicted, *roles.joint_predicted
        predicted = self._joint_labels(lines, tokens, predicted_columns, required=True)
        is_last = predicted is not None and not (roles.predicted_layers or roles.joint_predicted)
        if is_last and not self._has_header and not self._label_names:
            predicted = lines.last_field(tokens)  # It follows any fields that only some rows have.
        bounds = bounds_from(self._sentence_openings(classified))
        line_place = lines.place  # The table must not keep the lines alive.
        table = Table(
            columns=[words, *extra_inputs],
            labels=labels,
            bounds=bounds,
            place=lambda token: line_place(tokens[token]),
            predicted=predicted,
            extra_spans=self._nested_spans(classified, bounds, labels, roles.label_layers),
            extra_predicted=self._nested_spans(
                classified, bounds, predicted, roles.predicted_layers
            ),
        )
        left_out = {
            "empty token": len(classified.empty_tokens),
            "comment": len(classified.comments),
            "title line": self._title_count if chunk.opens_file else 0,
        }
        return ParsedChunk(
            table,
            relabel=lambda names, ids: self._relabelled(classified, names, [ids]),
            relabel_layers=partial(self._relabelled, classified),
            document_ids=self._document_ids(classified, bounds),
            left_out=Counter({name: count for name, count in left_out.items() if count}),
        )

    def _require_even_rows(self, lines: Lines, tokens: Array) -> None:
        if self._has_header:  # A row may then leave out its last columns.
            uneven = tokens[lines.counts[tokens] > self._width]
        else:
            uneven = self._unreadable(lines, tokens[lines.counts[tokens] != self._width])
        if len(uneven):
            raise InputError(
                f"{lines.place(uneven[0])}: {lines.counts[uneven[0]]} field(s) where other lines "
                f"have {self._width}, separated by {self._dialect.name}"
            )

    def _unreadable(self, lines: Lines, uneven: Array) -> Array:
        """Return those of some rows of another width whose fields may be in the wrong columns.

        Columns after those that are read may come and go, as the links of entities do.
        """
        roles = self._roles
        layers = [*roles.label_layers, *roles.predicted_layers]
        layers += [*roles.joint_labels, *roles.joint_predicted]
        used = [roles.word, *roles.inputs, roles.label, roles.predicted, *layers]
        needed = 1 + max(column.number for column in used if column is not None)
        has_enough = lines.counts[uneven] >= needed
        if roles.label is None:
            return uneven[~has_enough] if needed < self._width else uneven
        if needed == self._width and self._dialect.separator != "\t":
            return uneven  # A further field may as well come of a separator inside a token.
        sound = lines.where(uneven[has_enough], roles.label.number, self._classifier.is_label)
        return np.setdiff1d(uneven, sound) if len(sound) else uneven

    def _require_constants(self, lines: Lines, tokens: Array) -> None:
        for column in self._roles.must_stay_constant:
            others = lines.where(tokens, column.number, partial(ne, column.values[0]))
            if len(others):
                raise InputError(
                    f"{lines.place(others[0])}: {column} was left out for having one value, but "
                    "has another here; name the extra inputs with --input-columns, or none"
                )

    def _words(self, lines: Lines, tokens: Array) -> Strings:
        column = self._roles.word
        words = _filled_fields(lines, tokens, column, "token")
        # Two stray quotation marks would make one token of all the rows between them.
        multiline_rows = np.array(lines.multiline_rows, np.int64)
        merged = lines.where(multiline_rows, column.number, self._has_rows_inside)
        if len(merged):
            raise unclosed_quote(lines.place(merged[0]))
        if not self._has_language_prefixes:
            return words
        distinct, ids = words.distinct()
        return Strings.of([word.partition(":")[2] or word for word in distinct.tolist()]).take(ids)

    def _has_rows_inside(self, field: str) -> bool:
        return "\n" in field and self._dialect.separator in field

    def _joint_labels(
        self, lines: Lines, tokens: Array, columns: Sequence[Column | None], required: bool
    ) -> Strings | None:
        """Return the labels that one or more columns make together, unless the first is None."""
        if columns[0] is None:
            return None
        return joined_columns([self._labels(lines, tokens, x, required) for x in columns if x])

    def _labels(self, lines: Lines, tokens: Array, column: Column, required: bool) -> Strings:
        """Return a column of labels, with names in place of any numbers."""
        if required:
            labels = _filled_fields(
                lines, tokens, column, f"label in {column}" if self._roles.joint_labels else "label"
            )
        else:
            labels = lines.field(tokens, column.number)
        if not self._label_names:
            return labels
        distinct, ids = labels.distinct()
        names = []
        for number, value in enumerate(distinct.tolist()):
            try:
                names.append(encode_partial_label(named_label(value, self._label_names)))
            except InputError as error:
                first_line = tokens[np.argmax(ids == number)]
                raise InputError(f"{lines.place(first_line)}: {error}") from None
        return Strings.of(names).take(ids)

    def _nested_spans(
        self,
        classified: ClassifiedLines,
        bounds: Array,
        first: Strings | None,
        layers: list[Column],
    ) -> list[ExtraSpan] | None:
        """Return the spans that further columns add to those of the first, or None for none."""
        if first is None or not layers:
            return None
        lines = classified.lines
        spans = dict.fromkeys(spans_in(first, bounds))
        n_shown = len(spans)
        for column in layers:
            layer = spans_in(lines.field(classified.tokens, column.number), bounds)
            if self._wants_labels and Nesting.of(layer, list(spans), first.size).is_no_layer:
                raise InputError(
                    f"{lines.place(classified.tokens[layer[0].start])}: {column} was taken for "
                    "nested spans, but from here on most of its spans are not nested in those "
                    "before it, or repeat them; name the labels' --column"
                )
            spans |= dict.fromkeys(layer)
        return list(spans)[n_shown:] or None

    def _document_ids(self, classified: ClassifiedLines, bounds: Array) -> dict[int, Any]:
        """Return the id of each document that a marker, a comment or a key opens."""
        tokens = classified.tokens
        by_line: dict[int, str | None] = dict.fromkeys(classified.document_markers)
        by_line |= document_comments(classified.lines, classified.comments)
        if self._roles.document_key is not None:
            keys = classified.lines.field(tokens, self._roles.document_key.number)
            for token in _key_changes(keys).tolist():
                by_line[int(tokens[token])] = keys.text(token)
        return by_next_sentence(by_line, tokens[bounds[:-1]])

    # Writing.

    def _relabelled(
        self, classified: ClassifiedLines, names: Sequence[str], layers: Sequence[Array]
    ) -> bytes:
        """Return the chunk with a field for each layer on each row, marker and header.

        Joint labels have only one layer, and get a field for each of their columns.
        """
        if column_count(names) > 1:
            names, layers = _as_layers(names, layers[0])
        fields = [self._dialect.escaped(name) for name in (*names, OUTSIDE, "predicted")]
        if None in fields:
            label = names[fields.index(None)]
            raise InputError(
                f"the label {label!r} cannot be written in this file's columns; use --jsonl"
            )
        ids = layers[0]
        if len(layers) > 1:
            fields, ids = _joined_fields(fields, layers, self._dialect.separator)
        outside_id = len(fields) - 2
        header_id = len(fields) - 1
        rows = classified.tokens
        other_rows = dict.fromkeys(
            classified.document_markers + classified.empty_tokens, outside_id
        )
        other_rows |= dict.fromkeys(classified.headers, header_id)
        if other_rows:
            rows = np.append(rows, list(other_rows))
            order = np.argsort(rows)
            rows = rows[order]
            ids = np.append(ids, list(other_rows.values()))[order]

        # Each label has enough separators before it for the shortest row, and skips the rest.
        separator = self._dialect.separator
        texts = Strings.of([f"{separator * self._width}{field}" for field in fields]).take(ids)
        field_counts = np.minimum(classified.lines.written_counts(rows), self._width)
        # Spaces cannot stand for empty fields, so one of them does for any row.
        skipped = self._width - 1 if separator == " " else field_counts - 1
        return classified.lines.extended(rows, texts._replace(starts=texts.starts + skipped))

    @classmethod
    def write(cls, documents: Sequence["ParsedDocument"]) -> Iterator[str]:
        """Yield each sentence, with tabs between the word, its extra inputs and its label."""
        for document in documents:
            if document.needs_mark:
                yield f"{DOCUMENT_MARKER}\n\n"
            for sentence in document.sentences():
                columns = [sentence.tokens, *sentence.columns]
                labels = document.complete_labels(sentence)
                if labels is not None:
                    columns.append(labels)
                yield "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)) + "\n"

    @classmethod
    def options_for_reading_back(cls, documents: Sequence["ParsedDocument"]) -> dict[str, Any]:
        """Return the options that take every column, and the last for any labels."""
        is_labelled = any(document.is_annotated for document in documents)
        options: dict[str, Any] = {"input_columns": ALL_COLUMNS, "labelled": is_labelled}
        first = next(documents[0].sentences(), None) if is_labelled else None
        if first is not None and (count := column_count(plain_labels([first.labels]))) > 1:
            options["column"] = [len(first.columns) + 2 + number for number in range(count)]
        return options

    @classmethod
    def could_have_written(cls, head: Head) -> bool:
        """Tell a corpus from the other texts that can be read as columns, such as a word list."""
        rows = [line for line in head.text.split("\n") if line and line != DOCUMENT_MARKER]
        has_tabs = all("\t" in row for row in rows)
        has_bare_tokens = not any(" " in row for row in rows)
        return "\n\n" in head.text and (has_tabs or has_bare_tokens)


def _listed(columns: list[Column]) -> str:
    return " and ".join(map(str, columns))


def _as_layers(joint_labels: Sequence[str], ids: Array) -> tuple[list[str], list[Array]]:
    """Return the values of all the columns of joint labels, and each token's in each column."""
    names: list[str] = []
    layers = []
    for values, value_ids in split_labels(joint_labels):
        layers.append(len(names) + value_ids[ids])
        names += values
    return names, layers


def _filled_fields(lines: Lines, tokens: Array, column: Column, what: str) -> Strings:
    """Return a column's fields, none of which may be empty. Each is a `what`, for the message."""
    fields = lines.field(tokens, column.number)
    is_empty = fields.starts == fields.ends
    if is_empty.any():
        raise InputError(f"{lines.place(tokens[np.argmax(is_empty)])}: the {what} is empty")
    return fields


def _joined_fields(
    fields: list[Any], layers: Sequence[Array], separator: str
) -> tuple[list[Any], Array]:
    """Return one field for each combination of the layers' labels, and each token's among them.

    Both lists of fields end with those for a row that is no token and for the header.
    """
    *labels, outside, title = fields
    combinations, ids = np.unique(np.column_stack(layers), axis=0, return_inverse=True)
    rows = [[labels[label_id] for label_id in row] for row in combinations.tolist()]
    rows.append([outside] * len(layers))
    rows.append([title, *(f"{title}_{number}" for number in range(2, len(layers) + 1))])
    return [separator.join(row) for row in rows], ids.ravel()


def _key_changes(keys: Strings) -> Array:
    """Return the rows whose key is not the last one given. A key may be blank after its first."""
    filled = np.flatnonzero(keys.ends > keys.starts)
    _, ids = keys.distinct()
    return np.asarray(filled[np.diff(ids[filled], prepend=-1) != 0])
