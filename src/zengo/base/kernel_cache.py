"""Compiled kernels, kept on disk from one process to the next.

This stands in for Numba's cache, which misses changes in other files, fails on a damaged entry or
a full disk, and ignores a folder that it cannot write to. An entry is one file for one signature
of one kernel: a checksum, then the pickled code. The checksum also covers the kernel's fingerprint,
so one comparison finds an entry that is stale and one that is damaged. Either is compiled again.
"""

import functools
import hashlib
import logging
import pickle
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, runtime, serialize
from numba.misc.appdirs import user_cache_dir

import zengo
from zengo.base.fingerprint import fingerprint
from zengo.base.writing import write_whole

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LOGGER = logging.getLogger("zengo")


def cache_folders() -> list[Path]:
    """Return the folders to look in. The first that can be written to gets new entries."""
    own_name = f"zengo-{zengo.__version__}"
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, own_name)]
    beside_source = Path(zengo.__file__).parent / "__pycache__" / "kernels"
    return [beside_source, Path(user_cache_dir("numba", appauthor=False), own_name)]


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The entries of one kernel, behind the two methods that Numba's dispatcher calls.

    Parameters
    ----------
    function
        The kernel's Python function.
    options
        The compiler's options for it.
    """

    #: Why a kernel of this process could not be kept, if one could not.
    failure: str | None = None

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self._function = function
        self._options = options

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel, or None if it has to be compiled."""
        name = self._entry_name(signature, context.codegen())
        for folder in cache_folders():
            try:
                return self._load(folder / name, context)
            except Exception:  # Whatever is wrong with an entry, compiling mends it.
                continue
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep a compiled kernel. If that fails, say so once and go on without."""
        name = self._entry_name(signature, compiled.codegen)
        for folder in cache_folders():
            try:
                self._save(folder / name, compiled)
                return
            except Exception as error:
                cause = getattr(error, "strerror", None) or error
                failure = f"compiled kernels cannot be kept in {folder} ({cause})"
        if KernelCache.failure is None:
            KernelCache.failure = f"{failure}; set NUMBA_CACHE_DIR to a folder that can hold them"
            _LOGGER.warning("zengo: %s", KernelCache.failure)

    def _load(self, path: Path, context: Any) -> Any:
        entry = path.read_bytes()
        code = entry[_CHECKSUM_BYTES:]
        if entry[:_CHECKSUM_BYTES] != self._checksum(code):
            raise ValueError("the entry is stale or damaged")
        # Numba's own cache loads all of the compiler here, which takes longer than most commands.
        if self._options["_nrt"]:
            runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def _save(self, path: Path, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            raise ValueError(f"{self._function.__name__} holds addresses of this process")
        *fields, environments = compiled._reduce()
        # Loading an environment imports its function's module, and for some of Numba's own that
        # brings in SciPy. One that holds no constants is never used by the compiled code.
        code = serialize.dumps((*fields, tuple(each for each in environments if each.consts)))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, self._checksum(code) + code, "kernel")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(fingerprint(self._function) + code).digest()

    def _entry_name(self, signature: Any, codegen: Any) -> str:
        """Return a file name for these types, this processor and this compiler."""
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        settings = self._options, numba.config.BOUNDSCHECK, numba.config.OPT, np.__version__
        key = signature, _field_names(signature), codegen.magic_tuple(), versions, settings
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return f"{self._function.__module__}.{self._function.__name__}.{digest}"


def _field_names(kinds: Any) -> list[Any]:
    """Return the fields of the named tuples among some types, which their `repr` leaves out."""
    tuples = [kind for kind in kinds if isinstance(kind, numba.types.BaseTuple)]
    return [(getattr(kind, "fields", None), _field_names(kind.types)) for kind in tuples]


@functools.cache
def _announce_compilation() -> None:
    _LOGGER.warning("zengo: compiling kernels for this machine; later runs will start at once")
