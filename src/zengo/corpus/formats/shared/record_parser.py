"""From one record's fields to its sentence or document, with its labels or spans."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import (
    PREDICTED,
    Fields,
    RecordKeys,
    first_key,
    first_value,
    has_predicted_spans,
    holds_spans,
    is_span_key,
    list_at,
)
from zengo.corpus.detect.offsets import (
    OffsetUnit,
    RawSpan,
    guess_unit,
    matches_quotation,
    placed_spans,
)
from zengo.corpus.document import Document, TextSpan
from zengo.corpus.formats.shared.record_values import raw_spans, token_labels
from zengo.corpus.parsed_chunk import UNANNOTATED, Record
from zengo.corpus.read_options import ReadOptions, named_label
from zengo.corpus.sentence import Sentence, aligned_offsets, with_text
from zengo.corpus.table import sentence_of
from zengo.corpus.text.characters import Offsets
from zengo.spans.overlaps import named_spans, numbered_spans, outermost_first
from zengo.spans.span import ExtraSpan

_WHOLE_LABEL = (
    "one label for the whole text, which needs --whole-sequence and, to train, a network such as "
    "--model cnn"
)


class RecordParser:
    """Parses the records of one file, by its `keys`. A `sample` shows what their offsets count."""

    def __init__(
        self,
        keys: RecordKeys,
        sample: Sequence[Fields],
        default_unit: str | None,
        options: ReadOptions,
    ) -> None:
        self._keys = keys
        self._options = options
        self.unit = OffsetUnit(default_unit)
        #: What spans count in a record that has both tokens and a text.
        self._spans_count_tokens = True
        if options.wants_labels and not options.whole_sequence:
            self._judge_offsets(sample)

    def word_key(self, fields: Fields) -> str | None:
        """Return the key that a record's words are read from."""
        tokens_key = first_key(fields, self._keys.tokens, list)
        if tokens_key and not _are_objects(fields[tokens_key]):
            return tokens_key
        return first_key(fields, self._keys.text, str)

    def label_key(self, fields: Fields) -> str | None:
        """Return the key that a record's labels are read from."""
        kind = str | int | list if self._options.whole_sequence else list
        return first_key(fields, self._keys.labels, kind)

    def has_spans_of_tokens(self, fields: Fields) -> bool:
        """Tell whether a record's spans count in tokens, as they do by default beside tokens."""
        tokens = first_value(fields, self._keys.tokens, list)
        values = first_value(fields, self._keys.labels, list)
        if not tokens or _are_objects(tokens):
            return False
        if values is None or (values and not holds_spans(values)):
            return False
        if first_key(fields, self._keys.text, str) is None:
            return True
        # If it has offsets, `zengo tag` added its tokens to spans that count characters.
        return self._spans_count_tokens and "offsets" not in fields

    def parse(
        self, fields: Fields, unused: str | None, place: str, original: dict[str, Any]
    ) -> Record:
        """Return the record that has these normalised fields, and had the `original` ones."""
        options = self._options
        unlabelled = self._unlabelled_item(fields)
        record_id = fields.get("id", fields.get("ID"))
        record = Record(unlabelled, place, fields=original, unused=unused, id=record_id)
        if options.whole_sequence:
            record.label = self._whole_label(fields)
            if record.label is None and not unused:
                record.unused = UNANNOTATED
            return record
        if not options.wants_labels:
            return record

        key = None if unused else first_key(fields, self._keys.labels, list)
        if key is not None:
            record.item = self._labelled_item(unlabelled, fields, key)
            record.is_prediction = key == PREDICTED
        elif not unused:
            self._refuse_other_labels(fields)
            record.unused = UNANNOTATED
        if isinstance(fields.get(PREDICTED), list):
            record.predicted = self._with_labels(unlabelled, fields[PREDICTED], PREDICTED)
            record.probabilities = _span_probabilities(original, len(record.predicted))
            record.predicted.extra_spans = _inner_spans(record.probabilities) or ()
            if record.is_prediction:
                record.item = record.predicted
        elif options.predicted and isinstance(record.item, Sentence) and key is not None:
            # A file of predictions from elsewhere has them where gold labels would be.
            record.predicted = record.item
            record.item = unlabelled
            record.unused = UNANNOTATED
        return record

    def _judge_offsets(self, sample: Sequence[Fields]) -> None:
        """Settle the unit of offsets, and whether spans beside tokens count those.

        They do, unless `zengo tag` added the tokens, or more of the spans fit the characters.
        """
        texts_with_spans = []
        fitting_tokens = 0
        fitting_characters = 0
        has_added_tokens = False
        for fields in sample:
            text = first_value(fields, self._keys.text, str)
            values = first_value(fields, self._keys.labels, list)
            tokens = first_value(fields, self._keys.tokens, list)
            if text is None or not values or not holds_spans(values):
                continue
            if text.isascii() and "\r" not in text and not tokens:
                continue  # Every unit gives the same here.
            try:
                spans = raw_spans(values, self._options.known_label_names)
            except InputError:  # It is raised again, with its place, when the record is parsed.
                continue
            texts_with_spans.append((text, spans))
            if tokens and all(isinstance(token, str) for token in tokens):
                has_added_tokens = has_added_tokens or "offsets" in fields
                fitting_tokens += sum(_fits(span, tokens, space=" ") for span in spans)
                fitting_characters += sum(_fits(span, text, space="") for span in spans)
        self._spans_count_tokens = not has_added_tokens and fitting_tokens >= fitting_characters
        if self._options.offsets == "auto":
            self.unit = guess_unit(texts_with_spans, default=self.unit.name)
        else:
            self.unit = OffsetUnit(self._options.offsets, is_settled=True)

    def _unlabelled_item(self, fields: Fields) -> Sentence | Document:
        """Return a sentence if the record lists its words, and else a document of its text."""
        text = first_value(fields, self._keys.text, str)
        tokens = first_value(fields, self._keys.tokens, list)
        if tokens is not None and not _are_objects(tokens) and (tokens or text is None):
            sentence = sentence_of(tokens)
            if text is not None and all(type(token) is str for token in sentence.tokens):
                sentence.offsets = _token_offsets(fields.get("offsets"), text, sentence.tokens)
                sentence.text = None if sentence.offsets is None else text
            return self._with_own_sentences(sentence, fields)
        if text is None and any(fields.get(key, "") is None for key in self._keys.text):
            text = ""  # An empty cell of a table.
        if text is None:
            raise InputError(
                'there is no list of "tokens" and no "text"; name their key with --word-column'
            )
        offsets = fields.get("token_offsets")
        if tokens:
            offsets = [(token.get("start"), token.get("end")) for token in tokens]
        sentences = _listed_sentences(fields)
        if self._options.whole_sequence:
            sentences = sentences or [(0, len(text))]
        return Document(
            text, id=fields.get("id"), tokens=offsets, sentences=sentences, complete=False
        )

    def _with_own_sentences(self, sentence: Sentence, fields: Fields) -> Sentence | Document:
        """Return a segmenter's tokens as a document, if they are those of several sentences."""
        if "sentences" not in fields or sentence.text is None or self._options.whole_sequence:
            return sentence
        has_labels = first_key(fields, (*self._keys.labels, PREDICTED), list) is not None
        if has_labels or len(_listed_sentences(fields) or ()) < 2:
            return sentence
        document = _as_document(sentence, fields)
        document.complete = False
        return document

    def _labelled_item(
        self, unlabelled: Sentence | Document, fields: Fields, key: str
    ) -> Sentence | Document:
        values = fields[key]
        if values:
            has_spans = holds_spans(values)
        else:
            has_spans = isinstance(unlabelled, Document) or is_span_key(key)
        if not has_spans:
            sentence = self._with_labels(unlabelled, values, key)
            if "extra_spans" in fields:
                sentence.extra_spans = _listed_extra_spans(fields, len(sentence)) or ()
            return sentence

        spans = raw_spans(values, self._options.known_label_names)
        document = self._with_spans(unlabelled, spans, fields)
        document.complete = fields.get("partial") is not True
        rejected = list_at(fields, "rejected_spans")
        if rejected:
            document.rejected = placed_spans(document.text, raw_spans(rejected), self.unit)
        for value in list_at(fields, "discontinuous_spans"):
            fragments = raw_spans(value if isinstance(value, list) and value else [value])
            document.discontinuous.append(placed_spans(document.text, fragments, self.unit))
        return document

    def _with_spans(
        self, unlabelled: Sentence | Document, spans: list[RawSpan], fields: Fields
    ) -> Document:
        if isinstance(unlabelled, Document):
            unlabelled.spans = placed_spans(unlabelled.text, spans, self.unit)
            return unlabelled
        text = first_value(fields, self._keys.text, str)
        if text is None or self.has_spans_of_tokens(fields):
            document = _as_document(with_text(unlabelled), fields)
            document.spans = [_span_of_tokens(document, span) for span in spans]
        else:
            document = _as_document(replace(unlabelled, text=text), fields)
            document.spans = placed_spans(text, spans, self.unit)
        return document

    def _with_labels(self, item: Sentence | Document, values: list[Any], key: str) -> Sentence:
        sentence = item if isinstance(item, Sentence) else self._split(item, len(values))
        if len(values) != len(sentence):
            raise InputError(f"there are {len(sentence)} tokens but {len(values)} labels")
        labels = token_labels(values, key, self._options.known_label_names)
        return replace(sentence, labels=labels)

    def _split(self, document: Document, label_count: int) -> Sentence:
        """Return a text split in whichever usual way gives as many tokens as there are labels."""
        text = document.text
        if document.given_tokens is not None:
            tokens = [token.text for token in document.tokens]
            return Sentence(tokens, text=text, offsets=document.given_tokens)
        tokens = text.split()
        if len(tokens) != label_count:
            [by_tokeniser] = self._options.tokeniser.split([text])
            non_spaces = list("".join(tokens))
            for alternative in (list(text), non_spaces, by_tokeniser.tokens):
                if len(alternative) == label_count:
                    tokens = alternative
                    break
        if label_count == 1 and len(tokens) != 1:
            raise InputError(f"there is {_WHOLE_LABEL}")
        return Sentence(tokens, text=text, offsets=aligned_offsets(text, tokens))

    def _refuse_other_labels(self, fields: Fields) -> None:
        """Refuse a value that is no list, under a key for labels that are required."""
        key = first_key(fields, self._keys.labels, str | int | dict)
        if key is None or not self._options.labelled or not fields[key]:
            return
        if isinstance(fields[key], dict):
            raise InputError(f'"{key}" is not a list of labels or of spans')
        raise InputError(f'"{key}" is {_WHOLE_LABEL}')

    def _whole_label(self, fields: Fields) -> str | None:
        value = first_value(fields, self._keys.labels, str | int | list)
        if isinstance(value, list):
            is_several = len(value) > 1 or any(isinstance(each, list | dict) for each in value)
            if is_several and self._options.wants_labels:
                raise InputError(f"--whole-sequence needs one label for each text, not {value!r}")
            value = value[0] if len(value) == 1 else None
        label = named_label(value, self._options.known_label_names)
        return None if label in (None, "") else str(label)


def _are_objects(values: list[Any]) -> bool:
    """Tell whether tokens are objects with offsets, as spaCy's and Prodigy's are."""
    return bool(values) and all(isinstance(value, dict) for value in values)


def _fits(span: RawSpan, units: Sequence[str], space: str) -> bool:
    """Tell whether a span is possible if its offsets count these tokens or characters."""
    if not span.start < span.end <= len(units):
        return False
    return matches_quotation(space.join(units[span.start : span.end]), span.quoted)


def _token_offsets(listed: Any, text: str, tokens: list[str]) -> list[Offsets] | None:
    """Return where the tokens lie in the text, or None if it is not made of them."""
    with suppress(TypeError, ValueError):
        offsets = [(start, end) for start, end in listed or ()]
        if offsets and [text[start:end] for start, end in offsets] == tokens:
            return offsets
    return aligned_offsets(text, tokens)


def _listed_sentences(fields: Fields) -> list[Any] | None:
    """Return the offsets of a record's sentences, if it lists them."""
    pairs = [
        [value.get("start"), value.get("end")] if isinstance(value, dict) else value
        for value in list_at(fields, "sents", "sentences")
    ]
    are_offsets = all(isinstance(pair, list) and [*map(type, pair)] == [int, int] for pair in pairs)
    return pairs if pairs and are_offsets else None


def _as_document(sentence: Sentence, fields: Fields) -> Document:
    """Return a sentence that has a text as a document without spans."""
    text = sentence.text or ""
    sentences = _listed_sentences(fields) or [(0, len(text))]
    document = Document(text, id=fields.get("id"), tokens=sentence.offsets, sentences=sentences)
    if sentence.offsets is not None:
        document.columns = sentence.columns
    return document


def _span_of_tokens(document: Document, span: RawSpan) -> TextSpan:
    """Return a span whose offsets count the document's tokens as one that counts characters."""
    offsets = document.given_tokens or []
    if not 0 <= span.start < span.end <= len(offsets):
        raise InputError(
            f"the span {(span.start, span.end, span.label)} is empty, or runs past the "
            f"{len(offsets)} tokens; beside a list of tokens, spans count in tokens and their ends "
            "are exclusive"
        )
    start, _ = offsets[span.start]
    _, end = offsets[span.end - 1]
    text = document.text[start:end]
    if not matches_quotation(text, span.quoted):
        raise InputError(f"the span {span.quoted!r} has the tokens {text!r}")
    return TextSpan(start, end, span.label, text=text)


def _listed_extra_spans(fields: Fields, n_tokens: int) -> list[ExtraSpan]:
    """Return the spans that a record with a label for each token has besides those."""
    spans = [ExtraSpan(*span[:3]) for span in raw_spans(list_at(fields, "extra_spans"))]
    for span in spans:
        if not 0 <= span.start < span.end <= n_tokens:
            raise InputError(
                f"the extra span {tuple(span)} is empty, or runs past the {n_tokens} tokens"
            )
    return spans


def _span_probabilities(fields: Fields, n_tokens: int) -> dict[ExtraSpan, float]:
    """Return the spans that `zengo tag` predicted, with their probabilities."""
    key = "spans" if has_predicted_spans(fields) else "predicted_spans"
    return {
        ExtraSpan(span["start"], span["end"], span["label"]): span["probability"]
        for span in list_at(fields, key)
        if isinstance(span, dict)
        and [type(span.get(name)) for name in ExtraSpan._fields] == [int, int, str]
        and 0 <= span["start"] < span["end"] <= n_tokens
        and isinstance(span.get("probability"), float)
    }


def _inner_spans(listed: Collection[ExtraSpan]) -> list[ExtraSpan]:
    """Return those of the spans of `zengo tag` that its labels, which show the outermost, lack."""
    if all(before.end <= after.start for before, after in pairwise(listed)):
        return []
    types, spans = numbered_spans(list(listed), sorted({span.label for span in listed}))
    return named_spans(spans.take(outermost_first(spans) > 0), types)
