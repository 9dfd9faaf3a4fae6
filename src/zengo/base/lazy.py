"""An attribute that is worked out on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """`functools.cached_property`, without the lock that Python 3.11 gives it.

        All instances share that lock, so threads would take turns at every shard's heaviest work.
        """

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = self._compute(instance)
            vars(instance)[self._compute.__name__] = value  # From now on it hides this descriptor.
            return value


__all__ = ["lazy"]
