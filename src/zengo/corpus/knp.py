"""Kyoto University's KNP format: a morpheme a line, among lines that open phrases."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from zengo.base.errors import InputError
from zengo.corpus.block import Block, Request
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table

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


def looks_like_knp(head: str) -> bool:
    lines = [line for line in head[:4000].split("\n") if line.strip() and not line.startswith("# ")]
    return any(_MORPHEME.match(line) for line in lines[:3]) and bool(
        re.search(r"(?m)^EOS\s*$", head)
    )


@dataclass
class KnpSentence:
    surfaces: list[str] = field(default_factory=list)
    #: POS, sub-POS, conjugation type and form, lemma and reading: the order of MeCab's JUMAN.
    fields: list[tuple[str, ...]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Each phrase's mark ("*" or "+"), its first morpheme and its line.
    phrases: list[tuple[str, int, str]] = field(default_factory=list)

    def bunsetsu(self) -> list[str]:
        firsts = {0, *(first for mark, first, _ in self.phrases if mark == "*")}
        return ["B-bunsetsu" if n in firsts else "I-bunsetsu" for n in range(len(self.surfaces))]

    def entities(self, place: Callable[[int], str]) -> list[str]:
        """From the morphemes' own tags; or else from each phrase's, which quote an entity that
        ends there. One that covers part of a morpheme takes all of it."""
        own = [_PLACE_IN_ENTITY.search(note) for note in self.notes]
        if any(own):
            return [
                f"{'B' if x[2] in ('head', 'single') else 'I'}-{x[1]}" if x else "O" for x in own
            ]
        labels, text = ["O"] * len(own), "".join(self.surfaces)
        edges = [0, *accumulate(map(len, self.surfaces))]
        basic = [(first, line) for mark, first, line in self.phrases if mark == "+"]
        for (first, line), (last, _) in zip(basic, [*basic[1:], (len(own), "")], strict=False):
            for kind, name in _ENTITY.findall(line):
                start = text.rfind(name, max(edges[first] + 1 - len(name), 0), edges[last])
                start = start if start >= 0 else text.rfind(name, 0, edges[last] + len(name))
                if start < 0:
                    where = place(self.lines[min(first, len(own) - 1)])
                    raise InputError(f"{where}: the entity {name!r} is not in this sentence")
                opening = bisect_right(edges, start) - 1
                for n in range(opening, bisect_left(edges, start + len(name))):
                    labels[n] = f"{'B' if n == opening else 'I'}-{kind}"
        return labels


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
        elif line.strip() == "EOS":
            if sentence.surfaces:
                yield sentence
            sentence = KnpSentence()
        elif line.strip() and not line.lstrip("\ufeff").startswith(
            ("#", "@ ")
        ):  # "@" opens another reading.
            raise InputError(f"{place(number)}: this is not a KNP morpheme of 11 fields or more")
    if sentence.surfaces:
        yield sentence


class Knp:
    """For taggers: words with their INPUT_FIELDS, labelled as bunsetsu or as named entities."""

    def __init__(self, request: Request, source: str) -> None:
        self.column = (request.column or request.conllu_column or COLUMNS[0]).lower()
        if self.column not in COLUMNS:
            raise InputError(
                f"{source}: the --column of KNP is bunsetsu or ne, not {self.column!r}"
            )
        self._labelled = request.labelled is not False
        if request.predicted:
            raise InputError(f"{source}: a KNP file holds no predictions")

    def ends_sentence(self, line: str) -> bool:
        return line.strip() == "EOS"

    def parse(self, chunk: Chunk) -> Block:
        place, sentences, lines = chunk._replace(data=b"").place, [], []
        for read in knp_sentences(enumerate(chunk.data.decode().split("\n")), place):
            labels = read.entities(place) if self.column == "ne" else read.bunsetsu()
            columns = [[fields[n] for fields in read.fields] for n in (0, 1, 3)]
            sentences.append(Sentence(read.surfaces, labels if self._labelled else None, columns))
            lines.append(read.lines[0])
        return Block(Table.of(sentences, lambda s: place(lines[s])), parsed=sentences)
