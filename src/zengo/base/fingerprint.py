"""A digest of all that is compiled into a kernel, by which the cache knows a stale entry.

Numba freezes the globals that a kernel names into its machine code. So the digest covers the file
of the kernel and of every function that it reaches, and the value of every constant that they use,
wherever that constant was defined.
"""

import functools
import hashlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


@functools.cache
def fingerprint(kernel: FunctionType) -> bytes:
    """Return the digest of a kernel's Python function."""
    package = kernel.__module__.partition(".")[0]
    digest = hashlib.sha256()
    for part in _Walk({package, "zengo"}).describe(kernel, []):
        digest.update(part)
    return digest.digest()


class _Walk:
    """A walk from a function to the values that it names, within some packages."""

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages
        self._visited: set[object] = set()

    def describe(self, value: Any, names: list[str]) -> Iterator[bytes]:
        """Yield bytes that change when the value does. `names` are those that its user spells."""
        if isinstance(value, ModuleType):
            yield from self._describe_module(value, names)
        elif isinstance(value, np.ndarray):
            yield repr((value.dtype, value.shape)).encode() + value.tobytes()
        elif isinstance(value, type):
            yield repr((value, getattr(value, "_fields", None))).encode()
        elif isinstance(value, tuple):
            yield from self.describe(type(value), names)
            for item in value:
                yield from self.describe(item, names)
        elif callable(value):
            yield from self._describe_function(inspect.unwrap(value))
        elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
            yield repr(value).encode()

    def _describe_module(self, module: ModuleType, names: list[str]) -> Iterator[bytes]:
        yield module.__name__.encode()
        if self._is_new_and_ours((module, *names), module.__name__):
            for name in names:
                if name in vars(module):
                    yield from self.describe(vars(module)[name], names)

    def _describe_function(self, function: Any) -> Iterator[bytes]:
        yield getattr(function, "__name__", type(function).__name__).encode()
        if not isinstance(function, FunctionType):
            return
        if not self._is_new_and_ours(function, function.__module__):
            return
        # The file has what is registered with Numba and never named, such as operators on vectors.
        # The bytecode is what this process runs, even if the file has changed since its import.
        yield _file_digest(function.__code__.co_filename)
        blocks = list(_code_blocks(function.__code__))
        for block in blocks:
            literals = [each for each in block.co_consts if not isinstance(each, CodeType)]
            yield block.co_code + repr((block.co_names, literals)).encode()
        names = sorted({name for block in blocks for name in block.co_names})
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        used += function.__defaults__ or ()
        for value in used:
            yield from self.describe(value, names)

    def _is_new_and_ours(self, key: object, module: str) -> bool:
        if key in self._visited or module.partition(".")[0] not in self._packages:
            return False
        self._visited.add(key)
        return True


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of its inner functions and comprehensions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_blocks(constant)


@functools.cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
