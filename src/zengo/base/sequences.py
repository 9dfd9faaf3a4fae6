"""Lists of sequences, labels and weights as users pass them, checked and turned into arrays."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set, Sized
from contextlib import suppress
from itertools import chain
from numbers import Integral
from types import NoneType
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, locate, pieces
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.base.strings import Strings, Vocabulary

Label = str | int
MOST_LABELS = 4096
_LABELS_AT_ONCE = 1 << 17
_ANY_OF = "\x1f"
_NONE_OF = "\x1e"
_LABEL = str, bytes, Integral


def listed(name: str, given: Iterable[Any]) -> list[Any]:
    """Return an argument that has an element for each sequence as a list."""
    if isinstance(given, os.PathLike):
        raise InputError(f"{name} must be a list here, not a path; read the file with zengo.read")
    try:
        items = iter(given)  # A PyTorch dataset has only `__getitem__`, so it is no `Iterable`.
    except TypeError:
        raise InputError(f"{name} must be a list, not a {type(given).__name__}") from None
    return list(items)


def as_lists(name: str, sequences: Iterable[Any]) -> list[list[Any]]:
    lists = listed(name, sequences)
    for s, sequence in enumerate(lists):
        if type(sequence) is not list:
            if isinstance(sequence, str | bytes | Mapping) or not isinstance(sequence, Iterable):
                kind = type(sequence).__name__
                raise InputError(f"{name}[{s}] is a {kind}, not a list with an element per token")
            lists[s] = list(sequence)
    return lists


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("pass a list of texts; for one, pass [text]")
    given = listed("texts", texts)
    if not all(issubclass(kind, str) for kind in {*map(type, given)}):
        number = next(n for n, text in enumerate(given) if not isinstance(text, str))
        raise InputError(f"text {number} is a {type(given[number]).__name__}, not a string")
    return given


def bounds_in(sequences: Iterable[Sized]) -> Array:
    return bounds_of(list(map(len, sequences)))


def checked_bounds(inputs: Sequence[Sized], labels: Sequence[Sized]) -> Array:
    """The bounds of two lists of sequences that must agree in shape."""
    if len(inputs) != len(labels):
        raise InputError(f"there are {len(inputs)} sequences but {len(labels)} label sequences")
    bounds = bounds_in(inputs)
    for s in np.flatnonzero(bounds[1:] != bounds_in(labels)[1:]).tolist():
        raise InputError(f"sequence {s} has {len(inputs[s])} tokens but {len(labels[s])} labels")
    return bounds


def placer(bounds: Array) -> Callable[[int], str]:
    """Names a stacked token's place, for messages."""
    return lambda token: "sequence {}, position {}".format(*locate(bounds, token))


def checked_weights(sample_weight: Any, count: int) -> Array:
    weights = np.ones(count) if sample_weight is None else np.array(sample_weight, np.float64)
    if weights.shape != (count,):
        raise InputError(f"sample_weight must have shape ({count},), not {weights.shape}")
    for s in np.flatnonzero(~((weights >= 0) & (weights < np.inf))):
        raise InputError(f"sample_weight[{s}] is {weights[s]}; it must be finite and at least 0")
    return weights


def number_labels(y: Sequence[Sequence[Any]]) -> tuple[list[Label], Array]:
    """The labels in order of first appearance, and each token's number."""
    flat = list(chain.from_iterable(y))
    wrong = {kind for kind in set(map(type, flat)) if not issubclass(kind, _LABEL)}
    if wrong:
        token = next(i for i, label in enumerate(flat) if type(label) in wrong)
        place = placer(bounds_in(y))(token)
        raise InputError(f"{place}: the label {flat[token]!r} is neither a string nor an integer")
    numbers: dict[Label, int] = {}
    spellings = {x: numbers.setdefault(_plain_label(x), len(numbers)) for x in dict.fromkeys(flat)}
    return list(numbers), np.fromiter(map(spellings.__getitem__, flat), np.int32, len(flat))


def numbered_pair(
    gold: Iterable[Any], predicted: Iterable[Any]
) -> tuple[list[Label], Array, Array, Array]:
    """Of two lists of label sequences: the labels, each side's numbers, and the bounds."""
    sides = as_lists("gold", gold), as_lists("predicted", predicted)
    bounds, vocabulary = checked_bounds(*sides), Vocabulary()
    runs = [side[first:last] for side in sides for first, last in cut(bounds, _LABELS_AT_ONCE)]
    # Joining strings, while a kernel numbers those before, spares a lookup for each token.
    texts = ("\0".join([*map("\0".join, filter(None, run)), ""]) for run in runs)
    with suppress(TypeError), Workers(2 if len(runs) > 2 else 1) as workers:
        numbered = workers.stream(lambda text: Strings.split(text).distinct(), texts)
        ids = np.concatenate([vocabulary.add(names).take(own) for names, own in numbered])
        if len(ids) == 2 * bounds[-1]:
            return [*vocabulary.strings.tolist()], ids[: bounds[-1]], ids[bounds[-1] :], bounds
    labels, ids = number_labels(sides[0] + sides[1])
    return labels, ids[: bounds[-1]], ids[bounds[-1] :], bounds


def number_choices(y: Sequence[Sequence[Any]]) -> tuple[list[Label], Array, Array]:
    """For labels that may be None (any) or sets: the labels, rows that mark the sets of them that
    occur, and each token's row."""
    kinds = set(map(type, chain.from_iterable(y)))
    if not any(kind is NoneType or issubclass(kind, Set) for kind in kinds):
        labels, ids = number_labels(y)
        check_label_count(len(labels))
        return labels, np.eye(len(labels), dtype=bool), ids
    bounds, flat = bounds_in(y), list(chain.from_iterable(y))
    members = [
        sorted(x, key=repr) if isinstance(x, Set) else [] if x is None else [x] for x in flat
    ]
    for token, (given, allowed) in enumerate(zip(flat, members, strict=True)):
        if (given is not None and not allowed) or not all(isinstance(x, _LABEL) for x in allowed):
            raise InputError(
                f"{placer(bounds)(token)}: {given!r} is not a label or a set of labels"
            )
    labels, ids = number_labels(members)
    check_label_count(len(labels))
    numbers: dict[tuple[int, ...], int] = {}
    choices = [
        numbers.setdefault((*x,), len(numbers)) for x in pieces(ids.tolist(), bounds_in(members))
    ]
    rows = np.zeros((len(numbers), len(labels)), bool)
    for row, choice in zip(rows, numbers, strict=True):
        row[[*choice] or slice(None)] = True
    return labels, rows, np.array(choices, np.int32)


class Excluded(frozenset[str]):
    """Stands for a token's label where all that is known is some model labels that it lacks."""


def spell_choice(label: Any) -> Any:
    """None (any label) or a set of labels as one string, so that it fits in a column of labels."""
    if isinstance(label, Excluded):
        return _NONE_OF + _NONE_OF.join(sorted(label))
    if label is None or (
        isinstance(label, Set) and label and all(isinstance(x, str) for x in label)
    ):
        return _ANY_OF + _ANY_OF.join(sorted(label or ()))
    return label


def read_choice(text: str) -> list[str]:
    """The labels that a string allows; none listed means any."""
    if text.startswith(_NONE_OF):
        return []
    return [*filter(None, text.split(_ANY_OF))] if text.startswith(_ANY_OF) else [text]


def plain_choice(text: str) -> Any:
    """Return the label, the set or None that a string from `spell_choice` stands for."""
    if not text.startswith((_ANY_OF, _NONE_OF)):
        return text
    return set(read_choice(text)) or None


def read_exclusions(text: str) -> list[str]:
    """Return the model labels that a string from `spell_choice` rules out."""
    return text.split(_NONE_OF)[1:] if text.startswith(_NONE_OF) else []


def check_label_count(count: int) -> None:
    if count > MOST_LABELS:
        raise InputError(f"there are {count:,} different labels; the limit is {MOST_LABELS:,}")


def _plain_label(label: Any) -> Label:
    if isinstance(label, bytes):
        return label.decode()
    return str.__str__(label) if isinstance(label, str) else int(label)
