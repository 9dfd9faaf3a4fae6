"""Lists of sequences, labels and weights as users pass them, checked and turned into arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, locate
from zengo.base.errors import InputError

Label = str | int


def as_lists(name: str, sequences: Iterable[Any]) -> list[list[Any]]:
    lists = list(sequences)
    for s, sequence in enumerate(lists):
        if type(sequence) is not list:
            if isinstance(sequence, str | bytes | Mapping) or not isinstance(sequence, Iterable):
                kind = type(sequence).__name__
                raise InputError(f"{name}[{s}] is a {kind}, not a list with an element per token")
            lists[s] = list(sequence)
    return lists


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
    wrong = {kind for kind in set(map(type, flat)) if not issubclass(kind, str | bytes | Integral)}
    if wrong:
        token = next(i for i, label in enumerate(flat) if type(label) in wrong)
        place = placer(bounds_in(y))(token)
        raise InputError(f"{place}: the label {flat[token]!r} is neither a string nor an integer")
    numbers: dict[Label, int] = {}
    spellings = {x: numbers.setdefault(_plain_label(x), len(numbers)) for x in dict.fromkeys(flat)}
    return list(numbers), np.fromiter(map(spellings.__getitem__, flat), np.int32, len(flat))


def _plain_label(label: Any) -> Label:
    if isinstance(label, bytes):
        return label.decode()
    return str.__str__(label) if isinstance(label, str) else int(label)
