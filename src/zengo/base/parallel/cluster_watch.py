"""Waiting on a Dask cluster that may lose its workers or its scheduler."""

import logging
import time
from concurrent.futures import CancelledError
from typing import Any

import dask.config
from dask.utils import parse_timedelta

from zengo.base.errors import InputError

#: The key in Dask's configuration for how long to wait, and its default.
_TIMEOUT_KEY = "zengo.timeout"
_DEFAULT_TIMEOUT = "60s"
_SECONDS_BETWEEN_CHECKS = 1.0
_LOGGER = logging.getLogger("zengo")


def _configured_timeout() -> float:
    setting = dask.config.get(_TIMEOUT_KEY, _DEFAULT_TIMEOUT)
    try:
        return float(parse_timedelta(setting))
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"Dask's {_TIMEOUT_KEY} must be a time such as 10m, not {setting!r}"
        ) from None


class WatchedClient:
    """A Dask client whose calls never hang. With the cluster lost, they raise `ConnectionError`."""

    def __init__(self, client: Any) -> None:
        self._client = client
        if client.scheduler is None:
            raise ConnectionError("this Dask client is closed, or has lost its scheduler")
        self._address = client.scheduler.address
        self._timeout = _configured_timeout()

    def threads(self) -> dict[str, int]:
        """Return each worker's address and number of threads. An adaptive cluster may have none."""
        try:
            return dict(self._client.nthreads(callback_timeout=self._timeout))
        except TimeoutError:
            raise ConnectionError(
                f"the Dask scheduler at {self._address} has not answered for {self._timeout:g} s"
            ) from None
        # A client that has lost its scheduler has None in its place.
        except (CancelledError, OSError, RuntimeError, AttributeError):
            raise self._scheduler_lost() from None

    def submit(self, *call: Any, **options: Any) -> Any:
        """Return the future of a call on a worker."""
        if self._client.status != "running":
            raise self._scheduler_lost()
        return self._client.submit(*call, **options)

    def result(self, future: Any) -> Any:
        """Return a future's result, however long that takes while there is a worker to make it."""
        transfer_seconds = _SECONDS_BETWEEN_CHECKS
        deadline = None
        while True:
            is_done = future.done()
            try:
                return future.result(transfer_seconds if is_done else _SECONDS_BETWEEN_CHECKS)
            except TimeoutError:
                if is_done and future.status == "error":
                    raise  # It is the task's own.
            except (CancelledError, OSError, RuntimeError):
                if future.status == "error":
                    raise
                raise self._scheduler_lost() from None
            if is_done:  # The time limit covers the transfer too, and a large result needs more.
                transfer_seconds *= 2
            deadline = None if self.threads() else self._await_workers(deadline)

    def _await_workers(self, deadline: float | None) -> float:
        """Return the time by which a worker has to come, or give up if that has passed."""
        if deadline is None:
            _LOGGER.warning(
                "zengo: the cluster has no workers; waiting up to %g s for one", self._timeout
            )
            return time.monotonic() + self._timeout
        if time.monotonic() >= deadline:
            raise ConnectionError(
                f"the cluster has had no workers for {self._timeout:g} s; to wait longer, set "
                "DASK_ZENGO__TIMEOUT to a time such as 10m"
            )
        return deadline

    def _scheduler_lost(self) -> ConnectionError:
        return ConnectionError(
            f"the Dask scheduler at {self._address} was lost, and with it the work so far"
        )
