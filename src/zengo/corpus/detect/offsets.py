"""What the offsets of spans count. Tools that run in a browser count UTF-16 units."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.document import TextSpan, checked_span
from zengo.corpus.text.characters import unspaced_length

CODE_POINTS = "characters"
UTF16 = "utf-16"
_ONE_FOR_CRLF = "characters, with CRLF as one"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
_MULTIBYTE = re.compile("[^\0-\x7f]")


class GivenSpan(NamedTuple):
    """A span as its file has it, with the text that the file quotes for it if there is any."""

    start: int
    end: int
    label: str
    quoted: str | None = None


class Unit(NamedTuple):
    """What a file's offsets count, or None if it could be either.

    Until it `is_settled`, by the user or by evidence, one text's own spans may show otherwise.
    """

    name: str | None
    is_settled: bool = False


def usual_unit(samples: Iterable[tuple[str, Sequence[GivenSpan]]], default: str | None) -> Unit:
    """Return what a file's offsets count, judging by the texts that show it."""
    votes = Counter(filter(None, (_evident_unit(text, _readings(text, x)) for text, x in samples)))
    if not votes:
        return Unit(default)
    return Unit(max((default or CODE_POINTS, *votes), key=votes.__getitem__), is_settled=True)


def placed_spans(text: str, spans: Sequence[GivenSpan], unit: Unit) -> list[TextSpan]:
    """Return the spans in code points. They leave the file's unit only if it is impossible here."""
    readings = _readings(text, spans)
    name = unit.name
    if len(readings) > 1 and not unit.is_settled:
        name = _evident_unit(text, readings) or name
    if name is None and readings.get(UTF16, spans) != list(spans):
        raise InputError(
            "these offsets fit both characters and the UTF-16 units that doccano counts; give "
            "--offsets characters or --offsets utf-16"
        )
    best = readings.get(name or CODE_POINTS, readings[CODE_POINTS])
    if not _is_possible(text, best):
        others = (*readings.values(), *_quoted_readings(text, spans))
        best = next((other for other in others if _is_possible(text, other)), best)
    placed = [checked_span(span[:3], text) for span in best]
    for given, span in zip(best, placed, strict=True):
        if not agrees(given.quoted, span.text):
            raise InputError(f"the span {given.quoted!r} has the offsets of {span.text!r}")
    return placed


def agrees(quoted: str | None, found: str) -> bool:
    """Tell whether a text is the one that was quoted, whatever became of its white space."""
    if quoted is None or quoted == found:
        return True
    # Label Studio quotes a line break as a backslash and an n.
    spellings = quoted, quoted.replace("\\n", "")
    return "".join(found.split()) in ("".join(x.split()) for x in spellings)


def _evident_unit(text: str, readings: dict[str, list[GivenSpan]]) -> str | None:
    """Return the one unit in which the spans are possible, or else in which none of them is odd."""
    possible = {unit: spans for unit, spans in readings.items() if _is_possible(text, spans)}
    if len(possible) > 1:
        possible = {unit: x for unit, x in possible.items() if not any(_is_odd(text, y) for y in x)}
    return next(iter(possible)) if len(possible) == 1 < len(readings) else None


def _is_possible(text: str, spans: Sequence[GivenSpan]) -> bool:
    return all(
        0 <= start < end <= len(text)
        and text[start:end].strip()
        and agrees(quoted, text[start:end])
        for start, end, _, quoted in spans
    )


def _is_odd(text: str, span: GivenSpan) -> bool:
    """Tell whether a span has an edge that annotators seldom choose: on a space, or mid-word."""
    if text[span.start].isspace() or text[span.end - 1].isspace():
        return True
    pairs = (text[edge - 1 : edge + 1] for edge in span[:2] if 0 < edge < len(text))
    # Where words have no spaces between them, nearly every edge is between two letters.
    return any(
        pair.isalnum() and not unspaced_length(pair) and pair.lower() != pair.upper()
        for pair in pairs
    )


def _readings(text: str, spans: Sequence[GivenSpan]) -> dict[str, list[GivenSpan]]:
    """Return the spans in code points, for each thing that their offsets might count."""
    readings = {CODE_POINTS: list(spans)}
    if not text.isascii() and _ASTRAL.search(text):
        readings[UTF16] = _converted(spans, text, _ASTRAL, lambda _: 2)
    if "\r\n" in text:
        readings[_ONE_FOR_CRLF] = _converted(spans, text, _CRLF, lambda _: 1)
    return readings


def _quoted_readings(text: str, spans: Sequence[GivenSpan]) -> Iterator[list[GivenSpan]]:
    """Yield the rarer readings, which are believed only if the spans' quoted texts prove them."""
    if any(span.quoted is None for span in spans):
        return
    yield [span._replace(end=span.end + 1) for span in spans]  # The ends are inclusive.
    yield [span._replace(start=span.start - 1, end=span.end - 1) for span in spans]  # A BOM counts.
    yield _converted(spans, text, _MULTIBYTE, lambda x: len(x.encode(errors="surrogatepass")))


def _converted(
    spans: Sequence[GivenSpan], text: str, pattern: re.Pattern[str], units: Callable[[str], int]
) -> list[GivenSpan]:
    """Return the spans in code points, if each match of the pattern counts as so many units."""
    ends, shifts = [], [0]
    for match in pattern.finditer(text):
        shifts.append(shifts[-1] + units(match[0]) - len(match[0]))
        ends.append(match.end() + shifts[-1])

    def converted(offset: int) -> int:
        return offset - shifts[bisect_left(ends, offset + 1)]

    return [span._replace(start=converted(span.start), end=converted(span.end)) for span in spans]
