"""The one place where compiler options are set.

Kernels are serial and release the GIL; `zengo.base.parallel` runs them side by side. Fast-math is
off, so infinities mean what they say.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

from zengo.base.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# `_nrt` is Numba's runtime, which allocates arrays and counts their references.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}


def _compile(function: F, allocates: bool) -> F:
    options = _OPTIONS | {"nogil": True, "_nrt": allocates}
    dispatcher = numba.njit(**options)(function)
    all_options = options | {"of helpers": _HELPER_OPTIONS}
    dispatcher._cache = KernelCache(cast(FunctionType, function), all_options)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile a loop over the caller's arrays. It cannot allocate, which makes array views free."""
    return _compile(function, allocates=False)


def allocating_kernel(function: F) -> F:
    """Compile a kernel that needs arrays or lists of its own."""
    return _compile(function, allocates=True)


def compiled_for(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Return a kernel's code for arguments of just these types, which it then takes on trust.

    For the shortest jobs, working out the types on each call costs more than the job.
    """
    return cast(Callable[..., Any], function.compile(tuple(map(numba.typeof, arguments))))


def helper(function: F) -> F:
    """Compile a part of a kernel, which is inlined there and cannot be called from Python."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def view_helper(function: F) -> F:
    """Compile a helper that returns a view of an array, which one that is called cannot do.

    Numba pastes its body into each caller, which takes longer to compile, so keep it short.
    """
    return cast(F, numba.njit(inline="always", **_HELPER_OPTIONS)(function))
