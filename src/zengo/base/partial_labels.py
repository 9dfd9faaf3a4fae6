"""Partial labels written as strings, so that they fit in a column of ordinary labels.

Such a string is a list of labels with a control character before each. That character says whether
the token has one of those labels or none of them.
"""

from collections.abc import Set
from typing import Any

_ANY_OF = "\x1f"
_NONE_OF = "\x1e"


class Excluded(frozenset[str]):
    """Stands for a token's label where all that is known is some model labels that it lacks."""


def encode_partial_label(label: Any) -> Any:
    """Return None, a set of labels or an `Excluded` as a string, and anything else as it is."""
    if label is None:
        return _ANY_OF
    if isinstance(label, Excluded):
        return _NONE_OF + _NONE_OF.join(sorted(label))
    if isinstance(label, Set) and label and all(isinstance(member, str) for member in label):
        return _ANY_OF + _ANY_OF.join(sorted(label))
    return label


def decode_partial_label(text: str) -> str | set[str] | None:
    """Return the label, the set of labels or None that a string stands for."""
    if not text.startswith((_ANY_OF, _NONE_OF)):
        return text
    return set(allowed_labels(text)) or None


def allowed_labels(text: str) -> list[str]:
    """Return the labels that a string allows. An empty list allows any."""
    if text.startswith(_NONE_OF):
        return []
    if text.startswith(_ANY_OF):
        return [label for label in text.split(_ANY_OF) if label]
    return [text]


def excluded_labels(text: str) -> list[str]:
    """Return the model labels that a string rules out."""
    return text.split(_NONE_OF)[1:] if text.startswith(_NONE_OF) else []
