"""Kyoto University's KNP format: a morpheme a line, among lines that open phrases."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from zengo.base.errors import InputError
from zengo.corpus.detect import kinds
from zengo.corpus.document import Document
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, with_text

#: A tagger's extra input columns, by their names in a JUMAN dictionary.
INPUT_FIELDS = "pos", "pos2", "conjugation_form"
COLUMNS = "bunsetsu", "ne"
_WORD = r"((?:\\ |\S|\u3000)+)"
_MORPHEME = re.compile(
    rf"{_WORD} {_WORD} {_WORD} (\S+) \d+ (\S+) \d+ (\S+) \d+ (\S+) \d+(.*)", re.ASCII
)
_PHRASE = re.compile(r"([*+]) (?:\d+ )?-?\d+[DPIA]\b")
_PLACE_IN_ENTITY = re.compile(r"<NE:(\w+):(head|middle|tail|single)>")
_ENTITY = re.compile(r"<NE:(\w+):([^>]+)>")
#: A quoted entity may have full-width forms of the ASCII characters in its morphemes.
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
#: These open a comment, and another reading of the last morpheme.
_PASSED_OVER = "#", "@ "
_END = re.compile(r"(?m)^EOS[ \t]*\n")
_DOCUMENT = re.compile(r"# S-ID:(\S+?)-\d+(?:-\d+)?(?:\s|$)")


@dataclass
class KnpSentence:
    surfaces: list[str] = field(default_factory=list)
    #: POS, sub-POS, conjugation type and form, lemma and reading: the order of MeCab's JUMAN.
    fields: list[tuple[str, ...]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    document: str | None = None
    #: Each phrase's mark ("*" or "+"), its first morpheme and its line.
    phrases: list[tuple[str, int, str]] = field(default_factory=list)

    def bunsetsu(self) -> list[str]:
        firsts = {0, *(first for mark, first, _ in self.phrases if mark == "*")}
        return ["B-bunsetsu" if n in firsts else "I-bunsetsu" for n in range(len(self.surfaces))]

    def entities(self, place: Callable[[int], str]) -> list[tuple[int, int, str]]:
        """Return the entities as offsets into the joined surfaces.

        A phrase's tag quotes an entity that ends there, which may be part of a morpheme. The tags
        of morphemes add any entity that no phrase has.
        """
        edges = [0, *accumulate(map(len, self.surfaces))]
        quoted = list(self._quoted_entities(edges, place))
        tagged = (
            entity
            for entity in self._tagged_entities(edges)
            if not any(start < entity[1] and entity[0] < end for start, end, _ in quoted)
        )
        return sorted([*quoted, *tagged])

    def _quoted_entities(
        self, edges: list[int], place: Callable[[int], str]
    ) -> Iterator[tuple[int, int, str]]:
        text, count = "".join(self.surfaces).translate(_NARROW), len(self.surfaces)
        basic = [(first, line) for mark, first, line in self.phrases if mark == "+"]
        for (first, line), (last, _) in zip(basic, [*basic[1:], (count, "")], strict=False):
            for kind, quoted in _ENTITY.findall(line):
                name = quoted.translate(_NARROW)
                start = text.rfind(name, max(edges[first] + 1 - len(name), 0), edges[last])
                start = start if start >= 0 else text.rfind(name, 0, edges[last] + len(name))
                if start >= 0:
                    yield start, start + len(name), kind
                elif not any(f"<NE:{kind}:" in note for note in self.notes[first:last]):
                    where = place(self.lines[min(first, count - 1)])
                    raise InputError(f"{where}: the entity {quoted!r} is not in this sentence")

    def _tagged_entities(self, edges: list[int]) -> list[tuple[int, int, str]]:
        entities: list[tuple[int, int, str]] = []
        for number, note in enumerate(self.notes):
            if found := _PLACE_IN_ENTITY.search(note):
                kind, position = found.groups()
                start = edges[number]
                if (
                    position in ("middle", "tail")
                    and entities
                    and entities[-1][1:] == (start, kind)
                ):
                    start = entities.pop()[0]
                entities.append((start, edges[number + 1], kind))
        return entities


def knp_sentences(
    lines: Iterable[tuple[int, str]], place: Callable[[int], str]
) -> Iterator[KnpSentence]:
    sentence = KnpSentence()
    for number, line in lines:
        if found := _MORPHEME.match(line):
            surface, reading, lemma = (
                re.sub(r"\\[ ␣]", " ", x) if "\\" in x else x for x in found.groups()[:3]
            )
            sentence.surfaces.append(surface)
            sentence.fields.append((*found.groups()[3:7], lemma, reading))
            sentence.lines.append(number)
            sentence.notes.append(found[8])
        elif found := _PHRASE.match(line):
            sentence.phrases.append((found[1], len(sentence.surfaces), line))
        elif found := _DOCUMENT.match(line):
            sentence.document = found[1]
        elif line.strip() == "EOS":
            if sentence.surfaces:
                yield sentence
            sentence = KnpSentence()
        elif line.strip() and not line.lstrip("\ufeff").startswith(_PASSED_OVER):
            raise InputError(f"{place(number)}: this is not a KNP morpheme of 11 fields or more")
    if sentence.surfaces:
        yield sentence


class Knp(Format):
    """For taggers: words with their INPUT_FIELDS, labelled as bunsetsu or as named entities."""

    name = "knp"
    inputs = 1 + len(INPUT_FIELDS)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        remembered = options.layout.column if options.layout.column in COLUMNS else None
        self._column = (options.column or remembered or COLUMNS[0]).lower()
        if self._column not in COLUMNS:
            raise InputError(
                f"{head.name}: the --column of KNP is bunsetsu or ne, not {self._column!r}"
            )
        if options.predicted:
            raise InputError(f"{head.name}: a KNP file holds no predictions")
        self._labelled = options.labelled is not False
        self.description = f"KNP, morphemes with their parts of speech, labels from {self._column}"
        self.layout = ColumnLayout(self._column)

    def boundary(self, text: str, opens_file: bool) -> int:
        return max((found.end() for found in _END.finditer(text)), default=0)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        block, document = ParsedChunk(), None
        for read in knp_sentences(enumerate(chunk.text_lines()), chunk.place):
            if read.document not in (None, document):
                document = block.documents[len(block.records)] = read.document
            block.records.append(Record(self._item(read, chunk), chunk.place(read.lines[0])))
        return block

    def _item(self, read: KnpSentence, chunk: Chunk) -> Sentence | Document:
        columns = [[fields[n] for fields in read.fields] for n in (0, 1, 3)]
        sentence = with_text(Sentence(read.surfaces, columns=columns), space="")
        if self._labelled and self._column == "ne":
            text = "".join(read.surfaces)
            spans = read.entities(chunk.place)
            document = Document(text, spans, tokens=sentence.offsets, sentences=[(0, len(text))])
            document.columns = columns
            return document
        sentence.labels = read.bunsetsu() if self._labelled else None
        return sentence


def is_analyser_output(head: Head) -> bool:
    return kinds.is_analysis(head)


is_knp = kinds.is_knp
