"""What a checkpoint must share with a run for that run to resume from it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from zengo.base.modelfile import plain_settings
from zengo.corpus.options import CorpusOptions
from zengo.corpus.table import Table
from zengo.optim.schedule import Schedule

#: For each thing that training depends on, its name in messages and the values that make it up.
#: A value is an array, or anything that JSON can hold.
Ingredients = Mapping[str, Iterable[Any]]


def identity(model: str, options: Schedule, ingredients: Ingredients) -> dict[str, str]:
    """Return a digest of the model's name, of each option and of each ingredient.

    Files are known by what was read from them, since their contents can change under one name.
    The device is left out, so that a run can move to another.
    """
    left_out = {"device", *CorpusOptions.names()}
    values = {name: value for name, value in options.values().items() if name not in left_out}
    settings = plain_settings(values) | {"model": model}
    parts = {f"the option {name}": [value] for name, value in settings.items()}
    return {name: _digest(values) for name, values in {**parts, **ingredients}.items()}


def values_of(table: Table | None) -> Iterator[Any]:
    """Yield everything in a table that training or scoring reads."""
    if table is None:
        return
    yield from (table.bounds, table.frames, table.extra_spans)
    for strings in (*table.columns, table.labels, table.sentence_labels):
        yield from [None] if strings is None else strings.pack()


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype.str}{value.shape}".encode())
            digest.update(value.ravel().data)
        else:
            digest.update(json.dumps([value], sort_keys=True, default=str).encode())
    return digest.hexdigest()
