"""`GoldCorpus`: analysed sentences as arrays, whatever format they came in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.morph.dictionary.features import BLANK, FieldNames, tag_length

#: The parts of a tag that are filled, from the coarsest to the finest.
Tag = tuple[str, ...]
#: The fields of CoNLL-U. Its XPOS has a tag's parts joined by hyphens, and may stop short.
CONLLU_FIELDS = "xpos", "lemma"

_EMPTY_TAG_PARTS = BLANK, "", "_"
_SKIPPED_SPACES = " \t"  # An analyser gives no word for these.


class GoldWord(NamedTuple):
    """A word as a corpus has it, with any spaces that follow it."""

    surface: str
    fields: tuple[str, ...]
    spaces_after: str = ""


class WordType(NamedTuple):
    """What all the occurrences of one word have in common."""

    surface: str
    fields: tuple[str, ...]


class Morphology(NamedTuple):
    """What a word's fields say, in a form that does not depend on their layout."""

    tag: Tag
    lemma: str
    reading: str

    @classmethod
    def of(cls, fields: Sequence[str], names: FieldNames) -> Self:
        """Interpret fields that have these names."""
        parts = [part for field in fields[: tag_length(names)] for part in field.split("-")]
        by_name = dict(zip(names, fields, strict=False))
        return cls(
            tag=tuple(part for part in parts if part not in _EMPTY_TAG_PARTS),
            lemma=by_name.get("lemma", BLANK),
            reading=by_name.get("reading", BLANK),
        )


def is_prefix(short_tag: Tag, tag: Tag) -> bool:
    """Return whether a tag starts with all the parts of another."""
    return tag[: len(short_tag)] == short_tag


@dataclass(frozen=True)
class GoldCorpus:
    """Sentence s is `texts[s]`, and has the words `bounds[s]:bounds[s + 1]`.

    Word w is `text[starts[w]:ends[w]]`, and an occurrence of `types[type_ids[w]]`.
    """

    texts: list[str]
    bounds: Array
    starts: Array
    ends: Array
    type_ids: Array
    types: list[WordType]
    #: None if the fields are laid out as the dictionary's are.
    field_names: FieldNames | None

    @property
    def n_words(self) -> int:
        """The number of words in all the sentences."""
        return len(self.type_ids)

    def morphologies(self, dictionary_names: FieldNames) -> list[Morphology]:
        """Return the morphology of each word type."""
        names = self.field_names or dictionary_names
        return [Morphology.of(word_type.fields, names) for word_type in self.types]

    def tag_matches(self, gold_tag: Tag, tag: Tag) -> bool:
        """Return whether a tag is right for a word to which this corpus gives the gold one."""
        if self.field_names == CONLLU_FIELDS:
            return is_prefix(gold_tag, tag)
        return gold_tag == tag

    def in_form(self, form: Callable[[str], str]) -> "GoldCorpus":
        """Return the corpus with each word in another form. One that becomes spaces is dropped."""
        builder = GoldBuilder()
        for text, (first, end) in zip(self.texts, pairwise(self.bounds), strict=True):
            next_starts = [*self.starts[first + 1 : end], len(text)]
            words = []
            for word, next_start in zip(range(first, end), next_starts, strict=True):
                surface, fields = self.types[self.type_ids[word]]
                new_surface = form(surface).strip(" ") or " "
                words.append(GoldWord(new_surface, fields, text[self.ends[word] : next_start]))
            builder.add(words)
        if not builder.n_sentences:
            raise InputError("the corpus has nothing but spaces")
        return builder.corpus(self.field_names)


class GoldBuilder:
    """Gathers sentences into a `GoldCorpus`."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._lengths: list[int] = []
        self._words: list[tuple[int, int, int]] = []  # Each one's start, end and type id.
        self._type_ids: dict[tuple[str, tuple[str, ...]], int] = {}

    @property
    def n_sentences(self) -> int:
        """The number of sentences that have been added."""
        return len(self._texts)

    def add(self, words: list[GoldWord]) -> None:
        """Add a sentence, unless it has nothing but spaces."""
        text = ""
        n_words_before = len(self._words)
        for surface, fields, spaces_after in words:
            if surface.strip(_SKIPPED_SPACES):
                type_id = self._type_ids.setdefault((surface, fields), len(self._type_ids))
                self._words.append((len(text), len(text) + len(surface), type_id))
            text += surface + spaces_after
        length = len(self._words) - n_words_before
        if length:
            self._texts.append(text.rstrip(_SKIPPED_SPACES))
            self._lengths.append(length)

    def corpus(self, field_names: FieldNames | None) -> GoldCorpus:
        """Return the sentences that have been added."""
        starts, ends, type_ids = np.array(self._words).T
        return GoldCorpus(
            texts=self._texts,
            bounds=bounds_of(self._lengths),
            starts=starts,
            ends=ends,
            type_ids=type_ids,
            types=[WordType(surface, fields) for surface, fields in self._type_ids],
            field_names=field_names,
        )
