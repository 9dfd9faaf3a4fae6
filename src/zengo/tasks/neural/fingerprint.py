"""What a checkpoint must share with a run for that run to resume from it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from zengo.base.modelfile import plain_settings
from zengo.base.options import Options
from zengo.corpus.options import CorpusOptions
from zengo.corpus.table import Table

#: For each thing that training depends on, its name in messages and the values that make it up.
#: A value is an array, or anything that JSON can hold.
TrainingInputs = Mapping[str, Iterable[Any]]


def fingerprint(
    model: str, options: Options, inputs: TrainingInputs, applied_later: Iterable[str] = ()
) -> dict[str, str]:
    """Return a digest of the model's name, of each option and of each input.

    Files are known by what was read from them, since their contents can change under one name. So
    the options of reading are left out. So is the device, which lets a run move to another, and
    so are any options that are `applied_later` than the network's training.
    """
    left_out = {"device", *CorpusOptions.names(), *applied_later}
    values = {name: value for name, value in options.values().items() if name not in left_out}
    settings = plain_settings(values) | {"model": model}
    digests = {f"the option {name}": _digest([value]) for name, value in settings.items()}
    return digests | {name: _digest(parts) for name, parts in inputs.items()}


def table_values(table: Table | None) -> Iterator[Any]:
    """Yield everything in a table that training or scoring reads."""
    if table is None:
        return
    yield from (table.bounds, table.frames, table.extra_spans)
    for strings in (*table.columns, table.labels, table.sentence_labels):
        if strings is None:
            yield None
        else:
            yield from strings.pack()


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype.str}{value.shape}".encode())
            digest.update(value.ravel().data)
        else:
            digest.update(json.dumps([value], sort_keys=True, default=str).encode())
    return digest.hexdigest()
