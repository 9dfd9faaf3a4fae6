"""The connection to Dask that `--cluster` asks for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from zengo.base.errors import InputError
from zengo.base.imports import require_extra

_CONNECTION_TIMEOUT_SECONDS = 10
#: These log a traceback for each lost connection, where the command has one line to say.
_NOISY_LOGGERS = ("distributed", "distributed.client", "tornado.application", "asyncio")


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Give a client of the Dask scheduler at this address, or None if there is no address."""
    if address is None:
        yield None
        return
    require_extra("distributed", "cluster", "--cluster")
    from distributed import Client, KilledWorker

    for name in _NOISY_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECTION_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield client
    except KilledWorker:
        raise InputError(
            "the same shard took down several workers; they may need more memory"
        ) from None
