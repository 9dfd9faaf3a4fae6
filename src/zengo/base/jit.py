"""The one place where compiler options and the kernel cache are set.

Kernels are serial and release the GIL; `shards` runs them side by side. Fast-math is off, so
infinities mean what they say. A kernel may call helpers from its own file and from `SHARED`.
"""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, runtime

F = TypeVar("F", bound=Callable[..., Any])

SHARED = (
    "base/jit.py",
    "base/simd.py",
    "base/strings.py",
    "crf/design.py",
    "engine/forward.py",
    "engine/sweep.py",
    "engine/viterbi.py",
    "engine/algebra.py",
)
_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _shared_digest() -> str:
    folder = Path(__file__).parents[1]
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in SHARED)).hexdigest()


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("zengo").warning(
        "zengo: compiling kernels for this machine; later runs will start at once"
    )


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, with three changes.

    - A change in the shared helpers makes an entry stale, as one in the kernel's file does.
    - Each signature has its own files, so processes that compile at once cannot mix them up.
    - A hit does not load the compiler's registries, which costs more than most commands do.
    """

    def __init__(self, function: Any, allocates: bool) -> None:
        super().__init__(function)
        self._allocates = allocates

    def _open(self, signature: Any, codegen: Any) -> None:
        name = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:12]
        stamp = self._impl.locator.get_source_stamp(), _shared_digest()
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, f"{self._impl.filename_base}.{name}", stamp
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._allocates:
            runtime.rtsys.initialize(context)
        self._open(signature, context.codegen())
        compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._open(signature, compiled.codegen)
        super().save_overload(signature, compiled)


def _compile(function: F, allocates: bool) -> F:
    dispatcher = numba.njit(**_OPTIONS, nogil=True, _nrt=allocates)(function)
    try:
        dispatcher._cache = _Cache(function, allocates)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        dispatcher._cache = caching.NullCache()
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """A loop over the caller's arrays. It cannot allocate, which makes array views free."""
    return _compile(function, allocates=False)


def allocating_kernel(function: F) -> F:
    """A kernel that needs arrays or lists of its own."""
    return _compile(function, allocates=True)


def compiled_for(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel's code for arguments of just these types, which it then takes on trust. For the
    shortest jobs, working out the types on each call costs more than the job."""
    return cast(Callable[..., Any], function.compile(tuple(map(numba.typeof, arguments))))


def helper(function: F) -> F:
    """A part of a kernel, inlined there and not callable from Python."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(**_OPTIONS, **options)(function))
