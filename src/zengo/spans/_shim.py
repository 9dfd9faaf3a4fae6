"""SHIM: transitions that also act as `Links`, until the callers of `constraints` have moved."""

from typing import Any

from zengo.engine import Links  # SHIM
from zengo.engine.trellis.dense import DenseTransitions


class AlsoLinks(DenseTransitions):
    def __iter__(self) -> Any:
        return iter((self.matrix, self.start, self.end))

    def __getitem__(self, index: Any) -> Any:
        return (self.matrix, self.start, self.end)[index]

    def __getattr__(self, name: str) -> Any:
        if name not in ("transitions", "_replace", "_asdict", "settled", "spans_every_length"):
            raise AttributeError(name)
        return getattr(Links(*self), name)
