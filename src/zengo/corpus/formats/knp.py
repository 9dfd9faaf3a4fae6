"""Kyoto University's KNP format: a morpheme a line, among lines that open phrases."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.document import Document
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, with_text

#: The fields of a morpheme, in the order of MeCab's JUMAN dictionary.
_FIELDS = "pos", "pos2", "conjugation_type", "conjugation_form", "lemma", "reading"
#: A tagger's extra input columns, by their names in a JUMAN dictionary.
INPUT_FIELDS = "pos", "pos2", "conjugation_form"
_LABEL_KINDS = "bunsetsu", "ne"

_WORD = r"(?:\\ |\S|\u3000)+"
_MORPHEME = re.compile(
    rf"(?P<surface>{_WORD}) (?P<reading>{_WORD}) (?P<lemma>{_WORD}) (?P<pos>\S+) \d+ (?P<pos2>\S+) "
    r"\d+ (?P<conjugation_type>\S+) \d+ (?P<conjugation_form>\S+) \d+(?P<notes>.*)",
    re.ASCII,
)
_ESCAPED_SPACE = re.compile(r"\\[ ␣]")
#: A line that opens a bunsetsu has the mark "*", and one that opens a basic phrase "+".
_PHRASE = re.compile(r"(?P<mark>[*+]) (?:\d+ )?-?\d+[DPIA]\b")
_MORPHEME_ENTITY = re.compile(r"<NE:(\w+):(head|middle|tail|single)>")
_PHRASE_ENTITY = re.compile(r"<NE:(\w+):([^>]+)>")
#: A quoted entity may have full-width forms of the ASCII characters in its morphemes.
_TO_HALF_WIDTH = {code + ord("！") - ord("!"): code for code in range(ord("!"), ord("~") + 1)}
#: These open a comment, and another reading of the last morpheme.
_PASSED_OVER = "#", "@ "
_SENTENCE_END = re.compile(r"(?m)^EOS[ \t]*\n")
_SENTENCE_ID = re.compile(r"# S-ID:(?P<document>\S+?)-\d+(?:-\d+)?(?:\s|$)")

#: To recognise a file: a morpheme on any of its first lines, or else MeCab's first sentence.
_ANY_MORPHEME = re.compile(r"(?m)^(?:(?:\\ |[^ \n])+ ){3}(?:[^ \n]+ \d+(?: |$)){4}")
_MECAB_SENTENCE = re.compile(r"(?:EOS\n)*(?:[^\t\n]+\t[^\t\n]+\n)+EOS\s")
_SAMPLE_CHARACTERS = 4000


class _Phrase(NamedTuple):
    """A line that opens a phrase, and the number of the phrase's first morpheme."""

    mark: str
    first: int
    line: str


class _Entity(NamedTuple):
    """A named entity, at offsets into its sentence's joined surfaces."""

    start: int
    end: int
    label: str


@dataclass
class KnpSentence:
    """One sentence. Its first four lists have a value for each morpheme."""

    surfaces: list[str] = field(default_factory=list)
    #: Each morpheme's part of speech and so on, in the order of `_FIELDS`.
    fields: list[tuple[str, ...]] = field(default_factory=list)
    #: The number of each morpheme's line, and what follows its fields there.
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The id of its document, if its own id shows that.
    document: str | None = None
    phrases: list[_Phrase] = field(default_factory=list)

    def add_morpheme(self, morpheme: re.Match[str], line: int) -> None:
        """Add the morpheme that was matched on a line."""
        surface, reading, lemma, *tags, notes = morpheme.groups()
        self.surfaces.append(_unescaped(surface))
        self.fields.append((*tags, _unescaped(lemma), _unescaped(reading)))
        self.lines.append(line)
        self.notes.append(notes)

    def input_columns(self) -> list[list[str]]:
        """Return a column for each of the `INPUT_FIELDS`."""
        numbers = map(_FIELDS.index, INPUT_FIELDS)
        return [[fields[number] for fields in self.fields] for number in numbers]

    def bunsetsu_labels(self) -> list[str]:
        """Return a label for each morpheme, with a span for each bunsetsu."""
        firsts = {0, *(phrase.first for phrase in self.phrases if phrase.mark == "*")}
        return ["B-bunsetsu" if n in firsts else "I-bunsetsu" for n in range(len(self.surfaces))]

    def entities(self, place: Callable[[int], str]) -> list[_Entity]:
        """Return the named entities. `place` names a line for a message.

        A phrase's tag quotes an entity that ends there, which may be part of a morpheme. The tags
        of morphemes add any entity that no phrase has.
        """
        edges = [0, *accumulate(map(len, self.surfaces))]
        quoted = list(self._entities_of_phrases(edges, place))
        others = [
            entity
            for entity in self._entities_of_morphemes(edges)
            if not any(each.start < entity.end and entity.start < each.end for each in quoted)
        ]
        return sorted(quoted + others)

    def _entities_of_phrases(
        self, edges: list[int], place: Callable[[int], str]
    ) -> Iterator[_Entity]:
        text = "".join(self.surfaces).translate(_TO_HALF_WIDTH)
        morpheme_count = len(self.surfaces)
        phrases = [phrase for phrase in self.phrases if phrase.mark == "+"]
        bounds = [*(phrase.first for phrase in phrases), morpheme_count]
        for phrase, (first, last) in zip(phrases, pairwise(bounds), strict=True):
            for label, quoted in _PHRASE_ENTITY.findall(phrase.line):
                name = quoted.translate(_TO_HALF_WIDTH)
                # It should end within the phrase. Failing that, it may start anywhere up to there.
                start = text.rfind(name, max(edges[first] + 1 - len(name), 0), edges[last])
                if start < 0:
                    start = text.rfind(name, 0, edges[last] + len(name))
                if start >= 0:
                    yield _Entity(start, start + len(name), label)
                elif not any(f"<NE:{label}:" in notes for notes in self.notes[first:last]):
                    line = self.lines[min(first, morpheme_count - 1)]
                    raise InputError(
                        f"{place(line)}: the entity {quoted!r} is not in this sentence"
                    )

    def _entities_of_morphemes(self, edges: list[int]) -> list[_Entity]:
        entities: list[_Entity] = []
        for notes, (start, end) in zip(self.notes, pairwise(edges), strict=True):
            tag = _MORPHEME_ENTITY.search(notes)
            if tag is None:
                continue
            label, position = tag.groups()
            adjoins = bool(entities) and entities[-1].end == start and entities[-1].label == label
            if adjoins and position in ("middle", "tail"):
                start = entities.pop().start
            entities.append(_Entity(start, end, label))
        return entities


def knp_sentences(
    lines: Iterable[tuple[int, str]], place: Callable[[int], str]
) -> Iterator[KnpSentence]:
    """Yield the sentences in some numbered lines. `place` names a line for a message."""
    sentence = KnpSentence()
    for number, line in lines:
        if morpheme := _MORPHEME.match(line):
            sentence.add_morpheme(morpheme, number)
        elif phrase := _PHRASE.match(line):
            sentence.phrases.append(_Phrase(phrase["mark"], len(sentence.surfaces), line))
        elif sentence_id := _SENTENCE_ID.match(line):
            sentence.document = sentence_id["document"]
        elif line.strip() == "EOS":
            if sentence.surfaces:
                yield sentence
            sentence = KnpSentence()
        elif line.strip() and not line.lstrip("\ufeff").startswith(_PASSED_OVER):
            raise InputError(f"{place(number)}: this is not a KNP morpheme of 11 fields or more")
    if sentence.surfaces:
        yield sentence


def is_knp(head: Head) -> bool:
    """Tell whether a file is named as KNP, or has its morphemes and the end of a sentence."""
    if head.has_suffix(".knp"):
        return True
    return "\nEOS" in head.text and bool(_ANY_MORPHEME.search(head.text[:_SAMPLE_CHARACTERS]))


def is_analyser_output(head: Head) -> bool:
    """Tell whether a file is Japanese that has been analysed, by MeCab or by KNP."""
    return bool(_MECAB_SENTENCE.match(head.text + "\n")) or is_knp(head)


class Knp(Format):
    """For taggers: words with their `INPUT_FIELDS`, labelled as bunsetsu or as named entities."""

    name = "knp"
    inputs = 1 + len(INPUT_FIELDS)

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file `is_knp`."""
        return is_knp(head)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        remembered = options.layout.column if options.layout.column in _LABEL_KINDS else None
        self._label_kind = (options.column or remembered or "bunsetsu").lower()
        if self._label_kind not in _LABEL_KINDS:
            raise InputError(
                f"{head.name}: the --column of KNP is bunsetsu or ne, not {self._label_kind!r}"
            )
        if options.predicted:
            raise InputError(f"{head.name}: a KNP file holds no predictions")
        self._reads_labels = options.labelled is not False
        self.description = (
            f"KNP, morphemes with their parts of speech, labels from {self._label_kind}"
        )
        self.layout = ColumnLayout(column=self._label_kind)

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the end of the last line that says EOS."""
        return max((line.end() for line in _SENTENCE_END.finditer(text)), default=0)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a record for each sentence. One with entities is a text with spans."""
        parsed = ParsedChunk()
        document_id = None
        for sentence in knp_sentences(enumerate(chunk.text_lines()), chunk.place):
            if sentence.document not in (None, document_id):
                document_id = sentence.document
                parsed.document_ids[len(parsed.records)] = document_id
            place = chunk.place(sentence.lines[0])
            parsed.records.append(Record(self._item_of(sentence, chunk), place))
        return parsed

    def _item_of(self, knp: KnpSentence, chunk: Chunk) -> Sentence | Document:
        sentence = with_text(Sentence(knp.surfaces, columns=knp.input_columns()), space="")
        if not self._reads_labels:
            return sentence
        if self._label_kind == "bunsetsu":
            sentence.labels = knp.bunsetsu_labels()
            return sentence
        text = "".join(knp.surfaces)
        spans = knp.entities(chunk.place)
        document = Document(text, spans, tokens=sentence.offsets, sentences=[(0, len(text))])
        document.columns = sentence.columns
        return document


def _unescaped(word: str) -> str:
    return _ESCAPED_SPACE.sub(" ", word) if "\\" in word else word
