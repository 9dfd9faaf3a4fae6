"""The JSON object that a tagger gives for each record of its input."""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.finite import with_finite_numbers
from zengo.base.joint_labels import by_column
from zengo.base.sequences import bounds_in
from zengo.corpus.detect.keys import has_predicted_spans
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import extra_span_fields, json_line, span_fields, token_rows
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.sentence import Sentence
from zengo.corpus.tokenising.projection import Projection
from zengo.spans.counts import Counts
from zengo.spans.span import Span
from zengo.tasks.tagging.base import TaggerBase, prediction_workers
from zengo.tasks.tagging.file_io.chunks import Extras, TaggedChunk, tag_chunk, tagging_read_options
from zengo.tasks.tagging.file_io.json_of_lines import json_of_lines
from zengo.tasks.tagging.predictions import Predictions, SpanQuery

JsonObject = dict[str, Any]
Labelling = tuple[list[str], float]


class _Answer(NamedTuple):
    """One key of the output, with its value for each sentence of a chunk."""

    key: str
    by_sentence: list[Any]
    #: A function that joins the values of a record's sentences, which are independent under the
    #: model.
    join: Callable[[list[Any], Projection], Any]
    #: A function that turns a value into JSON's types, given the record's tokens. None if it is so
    #: already.
    to_json: Callable[[Any, Sentence], Any] | None = None


def json_lines(chunk: TaggedChunk, extras: Extras) -> bytes:
    """Return a line of JSON for each record of a chunk."""
    lines = chunk.tabulated.lines
    has_extras = any(extras) or chunk.predictions.whole_sequence
    if lines is not None and not has_extras:
        return json_of_lines(lines.texts, lines.tokens, chunk.predictions)
    text = "".join(map(json_line, _output_objects(chunk, extras)))
    # A lone surrogate, which JSON allows, comes out as its JSON escape.
    return text.encode(errors="backslashreplace")


def predict_records(
    tagger: TaggerBase,
    data: Any,
    extras: Extras,
    unlabelled: str | None,
    reading: Mapping[str, Any],
) -> list[JsonObject]:
    """Return what parsing the lines of `json_lines` would give, for data of any kind."""
    # The command starts sooner without this module.
    from zengo.tasks.tagging.data.corpora import chunks_to_tag

    def records_of(chunk: ParsedChunk) -> list[JsonObject]:
        objects = _output_objects(tag_chunk(tagger, chunk, unlabelled), extras)
        return [with_finite_numbers(fields) for fields in objects]

    chunks = chunks_to_tag(data, tagging_read_options(tagger, reading, unlabelled))
    with prediction_workers(tagger) as workers:
        return list(chain.from_iterable(workers.stream(records_of, chunks)))


def _output_objects(chunk: TaggedChunk, extras: Extras) -> Iterator[JsonObject]:
    """Yield, for each record, what was read and what the model makes of it.

    A record of several sentences, such as one of brat's documents, gets one answer for them all.
    """
    records = chunk.parsed.all_records()
    projections = chunk.tabulated.projections
    if not projections:  # The chunk is a table, so each record is one sentence.
        projections = [Projection([record.item], [0]) for record in records]  # type: ignore[list-item]
    answers = _answers(chunk.predictions, extras)
    _answer_span_queries(records, projections, chunk.predictions)

    first = 0
    for record, projection in zip(records, projections, strict=True):
        end = first + len(projection.sentences)
        is_one_sentence = end == first + 1
        if not is_one_sentence and chunk.predictions.whole_sequence:
            raise InputError(
                f"{record.place}: this tagger labels whole sequences, so a record cannot have "
                "several sentences"
            )
        sentence = _as_one_sentence(record, projection)
        fields = _input_fields(record, sentence, projection)
        spans_key = _key_for_predicted_spans(fields)
        for key, by_sentence, join, to_json in answers:
            if is_one_sentence:
                value = by_sentence[first]
            else:
                value = join(by_sentence[first:end], projection)
            if to_json is not None:
                value = to_json(value, sentence)
            fields[spans_key if key == "spans" else key] = value
        yield fields
        first = end


def _answers(predictions: Predictions, extras: Extras) -> list[_Answer]:
    """Return the keys that are added to each record, in the order in which they are written."""
    labels = predictions.labels()
    answers = [_Answer("predicted", labels, _join_lists)]
    if extras.label_columns:
        to_json = partial(_columns_to_json, names=extras.label_columns)
        answers.append(_Answer("predicted_columns", labels, _join_lists, to_json))
    if predictions.label_encoder.scheme:
        answers.append(_Answer("spans", predictions.spans(), _join_spans, _spans_to_json))
    else:
        key = "confidence" if predictions.whole_sequence else "confidences"
        answers.append(_Answer(key, predictions.confidences(), _join_lists))
    answers.append(_Answer("entropy", predictions.entropies(), _join_entropies))
    if extras.top:
        join = partial(_join_labellings, k=extras.top)
        answers.append(_Answer("top", predictions.top(extras.top), join, _labellings_to_json))
    if extras.counted_types:
        by_type = [predictions.counts(label) for label in extras.counted_types]
        by_sentence = [
            dict(zip(extras.counted_types, counts, strict=True))
            for counts in zip(*by_type, strict=True)
        ]
        answers.append(_Answer("counts", by_sentence, _join_counts, _counts_to_json))
    return answers


def _key_for_predicted_spans(fields: JsonObject) -> str:
    """Return a key that keeps an annotation tool's spans, and replaces an earlier prediction's."""
    has_annotated_spans = "spans" in fields and not has_predicted_spans(fields)
    return "predicted_spans" if has_annotated_spans or "predicted_spans" in fields else "spans"


def _join_lists(lists: list[list[Any]], projection: Projection) -> list[Any]:
    return list(chain.from_iterable(lists))


def _join_entropies(entropies: list[float], projection: Projection) -> float:
    return sum(entropies)


def _join_spans(by_sentence: list[list[Span]], projection: Projection) -> list[Span]:
    return [
        span._replace(start=first_token + span.start, end=first_token + span.end)
        for spans, first_token in zip(by_sentence, _first_tokens(projection), strict=True)
        for span in spans
    ]


def _join_counts(by_sentence: list[dict[str, Counts]], projection: Projection) -> dict[str, Counts]:
    labels = by_sentence[0]
    return {label: Counts.total(counts[label] for counts in by_sentence) for label in labels}


def _join_labellings(
    by_sentence: list[list[Labelling]], projection: Projection, k: int
) -> list[Labelling]:
    """Return the k best ways to choose one labelling for each sentence."""
    best: list[Labelling] = [([], 1.0)]
    for labellings in by_sentence:
        extensions = (
            (probability * next_probability, labels, next_labels)
            for labels, probability in best
            for next_labels, next_probability in labellings
        )
        kept = heapq.nlargest(k, extensions, key=lambda extension: extension[0])
        best = [(labels + next_labels, probability) for probability, labels, next_labels in kept]
    return best


def _columns_to_json(labels: list[str], sentence: Sentence, names: list[str]) -> JsonObject:
    return by_column(labels, names)


def _spans_to_json(spans: list[Span], sentence: Sentence) -> list[JsonObject]:
    return [_span_to_json(span, sentence) for span in spans]


def _span_to_json(span: Span, sentence: Sentence) -> JsonObject:
    start, end, label, probability = span
    fields = {"start": start, "end": end, "label": label, "probability": probability}
    if sentence.frames is not None:
        return fields
    if sentence.text is None or sentence.offsets is None:
        fields["text"] = " ".join(sentence.tokens[start:end])
    else:
        text_start, _ = sentence.offsets[start]
        _, text_end = sentence.offsets[end - 1]
        fields["offsets"] = text_start, text_end
        fields["text"] = sentence.text[text_start:text_end]
    return fields


def _labellings_to_json(labellings: list[Labelling], sentence: Sentence) -> list[JsonObject]:
    return [{"labels": labels, "probability": probability} for labels, probability in labellings]


def _counts_to_json(counts: dict[str, Counts], sentence: Sentence) -> JsonObject:
    return {label: distribution.probabilities.tolist() for label, distribution in counts.items()}


def _first_tokens(projection: Projection) -> list[int]:
    """Return the number of each sentence's first token, counting through its record."""
    return list(bounds_in(projection.sentences)[:-1].tolist())


def _as_one_sentence(record: Record, projection: Projection) -> Sentence:
    """Return all of a record's tokens, with offsets into its whole text."""
    item = record.item
    first_sentence = projection.sentences[0]
    if not isinstance(item, Document) or first_sentence.text == item.text:
        return first_sentence
    offsets = [
        (sentence_start + start, sentence_start + end)
        for sentence, sentence_start in zip(projection.sentences, projection.starts, strict=True)
        for start, end in sentence.offsets or ()
    ]
    tokens = [token for sentence in projection.sentences for token in sentence.tokens]
    return Sentence(tokens, text=item.text, offsets=offsets)


def _input_fields(record: Record, sentence: Sentence, projection: Projection) -> JsonObject:
    """Return the record's own keys, with the tokens that the predictions are for."""
    item = record.item
    if record.fields is None:
        return _fields_from_scratch(record, sentence, projection)
    fields = record.fields
    if isinstance(item, Document):
        if item.given_tokens is None or not fields.get("tokens"):
            fields |= _text_fields(item, sentence)
    elif item.frames is None and "tokens" not in fields:
        fields["tokens"] = token_rows(item)
    return fields


def _fields_from_scratch(record: Record, sentence: Sentence, projection: Projection) -> JsonObject:
    """Return the keys for a record that was not read from a JSON object or a row."""
    fields: JsonObject = {}
    if record.id is not None:
        fields["id"] = record.id
    if record.label is not None:
        fields["label"] = record.label
    item = record.item
    if isinstance(item, Sentence):
        fields["tokens"] = token_rows(item)
        if item.labels is not None:
            fields["labels"] = item.labels
        return fields | extra_span_fields(item)

    fields |= _text_fields(item, sentence)
    if record.is_annotated:
        fields |= span_fields(item)
    if len(projection.sentences) > 1:
        fields["sentences"] = projection.sentence_offsets()
    return fields


def _text_fields(document: Document, sentence: Sentence) -> JsonObject:
    """Return a text with its tokens. Columns that only the tokeniser gave them are left out."""
    tokens = sentence.tokens if document.given_tokens is None else token_rows(sentence)
    return {"text": document.text, "tokens": tokens, "offsets": sentence.offsets}


def _answer_span_queries(
    records: Sequence[Record], projections: list[Projection], predictions: Predictions
) -> None:
    """Give a probability to each span that a JSON object lists under the key "queries"."""
    if not any(record.fields and "queries" in record.fields for record in records):
        return
    # These have an element for each sentence of the chunk.
    spans: list[list[SpanQuery]] = []
    queries: list[list[JsonObject]] = []
    places: list[str] = []
    for record, projection in zip(records, projections, strict=True):
        for pairs in _queries_by_sentence(record, projection):
            queries.append([query for query, _ in pairs])
            spans.append([span for _, span in pairs])
            places.append(record.place)

    probabilities = predictions.span_probabilities(spans, places.__getitem__)
    for query, probability in zip(chain(*queries), chain(*probabilities), strict=True):
        query["probability"] = probability


def _queries_by_sentence(
    record: Record, projection: Projection
) -> list[list[tuple[JsonObject, SpanQuery]]]:
    """Sort a record's queries by sentence, each with its span as counted within that sentence."""
    first_tokens = _first_tokens(projection)
    by_sentence: list[list[tuple[JsonObject, SpanQuery]]] = [[] for _ in first_tokens]
    try:
        for query in (record.fields or {}).get("queries") or []:
            number = max(bisect_right(first_tokens, query["start"]) - 1, 0)
            first_token = first_tokens[number]
            span = query["start"] - first_token, query["end"] - first_token, query["label"]
            by_sentence[number].append((query, span))
    except (TypeError, KeyError):
        raise InputError(f'{record.place}: each query needs a "start", "end" and "label"') from None
    return by_sentence
