"""Attribute names and values, from the dicts and lists that users give for their tokens.

`marshal_reader` reads built-in strings, numbers, dicts and lists in bulk. A batch that holds
anything else, such as NumPy values, sets or other mappings, is first rewritten here with built-in
objects. That is also where a bad feature is found and named.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zengo.base.errors import InputError
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.sequences import bounds_in
from zengo.crf.feature_matrix import NamedFeatures
from zengo.crf.features.marshal_reader import DEEPEST_NESTING, LARGEST_VALUE, read_builtins

T = TypeVar("T")

#: A batch's bytes and names should stay in the processor's cache.
_TOKENS_PER_BATCH = 2048


def map_features(
    function: Callable[[NamedFeatures], T],
    sequences: list[list[Any]],
    workers: Workers,
    first_number: int = 0,
) -> Iterator[T]:
    """Read the sequences in small batches, and yield what the function makes of each.

    Messages number the sequences from `first_number`.
    """

    def read_and_apply(batch: tuple[int, int]) -> T:
        start, stop = batch
        return function(read_features(sequences[start:stop], first_number + start))

    return workers.stream(read_and_apply, shard_ranges(bounds_in(sequences), _TOKENS_PER_BATCH))


def read_batches(
    sequences: list[list[Any]], workers: Workers, first_number: int = 0
) -> Iterator[NamedFeatures]:
    """Yield the features of the sequences, in small batches."""
    return map_features(lambda batch: batch, sequences, workers, first_number)


def read_features(sequences: list[list[Any]], first_number: int = 0) -> NamedFeatures:
    """Return the features of one batch. Messages number its sequences from `first_number`."""
    features = read_builtins(sequences)
    if features is not None:
        return features
    rewritten = [
        [_builtin_item(item, _Token(number, position)) for position, item in enumerate(sequence)]
        for number, sequence in enumerate(sequences, first_number)
    ]
    features = read_builtins(rewritten)
    assert features is not None
    return features


class _Token(NamedTuple):
    """Where a token stands, for messages."""

    sequence: int
    position: int

    def error(self, cause: str, keys: tuple[Any, ...] = ()) -> InputError:
        """Return the error for a fault in this token's features, under these nested keys."""
        place = f"sequence {self.sequence}, position {self.position}"
        if keys:
            place += f", key {':'.join(map(str, keys))!r}"
        return InputError(f"{place}: {cause}")


def _builtin_item(item: Any, token: _Token) -> Any:
    """Return one token's features as a dict or a list of built-in objects."""
    if isinstance(item, str | bytes) or not isinstance(item, Iterable):
        raise token.error(f"a token's features must be a dict or a list, not {item!r}")
    if not isinstance(item, Mapping | Set | np.ndarray):
        item = list(item)
    builtin = _builtin_value(item, token, ())
    if isinstance(builtin, list) and any(isinstance(element, list | dict) for element in builtin):
        raise token.error("a list of features cannot hold lists or dicts; use a dict")
    return builtin


def _builtin_value(value: Any, token: _Token, keys: tuple[Any, ...]) -> Any:
    """Return the value under these keys as a str, a float, or a dict or list of such."""
    if isinstance(value, str):
        return str.__str__(value)  # A subclass's own `__str__` might give other text.
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if len(keys) >= DEEPEST_NESTING:
        raise token.error(f"features nest more than {DEEPEST_NESTING} deep", keys[:1])
    if isinstance(value, Mapping):
        return _builtin_dict(value, token, keys)

    # Arrays, series and tensors have no common base class, but they all have this method.
    if hasattr(value, "tolist"):
        value = value.tolist()
        if isinstance(value, list) and _are_valid_floats(value):
            return value
    if isinstance(value, Set):
        value = sorted(value, key=repr)  # A set's own order differs from run to run.
    if isinstance(value, list | tuple):
        return [_builtin_value(element, token, (*keys, i)) for i, element in enumerate(value)]

    if not hasattr(value, "__float__"):  # `isinstance` with `SupportsFloat` is far slower.
        raise token.error(f"{value!r} is not a string, number, dict, list or set", keys)
    if not abs(value) <= LARGEST_VALUE:
        raise token.error(f"{value} is not a finite number within ±{LARGEST_VALUE:g}", keys)
    return float(value)


def _builtin_dict(mapping: Mapping[Any, Any], token: _Token, keys: tuple[Any, ...]) -> Any:
    for key in mapping:
        if not isinstance(key, str | bytes):
            raise token.error("keys must be strings", (*keys, key))
    return {
        _builtin_value(key, token, ()): _builtin_value(value, token, (*keys, key))
        for key, value in mapping.items()
    }


def _are_valid_floats(values: list[Any]) -> bool:
    """Return whether a vector needs no rewriting, without a Python step for each element."""
    return set(map(type, values)) == {float} and math.hypot(*values) <= LARGEST_VALUE
