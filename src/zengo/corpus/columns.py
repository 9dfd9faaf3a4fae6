"""Column files in the style of CoNLL-2000 to 2003: a token a line, sentences a blank line apart."""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.block import Block, Request
from zengo.corpus.fields import Lines, sentence_bounds
from zengo.corpus.sample import Sample
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table

_SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ";": "semicolons", ",": "commas"}
_DOCUMENT_MARKER = "-DOCSTART-"


class Columns:
    """The word is first. The label is last unless a column is named; those between are inputs."""

    def __init__(self, sample: Sample, request: Request, source: str) -> None:
        self._sample, width = sample, sample.width
        self._has_header = sample.has_header()
        self._predicted = width - 1 if request.predicted else None
        last, inputs = width - request.predicted, request.inputs or 1
        self._label: int | None = None
        if request.column is not None and request.labelled is not False:
            if not (request.column.isdecimal() and 2 <= int(request.column) <= width):
                wanted = f"the label column must be a number from 2 to {width}"
                raise InputError(f"{source}: {wanted}, not {request.column!r}")
            self._label = int(request.column) - 1
        elif request.labelled is not False and last > inputs:
            self._label = last - 1
            # A model may have span labels among its extra inputs, but not as its words.
            spans = sample.span_columns()
            if spans and spans[-1] < (1 if request.inputs else self._label):
                raise InputError(
                    f"{source}: column {spans[-1] + 1} looks like the labels, but the token must "
                    "come first and the label last; reorder them, or name the label's --column"
                )
        elif (
            width == inputs and not request.labels_as_input and sample.ends_in(request.known_labels)
        ):
            raise InputError(
                f"{source}: the model reads {inputs} input columns, but column {inputs} here holds "
                "its labels; an input column is missing"
            )
        self.inputs = max(last, 1) if self._label is None else self._label
        if sample.rows and request.labelled and width <= inputs:
            found = f"lines have {width} field(s), and {inputs + 1} are needed"
            raise InputError(f"{source}: there is no label column: {found}")

    def ends_sentence(self, line: str) -> bool:
        return not self._sample.fields(line)

    def parse(self, chunk: Chunk) -> Block:
        separator, width = self._sample.separator, self._sample.width
        lines = Lines(chunk, separator, self._sample.quoted)
        rows = np.flatnonzero(lines.counts)[self._sample.declared and chunk.first_line == 1 :]
        skipped = np.zeros(len(rows), bool)
        skipped[:1] = self._has_header and chunk.first_line == 1
        if _DOCUMENT_MARKER.encode() in chunk.data:
            words, ids = lines.field(rows, 0).distinct()
            skipped |= np.array([word.startswith(_DOCUMENT_MARKER) for word in words.tolist()])[ids]
        tokens = rows[~skipped]
        for line in tokens[lines.counts[tokens] != width]:
            raise InputError(
                f"{chunk.place(line)}: {lines.counts[line]} field(s) where other lines have "
                f"{width}, separated by {_SEPARATOR_NAMES[separator]}"
            )
        columns = [lines.field(tokens, number) for number in range(self.inputs)]
        labels = None if self._label is None else lines.field(tokens, self._label)
        for name, column in (("token", columns[0]), ("label", labels or columns[0])):
            for line in tokens[column.starts == column.ends]:
                raise InputError(f"{chunk.place(line)}: the {name} is empty")
        gaps = np.ones(len(lines.counts), bool)
        gaps[tokens] = False

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            # Markers and a header get a field too, so that the columns stay even.
            every = np.full(len(rows), len(names))
            every[:1] += self._has_header and chunk.first_line == 1
            every[~skipped] = ids
            texts = [separator + self._sample.spelled(name) for name in (*names, "O", "predicted")]
            return lines.extended(rows, Strings.of(texts).take(every))

        start = chunk._replace(data=b"")
        bounds = sentence_bounds(tokens, gaps)
        predicted = None if self._predicted is None else lines.field(tokens, self._predicted)
        table = Table(columns, labels, bounds, lambda t: start.place(tokens[t]), predicted)
        return Block(table, relabel)
