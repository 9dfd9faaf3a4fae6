"""brat's standoff format: each text in a .txt file, and its spans in an .ann file beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect.offsets import CODE_POINTS, GivenSpan, Unit, agrees, placed_spans
from zengo.corpus.document import Document, TextSpan
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import BYTE_ORDER_MARK, Chunk, Head, read_text
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage

_SPAN = re.compile(
    r"T\S*\s+(\S+)\s+(\d{1,12} +\d{1,12}(?:; *\d{1,12} +\d{1,12})*)(?:\s(.*))?", re.DOTALL
)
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
_WITHIN_LINE = re.compile(r"[^\r\n\t]+")
_SAFE_NAME = re.compile(r"\w[\w.-]{0,100}")


class _Line(NamedTuple):
    place: str
    fragments: list[GivenSpan]
    quoted: str | None


class Brat(Format):
    """An .ann file that is missing or has no bytes means that no one has annotated the text.

    brat makes such a file as soon as a text is opened. One with only a blank line in it means
    that the text has no spans.
    """

    name = "brat"
    description = "brat, a sentence on each line of the text"
    opens_own_files = True
    writes_folder = True

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self.require_token_labels(head, options)
        self._encoding = options.encoding
        self._labelled = options.labelled is not False

    def parse(self, chunk: Chunk) -> ParsedChunk:
        path = Path(chunk.source)
        spans_path = path.with_suffix(".ann")
        text = read_text(path.with_suffix(".txt"), self._encoding).removeprefix(BYTE_ORDER_MARK)
        has_spans = self._labelled and spans_path.exists()
        standoff = (
            read_text(spans_path, self._encoding).removeprefix(BYTE_ORDER_MARK) if has_spans else ""
        )
        document = Document(text, id=path.stem, complete=bool(standoff))
        left_out = Counter[str]()
        for fragments in _placed(text, list(_lines(standoff, spans_path, left_out))):
            # brat also breaks a span into fragments wherever it crosses the end of a line.
            if all(not text[a.end : b.start].strip() for a, b in pairwise(fragments)):
                start, end = fragments[0].start, max(fragment.end for fragment in fragments)
                document.spans.append(
                    TextSpan(start, end, fragments[0].label, None, text[start:end])
                )
            else:
                document.discontinuous.append(fragments)
        document.spans.sort(key=lambda span: span[:3])
        record = Record(
            document, chunk.source, unused=None if standoff else UNANNOTATED, id=path.stem
        )
        return ParsedChunk(records=[record], left_out=left_out)

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        types: set[str] = set()
        for name, passage in zip(_file_names(passages), passages, strict=True):
            document = passage.document()
            if passage.is_annotated:
                passage.require_complete()
            spans = [*([span] for span in document.spans), *document.discontinuous]
            lines = [_span_line(number, x, document.text) for number, x in enumerate(spans, 1)]
            types.update(fragments[0].label for fragments in spans)
            yield f"{name}.txt", document.text
            yield f"{name}.ann", "".join(lines) or ("\n" if passage.is_annotated else "")
        entities = "".join(f"{name}\n" for name in sorted(types))
        yield "annotation.conf", f"[entities]\n{entities}[relations]\n[events]\n[attributes]\n"


def _lines(standoff: str, path: Path, left_out: Counter[str]) -> Iterator[_Line]:
    # A span's text may have a carriage return in it, so that alone ends a line only in old files.
    for number, line in enumerate(standoff.split("\n" if "\n" in standoff else "\r"), 1):
        line = line.strip()
        if found := _SPAN.fullmatch(line):
            pairs = sorted([*map(int, pair.split())] for pair in found[2].split(";"))
            fragments = [GivenSpan(start, end, found[1]) for start, end in pairs]
            yield _Line(f"{path}, line {number}", fragments, found[3] and found[3].split("\t")[0])
        elif line[:1] in _OTHER_KINDS and "\t" in line:
            left_out[_OTHER_KINDS[line[0]]] += 1
        elif line:
            raise InputError(f"{path}, line {number}: this is not an annotation in brat's format")


def _placed(text: str, lines: list[_Line]) -> Iterator[list[TextSpan]]:
    """Yield each line's fragments. All the lines together show what the offsets count."""
    given = [fragment for line in lines for fragment in _with_quotations(line)]
    try:
        placed = iter(placed_spans(text, given, Unit(CODE_POINTS)))
    except InputError as error:
        raise InputError(f"{_first_misfit(text, lines).place}: {error}") from None
    for line in lines:
        yield [next(placed) for _ in line.fragments]


def _with_quotations(line: _Line) -> Iterator[GivenSpan]:
    """Yield each fragment with its part of the line's text, which has a space between them."""
    lengths = [fragment.end - fragment.start for fragment in line.fragments]
    quoted, at = line.quoted, 0
    if len(lengths) > 1 and len(quoted or "") != sum(lengths) + len(lengths) - 1:
        quoted = None
    for fragment, length in zip(line.fragments, lengths, strict=True):
        yield fragment._replace(
            quoted=quoted and (quoted if len(lengths) == 1 else quoted[at : at + length])
        )
        at += length + 1


def _first_misfit(text: str, lines: list[_Line]) -> _Line:
    for line in lines:
        found = [text[span.start : span.end] for span in line.fragments]
        in_range = all(span.end <= len(text) for span in line.fragments)
        if not (in_range and all(map(str.strip, found)) and agrees(line.quoted, " ".join(found))):
            return line
    return lines[0]


def _span_line(number: int, fragments: list[TextSpan], text: str) -> str:
    label = fragments[0].label
    if label.split() != [label]:
        raise InputError(
            f"brat cannot hold the label {label!r}, which has a space; convert to jsonl"
        )
    pieces = [x for span in fragments for x in _WITHIN_LINE.finditer(text, span.start, span.end)]
    pieces = [piece for piece in pieces if piece[0].strip()]
    offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
    return f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"


def _file_names(passages: Sequence["Passage"]) -> list[str]:
    """Return the documents' ids if files of those names keep their order, and else numbers."""
    names = ["" if passage.id is None else str(passage.id) for passage in passages]
    in_order = all(f"{a}.ann" < f"{b}.ann" and a.lower() != b.lower() for a, b in pairwise(names))
    if in_order and all(map(_SAFE_NAME.fullmatch, names)):
        return names
    width = len(str(len(names)))
    return [
        f"{number:0{width}}" + (f"-{name}" if _SAFE_NAME.fullmatch(name) else "")
        for number, name in enumerate(names, 1)
    ]
