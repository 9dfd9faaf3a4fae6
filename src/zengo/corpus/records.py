"""Formats with a sentence on each line: JSON Lines and raw text."""

import json
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.block import Block, Request
from zengo.corpus.offsets import SPAN_KEYS, SpanWarning, labels_for, spans_in
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table, sentence_of

_LABEL_KEYS = ("labels", "tags", "ner_tags")
_FEW_CUTS = 20


class RawText:
    def __init__(self, request: Request, source: str) -> None:
        if request.labelled:
            raise InputError(f"{source}: raw text has no labels")
        self._tokeniser = request.tokeniser

    def ends_sentence(self, line: str) -> bool:
        return True

    def parse(self, chunk: Chunk) -> Block:
        sentences = self._tokeniser.split(chunk.data.decode().split("\n")[:-1])
        return Block(Table.of(sentences, chunk.place), parsed=sentences)


class JsonLines:
    """Each line is an object with "tokens" or "frames" and perhaps labels, or with raw
    "text" and perhaps spans at character offsets."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._keys = _LABEL_KEYS if request.column is None else (request.column,)

    def ends_sentence(self, line: str) -> bool:
        return True

    def parse(self, chunk: Chunk) -> Block:
        objects, sentences, guesses, lines = [], [], [], []
        notes: list[tuple[int, str, bool]] = []

        def report(note: str, cut: bool) -> None:
            notes.append((number, note, cut))

        for number, line in enumerate(chunk.data.decode().split("\n")):
            if not line.strip():
                continue
            try:
                record = _flattened(json.loads(line))
                if self._request.labelled and record.get("answer") in ("reject", "ignore"):
                    report(f"this text's answer is {record['answer']}, so it is left out", False)
                    continue
                objects.append(record)
                sentences.append(self._sentence(record, report))
                if self._request.predicted:
                    guessed = _labels(objects[-1], ("predicted", *self._keys), True)
                    guesses.append(replace(sentences[-1], labels=guessed))
            except InputError as error:
                raise InputError(f"{chunk.place(number)}: {error}") from None
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise InputError(f"{chunk.place(number)}: not one JSON object ({cause})") from None
            lines.append(number)
        start = chunk._replace(data=b"")
        _report(notes, sentences, start)

        def place(sentence: int) -> str:
            return start.place(lines[sentence])

        table = Table.of(sentences, place, with_labels=self._request.labelled is not None)
        predicted = Table.of(guesses, place).labels if guesses else None
        return Block(replace(table, predicted=predicted), None, sentences, objects, place)

    def _sentence(self, record: dict[str, Any], report: Callable[[str, bool], None]) -> Sentence:
        request = self._request
        if request.whole_sequence:
            return replace(self._unlabelled(record), label=self._whole_label(record))
        sentence = self._unlabelled(record)
        wanted = request.labelled or (request.labelled is None and request.inputs is None)
        if wanted and sentence.text is not None:
            spans = spans_in(record, (request.column,) if request.column else SPAN_KEYS)
            if spans is None and request.labelled:
                raise InputError('there is no list of "tokens" and their labels, nor of "spans"')
            sentence.labels = None if spans is None else labels_for(sentence, spans, report)
        unwanted = request.labelled is False or (request.predicted and "predicted" not in record)
        if not unwanted and sentence.text is None:
            required = bool(request.labelled) and not request.predicted
            sentence.labels = _labels(record, self._keys, required)
        return sentence

    def _unlabelled(self, record: dict[str, Any]) -> Sentence:
        if (inputs := _inputs(record)) is not None:
            return sentence_of(inputs)
        if (tokens := _placed_tokens(record)) is not None:
            return tokens
        if "tokens" in record or not isinstance(record.get("text"), str):
            raise InputError('there is no list of "tokens"')
        return self._request.tokeniser.split([record["text"]])[0]

    def _whole_label(self, record: dict[str, Any]) -> str | None:
        key = self._request.column or "label"
        if isinstance(record.get(key), str | int):
            return str(record[key])
        if self._request.labelled:
            raise InputError(f'there is no "{key}"')
        return None


def _inputs(record: dict[str, Any]) -> list[Any] | None:
    inputs = record.get("tokens", record.get("frames"))
    return inputs if isinstance(inputs, list) and _placed_tokens(record) is None else None


def _placed_tokens(record: dict[str, Any]) -> Sentence | None:
    """Prodigy's tokens are objects with offsets into the text."""
    tokens, text = record.get("tokens"), record.get("text")
    if not (isinstance(text, str) and isinstance(tokens, list) and tokens):
        return None
    if not isinstance(tokens[0], dict):
        return None
    edges = [
        x.get(name) if isinstance(x, dict) else None for x in tokens for name in ("start", "end")
    ]
    if {*map(type, edges)} != {int} or not all(a <= b for a, b in pairwise([0, *edges, len(text)])):  # type: ignore[operator]
        raise InputError('each of the "tokens" needs a "start" and an "end" in the text, in order')
    offsets: Any = [*zip(edges[::2], edges[1::2], strict=True)]
    return Sentence([text[start:end] for start, end in offsets], text=text, offsets=offsets)


def _flattened(record: Any) -> dict[str, Any]:
    """spaCy pairs a text with its entities, and Label Studio keeps the text under "data"."""
    if isinstance(record, list) and [*map(type, record)] == [str, dict]:
        return {"text": record[0], **record[1]}
    if not isinstance(record, dict):
        raise InputError("not a JSON object")
    if "text" not in record and isinstance(text := record.get("data"), dict | str):
        record["text"] = text if isinstance(text, str) else text.get("text")
    return record


def _report(notes: list[tuple[int, str, bool]], sentences: list[Sentence], chunk: Chunk) -> None:
    """So many cuts that they cannot be slips are an error."""
    cuts = [(line, note) for line, note, cut in notes if cut]
    spans = (x[0] == "B" for sentence in sentences for x in sentence.labels or ())
    if len(cuts) >= _FEW_CUTS and 3 * len(cuts) > sum(spans):
        raise InputError(
            f"{chunk.place(cuts[0][0])}: {cuts[0][1]}, like {len(cuts) - 1:,} more. Ends must be "
            "exclusive and count characters; text without spaces needs a --dictionary"
        )
    for line, note, _ in notes:
        warnings.warn(SpanWarning(f"{chunk.place(line)}: {note}"), stacklevel=2)


def _labels(record: dict[str, Any], keys: tuple[str, ...], required: bool) -> list[Any] | None:
    key = next((key for key in keys if record.get(key) is not None), None)
    if key is None and not required:
        return None
    if key is None or not isinstance(record[key], list):
        raise InputError(f'there is no list of "{key or keys[0]}"')
    if len(record[key]) != (count := len(_inputs(record) or ())):
        raise InputError(f"there are {count} tokens but {len(record[key])} labels")
    # As in Python, null leaves a token unlabelled and a list allows any of its labels.
    labels = [str(x) if type(x) is int else x for x in record[key]]
    return [set(map(str, x)) if isinstance(x, list) and x else x for x in labels]


def json_lines(block: Block, sentences: list[Sentence], fields: dict[str, list[Any]]) -> bytes:
    """An object for each sentence: what was read, and its value of each field."""
    lines = []
    for s, sentence in enumerate(sentences):
        record = {} if block.objects is None else block.objects[s]
        if sentence.label is not None and block.objects is None:
            record["label"] = sentence.label
        # An annotation tool's own spans stay, and an earlier prediction's are replaced.
        kept = "predicted_spans" in record or ("spans" in record and "predicted" not in record)
        if sentence.text is not None and _placed_tokens(record) is None:
            record |= {
                "text": sentence.text,
                "tokens": sentence.tokens,
                "offsets": sentence.offsets,
            }
        elif block.objects is None:
            rows = zip(sentence.tokens, *sentence.columns, strict=True)
            record["tokens"] = list(rows) if sentence.columns else sentence.tokens
            record |= {} if sentence.labels is None else {"labels": sentence.labels}
        for name, values in fields.items():
            record["predicted_spans" if name == "spans" and kept else name] = values[s]
        lines.append(json_line(record))
    # A lone surrogate, which JSON allows, comes out as its JSON escape.
    return "".join(lines).encode(errors="backslashreplace")


def json_line(record: dict[str, Any]) -> str:
    return _encode(record) + "\n"


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
