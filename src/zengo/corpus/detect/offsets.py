"""What the offsets of spans count. Tools that run in a browser count UTF-16 units."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.document import TextSpan, checked_span

CODE_POINTS = "characters"
UTF16 = "UTF-16 units"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
_MULTIBYTE = re.compile("[^\0-\x7f]")


class GivenSpan(NamedTuple):
    """A span as its file has it, with the text that the file quotes for it if there is any."""

    start: int
    end: int
    label: str
    quoted: str | None = None


def _converter(
    text: str, pattern: re.Pattern[str], units: Callable[[str], int]
) -> Callable[[int], int]:
    """Return a function from offsets to code points, where each match counts as so many units."""
    ends, shifts = [], [0]
    for match in pattern.finditer(text):
        shifts.append(shifts[-1] + units(match[0]) - len(match[0]))
        ends.append(match.end() + shifts[-1])
    return lambda offset: offset - shifts[bisect_left(ends, offset + 1)]


def _readings(text: str, spans: Sequence[GivenSpan]) -> dict[str, list[GivenSpan]]:
    """Return the spans in code points, for each thing that their offsets might count."""
    converters = {}
    if not text.isascii() and _ASTRAL.search(text):
        converters[UTF16] = _converter(text, _ASTRAL, lambda _: 2)
    if "\r\n" in text:
        converters["characters, with CRLF as one"] = _converter(text, _CRLF, lambda _: 1)
    readings = {CODE_POINTS: list(spans)}
    for unit, convert in converters.items():
        readings[unit] = [x._replace(start=convert(x.start), end=convert(x.end)) for x in spans]
    return readings


def _quoted_readings(text: str, spans: Sequence[GivenSpan]) -> Iterable[list[GivenSpan]]:
    """Yield the rarer readings, which are believed only if the spans' quoted texts prove them."""
    if any(span.quoted is None for span in spans):
        return
    yield [span._replace(end=span.end + 1) for span in spans]  # The ends are inclusive.
    yield [span._replace(start=span.start - 1, end=span.end - 1) for span in spans]  # A BOM counts.
    convert = _converter(text, _MULTIBYTE, lambda x: len(x.encode(errors="surrogatepass")))
    yield [span._replace(start=convert(span.start), end=convert(span.end)) for span in spans]


def agrees(quoted: str | None, found: str) -> bool:
    """Tell whether a text is the one that was quoted, whatever became of its white space."""
    if quoted is None or quoted == found:
        return True
    # Label Studio quotes a line break as a backslash and an n.
    return "".join(found.split()) in (
        "".join(x.split()) for x in (quoted, quoted.replace("\\n", ""))
    )


def _is_possible(text: str, spans: Sequence[GivenSpan]) -> bool:
    return all(
        0 <= start < end <= len(text)
        and text[start:end].strip()
        and agrees(quoted, text[start:end])
        for start, end, _, quoted in spans
    )


def _oddities(text: str, spans: Sequence[GivenSpan]) -> float:
    """Count the edges that an annotator would seldom choose: mid-word, or on white space."""
    if not _is_possible(text, spans):
        return float("inf")
    count = 0
    for start, end, *_ in spans:
        count += text[start].isspace() + text[end - 1].isspace()
        count += sum(0 < n < len(text) and text[n - 1 : n + 1].isalnum() for n in (start, end))
    return count


def usual_unit(samples: Iterable[tuple[str, Sequence[GivenSpan]]], default: str) -> str:
    """Return what a file's offsets count, judging by the texts where it makes a difference."""
    votes = Counter[str]()
    for text, spans in samples:
        oddities = {unit: _oddities(text, x) for unit, x in _readings(text, spans).items()}
        best = [unit for unit, count in oddities.items() if count == min(oddities.values())]
        if len(best) == 1 < len(oddities):
            votes[best[0]] += 1
    return max((default, *votes), key=votes.__getitem__)


def placed_spans(text: str, spans: Sequence[GivenSpan], usual: str) -> list[TextSpan]:
    """Return the spans in code points. The file's `usual` unit settles what this text does not."""
    readings = _readings(text, spans)
    best = readings[CODE_POINTS]
    if len(readings) > 1:
        best = readings[min(readings, key=lambda x: (_oddities(text, readings[x]), x != usual))]
    if not _is_possible(text, best):
        proven = (x for x in _quoted_readings(text, spans) if _is_possible(text, x))
        best = next(proven, readings[CODE_POINTS])
    placed = [checked_span(span[:3], text) for span in best]
    for given, span in zip(best, placed, strict=True):
        if not agrees(given.quoted, span.text):
            raise InputError(f"the span {given.quoted!r} has the offsets of {span.text!r}")
    return placed
