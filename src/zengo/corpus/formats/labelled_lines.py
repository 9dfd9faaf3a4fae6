"""A text on each line, with one label before or after it."""

from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.corpus.detect import line_layouts as lists
from zengo.corpus.document import one_sequence
from zengo.corpus.formats.base import Format
from zengo.corpus.io.quoting import QUOTE, after_last_record, quoted_record
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions, named_label


class LabelledLines(Format):
    name = "labelled-lines"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        return lists.labelled_layout(head, options) is not None

    def __init__(self, head: Head, options: ReadOptions) -> None:
        layout = lists.labelled_layout(head, options)
        if layout is None or not options.whole_sequence:
            raise InputError(
                f"{head.name}: this format is for --whole-sequence, with a label on each line"
            )
        self._layout = layout
        self._names = options.known_label_names
        self.layout = ColumnLayout(label_names=options.label_names)
        order = "a label and a text" if layout.label_first else "a text and a label"
        self.description = f"{order} on each line, separated by {layout.dialect.name}"

    def boundary(self, text: str, opens_file: bool) -> int:
        return after_last_record(text, self._layout.dialect)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        rows = list(self._rows(chunk))
        if self._layout.has_header and chunk.opens_file:
            del rows[0]
        records = []
        for line, pair in rows:
            if pair is None:
                raise InputError(f"{chunk.place(line)}: this is not a label and a text")
            if pair[1].startswith("__label__"):
                raise InputError(
                    f"{chunk.place(line)}: this text has several labels, and needs one"
                )
            text = one_sequence(pair[1])
            records.append(Record(text, chunk.place(line), label=named_label(pair[0], self._names)))
        return ParsedChunk(records=records)

    def _rows(self, chunk: Chunk) -> Iterator[tuple[int, tuple[str, str] | None]]:
        lines, dialect, done = chunk.text_lines(), self._layout.dialect, -1
        for number, line in enumerate(lines):
            if number <= done or not line.strip(dialect.padding):
                continue
            fields = None
            if dialect.quoted and QUOTE in line:
                _, last, fields = quoted_record(lines, number, dialect.separator, strict=True)
                while fields and len(fields) > 2 and not fields[-1].strip():
                    fields.pop()
                # Otherwise the marks are only part of a text that was never quoted.
                done = last if fields and len(fields) == 2 else done
            yield number, self._layout.split(line, fields)
