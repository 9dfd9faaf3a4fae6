"""Records with named fields, as JSON, a table with a sentence in each row and Python all hold.

A record is first normalised, which removes what is peculiar to the tool that wrote it. A
`RecordParser` then reads its tokens and a label for each, or its text and spans at offsets.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

from zengo.base.errors import InputError
from zengo.base.joint_labels import SEPARATOR, split_names
from zengo.corpus.detect.keys import Fields, has_predicted_spans, list_at, record_keys, span_keys
from zengo.corpus.detect.offsets import CODE_POINTS
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.shared.record_parser import RecordParser
from zengo.corpus.formats.shared.record_values import as_span_objects
from zengo.corpus.io.source import Chunk
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk
from zengo.corpus.read_options import ReadOptions

#: How many of a file's first records its keys are judged by.
SAMPLE_RECORDS = 500


class NormalisedRecord(NamedTuple):
    """A record in the keys that every tool's records are read by."""

    fields: Fields
    #: Why it is no example, if it is none.
    unused: str | None = None
    #: What was passed over within it, each thing named in the singular.
    left_out: Sequence[str] = ()


class RecordFormat(Format):
    """The base of the formats that hold records. A subclass gives `raw_records`."""

    #: What the offsets of spans count, unless the file shows otherwise. None stands for unknown.
    default_unit: str | None = CODE_POINTS
    document_marks = ('"document"',)

    def __init__(
        self, title: str, sample: Iterable[dict[str, Any]], source: str, options: ReadOptions
    ) -> None:
        """Settle from the first records which keys to read. `title` opens the description."""
        self.options = options
        normalised = []
        for fields in sample:
            with suppress(InputError):  # It is raised again, with its place, by `parse`.
                normalised.append(self._normalise_with_labels(fields).fields)
        keys = record_keys(normalised, self.key_options(), source)
        self._parser = RecordParser(keys, normalised, self.default_unit, options)
        self.description = title + self._describe(normalised)
        self.layout = ColumnLayout(
            column=options.column, word_column=options.word_column, label_names=options.label_names
        )

    @abstractmethod
    def raw_records(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each record of a chunk as it was written, after the line that it starts on."""

    def normalise(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Return a record without what is peculiar to the tool that wrote it."""
        fields = {key: as_span_objects(value) for key, value in fields.items()}
        if has_predicted_spans(fields):
            fields.pop("spans", None)
        if "annotation_id" in fields:
            return self._normalise_flat_task(fields)
        return NormalisedRecord(fields, left_out=["relation"] * len(list_at(fields, "relations")))

    def key_options(self) -> ReadOptions:
        """Return the options that apply to the keys of a normalised record."""
        return self.options

    def describe_keys(self, word_key: str | None, label_key: str | None) -> str:
        """Say where the words and the labels are, in words that follow the format's title."""
        keys = {"words": word_key, "labels": label_key}
        return "".join(f', {name} in "{key}"' for name, key in keys.items() if key)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a record for each of the chunk's `raw_records`."""
        placed = ((chunk.place(line), fields) for line, fields in self.raw_records(chunk))
        return self.parse_records(placed)

    def parse_records(self, raw_records: Iterable[tuple[str, dict[str, Any]]]) -> ParsedChunk:
        """Parse some records, each of which comes after its place."""
        parsed = ParsedChunk()
        document_id = None
        task_id = None
        for place, fields in raw_records:
            try:
                normalised = self._normalise_with_labels(fields)
                record = self._parser.parse(normalised.fields, normalised.unused, place, fields)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if "annotation_id" in fields and "id" in fields:
                if fields["id"] == task_id:  # The newest of a task's annotations comes first.
                    record.unused = "earlier annotation"
                task_id = fields["id"]
            own_id = fields.get("document")
            own_id = own_id if isinstance(own_id, str | int) and own_id != "" else None
            if own_id is None or own_id != document_id:  # A record without one stands alone.
                parsed.document_ids[len(parsed.records)] = document_id = own_id
            parsed.records.append(record)
            if normalised.left_out and self.options.wants_labels:
                parsed.left_out.update(normalised.left_out)
        if all(each is None for each in parsed.document_ids.values()):
            parsed.document_ids.clear()
        return parsed

    def _normalise_with_labels(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Normalise a record. If several keys are named for the labels, add one that joins them."""
        record = self.normalise(fields)
        column = self.options.column or self.options.layout.column
        if column is None or "," not in column or not self.options.wants_labels:
            return record
        names = split_names(column, record.fields)
        lists = [record.fields.get(name) for name in names]
        if len(names) == 1 or not any(lists):
            return record
        if len(set(names)) < len(names):
            raise InputError("--column names one key twice")
        for name, values in zip(names, lists, strict=True):
            if name not in record.fields:
                raise InputError(f'there is no key "{name}", which --column names')
            if not (isinstance(values, list) and all(isinstance(x, str | int) for x in values)):
                raise InputError(f'"{name}" must have a label for each token, to be joined')
        columns = cast(list[list[Any]], lists)
        if len(set(map(len, columns))) > 1:
            raise InputError(f"the lists of labels under {' and '.join(names)} differ in length")
        joint = [SEPARATOR.join(map(str, values)) for values in zip(*columns, strict=True)]
        return record._replace(fields={**record.fields, column: joint})

    def _normalise_flat_task(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Normalise a row of Label Studio's JSON-MIN or CSV, which may come in either format.

        It has a list for each control that was given a span.
        """
        if fields["annotation_id"] in (None, ""):
            return NormalisedRecord(fields, UNANNOTATED)
        if self.options.whole_sequence:
            return NormalisedRecord(fields)
        control = self.options.column
        if control is not None:
            return NormalisedRecord(fields | {control: fields.get(control) or []})
        controls = span_keys([fields])
        others = {key: value for key, value in fields.items() if key not in controls}
        spans = [span for control in controls for span in fields[control]]
        return NormalisedRecord(others | {"spans": spans})

    def _describe(self, sample: list[Fields]) -> str:
        parser = self._parser
        word_key = _commonest(map(parser.word_key, sample))
        if not self.options.wants_labels:
            return self.describe_keys(word_key, None)
        description = self.describe_keys(word_key, _commonest(map(parser.label_key, sample)))
        if parser.unit.name not in (CODE_POINTS, None):
            description += f", offsets in {parser.unit.name}"
        if any(map(parser.has_spans_of_tokens, sample)):
            description += ", spans counted in tokens"
        return description


def _commonest(keys: Iterable[str | None]) -> str | None:
    counts = Counter(key for key in keys if key)
    return max(counts, key=counts.__getitem__, default=None)
