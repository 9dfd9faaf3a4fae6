"""`--cluster`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from zengo.base.errors import InputError
from zengo.base.extras import require_extra


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client, or None for no address."""
    if address is None:
        yield None
        return
    require_extra("distributed", "cluster", "--cluster")
    from distributed import Client, KilledWorker

    # Dask logs a traceback for each lost connection, where the command has one line to say.
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield client
    except KilledWorker:
        raise InputError(
            "the same shard took down several workers; they may need more memory"
        ) from None
