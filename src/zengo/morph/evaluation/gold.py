"""Corpora of analysed sentences: KNP, MeCab's output and CoNLL-U."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.corpus.detect.kinds import is_conllu, is_knp
from zengo.corpus.detect.treebanks import STANDARD
from zengo.corpus.files import Encoding, files_of, paths_in
from zengo.corpus.formats.knp import knp_sentences
from zengo.corpus.opening import corpus_name
from zengo.corpus.source import Source
from zengo.corpus.summary import LOGGER
from zengo.morph.dictionary.features import BLANK, JUMAN, Names, split_fields, tag_size

Fields = tuple[str, ...]
#: CoNLL-U's XPOS has a tag's parts joined by hyphens, and may stop short of the last.
XPOS = "xpos", "lemma"
_FORMATS: dict[Names | None, str] = {
    XPOS: "CoNLL-U, with XPOS and lemmas",
    JUMAN: "KNP",
    None: "MeCab's output",
}


class _Word(NamedTuple):
    surface: str
    fields: Fields
    after: str = ""


class Reading(NamedTuple):
    """What fields say, in a form that does not depend on their layout."""

    tag: Fields
    lemma: str
    reading: str

    @classmethod
    def of(cls, fields: Sequence[str], names: Names) -> Self:
        parts = (part for x in fields[: tag_size(names)] for part in x.split("-"))
        named = dict(zip(names, fields, strict=False))
        tag = tuple(part for part in parts if part not in (BLANK, "", "_"))
        return cls(tag, named.get("lemma", BLANK), named.get("reading", BLANK))

    def allows(self, tag: Fields, partial: bool) -> bool:
        return self.tag == (tag[: len(self.tag)] if partial else tag)


@dataclass(frozen=True)
class Gold:
    """Sentence s has the words `bounds[s]:bounds[s + 1]`. Word w is `text[starts[w]:ends[w]]`,
    with the surface and fields `kinds[ids[w]]`."""

    texts: list[str]
    bounds: Array
    starts: Array
    ends: Array
    ids: Array
    kinds: list[tuple[str, Fields]]
    #: Of the fields; None if they are laid out as the dictionary's are.
    names: Names | None

    @property
    def partial(self) -> bool:
        return self.names == XPOS

    def readings(self, names: Names) -> list[Reading]:
        return [Reading.of(fields, self.names or names) for _, fields in self.kinds]

    def respelt(self, form: Callable[[str], str]) -> "Gold":
        """Return the corpus with each word in another form. One that becomes spaces is dropped."""
        builder = _Builder()
        for text, (first, last) in zip(self.texts, pairwise(self.bounds), strict=True):
            gaps = zip(self.ends[first:last], [*self.starts[first + 1 : last], None], strict=True)
            words = []
            for kind, (end, following) in zip(self.ids[first:last], gaps, strict=True):
                surface, fields = self.kinds[kind]
                words.append(_Word(form(surface).strip(" ") or " ", fields, text[end:following]))
            builder.add(words)
        if not builder.texts:
            raise InputError("the corpus has nothing but spaces")
        return builder.gold(self.names)

    @classmethod
    def of(cls, given: Any, encoding: Encoding = "utf-8") -> "Gold":
        """From a file, a folder of files or a list of those."""
        if isinstance(given, Gold):
            return given
        paths = paths_in(given)
        builder, layouts = _Builder(), set()
        for path in (path for each in paths for path in files_of(each)):
            with Source(path, encoding) as source:
                names, sentences = _sentences(source)
                for words in sentences:
                    if builder.add(words):
                        layouts.add(names)
        if len(layouts) != 1:
            cause = (
                "the files are in different formats"
                if layouts
                else "there are no analysed sentences"
            )
            raise InputError(f"{', '.join(map(str, paths[:3]))}: {cause}")
        names = layouts.pop()
        sizes = f"{len(builder.texts):,} sentences, {len(builder.places):,} words"
        LOGGER.info("read %s as %s; %s", corpus_name(paths), _FORMATS[names], sizes)
        return builder.gold(names)


class _Builder:
    """Gathers sentences into a `Gold`."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.places: list[tuple[int, int, int]] = []
        self._counts: list[int] = []
        self._kinds: dict[tuple[str, Fields], int] = {}

    def add(self, words: list[_Word]) -> bool:
        """Add a sentence if it has any word, and return whether it did."""
        text, before = "", len(self.places)
        for surface, fields, after in words:
            if surface.strip(" \t"):  # An analyser gives no word for spaces.
                kind = self._kinds.setdefault((surface, fields), len(self._kinds))
                self.places.append((len(text), len(text) + len(surface), kind))
            text += surface + after
        if len(self.places) == before:
            return False
        self.texts.append(text.rstrip(" \t"))
        self._counts.append(len(self.places) - before)
        return True

    def gold(self, names: Names | None) -> Gold:
        starts, ends, ids = np.array(self.places).T
        return Gold(self.texts, bounds_of(self._counts), starts, ends, ids, [*self._kinds], names)


def _sentences(source: Source) -> tuple[Names | None, Iterator[list[_Word]]]:
    head = source.head()
    if is_conllu(head):
        return XPOS, _conllu(source)
    if is_knp(head):
        read = knp_sentences(source.lines(), source.place)
        return JUMAN, ([*map(_Word, sentence.surfaces, sentence.fields)] for sentence in read)
    return None, _mecab(source)


def _mecab(source: Source) -> Iterator[list[_Word]]:
    words: list[_Word] = []
    for number, line in source.lines():
        surface, *features = line.rstrip(" \t").split("\t")
        if len(features) == 1 and surface:
            words.append(_Word(surface, tuple(split_fields(features[0]))))
        elif surface in ("EOS", "") and not features:
            yield words
            words = []
        else:
            wanted = "a word, a tab and its features, as mecab -O '' writes them"
            raise InputError(f"{source.place(number)}: this is not KNP, CoNLL-U, or {wanted}")
    yield words


def _conllu(source: Source) -> Iterator[list[_Word]]:
    words: list[_Word] = []
    for number, line in source.lines():
        fields = line.strip(" \t").split("\t")
        if fields[0] in ("", "1"):
            yield words
            words = []
        if fields[0].isdecimal():
            if len(fields) != len(STANDARD):
                found = f"{len(fields)} tab-separated field(s)"
                raise InputError(
                    f"{source.place(number)}: {found} where CoNLL-U has {len(STANDARD)}"
                )
            named = dict(zip(STANDARD, fields, strict=True))
            after = "" if "SpaceAfter=No" in named["misc"] else " "
            words.append(_Word(named["form"], (named["xpos"], named["lemma"]), after))
    yield words
