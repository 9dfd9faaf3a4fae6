"""A text on each line, with one label before or after it."""

from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.corpus.detect.labelled_texts import LabelledText, line_layout
from zengo.corpus.document import one_sequence
from zengo.corpus.formats.base import Format
from zengo.corpus.io.quoting import QUOTE, after_last_row, quoted_row
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions, named_label

_FASTTEXT_LABEL = "__label__"


class LabelledLines(Format):
    """Texts to classify, as in fastText's files or a table of two columns."""

    name = "labelled-lines"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether one label for each text is wanted, and the lines have one."""
        if not options.whole_sequence or options.labelled is False:
            return False
        return line_layout(head, options) is not None

    def __init__(self, head: Head, options: ReadOptions) -> None:
        layout = line_layout(head, options)
        if layout is None or not options.whole_sequence:
            raise InputError(
                f"{head.name}: this format is for --whole-sequence, with a label on each line"
            )
        self._line_layout = layout
        self._label_names = options.known_label_names
        self.layout = ColumnLayout(label_names=options.label_names)
        order = "a label and a text" if layout.label_first else "a text and a label"
        self.description = f"{order} on each line, separated by {layout.dialect.name}"

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the end of a line that is not inside a quoted text."""
        return after_last_row(text, self._line_layout.dialect)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a record for each line, with its text and its one label."""
        rows = list(self._rows(chunk))
        if self._line_layout.has_header and chunk.opens_file:
            del rows[0]
        records = []
        for line, row in rows:
            place = chunk.place(line)
            if row is None:
                raise InputError(f"{place}: this is not a label and a text")
            if row.text.startswith(_FASTTEXT_LABEL):
                raise InputError(f"{place}: this text has several labels, and needs one")
            label = named_label(row.label, self._label_names)
            records.append(Record(one_sequence(row.text), place, label=label))
        return ParsedChunk(records=records)

    def _rows(self, chunk: Chunk) -> Iterator[tuple[int, LabelledText | None]]:
        """Yield the line that each row starts on, and the row or None if it has no label."""
        lines = chunk.text_lines()
        dialect = self._line_layout.dialect
        last_read = -1
        for number, line in enumerate(lines):
            if number <= last_read or not line.strip(dialect.padding):
                continue
            fields = None
            if dialect.quoted and QUOTE in line:
                _, last, fields = quoted_row(lines, number, dialect.separator, strict=True)
                while fields and len(fields) > 2 and not fields[-1].strip():
                    fields.pop()
                # Otherwise the marks are only part of a text that was never quoted.
                if fields and len(fields) == 2:
                    last_read = last
            yield number, self._line_layout.split(line, fields)
