"""Records with named fields, as JSON, a table with a sentence in each row and Python all hold."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect import keys as guess
from zengo.corpus.detect.keys import PREDICTED, Fields, first_key, first_of
from zengo.corpus.detect.offsets import (
    CODE_POINTS,
    GivenSpan,
    Unit,
    agrees,
    placed_spans,
    usual_unit,
)
from zengo.corpus.document import Document, Offsets, TextSpan
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.shared.record_values import as_span_objects, given_spans, token_labels
from zengo.corpus.io.source import Chunk
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions, named_label
from zengo.corpus.sentence import Sentence, with_text
from zengo.corpus.table import sentence_of
from zengo.corpus.tokenising.projection import aligned

#: How many of a file's first records its keys are judged by.
SAMPLE_RECORDS = 500
_WHOLE_LABEL = (
    "one label for the whole text, which needs --whole-sequence and, to train, a network such as "
    "--model cnn"
)


class Entry(NamedTuple):
    """A record in the keys that every tool's records are read by."""

    fields: Fields
    #: Why it is no example, if it is none.
    unused: str | None = None
    #: What was passed over within it, each thing named in the singular.
    left_out: Sequence[str] = ()


class RecordFormat(Format):
    """A record has tokens and a label for each, or a text and spans at offsets into it."""

    #: What the summary calls the format, and what its offsets count unless the file shows more.
    title: str
    default_unit: str | None = CODE_POINTS

    def examine(self, sample: Iterable[dict[str, Any]], source: str, options: ReadOptions) -> None:
        """Settle from the first records which keys to read, and what offsets count."""
        self.options = options
        entries = []
        for fields in sample:
            with suppress(InputError):  # It is raised again, with its place, by `parse`.
                entries.append(self.entry(fields).fields)
        self._keys = guess.record_keys(entries, self.key_options(), source)
        self._spans_count_tokens = True
        self._unit = Unit(self.default_unit)
        if options.wants_labels and not options.whole_sequence:
            self._judge_offsets(entries)

        kind = str | int | list if options.whole_sequence else list
        words = _commonest(self._word_key(fields) for fields in entries)
        labels = _commonest(first_key(fields, self._keys.labels, kind) for fields in entries)
        self.description = self.title + self.describe_keys(
            words, labels if options.wants_labels else None
        )
        if self._unit.name not in (CODE_POINTS, None) and options.wants_labels:
            self.description += f", offsets in {self._unit.name}"
        if any(self._has_spans_of_tokens(fields) for fields in entries) and options.wants_labels:
            self.description += ", spans counted in tokens"
        self.layout = ColumnLayout(
            options.column, options.word_column, label_names=options.label_names
        )

    @abstractmethod
    def objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each record of a chunk, with the line that it starts on."""

    def describe_keys(self, words: str | None, labels: str | None) -> str:
        named = ("words", words), ("labels", labels)
        return "".join(f', {name} in "{key}"' for name, key in named if key)

    def key_options(self) -> ReadOptions:
        """Return the options that apply to the keys of an `Entry`."""
        return self.options

    def entry(self, fields: dict[str, Any]) -> Entry:
        """Return a record without what is peculiar to the tool that wrote it."""
        fields = {key: as_span_objects(value) for key, value in fields.items()}
        if guess.has_predicted_spans(fields):
            fields.pop("spans", None)
        if "annotation_id" in fields:
            return self._flat_entry(fields)
        return Entry(
            fields, left_out=["relation"] * len(first_of(fields, ("relations",), list) or ())
        )

    def _flat_entry(self, fields: dict[str, Any]) -> Entry:
        """Label Studio's JSON-MIN and CSV have a list for each control that was given a span."""
        if fields["annotation_id"] in (None, ""):
            return Entry(fields, UNANNOTATED)
        if self.options.whole_sequence:
            return Entry(fields)
        if self.options.column is not None:
            return Entry(fields | {self.options.column: fields.get(self.options.column) or []})
        controls = guess.span_keys([fields])
        others = {key: value for key, value in fields.items() if key not in controls}
        return Entry(others | {"spans": [span for key in controls for span in fields[key]]})

    def parse(self, chunk: Chunk) -> ParsedChunk:
        return self.block_of((chunk.place(line), fields) for line, fields in self.objects(chunk))

    def block_of(self, objects: Iterable[tuple[str, dict[str, Any]]]) -> ParsedChunk:
        block, document, task = ParsedChunk(), None, None
        for place, fields in objects:
            try:
                entry = self.entry(fields)
                record = self._record(entry, place, fields)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if "annotation_id" in fields and "id" in fields:  # The newest of a task's comes first.
                record.unused = "earlier annotation" if fields["id"] == task else record.unused
                task = fields["id"]
            if isinstance(fields.get("document"), str | int) and fields["document"] != document:
                document = block.documents[len(block.records)] = fields["document"]
            block.records.append(record)
            block.left_out.update(entry.left_out if self.options.wants_labels else ())
        return block

    def _word_key(self, fields: Fields) -> str | None:
        tokens = first_key(fields, self._keys.tokens, list)
        text = first_key(fields, self._keys.text, str)
        return tokens if tokens and not _are_objects(fields[tokens]) else text

    def _judge_offsets(self, entries: list[Fields]) -> None:
        with_tokens, with_text = [], []
        for fields in entries:
            text = first_of(fields, self._keys.text, str)
            values = first_of(fields, self._keys.labels, list)
            tokens = first_of(fields, self._keys.tokens, list)
            if text is None or not values or not guess.holds_spans(values):
                continue
            if text.isascii() and "\r" not in text and not tokens:
                continue
            with suppress(InputError):
                spans = given_spans(values, self.options.known_label_names)
                with_text.append((text, spans))
                if tokens and all(isinstance(token, str) for token in tokens):
                    with_tokens.append((fields, tokens, text, spans))
        self._spans_count_tokens = guess.spans_count_tokens(with_tokens)
        named = self.options.offsets
        self._unit = (
            usual_unit(with_text, self.default_unit) if named == "auto" else Unit(named, True)
        )

    def _has_spans_of_tokens(self, fields: Fields) -> bool:
        """Tell whether a record's spans count in tokens, as they do by default beside tokens."""
        tokens = first_of(fields, self._keys.tokens, list)
        values = first_of(fields, self._keys.labels, list)
        if not tokens or _are_objects(tokens) or (values and not guess.holds_spans(values)):
            return False
        # If it has offsets, `zengo tag` added its tokens to spans that count characters.
        has_text = first_key(fields, self._keys.text, str) is not None
        return values is not None and (
            not has_text or (self._spans_count_tokens and "offsets" not in fields)
        )

    def _record(self, entry: Entry, place: str, original: dict[str, Any]) -> Record:
        fields, options = entry.fields, self.options
        plain = self._unlabelled(fields)
        record = Record(plain, place, original, entry.unused, fields.get("id"))
        if options.whole_sequence:
            record.label = self._whole_label(fields)
            record.unused = record.unused or (UNANNOTATED if record.label is None else None)
            return record
        if not options.wants_labels:
            return record

        key = None if entry.unused else first_key(fields, self._keys.labels, list)
        if key is not None:
            record.item = self._labelled(plain, fields, key)
            record.is_prediction = key == PREDICTED
        elif not entry.unused:
            self._refuse_other_labels(fields)
            record.unused = UNANNOTATED
        if isinstance(fields.get(PREDICTED), list):
            record.predicted = self._with_labels(plain, fields[PREDICTED], PREDICTED)
            record.probabilities = _probabilities(original)
        elif options.predicted and isinstance(record.item, Sentence) and key is not None:
            # A file of predictions from elsewhere has them where gold labels would be.
            record.predicted = record.item
            record.item = plain
            record.unused = UNANNOTATED
        return record

    def _unlabelled(self, fields: Fields) -> Sentence | Document:
        text = first_of(fields, self._keys.text, str)
        tokens = first_of(fields, self._keys.tokens, list)
        if tokens is not None and not _are_objects(tokens) and (tokens or text is None):
            sentence = sentence_of(tokens)
            if text is not None and all(type(token) is str for token in sentence.tokens):
                sentence.offsets = _token_offsets(fields.get("offsets"), text, sentence.tokens)
                sentence.text = None if sentence.offsets is None else text
            return sentence
        if text is None:
            raise InputError(
                'there is no list of "tokens" and no "text"; name their key with --word-column'
            )
        offsets = (
            [(x.get("start"), x.get("end")) for x in tokens]
            if tokens
            else fields.get("token_offsets")
        )
        sentences = _sentence_offsets(fields, text)
        return Document(
            text, id=fields.get("id"), tokens=offsets, sentences=sentences, complete=False
        )

    def _labelled(
        self, plain: Sentence | Document, fields: Fields, key: str
    ) -> Sentence | Document:
        values = fields[key]
        has_spans = (
            guess.holds_spans(values)
            if values
            else isinstance(plain, Document) or guess.is_span_key(key)
        )
        if not has_spans:
            return self._with_labels(plain, values, key)
        spans = given_spans(values, self.options.known_label_names)
        text = first_of(fields, self._keys.text, str)
        if isinstance(plain, Document):
            document = plain
            document.spans = placed_spans(document.text, spans, self._unit)
        elif text is None or self._has_spans_of_tokens(fields):
            document = _document_of(with_text(plain), fields)
            document.spans = [_span_of_tokens(document, span) for span in spans]
        else:
            document = _document_of(replace(plain, text=text), fields)
            document.spans = placed_spans(text, spans, self._unit)
        document.complete = fields.get("partial") is not True
        if rejected := first_of(fields, ("rejected_spans",), list):
            document.rejected = placed_spans(document.text, given_spans(rejected, None), self._unit)
        for fragments in first_of(fields, ("discontinuous_spans",), list) or ():
            given = given_spans(
                fragments if isinstance(fragments, list) and fragments else [fragments], None
            )
            document.discontinuous.append(placed_spans(document.text, given, self._unit))
        return document

    def _with_labels(self, plain: Sentence | Document, values: list[Any], key: str) -> Sentence:
        sentence = plain if isinstance(plain, Sentence) else self._tokens_for(plain, len(values))
        if len(values) != len(sentence):
            raise InputError(f"there are {len(sentence)} tokens but {len(values)} labels")
        return replace(sentence, labels=token_labels(values, key, self.options.known_label_names))

    def _tokens_for(self, document: Document, count: int) -> Sentence:
        """Return a text split in whichever usual way gives as many tokens as there are labels."""
        text = document.text
        if document.given_tokens is not None:
            return Sentence(
                [x.text for x in document.tokens], text=text, offsets=document.given_tokens
            )
        tokens = text.split()
        if len(tokens) != count:
            others = (
                list(text),
                list("".join(tokens)),
                self.options.tokeniser.split([text])[0].tokens,
            )
            tokens = next((other for other in others if len(other) == count), tokens)
        if len(tokens) != count == 1:
            raise InputError(f"there is {_WHOLE_LABEL}")
        return Sentence(tokens, text=text, offsets=aligned(text, tokens))

    def _refuse_other_labels(self, fields: Fields) -> None:
        key = first_key(fields, self._keys.labels, str | int | dict)
        if key is None or not self.options.labelled or not fields[key]:
            return
        if isinstance(fields[key], dict):
            raise InputError(f'"{key}" is not a list of labels or of spans')
        raise InputError(f'"{key}" is {_WHOLE_LABEL}')

    def _whole_label(self, fields: Fields) -> str | None:
        value = first_of(fields, self._keys.labels, str | int | list)
        if isinstance(value, list):
            if self.options.wants_labels and (
                len(value) > 1 or any(isinstance(x, list | dict) for x in value)
            ):
                raise InputError(f"--whole-sequence needs one label for each text, not {value!r}")
            value = value[0] if len(value) == 1 else None
        label = named_label(value, self.options.known_label_names)
        return None if label in (None, "") else str(label)


def _commonest(keys: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, keys))
    return counts.most_common(1)[0][0] if counts else None


def _are_objects(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _token_offsets(given: Any, text: str, tokens: list[str]) -> list[Offsets] | None:
    """Return where the tokens lie in the text, or None if it is not made of them."""
    with suppress(TypeError, ValueError):
        offsets = [(start, end) for start, end in given or ()]
        if offsets and [text[start:end] for start, end in offsets] == tokens:
            return offsets
    return aligned(text, tokens)


def _sentence_offsets(fields: Fields, text: str) -> list[Any]:
    """Return the sentences that a record lists. If it lists none, its text is one sequence."""
    listed = first_of(fields, ("sents", "sentences"), list) or []
    pairs = [[x.get("start"), x.get("end")] if isinstance(x, dict) else x for x in listed]
    are_offsets = all(isinstance(x, list) and [*map(type, x)] == [int, int] for x in pairs)
    return pairs if pairs and are_offsets else [(0, len(text))]


def _document_of(sentence: Sentence, fields: Fields) -> Document:
    text = sentence.text or ""
    sentences = _sentence_offsets(fields, text)
    document = Document(text, id=fields.get("id"), tokens=sentence.offsets, sentences=sentences)
    document.columns = sentence.columns if sentence.offsets is not None else []
    return document


def _span_of_tokens(document: Document, span: GivenSpan) -> TextSpan:
    offsets = document.given_tokens or []
    if not 0 <= span.start < span.end <= len(offsets):
        raise InputError(
            f"the span {span[:3]} is empty, or runs past the {len(offsets)} tokens; beside a list "
            "of tokens, spans count in tokens and their ends are exclusive"
        )
    start, end = offsets[span.start][0], offsets[span.end - 1][1]
    if not agrees(span.quoted, document.text[start:end]):
        raise InputError(f"the span {span.quoted!r} has the tokens {document.text[start:end]!r}")
    return TextSpan(start, end, span.label, None, document.text[start:end])


def _probabilities(fields: Fields) -> dict[int, float]:
    """Return the probabilities that `zengo tag` gave its spans, by their first tokens."""
    key = "spans" if guess.has_predicted_spans(fields) else "predicted_spans"
    spans = [span for span in first_of(fields, (key,), list) or () if isinstance(span, dict)]
    pairs = ((span.get("start"), span.get("probability")) for span in spans)
    return {start: p for start, p in pairs if isinstance(start, int) and isinstance(p, float)}
