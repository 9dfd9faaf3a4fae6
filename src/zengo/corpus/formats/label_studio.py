"""Label Studio's tasks, as its JSON export gives them and as it imports them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.keys import PREDICTED, first_of
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import JsonLines, first_records, json_line, segment_fields
from zengo.corpus.formats.shared.records import Entry
from zengo.corpus.io.source import Head
from zengo.corpus.parsed_chunk import UNANNOTATED
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage

#: The value of `--column` that reads a model's pre-annotations in place of the annotators' work.
PREDICTIONS = "predictions"
_RESULT_KEYS = "annotations", "completions", PREDICTIONS
#: A task has no tokens or sentences, so those of a converted corpus are kept in its "meta".
_META_KEYS = "token_offsets", "sentences"
#: What `zengo tag` adds to a task.
_TAGGED_KEYS = "tokens", "offsets", PREDICTED, "entropy"


class LabelStudio(JsonLines):
    """`--word-column` names a key of a task's data, and `--column` one control of the project."""

    name = "label-studio"
    tool = "Label Studio"
    holds_predictions = True

    @classmethod
    def is_own(cls, fields: dict[str, Any]) -> bool:
        is_task = "text" not in fields or not fields.keys().isdisjoint(_RESULT_KEYS)
        return isinstance(fields.get("data"), dict) and is_task

    def __init__(self, head: Head, options: ReadOptions) -> None:
        super().__init__(head, options)
        if options.column in (None, PREDICTIONS, PREDICTED) or not options.wants_labels:
            return
        results = (
            x
            for task in first_records(head)
            for y in _objects(task, _RESULT_KEYS)
            for x in _objects(y, ("result",))
        )
        controls = sorted({str(result["from_name"]) for result in results if "from_name" in result})
        if controls and options.column not in controls:
            choices = ", ".join([*controls, PREDICTIONS])
            raise InputError(
                f"{head.name}: --column must be one of {choices}, not {options.column!r}"
            )

    def describe_keys(self, words: str | None, labels: str | None) -> str:
        source = PREDICTIONS if self.options.column == PREDICTIONS else "annotations"
        return (
            f", labels in its {source}"
            if labels in ("spans", "label")
            else super().describe_keys(None, labels)
        )

    def key_options(self) -> ReadOptions:
        column = PREDICTED if self.options.column == PREDICTED else None
        layout = replace(self.options.layout, column=None, word_column=None)
        return replace(self.options, column=column, word_column=None, layout=layout)

    def entry(self, fields: dict[str, Any]) -> Entry:
        if not self.is_own(fields):
            return super().entry(fields)
        own = {key: fields[key] for key in _TAGGED_KEYS if key in fields}
        own["id"] = fields.get("id", fields["data"].get("id"))
        meta = first_of(fields, ("meta",), dict) or {}
        own |= {key: meta[key] for key in _META_KEYS if key in meta}
        own["text"] = self._text(fields["data"])
        keys = (
            (PREDICTIONS,) if self.options.column == PREDICTIONS else ("annotations", "completions")
        )
        given = _objects(fields, keys)
        done = [x for x in given if not (x.get("was_cancelled") or x.get("skipped"))]
        if not done:
            return Entry(
                own, "skipped task" if given else None if PREDICTED in own else UNANNOTATED
            )

        # The sort is stable, so without times the annotation that is listed last wins.
        done.sort(key=lambda x: (bool(x.get("ground_truth")), str(x.get("updated_at") or "")))
        results = _objects(done[-1], ("result",))
        values = [x["value"] for x in results if self._is_wanted(x)]
        if self.options.whole_sequence:
            own["label"] = [choice for value in values for choice in value["choices"]]
        else:
            own["spans"] = [value for value in values if value["labels"]]
        left_out = ["earlier annotation"] * (len(done) - 1)
        left_out += [f"{x.get('type', 'other')} result" for x in results if not self._is_wanted(x)]
        return Entry(own, left_out=left_out)

    def _text(self, data: dict[str, Any]) -> str:
        texts = [key for key, value in data.items() if isinstance(value, str)]
        named = self.options.word_column or self.options.layout.word_column
        if named in texts or self.options.word_column is not None:
            wanted = [key for key in texts if key == named]
        else:
            wanted = (
                ["text"] if "text" in texts else [*filter(names.TEXT.fullmatch, texts)] or texts
            )
        if len(wanted) != 1:
            keys = ", ".join(texts) or "none"
            raise InputError(f"name the key of the task's text with --word-column; it has {keys}")
        return str(data[wanted[0]])

    def _is_wanted(self, result: dict[str, Any]) -> bool:
        value = result.get("value")
        if not isinstance(value, dict):
            return False
        if "hypertextlabels" in value or "paragraphlabels" in value:
            raise InputError("this task labels HTML or a dialogue; only a Text object can be read")
        control = self.options.column
        if control not in (None, PREDICTIONS, PREDICTED, result.get("from_name")):
            return False
        return isinstance(value.get("choices" if self.options.whole_sequence else "labels"), list)

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        """The names are those of Label Studio's template for named entities."""
        for number, passage in enumerate(passages):
            document, predicted = passage.document(), passage.predicted()
            task: dict[str, Any] = {"data": {"text": document.text}}
            if passage.id is not None:
                task["data"]["id"] = passage.id
            if passage.is_annotated and not passage.is_prediction:
                passage.require_complete()
                passage.require_continuous()
                task["meta"] = segment_fields(document)
                task["annotations"] = [{"result": _results(document)}]
            if predicted is not None:
                task[PREDICTIONS] = [{"model_version": "zengo", "result": _results(predicted)}]
            yield "", ("," if number else "[") + json_line(task)
        yield "", "]\n"


def _objects(fields: dict[str, Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    """Return the objects in a list, which by default has only the ids of predictions."""
    return [value for value in first_of(fields, keys, list) or () if isinstance(value, dict)]


def _results(document: Document) -> list[dict[str, Any]]:
    results = []
    for number, span in enumerate(document.spans):
        value = {"start": span.start, "end": span.end, "text": span.text, "labels": [span.label]}
        names = {"id": f"span{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        score = {} if span.probability is None else {"score": span.probability}
        results.append(names | {"value": value} | score)
    return results
