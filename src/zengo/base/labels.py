"""Numbering the labels that users pass, whether each token has one or a choice of them."""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from itertools import chain
from numbers import Integral
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, split_list
from zengo.base.errors import InputError
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.sequences import bounds_in, checked_sequences, shared_bounds, token_places
from zengo.base.strings import Strings, Vocabulary

Label = str | int
MOST_LABELS = 4096
_LABEL_TYPES = str, bytes, Integral
_LABELS_PER_SHARD = 1 << 17


class NumberedPair(NamedTuple):
    """Gold and predicted labels, numbered alike and stacked."""

    labels: list[Label]
    gold: Array
    predicted: Array
    bounds: Array


class NumberedChoices(NamedTuple):
    """Partial labels: token t may take label k if `allowed[choices[t], k]`."""

    labels: list[Label]
    allowed: Array
    choices: Array


def check_label_count(count: int) -> None:
    """Refuse more labels than a model may have."""
    if count > MOST_LABELS:
        raise InputError(f"there are {count:,} different labels; the limit is {MOST_LABELS:,}")


def number_labels(y: Sequence[Sequence[Any]]) -> tuple[list[Label], Array]:
    """Return the labels in order of first appearance, and each token's number among them."""
    flat = list(chain.from_iterable(y))
    wrong_types = {kind for kind in set(map(type, flat)) if not issubclass(kind, _LABEL_TYPES)}
    if wrong_types:
        token = next(i for i, label in enumerate(flat) if type(label) in wrong_types)
        place = token_places(bounds_in(y))(token)
        raise InputError(f"{place}: the label {flat[token]!r} is neither a string nor an integer")

    # Two spellings, such as "O" and b"O", may be one label.
    numbers: dict[Label, int] = {}
    number_of_spelling = {
        spelling: numbers.setdefault(_plain_label(spelling), len(numbers))
        for spelling in dict.fromkeys(flat)
    }
    ids = np.fromiter(map(number_of_spelling.__getitem__, flat), np.int32, len(flat))
    return list(numbers), ids


def _plain_label(label: Any) -> Label:
    """Return a built-in string or integer, in place of bytes, NumPy's types or an enumeration."""
    if isinstance(label, bytes):
        return label.decode()
    return str.__str__(label) if isinstance(label, str) else int(label)


def number_pair(gold: Iterable[Any], predicted: Iterable[Any]) -> NumberedPair:
    """Number two lists of label sequences, which must agree in every length."""
    gold = checked_sequences("gold", gold)
    predicted = checked_sequences("predicted", predicted)
    bounds = shared_bounds(gold, predicted)
    token_count = bounds[-1]

    ranges = shard_ranges(bounds, _LABELS_PER_SHARD)
    shards = [side[first:last] for side in (gold, predicted) for first, last in ranges]
    with suppress(TypeError):  # Some label is no string.
        names, ids = _number_strings(shards)
        if len(ids) == 2 * token_count:  # Or else some label holds a NUL.
            return NumberedPair([*names], ids[:token_count], ids[token_count:], bounds)
    labels, ids = number_labels(gold + predicted)
    return NumberedPair(labels, ids[:token_count], ids[token_count:], bounds)


def _number_strings(shards: list[list[list[str]]]) -> tuple[list[str], Array]:
    """Do as `number_labels` for strings, with no lookup in Python for each token.

    This thread joins a shard's labels into one text while a kernel numbers the shard before.
    """
    texts = ("\0".join([*map("\0".join, filter(None, shard)), ""]) for shard in shards)
    vocabulary = Vocabulary()
    with Workers(2 if len(shards) > 2 else 1) as workers:
        numbered = workers.stream(lambda text: Strings.split(text).distinct(), texts)
        ids = [vocabulary.add(names).take(shard_ids) for names, shard_ids in numbered]
    return vocabulary.strings.tolist(), np.concatenate(ids)


def number_choices(y: Sequence[Sequence[Any]]) -> NumberedChoices:
    """Number labels among which None allows any label, and a set any of its members."""
    kinds = set(map(type, chain.from_iterable(y)))
    if not any(kind is NoneType or issubclass(kind, Set) for kind in kinds):
        labels, ids = number_labels(y)
        check_label_count(len(labels))
        return NumberedChoices(labels, np.eye(len(labels), dtype=bool), ids)

    members = _members_of_choices(y)
    labels, ids = number_labels(members)
    check_label_count(len(labels))
    numbers: dict[tuple[int, ...], int] = {}
    choices = [
        numbers.setdefault(tuple(choice), len(numbers))
        for choice in split_list(ids.tolist(), bounds_in(members))
    ]
    allowed = np.zeros((len(numbers), len(labels)), bool)
    for row, choice in zip(allowed, numbers, strict=True):
        if choice:
            row[list(choice)] = True
        else:
            row[:] = True
    return NumberedChoices(labels, allowed, np.array(choices, np.int32))


def _members_of_choices(y: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Return the labels that each token may take, or an empty list where it may take any."""
    all_members: list[list[Any]] = []
    for token, choice in enumerate(chain.from_iterable(y)):
        if choice is None:
            all_members.append([])
            continue
        members = sorted(choice, key=repr) if isinstance(choice, Set) else [choice]
        if not members or not all(isinstance(member, _LABEL_TYPES) for member in members):
            place = token_places(bounds_in(y))(token)
            raise InputError(f"{place}: {choice!r} is not a label or a set of labels")
        all_members.append(members)
    return all_members
