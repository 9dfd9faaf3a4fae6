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
#: The characters that take two units of UTF-16, and those that take several bytes of UTF-8.
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_MULTIBYTE = re.compile("[^\0-\x7f]")
_CRLF = re.compile("\r\n")


class RawSpan(NamedTuple):
    """A span as its file has it, with the text that the file quotes for it if there is any."""

    start: int
    end: int
    label: str
    quoted: str | None = None


class OffsetUnit(NamedTuple):
    """What a file's offsets count, or None if it could be either characters or UTF-16.

    Until it `is_settled`, by the user or by evidence, one text's own spans may show otherwise.
    """

    name: str | None
    is_settled: bool = False


def guess_unit(samples: Iterable[tuple[str, Sequence[RawSpan]]], default: str | None) -> OffsetUnit:
    """Return what a file's offsets count, by a vote of the texts whose spans show it."""
    evident_units = (_evident_unit(text, _readings(text, spans)) for text, spans in samples)
    votes = Counter(unit for unit in evident_units if unit is not None)
    if not votes:
        return OffsetUnit(default)
    candidates = default or CODE_POINTS, *votes  # The default comes first, and so wins a tie.
    return OffsetUnit(max(candidates, key=votes.__getitem__), is_settled=True)


def placed_spans(text: str, spans: Sequence[RawSpan], unit: OffsetUnit) -> list[TextSpan]:
    """Return the spans in code points. They leave the file's unit only if it is impossible here."""
    readings = _readings(text, spans)
    unit_name = unit.name
    if len(readings) > 1 and not unit.is_settled:
        unit_name = _evident_unit(text, readings) or unit_name
    if unit_name is None and readings.get(UTF16, spans) != list(spans):
        raise InputError(
            "these offsets fit both characters and the UTF-16 units that doccano counts; give "
            "--offsets characters or --offsets utf-16"
        )
    reading = readings.get(unit_name or CODE_POINTS, readings[CODE_POINTS])
    if not _is_possible(text, reading):
        others = (*readings.values(), *_rare_readings(text, spans))
        reading = next((other for other in others if _is_possible(text, other)), reading)
    placed = [checked_span((start, end, label), text) for start, end, label, _ in reading]
    for raw, span in zip(reading, placed, strict=True):
        if not matches_quotation(span.text, raw.quoted):
            raise InputError(f"the span {raw.quoted!r} has the offsets of {span.text!r}")
    return placed


def matches_quotation(text: str, quoted: str | None) -> bool:
    """Tell whether a text is the one that was quoted, whatever became of its white space."""
    if quoted is None or quoted == text:
        return True
    # Label Studio quotes a line break as a backslash and an n.
    spellings = quoted, quoted.replace("\\n", "")
    return any(_without_spaces(text) == _without_spaces(spelling) for spelling in spellings)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _evident_unit(text: str, readings: dict[str, list[RawSpan]]) -> str | None:
    """Return the one unit in which the spans are possible, or else in which none of them is odd."""
    if len(readings) == 1:  # Every unit gives the same in this text, so it shows nothing.
        return None
    units = [unit for unit, spans in readings.items() if _is_possible(text, spans)]
    if len(units) > 1:
        units = [unit for unit in units if not any(_is_odd(text, span) for span in readings[unit])]
    return units[0] if len(units) == 1 else None


def _is_possible(text: str, spans: Sequence[RawSpan]) -> bool:
    """Tell whether each span covers some of the text, and just what is quoted for it."""
    return all(
        0 <= start < end <= len(text)
        and text[start:end].strip()
        and matches_quotation(text[start:end], quoted)
        for start, end, _, quoted in spans
    )


def _is_odd(text: str, span: RawSpan) -> bool:
    """Tell whether a span has an edge that annotators seldom choose: on a space, or mid-word."""
    if text[span.start].isspace() or text[span.end - 1].isspace():
        return True
    inner_edges = (edge for edge in (span.start, span.end) if 0 < edge < len(text))
    pairs = (text[edge - 1 : edge + 1] for edge in inner_edges)
    # Where words have no spaces between them, nearly every edge is between two letters.
    return any(
        pair.isalnum() and not unspaced_length(pair) and pair.lower() != pair.upper()
        for pair in pairs
    )


def _readings(text: str, spans: Sequence[RawSpan]) -> dict[str, list[RawSpan]]:
    """Return the spans in code points, for each thing that their offsets might count."""
    readings = {CODE_POINTS: list(spans)}
    if not text.isascii() and _ASTRAL.search(text):
        readings[UTF16] = _in_code_points(spans, text, _ASTRAL, lambda _: 2)
    if "\r\n" in text:
        readings[_ONE_FOR_CRLF] = _in_code_points(spans, text, _CRLF, lambda _: 1)
    return readings


def _rare_readings(text: str, spans: Sequence[RawSpan]) -> Iterator[list[RawSpan]]:
    """Yield the readings that are believed only if the spans' quoted texts prove them."""
    if any(span.quoted is None for span in spans):
        return
    yield [span._replace(end=span.end + 1) for span in spans]  # The ends are inclusive.
    yield [span._replace(start=span.start - 1, end=span.end - 1) for span in spans]  # A BOM counts.
    yield _in_code_points(spans, text, _MULTIBYTE, _utf8_length)


def _utf8_length(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _in_code_points(
    spans: Sequence[RawSpan], text: str, pattern: re.Pattern[str], units: Callable[[str], int]
) -> list[RawSpan]:
    """Return the spans in code points, if each match of the pattern counts as so many units."""
    match_ends = []  # In the file's units.
    shifts = [0]  # How far those units are ahead of code points, after so many matches.
    for match in pattern.finditer(text):
        shifts.append(shifts[-1] + units(match.group()) - len(match.group()))
        match_ends.append(match.end() + shifts[-1])

    def converted(offset: int) -> int:
        return offset - shifts[bisect_left(match_ends, offset + 1)]

    return [span._replace(start=converted(span.start), end=converted(span.end)) for span in spans]
