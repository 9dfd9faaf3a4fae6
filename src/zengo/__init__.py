"""Fast, exact sequence labelling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that `zengo --help` imports neither Numba nor scikit-learn.
_HOMES = {
    "Analyzer": "zengo.morph.analyzer",
    "CRF": "zengo.crf.estimator",
    "Chain": "zengo.engine.chain",
    "Gradient": "zengo.engine.structure",
    "InputError": "zengo.base.errors",
    "Lattice": "zengo.engine.lattice",
    "NoPathError": "zengo.base.errors",
    "Path": "zengo.engine.paths",
    "Sentence": "zengo.corpus.sentence",
    "Span": "zengo.spans.scheme",
    "Tagger": "zengo.tasks.tagger",
    "Token": "zengo.morph.tokens",
    "evaluate": "zengo.spans.metrics",
    "expected_f": "zengo.spans.expected",
    "expected_label_f": "zengo.spans.expected",
    "expected_span_f": "zengo.spans.expected",
    "load": "zengo.tasks.loading",
    "read": "zengo.corpus.reading",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from zengo.base.errors import InputError as InputError
    from zengo.base.errors import NoPathError as NoPathError
    from zengo.corpus.reading import read as read
    from zengo.corpus.sentence import Sentence as Sentence
    from zengo.crf.estimator import CRF as CRF
    from zengo.engine.chain import Chain as Chain
    from zengo.engine.lattice import Lattice as Lattice
    from zengo.engine.paths import Path as Path
    from zengo.engine.structure import Gradient as Gradient
    from zengo.morph.analyzer import Analyzer as Analyzer
    from zengo.morph.tokens import Token as Token
    from zengo.spans.expected import expected_f as expected_f
    from zengo.spans.expected import expected_label_f as expected_label_f
    from zengo.spans.expected import expected_span_f as expected_span_f
    from zengo.spans.metrics import evaluate as evaluate
    from zengo.spans.scheme import Span as Span
    from zengo.tasks.loading import load as load
    from zengo.tasks.tagger import Tagger as Tagger


def __getattr__(name: str) -> Any:
    if name == "nn":
        return import_module("zengo.nn")
    if name not in _HOMES:
        raise AttributeError(f"module 'zengo' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
