"""An entry's features, which are a row of CSV, and what their fields are called."""

import csv
import functools
import re
from collections.abc import Iterable
from typing import Any, ClassVar

FieldNames = tuple[str, ...]
#: The value of a field that does not apply.
BLANK = "*"

_TAG = "pos", "pos2", "pos3", "pos4", "conjugation_type", "conjugation_form"
IPADIC = (*_TAG, "lemma", "reading", "pronunciation")
JUMAN = ("pos", "pos2", "conjugation_type", "conjugation_form", "lemma", "reading", "notes")

_UNIDIC_CORE = (
    *_TAG,
    "lemma_reading",
    "lemma",
    "written",
    "pronunciation",
    "written_base",
    "pronunciation_base",
    "origin",
    "initial_type",
    "initial_form",
    "final_type",
    "final_form",
)
_UNIDIC_KANA = "reading", "reading_base", "form", "form_base"
_UNIDIC_CONNECTIONS = "initial_connection", "final_connection"
_UNIDIC_ACCENT = "accent_type", "accent_connection", "accent_change"
#: The shortest UniDic has no field of kana, so its pronunciation serves as the reading.
_UNIDIC_17 = tuple("reading" if name == "pronunciation" else name for name in _UNIDIC_CORE)
_UNIDIC_26 = (*_UNIDIC_CORE, *_UNIDIC_KANA, *_UNIDIC_CONNECTIONS, *_UNIDIC_ACCENT)
_UNIDIC_29 = (
    *_UNIDIC_CORE,
    *_UNIDIC_CONNECTIONS,
    "type",
    *_UNIDIC_KANA,
    *_UNIDIC_ACCENT,
    "lid",
    "lemma_id",
)
#: Dictionaries do not name their fields, but the number of fields tells the family.
_FAMILIES = {len(names): names for names in (JUMAN, IPADIC, _UNIDIC_17, _UNIDIC_26, _UNIDIC_29)}
_NEEDS_QUOTES = re.compile('[,"]')


def field_names_for(count: int) -> FieldNames:
    """Return the names of the fields of a dictionary whose entries have so many."""
    return _FAMILIES.get(count, ("pos",))


def tag_length(names: FieldNames) -> int:
    """Return how many leading fields make the tag: the part of speech and the conjugation."""
    for position, name in enumerate(names):
        if name.startswith("lemma"):
            return position
    return len(names)


def split_fields(features: str) -> list[str]:
    """Return the fields of a row of CSV. If its quotes are unsound, every comma splits it."""
    if '"' not in features:
        return features.split(",")
    try:
        return next(csv.reader([features]))
    except csv.Error:
        return features.split(",")


def join_fields(fields: Iterable[str]) -> str:
    """Return fields as a row of CSV."""
    return ",".join(map(_quoted, fields))


def _quoted(field: str) -> str:
    if not _NEEDS_QUOTES.search(field):
        return field
    return '"' + field.replace('"', '""') + '"'


class WordFeatures(tuple[str, ...]):
    """The fields of a word's features, as a tuple of strings that also have names.

    Attributes
    ----------
    names : tuple of str
        The name of each field. An unknown word may have fewer fields than names.
    unknown : bool
        Whether these are the features of an unknown word.

    Examples
    --------
    >>> import zengo
    >>> features = zengo.Analyzer()("犬")[0].features
    >>> features[:3]
    ('名詞', '一般', '*')
    >>> features.get("reading"), features.get("pos3")
    ('イヌ', None)
    """

    __slots__ = ()
    names: ClassVar[FieldNames] = ()
    unknown: ClassVar[bool] = False

    def get(self, name: str) -> str | None:
        """Return a field by its name.

        Parameters
        ----------
        name : str
            One of `names`, such as "pos2" or "lemma".

        Returns
        -------
        str or None
            The field, or None if it is missing, empty or an asterisk.
        """
        if name not in self.names:
            return None
        position = self.names.index(name)
        if position >= len(self) or self[position] in (BLANK, ""):
            return None
        return self[position]

    def named(self) -> dict[str, str | None]:
        """Return every field by its name.

        Returns
        -------
        dict of str to str or None
            What `get` returns for each of `names`, and always for "lemma" and "reading".
        """
        return {name: self.get(name) for name in (*self.names, "lemma", "reading")}

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle_features, (self.names, self.unknown, tuple(self))


@functools.cache
def features_class(names: FieldNames, unknown: bool) -> type[WordFeatures]:
    """Return a subclass that holds the names, so that each entry costs no more than a tuple."""
    attributes = {"__slots__": (), "names": names, "unknown": unknown}
    return type(WordFeatures.__name__, (WordFeatures,), attributes)


def unpickle_features(names: FieldNames, unknown: bool, fields: tuple[str, ...]) -> WordFeatures:
    """Return pickled features, whose class has no name by which pickle could find it."""
    return features_class(names, unknown)(fields)
