"""The JSON object that `zengo tag` writes for each record of its input."""

import heapq
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.corpus.detect.keys import has_predicted_spans
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import json_line, span_fields, token_rows
from zengo.corpus.parsed_chunk import Record
from zengo.corpus.projection import Projection
from zengo.corpus.sentence import Sentence
from zengo.spans.counts import Counts
from zengo.spans.scheme import Span
from zengo.tasks.tagging.labeller import Analysis


class Wanted(NamedTuple):
    """What the model can give, and what the user asked for."""

    has_spans: bool
    whole_sequence: bool
    top: int | None
    counted: list[str]


def prediction_lines(
    records: list[Record], projections: list[Projection], analysis: Analysis, wanted: Wanted
) -> bytes:
    """Return a line for each record: what was read, and what the model makes of it.

    A record of several sentences, such as one of brat's documents, gets one answer for them all.
    """
    answers = _answers(analysis, wanted)
    _answer_queries(records, projections, analysis)
    lines, first = [], 0
    for record, projection in zip(records, projections, strict=True):
        sentence = _as_one_sentence(record, projection)
        fields = _input_fields(record, sentence)
        own = slice(first, first + len(projection.sentences))
        first = own.stop
        # An annotation tool's own spans stay, and an earlier prediction's are replaced.
        has_own_spans = "spans" in fields and not has_predicted_spans(fields)
        spans_key = "predicted_spans" if has_own_spans or "predicted_spans" in fields else "spans"
        for name, values in answers.items():
            value = (
                values[own.start]
                if own.stop == own.start + 1
                else _combined(name, values[own], projection, wanted)
            )
            fields[spans_key if name == "spans" else name] = _as_json(name, value, sentence)
        lines.append(json_line(fields))
    # A lone surrogate, which JSON allows, comes out as its JSON escape.
    return "".join(lines).encode(errors="backslashreplace")


def _answers(analysis: Analysis, wanted: Wanted) -> dict[str, list[Any]]:
    answers: dict[str, list[Any]] = {"predicted": analysis.labels()}
    if wanted.has_spans:
        answers["spans"] = analysis.spans()
    else:
        answers["confidence" if wanted.whole_sequence else "confidences"] = analysis.confidences()
    answers["entropy"] = analysis.entropies()
    if wanted.top:
        answers["top"] = analysis.top(wanted.top)
    if wanted.counted:
        tables = zip(*map(analysis.counts, wanted.counted), strict=True)
        answers["counts"] = [dict(zip(wanted.counted, row, strict=True)) for row in tables]
    return answers


def _combined(name: str, values: list[Any], projection: Projection, wanted: Wanted) -> Any:
    """Return the answer for several sentences, which are independent under the model."""
    if name == "entropy":
        return sum(values)
    if name == "counts":
        return {label: Counts.total(own[label] for own in values) for label in wanted.counted}
    if name == "spans":
        shifted = zip(values, _first_tokens(projection), strict=False)
        return [x._replace(start=x.start + at, end=x.end + at) for own, at in shifted for x in own]
    if name != "top":
        return list(chain.from_iterable(values))
    best: list[tuple[list[str], float]] = [([], 1.0)]
    for own in values:
        pairs = ((p * q, labels, more) for labels, p in best for more, q in own)
        top = heapq.nlargest(wanted.top or 1, pairs, key=lambda pair: pair[0])
        best = [(labels + more, probability) for probability, labels, more in top]
    return best


def _as_json(name: str, value: Any, sentence: Sentence) -> Any:
    if name == "spans":
        return [_span_object(span, sentence) for span in value]
    if name == "top":
        return [{"labels": labels, "probability": probability} for labels, probability in value]
    if name == "counts":
        return {label: counts.probabilities.tolist() for label, counts in value.items()}
    return value


def _first_tokens(projection: Projection) -> list[int]:
    return list(bounds_in(projection.sentences)[:-1].tolist())


def _as_one_sentence(record: Record, projection: Projection) -> Sentence:
    """Return all of a record's tokens, with offsets into its whole text."""
    sentences, item = projection.sentences, record.item
    if not isinstance(item, Document) or sentences[0].text == item.text:
        return sentences[0]
    offsets = [
        (at + start, at + end)
        for sentence, at in zip(sentences, projection.starts, strict=True)
        for start, end in sentence.offsets or ()
    ]
    return Sentence(
        [item.text[start:end] for start, end in offsets], text=item.text, offsets=offsets
    )


def _input_fields(record: Record, sentence: Sentence) -> dict[str, Any]:
    """Return the record's own fields, with the tokens that the predictions are for."""
    item, fields = record.item, record.fields
    if fields is None:
        fields = {} if record.id is None else {"id": record.id}
        fields |= {} if record.label is None else {"label": record.label}
    if isinstance(item, Sentence):
        if record.fields is None:
            fields["tokens"] = token_rows(item)
            fields |= {} if item.labels is None else {"labels": item.labels}
        elif item.frames is None and "tokens" not in fields:
            fields["tokens"] = token_rows(item)
        return fields

    if item.given_tokens is None or not fields.get("tokens"):
        own = sentence if item.given_tokens is not None else Sentence(sentence.tokens)
        fields |= {"text": item.text, "tokens": token_rows(own), "offsets": sentence.offsets}
    if record.fields is None and record.is_annotated:
        fields |= span_fields(item)
    if record.fields is None and len(sentences := item.sentence_offsets(whole_spans=False)) > 1:
        fields["sentences"] = sentences
    return fields


def _span_object(span: Span, sentence: Sentence) -> dict[str, Any]:
    start, end, label, probability = span
    found = {"start": start, "end": end, "label": label, "probability": probability}
    if sentence.frames is not None:
        return found
    if sentence.text is None or sentence.offsets is None:
        found["text"] = " ".join(sentence.tokens[start:end])
    else:
        first, last = found["offsets"] = sentence.offsets[start][0], sentence.offsets[end - 1][1]
        found["text"] = sentence.text[first:last]
    return found


def _answer_queries(
    records: Sequence[Record], projections: list[Projection], analysis: Analysis
) -> None:
    """Give a probability to each span that a JSON object lists as its "queries"."""
    if not any(record.fields and "queries" in record.fields for record in records):
        return
    asked: list[list[tuple[int, int, str]]] = []
    queries: list[list[dict[str, Any]]] = []
    places: list[str] = []
    for record, projection in zip(records, projections, strict=True):
        firsts, base = _first_tokens(projection), len(asked)
        asked += [[] for _ in firsts]
        queries += [[] for _ in firsts]
        places += [record.place] * len(firsts)
        try:
            for query in (record.fields or {}).get("queries") or []:
                own = sum(first <= query["start"] for first in firsts[1:])
                at = firsts[own]
                asked[base + own].append((query["start"] - at, query["end"] - at, query["label"]))
                queries[base + own].append(query)
        except (TypeError, KeyError):
            raise InputError(
                f'{record.place}: each query needs a "start", "end" and "label"'
            ) from None
    for own_queries, chances in zip(
        queries, analysis.span_probabilities(asked, places.__getitem__), strict=True
    ):
        for query, chance in zip(own_queries, chances, strict=True):
            query["probability"] = chance
