"""The registry of backends: the models that can score a tagger's tokens.

To add one, write a subclass of `backend.Backend` and list it in `BACKENDS`. Its model names and
its options then work in `Tagger`, in `zengo train` and its help, and in model files.
"""

import functools
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

from zengo.base.errors import InputError
from zengo.tasks.tagging.backend import Backend

#: Each is "module:class". A command imports all of these modules for its help, so they should
#: leave Numba and PyTorch to be imported by `fit` and `load`.
BACKENDS = [
    "zengo.tasks.tagging.backends.crf:CRFBackend",
    "zengo.tasks.tagging.backends.hmm:HMMBackend",
    "zengo.tasks.tagging.backends.neural:NeuralBackend",
]


def all_backends() -> list[Backend[Any]]:
    """Return every backend, in the order of the registry."""
    return list(_each_backend())


def is_tagger_model(model: str) -> bool:
    """Tell whether some backend answers to this model name."""
    return any(backend.answers_to(model) for backend in _each_backend())


def backend_for(model: str) -> Backend[Any]:
    """Return the backend that answers to a model name, such as "crf" or "cnn+bilstm"."""
    for entry in BACKENDS:
        backend = _imported(entry)
        if backend.answers_to(model):
            return backend
    names = [name for backend in _each_backend() for name in backend.model_names]
    raise InputError(f"model must be one of {', '.join(names)}, not {model!r}")


def _each_backend() -> Iterator[Backend[Any]]:
    return map(_imported, BACKENDS)


@functools.cache
def _imported(entry: str) -> Backend[Any]:
    backend: Backend[Any] = resolve_name(entry)()
    return backend
