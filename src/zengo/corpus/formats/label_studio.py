"""Label Studio's tasks, as its JSON export gives them and as it imports them.

A task has its "data" and a list of annotations. Each of those has a list of results, and a result
has the "value" that one control of the project was given.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.keys import PREDICTED, first_value, list_at
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import ToolExport, json_line, segment_fields
from zengo.corpus.formats.shared.json_records import first_records
from zengo.corpus.formats.shared.records import NormalisedRecord
from zengo.corpus.io.source import Head
from zengo.corpus.parsed_chunk import UNANNOTATED
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument

#: The key of a model's pre-annotations, and the `--column` that reads them.
_PREDICTIONS = "predictions"
#: The key of the annotators' work, now and in early versions.
_ANNOTATIONS = "annotations", "completions"
#: The values of `--column` that name no control.
_NO_CONTROL = None, _PREDICTIONS, PREDICTED
#: A task has no tokens or sentences, so those of a converted corpus are kept in its "meta".
_META_KEYS = "token_offsets", "sentences"
#: What `zengo tag` adds to a task.
_TAGGED_KEYS = "tokens", "offsets", PREDICTED, "entropy"


class LabelStudio(ToolExport):
    """`--word-column` names a key of a task's data, and `--column` one control of the project."""

    name = "label-studio"
    tool = "Label Studio"
    holds_predictions = True

    @classmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record is a task, and not a text whose metadata is called "data"."""
        has_results = not fields.keys().isdisjoint((*_ANNOTATIONS, _PREDICTIONS))
        return isinstance(fields.get("data"), dict) and (has_results or "text" not in fields)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        super().__init__(head, options)
        if options.column in _NO_CONTROL or not options.wants_labels:
            return
        controls = _controls_in(first_records(head))
        if controls and options.column not in controls:
            choices = ", ".join([*controls, _PREDICTIONS])
            raise InputError(
                f"{head.name}: --column must be one of {choices}, not {options.column!r}"
            )

    def describe_keys(self, word_key: str | None, label_key: str | None) -> str:
        """Say where the labels are in a task, since the normalised keys are not the file's."""
        if label_key not in ("spans", "label"):
            return super().describe_keys(None, label_key)
        key = _PREDICTIONS if self.options.column == _PREDICTIONS else "annotations"
        return f", labels in its {key}"

    def key_options(self) -> ReadOptions:
        """Return the options without the columns, which `normalise` has obeyed already."""
        column = PREDICTED if self.options.column == PREDICTED else None
        layout = replace(self.options.layout, column=None, word_column=None)
        return replace(self.options, column=column, word_column=None, layout=layout)

    def normalise(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Return a task's text with the results of its best annotation."""
        if not self.is_tools_record(fields):
            return super().normalise(fields)
        normalised = self._without_labels(fields)
        keys = (_PREDICTIONS,) if self.options.column == _PREDICTIONS else _ANNOTATIONS
        annotations = _objects_at(fields, *keys)
        finished = [each for each in annotations if not _was_skipped(each)]
        if annotations and not finished:
            return NormalisedRecord(normalised, "skipped task")
        if not finished:
            return NormalisedRecord(normalised, None if PREDICTED in normalised else UNANNOTATED)

        # The sort is stable, so without times the annotation that is listed last wins.
        *earlier, best = sorted(finished, key=_precedence)
        left_out = ["earlier annotation"] * len(earlier)
        values = []
        for result in _objects_at(best, "result"):
            if self._is_wanted(result):
                values.append(result["value"])
            else:
                left_out.append(f"{result.get('type', 'other')} result")
        if self.options.whole_sequence:
            normalised["label"] = [choice for value in values for choice in value["choices"]]
        else:
            normalised["spans"] = [value for value in values if value["labels"]]
        return NormalisedRecord(normalised, left_out=left_out)

    def _without_labels(self, task: dict[str, Any]) -> dict[str, Any]:
        """Return a task's text and id, and whatever zengo has added to it."""
        fields = {key: task[key] for key in _TAGGED_KEYS if key in task}
        fields["id"] = task.get("id", task["data"].get("id"))
        meta = first_value(task, ("meta",), dict) or {}
        fields |= {key: meta[key] for key in _META_KEYS if key in meta}
        fields["text"] = self._text_in(task["data"])
        return fields

    def _text_in(self, data: dict[str, Any]) -> str:
        string_keys = [key for key, value in data.items() if isinstance(value, str)]
        named = self.options.word_column or self.options.layout.word_column
        if named in string_keys or self.options.word_column is not None:
            candidates = [key for key in string_keys if key == named]
        elif "text" in string_keys:
            candidates = ["text"]
        else:
            candidates = [key for key in string_keys if names.TEXT.fullmatch(key)] or string_keys
        if len(candidates) != 1:
            listed = ", ".join(string_keys) or "none"
            raise InputError(f"name the key of the task's text with --word-column; it has {listed}")
        return str(data[candidates[0]])

    def _is_wanted(self, result: dict[str, Any]) -> bool:
        """Tell whether a result has the kind of labels that is read, from any named control."""
        value = result.get("value")
        if not isinstance(value, dict):
            return False
        if "hypertextlabels" in value or "paragraphlabels" in value:
            raise InputError("this task labels HTML or a dialogue; only a Text object can be read")
        if self.options.column not in (*_NO_CONTROL, result.get("from_name")):
            return False
        key = "choices" if self.options.whole_sequence else "labels"
        return isinstance(value.get(key), list)

    @classmethod
    def write(cls, documents: Sequence["ParsedDocument"]) -> Iterator[str]:
        """Yield an array of tasks, for Label Studio's template for named entities."""
        for number, document in enumerate(documents):
            opening = "[" if number == 0 else ","
            yield opening + json_line(_task_of(document))
        yield "]\n"


def _objects_at(fields: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    """Return the objects in a list, which by default has only the ids of predictions."""
    return [value for value in list_at(fields, *keys) if isinstance(value, dict)]


def _controls_in(tasks: list[dict[str, Any]]) -> list[str]:
    """Return the names of the controls that have results in these tasks."""
    controls = {
        str(result["from_name"])
        for task in tasks
        for annotation in _objects_at(task, *_ANNOTATIONS, _PREDICTIONS)
        for result in _objects_at(annotation, "result")
        if "from_name" in result
    }
    return sorted(controls)


def _was_skipped(annotation: dict[str, Any]) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _precedence(annotation: dict[str, Any]) -> tuple[bool, str]:
    """Return a key that sorts the ground truth last, and before that the newest."""
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")


def _task_of(parsed: "ParsedDocument") -> dict[str, Any]:
    document = parsed.document()
    predicted = parsed.predicted()
    task: dict[str, Any] = {"data": {"text": document.text}}
    if parsed.id is not None:
        task["data"]["id"] = parsed.id
    if parsed.is_annotated and not parsed.is_prediction:
        parsed.require_complete()
        parsed.require_continuous()
        task["meta"] = segment_fields(document)
        task["annotations"] = [{"result": _results_of(document)}]
    if predicted is not None:
        task[_PREDICTIONS] = [{"model_version": "zengo", "result": _results_of(predicted)}]
    return task


def _results_of(document: Document) -> list[dict[str, Any]]:
    results = []
    for number, span in enumerate(document.spans):
        value = {"start": span.start, "end": span.end, "text": span.text, "labels": [span.label]}
        result: dict[str, Any] = {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": value,
        }
        if span.probability is not None:
            result["score"] = span.probability
        results.append(result)
    return results
