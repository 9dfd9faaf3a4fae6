"""Formats with a sentence on each line: JSON Lines and raw text."""

import json
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.block import Block, Request
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table, sentence_of

_LABEL_KEYS = ("labels", "tags", "ner_tags")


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
    """Each line is an object with "tokens" or "frames" and perhaps labels, or with raw "text"."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._keys = _LABEL_KEYS if request.column is None else (request.column,)

    def ends_sentence(self, line: str) -> bool:
        return True

    def parse(self, chunk: Chunk) -> Block:
        objects, sentences, guesses, lines = [], [], [], []
        for number, line in enumerate(chunk.data.decode().split("\n")):
            if not line.strip():
                continue
            try:
                objects.append(json.loads(line))
                sentences.append(self._sentence(objects[-1]))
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

        def place(sentence: int) -> str:
            return start.place(lines[sentence])

        table = Table.of(sentences, place, with_labels=self._request.labelled is not None)
        predicted = Table.of(guesses, place).labels if guesses else None
        return Block(replace(table, predicted=predicted), None, sentences, objects, place)

    def _sentence(self, record: Any) -> Sentence:
        request = self._request
        if not isinstance(record, dict):
            raise InputError("not a JSON object")
        if request.whole_sequence:
            return replace(self._unlabelled(record), label=self._whole_label(record))
        if request.labelled and _inputs(record) is None:
            raise InputError('there is no list of "tokens"')
        sentence = self._unlabelled(record)
        unwanted = request.labelled is False or (request.predicted and "predicted" not in record)
        if not unwanted and sentence.text is None:
            required = bool(request.labelled) and not request.predicted
            sentence.labels = _labels(record, self._keys, required)
        return sentence

    def _unlabelled(self, record: dict[str, Any]) -> Sentence:
        if (inputs := _inputs(record)) is not None:
            return sentence_of(inputs)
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
    return inputs if isinstance(inputs, list) else None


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
        if sentence.text is not None:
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
            record[name] = values[s]
        lines.append(_encode(record) + "\n")
    # A lone surrogate, which JSON allows, comes out as its JSON escape.
    return "".join(lines).encode(errors="backslashreplace")


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
