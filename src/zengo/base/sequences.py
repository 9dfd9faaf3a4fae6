"""Checks on the lists that users pass: of sequences, of texts and of sequences' weights."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, locate
from zengo.base.errors import InputError

#: A function that takes the number of a token or a sentence, and says where that came from, for a
#: message.
Placer = Callable[[int], str]


def checked_list(name: str, values: Iterable[Any]) -> list[Any]:
    """Return as a list an argument that has an element for each sequence."""
    if isinstance(values, os.PathLike):
        raise InputError(f"{name} must be a list here, not a path; read the file with zengo.read")
    try:
        items = iter(values)  # A PyTorch dataset has only `__getitem__`, so it is no `Iterable`.
    except TypeError:
        raise InputError(f"{name} must be a list, not a {type(values).__name__}") from None
    return list(items)


def checked_sequences(name: str, sequences: Iterable[Any]) -> list[list[Any]]:
    """Return a list of lists, each of which has an element for each token."""
    lists = checked_list(name, sequences)
    for number, sequence in enumerate(lists):
        if type(sequence) is list:
            continue
        if isinstance(sequence, str | bytes | Mapping) or not isinstance(sequence, Iterable):
            kind = type(sequence).__name__
            raise InputError(f"{name}[{number}] is a {kind}, not a list with an element per token")
        lists[number] = list(sequence)
    return lists


def checked_texts(texts: Iterable[str]) -> list[str]:
    """Return a list of strings. A single string is refused, as it would be read by character."""
    if isinstance(texts, str):
        raise InputError("pass a list of texts; for one, pass [text]")
    texts = checked_list("texts", texts)
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        number = next(n for n, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(f"text {number} is a {type(texts[number]).__name__}, not a string")
    return texts


def checked_weights(sample_weight: Any, count: int) -> Array:
    """Return a weight for each of `count` sequences. None gives each a weight of 1."""
    weights = np.ones(count) if sample_weight is None else np.array(sample_weight, np.float64)
    if weights.shape != (count,):
        raise InputError(f"sample_weight must have shape ({count},), not {weights.shape}")
    is_valid = (weights >= 0) & (weights < np.inf)
    if not is_valid.all():
        number = int(is_valid.argmin())
        raise InputError(
            f"sample_weight[{number}] is {weights[number]}; it must be finite and at least 0"
        )
    return weights


def bounds_in(sequences: Iterable[Sized]) -> Array:
    """Return the bounds that these sequences have once they are laid end to end."""
    return bounds_of(list(map(len, sequences)))


def shared_bounds(inputs: Sequence[Sized], labels: Sequence[Sized]) -> Array:
    """Return the bounds of two lists of sequences, which must agree in every length."""
    if len(inputs) != len(labels):
        raise InputError(f"there are {len(inputs)} sequences but {len(labels)} label sequences")
    bounds = bounds_in(inputs)
    differs = bounds[1:] != bounds_in(labels)[1:]
    if differs.any():
        number = int(differs.argmax())
        raise InputError(
            f"sequence {number} has {len(inputs[number])} tokens but {len(labels[number])} labels"
        )
    return bounds


def token_places(bounds: Array) -> Placer:
    """Return a function that says where a token of stacked sequences is, for messages."""
    return lambda token: "sequence {}, position {}".format(*locate(bounds, token))
