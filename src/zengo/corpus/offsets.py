"""Text with spans at character offsets, as annotation tools export it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.sentence import Sentence

SPAN_KEYS = "spans", "entities", "label", "labels", "annotations"
_NAMES = ("start", "start_offset"), ("end", "end_offset"), ("label", "labels", "type", "tag")


class SpanWarning(UserWarning):
    """A span that tokens cannot have as it was given."""


class OffsetSpan(NamedTuple):
    start: int
    end: int
    label: str


def spans_in(record: dict[str, Any], keys: tuple[str, ...]) -> list[OffsetSpan] | None:
    """From doccano, Prodigy, spaCy or Label Studio; None if the record has no list of spans."""
    given = next((record[key] for key in keys if isinstance(record.get(key), list)), None)
    if given is None:
        return [] if "answer" in record else None  # Prodigy leaves out an empty list.
    if given and isinstance(given[0], dict) and isinstance(given[0].get("result"), list):
        if len(given) > 1:
            raise InputError("this text has several annotations; export one for each")
        given = [x["value"] for x in given[0]["result"] if isinstance(x, dict) and "value" in x]
    return [_span(each, record["text"]) for each in given]


def _span(given: Any, text: str) -> OffsetSpan:
    parts, quoted = given, None
    if isinstance(given, dict):
        parts = [next((given[name] for name in names if name in given), None) for names in _NAMES]
        quoted = given.get("text")
        parts[:2] = [int(x) if isinstance(x, float) and x.is_integer() else x for x in parts[:2]]
        if isinstance(parts[2], list) and len(parts[2]) == 1:
            [parts[2]] = parts[2]
    if not isinstance(parts, list) or [*map(type, parts)] not in ([int, int, str], [int] * 3):
        raise InputError(f"{given!r} is not a span with a start, an end and one label")
    span = OffsetSpan(parts[0], parts[1], str(parts[2]))
    if not (0 <= span.start < span.end <= len(text) and text[span.start : span.end].strip()):
        raise InputError(
            f"the span {tuple(span)} is empty, or runs past the text's {len(text)} characters"
        )
    if isinstance(quoted, str) and quoted.split() != text[span.start : span.end].split():
        raise InputError(
            f"the span {quoted!r} has the offsets of {text[span.start : span.end]!r}; offsets must "
            "count characters, not bytes or UTF-16 units"
        )
    return span


def labels_for(
    sentence: Sentence, spans: list[OffsetSpan], report: Callable[[str, bool], None]
) -> list[str]:
    """In IOB2. A span that cuts a token takes all of it, and of two that overlap the longer
    stays. `report` is told of each, and whether it was a cut."""
    text, labels = sentence.text or "", ["O"] * len(sentence)
    starts, ends = ([pair[side] for pair in sentence.offsets or ()] for side in (0, 1))
    for start, end, label in sorted({*spans}, key=lambda x: (x.start - x.end, x)):
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        name = f"the {label} span {text[start:end]!r}"
        if first >= last:
            report(f"{name} has no token, and is left out", True)
        elif {*labels[first:last]} != {"O"}:
            report(f"{name} overlaps another, and is left out", False)
        else:
            if starts[first] < start or ends[last - 1] > end:
                whole = text[starts[first] : ends[last - 1]]
                report(f"{name} cuts a token, and is read as {whole!r}", True)
            labels[first:last] = [f"B-{label}", *[f"I-{label}"] * (last - first - 1)]
    return labels
