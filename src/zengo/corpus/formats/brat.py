"""brat's standoff format: each text in a .txt file, and its spans in an .ann file beside it."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect.offsets import (
    CODE_POINTS,
    OffsetUnit,
    RawSpan,
    matches_quotation,
    placed_spans,
)
from zengo.corpus.document import Document, TextSpan
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import BYTE_ORDER_MARK, Chunk, Head, read_text
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument

#: Such as "T2  LOC 15 18;19 23  New York", which has two fragments.
_SPAN_LINE = re.compile(
    r"T\S*\s+(?P<label>\S+)\s+(?P<offsets>\d{1,12} +\d{1,12}(?:; *\d{1,12} +\d{1,12})*)"
    r"(?:\s(?P<text>.*))?",
    re.DOTALL,
)
#: The annotations that are left out, by the first character of their lines.
_OTHER_KINDS = {
    "R": "relation",
    "*": "relation",
    "E": "event",
    "A": "attribute",
    "M": "attribute",
    "N": "link",
    "#": "note",
}
#: A line of an .ann file cannot quote a line break or a tab.
_QUOTABLE = re.compile(r"[^\r\n\t]+")
_SAFE_NAME = re.compile(r"\w[\w.-]{0,100}")


class _SpanLine(NamedTuple):
    """One span of an .ann file, with the text that it quotes for all its fragments."""

    place: str
    fragments: list[RawSpan]
    quoted: str | None


class Brat(Format):
    """An .ann file that is missing or has no bytes means that no one has annotated the text.

    brat makes such a file as soon as a text is opened. One with only a blank line in it means
    that the text has no spans.
    """

    name = "brat"
    description = "brat"
    opens_own_files = True
    writes_folder = True

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file is an .ann file, or a text whose spans are wanted and beside it."""
        if head.name.endswith(".txt") and options.wants_labels and not options.whole_sequence:
            return os.path.isfile(head.name.removesuffix(".txt") + ".ann")
        return head.name.endswith(".ann")

    def __init__(self, head: Head, options: ReadOptions) -> None:
        super().__init__(head, options)
        self._encoding = options.encoding
        self._reads_spans = options.labelled is not False

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return the one document of the pair of files that the chunk names."""
        path = Path(chunk.source)
        text = self._read(path.with_suffix(".txt"))
        standoff_path = path.with_suffix(".ann")
        standoff = self._read(standoff_path) if self._reads_spans and standoff_path.exists() else ""
        span_lines, left_out = _parse_standoff(standoff, standoff_path)

        document = Document(text, id=path.stem, complete=bool(standoff))
        for fragments in _placed_fragments(text, span_lines):
            # brat also breaks a span into fragments wherever it crosses the end of a line.
            gaps = (text[left.end : right.start] for left, right in pairwise(fragments))
            if any(map(str.strip, gaps)):
                document.discontinuous.append(fragments)
            else:
                first = fragments[0]
                end = max(fragment.end for fragment in fragments)
                document.spans.append(first._replace(end=end, text=text[first.start : end]))
        document.spans.sort(key=lambda span: (span.start, span.end, span.label))
        unused = None if standoff else UNANNOTATED
        record = Record(document, chunk.source, unused=unused, id=path.stem)
        return ParsedChunk(records=[record], left_out=left_out)

    def _read(self, path: Path) -> str:
        return read_text(path, self._encoding).removeprefix(BYTE_ORDER_MARK)

    @classmethod
    def write_files(cls, documents: Sequence["ParsedDocument"]) -> Iterator[tuple[str, str]]:
        """Yield the two files of each document, and the one that lists the types for brat."""
        types: set[str] = set()
        for name, parsed in zip(_file_names(documents), documents, strict=True):
            document = parsed.document()
            if parsed.is_annotated:
                parsed.require_complete()
            fragment_lists = [[span] for span in document.spans] + document.discontinuous
            types.update(fragments[0].label for fragments in fragment_lists)
            standoff = "".join(
                _span_line(number, fragments, document.text)
                for number, fragments in enumerate(fragment_lists, start=1)
            )
            if parsed.is_annotated and not standoff:
                standoff = "\n"
            yield f"{name}.txt", document.text
            yield f"{name}.ann", standoff
        entities = "".join(f"{name}\n" for name in sorted(types))
        yield "annotation.conf", f"[entities]\n{entities}[relations]\n[events]\n[attributes]\n"


def _parse_standoff(standoff: str, path: Path) -> tuple[list[_SpanLine], Counter[str]]:
    """Return the spans in an .ann file, and how many annotations of each other kind it has."""
    span_lines = []
    left_out: Counter[str] = Counter()
    # A span's text may have a carriage return in it, so that alone ends a line only in old files.
    line_ending = "\n" if "\n" in standoff else "\r"
    for number, line in enumerate(map(str.strip, standoff.split(line_ending)), start=1):
        place = f"{path}, line {number}"
        span = _SPAN_LINE.fullmatch(line)
        if span:
            offsets = sorted([*map(int, pair.split())] for pair in span["offsets"].split(";"))
            fragments = [RawSpan(start, end, span["label"]) for start, end in offsets]
            quoted = span["text"] and span["text"].split("\t")[0]
            span_lines.append(_SpanLine(place, fragments, quoted))
        elif line[:1] in _OTHER_KINDS and "\t" in line:
            left_out[_OTHER_KINDS[line[0]]] += 1
        elif line:
            raise InputError(f"{place}: this is not an annotation in brat's format")
    return span_lines, left_out


def _placed_fragments(text: str, lines: list[_SpanLine]) -> Iterator[list[TextSpan]]:
    """Yield each line's fragments. All the lines together show what the offsets count."""
    fragments = [fragment for line in lines for fragment in _quoted_fragments(line)]
    try:
        placed = iter(placed_spans(text, fragments, OffsetUnit(CODE_POINTS)))
    except InputError as error:
        misfit = next((line for line in lines if not _fits(line, text)), lines[0])
        raise InputError(f"{misfit.place}: {error}") from None
    for line in lines:
        yield [next(placed) for _ in line.fragments]


def _quoted_fragments(line: _SpanLine) -> list[RawSpan]:
    """Return each fragment with its share of the line's text, which has a space between them."""
    if len(line.fragments) == 1:
        return [line.fragments[0]._replace(quoted=line.quoted)]
    lengths = [fragment.end - fragment.start for fragment in line.fragments]
    if line.quoted is None or len(line.quoted) != sum(lengths) + len(lengths) - 1:
        return line.fragments
    fragments = []
    start = 0
    for fragment, length in zip(line.fragments, lengths, strict=True):
        fragments.append(fragment._replace(quoted=line.quoted[start : start + length]))
        start += length + len(" ")
    return fragments


def _fits(line: _SpanLine, text: str) -> bool:
    """Tell whether a line's offsets, taken as characters, cover the text that it quotes."""
    if any(fragment.end > len(text) for fragment in line.fragments):
        return False
    covered = [text[fragment.start : fragment.end] for fragment in line.fragments]
    return all(map(str.strip, covered)) and matches_quotation(" ".join(covered), line.quoted)


def _span_line(number: int, fragments: list[TextSpan], text: str) -> str:
    """Return a span's line for an .ann file, with a fragment for each line that it is on."""
    label = fragments[0].label
    if label.split() != [label]:
        raise InputError(
            f"brat cannot hold the label {label!r}, which has a space; convert to jsonl"
        )
    quotable = [
        match
        for fragment in fragments
        for match in _QUOTABLE.finditer(text, fragment.start, fragment.end)
        if match.group().strip()
    ]
    offsets = ";".join(f"{match.start()} {match.end()}" for match in quotable)
    quoted = " ".join(match.group() for match in quotable)
    return f"T{number}\t{label} {offsets}\t{quoted}\n"


def _file_names(documents: Sequence["ParsedDocument"]) -> list[str]:
    """Return the documents' ids if files of those names keep their order, and else numbers."""
    ids = [_stem_for(document.id) for document in documents]
    # Some file systems do not tell capitals from small letters.
    are_in_order = all(
        f"{earlier}.ann" < f"{later}.ann" and earlier.lower() != later.lower()
        for earlier, later in pairwise(ids)
    )
    if are_in_order and all(map(_SAFE_NAME.fullmatch, ids)):
        return ids
    width = len(str(len(ids)))
    return [
        f"{number:0{width}}-{id}" if _SAFE_NAME.fullmatch(id) else f"{number:0{width}}"
        for number, id in enumerate(ids, start=1)
    ]


def _stem_for(id: object) -> str:
    """Return an id as part of a file's name. That of a tagged file is its path."""
    if id is None:
        return ""
    return re.sub(r"[/\\]", "-", str(id).removesuffix(".txt").lstrip("./\\"))
