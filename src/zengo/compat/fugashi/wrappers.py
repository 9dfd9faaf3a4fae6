"""Wrappers, which make a node's `feature` from the fields of its features."""

import sys
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

from zengo.morph.dictionary.features import split_fields

#: A function that is called with the fields.
Wrapper = Callable[..., Any]


def make_tuple(*args: Any) -> tuple[Any, ...]:
    """Return the arguments as a tuple. This is the default wrapper of features.

    Parameters
    ----------
    *args : str
        The fields of a word's features.

    Returns
    -------
    tuple
        The same fields.
    """
    return args


def create_feature_wrapper(name: str, fields: str | Sequence[str], default: Any = None) -> Any:
    """Create a named tuple for a dictionary's features.

    Parameters
    ----------
    name : str
        The name of the class.
    fields : str or sequence of str
        The names of the fields, as `collections.namedtuple` takes them.
    default : object, default=None
        The value of the fields that a word lacks.

    Returns
    -------
    type
        The class, to give to `GenericTagger` as its `wrapper`.

    Examples
    --------
    >>> from zengo.compat import fugashi
    >>> fields = "pos1 pos2 pos3 pos4 type form lemma kana pron"
    >>> wrapper = fugashi.create_feature_wrapper("IpadicFeatures", fields)
    >>> fugashi.GenericTagger("-d ipadic", wrapper)("走った")[0].feature.lemma
    '走る'
    """
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    # Pickle looks for a class in its module, which is the caller's as for any named tuple.
    module = sys._getframe(1).f_globals.get("__name__", __name__)
    make_class: Any = namedtuple  # mypy allows `namedtuple` only literal names.
    wrapper = make_class(name, names, defaults=[default] * len(names), module=module)
    wrapper._missing_field = default
    return wrapper


def wrap_features(features: str, wrapper: Wrapper) -> Any:
    """Call a wrapper with the fields of some features.

    As in fugashi, any wrapper that has `_fields` is taken for a named tuple and gets them all.
    """
    fields = split_fields(features)
    n_missing = len(getattr(wrapper, "_fields", ())) - len(fields)
    padding = [getattr(wrapper, "_missing_field", None)] * n_missing
    return wrapper(*fields, *padding)


def _unidic_docstring(wrapper: Any, dictionaries: str) -> str:
    size = len(wrapper._fields)
    attributes = "\n".join(
        f"{name} : str or None\n    {_UNIDIC_MEANINGS[name]}" for name in wrapper._fields
    )
    return f"""The features of a word of {dictionaries}, as a named tuple of {size} fields.

An unknown word has None in all but the first six.

Attributes
----------
{attributes}

Examples
--------
>>> from zengo.compat import fugashi
>>> features = fugashi.UnidicFeatures{size}("名詞", "普通名詞")
>>> features.pos1, features.lemma, len(features)
('名詞', None, {size})
"""


_UNIDIC_MEANINGS = {
    "pos1": "The part of speech.",
    "pos2": "Its first subdivision.",
    "pos3": "Its second subdivision.",
    "pos4": "Its third subdivision.",
    "cType": "The type of conjugation.",
    "cForm": "The conjugated form.",
    "lForm": "The reading of the lemma.",
    "lemma": "The lemma.",
    "orth": "The written form.",
    "pron": "The pronunciation.",
    "orthBase": "The written form, unconjugated.",
    "pronBase": "The pronunciation, unconjugated.",
    "goshu": "The word's origin, such as native, Chinese or foreign.",
    "iType": "The type of change that its first sound may undergo.",
    "iForm": "The form that its first sound has here.",
    "fType": "The type of change that its last sound may undergo.",
    "fForm": "The form that its last sound has here.",
    "kana": "The spelling in kana.",
    "kanaBase": "The spelling in kana, unconjugated.",
    "form": "The word form.",
    "formBase": "The word form, unconjugated.",
    "iConType": "How it combines with changes of a first sound.",
    "fConType": "How it combines with changes of a last sound.",
    "type": "The class of the lemma.",
    "aType": "The position of the accent.",
    "aConType": "How the accent changes in a compound.",
    "aModType": "How the accent changes in conjugation.",
    "aModeType": "How the accent changes in conjugation.",
    "lid": "The id of the entry.",
    "lemma_id": "The id of the lemma.",
}
_CORE_FIELDS = (
    "pos1 pos2 pos3 pos4 cType cForm lForm lemma orth pron orthBase pronBase goshu "
    "iType iForm fType fForm"
)
_KANA_FIELDS = "kana kanaBase form formBase"

UnidicFeatures17 = create_feature_wrapper("UnidicFeatures17", _CORE_FIELDS)
UnidicFeatures17.__doc__ = _unidic_docstring(UnidicFeatures17, "the shortest kind of UniDic")
UnidicFeatures26 = create_feature_wrapper(  # "aModeType" is how fugashi spells it here.
    "UnidicFeatures26", f"{_CORE_FIELDS} {_KANA_FIELDS} iConType fConType aType aConType aModeType"
)
UnidicFeatures26.__doc__ = _unidic_docstring(UnidicFeatures26, "unidic-lite")
UnidicFeatures29 = create_feature_wrapper(
    "UnidicFeatures29",
    f"{_CORE_FIELDS} iConType fConType type {_KANA_FIELDS} aType aConType aModType lid lemma_id",
)
UnidicFeatures29.__doc__ = _unidic_docstring(UnidicFeatures29, "the full UniDic")

#: The wrapper for each number of fields that a UniDic may have.
UNIDIC_WRAPPERS = {17: UnidicFeatures17, 26: UnidicFeatures26, 29: UnidicFeatures29}
