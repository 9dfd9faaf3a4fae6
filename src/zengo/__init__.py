"""Fast, exact sequence labelling.

Each name is imported on first use, so that `zengo --help` loads neither Numba nor scikit-learn. A
new public name needs a line in `_HOMES`, and one among the imports for type checkers.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zengo import _moved
from zengo.base.imports import lazy_exports

__version__ = "0.7.0"

_moved.install()

#: The module that defines each public name.
_HOMES = {
    # The function behind each command. `analyze` and `compile` are methods of `Analyzer`.
    "check": "zengo.corpus.checking",
    "convert": "zengo.corpus.converting",
    "train": "zengo.tasks.workflows.train",
    "tag": "zengo.tasks.workflows.tag",
    "count": "zengo.tasks.workflows.count",
    "evaluate_model": "zengo.tasks.workflows.evaluate",
    "evaluate_predictions": "zengo.tasks.workflows.evaluate",
    "inspect": "zengo.tasks.workflows.inspect",
    "generate": "zengo.tasks.workflows.generate",
    "warm": "zengo.tasks.warming",
    # Models.
    "load": "zengo.tasks.loading",
    "Tagger": "zengo.tasks.tagging.tagger",
    "Segmenter": "zengo.tasks.tagging.segmenter",
    "CRF": "zengo.crf.estimator",
    "Analyzer": "zengo.morph.analyzer",
    "Token": "zengo.morph.tokens",
    "Pronouncer": "zengo.tasks.pronunciation.pronouncer",
    "align": "zengo.tasks.pronunciation.alignment",
    "LanguageModel": "zengo.tasks.generation.language_model",
    "Translator": "zengo.tasks.generation.translator",
    "Captioner": "zengo.tasks.generation.captioner",
    "trajectories": "zengo.tasks.diagnosis.trajectories",
    # Data.
    "Document": "zengo.corpus.document",
    "Sentence": "zengo.corpus.sentence",
    "read": "zengo.corpus.reading",
    "read_documents": "zengo.corpus.reading",
    "read_crfsuite": "zengo.corpus.formats.crfsuite",
    "read_lexicon": "zengo.corpus.resources.lexicons",
    "read_pairs": "zengo.corpus.resources.pairs",
    "read_captions": "zengo.corpus.resources.pairs",
    # Spans and their scores.
    "Span": "zengo.spans.span",
    "evaluate": "zengo.spans.evaluation",
    "expected_f": "zengo.spans.expected",
    "expected_label_f": "zengo.spans.expected",
    "expected_span_f": "zengo.spans.expected",
    # The engine.
    "Chain": "zengo.engine",
    "Lattice": "zengo.engine",
    "FactorGraph": "zengo.engine",
    "Path": "zengo.engine",
    "Gradient": "zengo.engine",
    # Errors.
    "InputError": "zengo.base.errors",
    "LeftOutWarning": "zengo.base.errors",
    "NoPathError": "zengo.base.errors",
    "TooWideError": "zengo.base.errors",
}
__all__ = list(_HOMES)

#: These can be used as attributes, with no import of their own.
_SUBPACKAGES = ("hmm", "metrics", "nn", "plot")
_NAMES_THAT_NEED_PYTORCH = ("LanguageModel", "Translator", "Captioner")

if TYPE_CHECKING:
    from zengo.base.errors import InputError as InputError
    from zengo.base.errors import LeftOutWarning as LeftOutWarning
    from zengo.base.errors import NoPathError as NoPathError
    from zengo.base.errors import TooWideError as TooWideError
    from zengo.corpus.checking import check as check
    from zengo.corpus.converting import convert as convert
    from zengo.corpus.document import Document as Document
    from zengo.corpus.formats.crfsuite import read_crfsuite as read_crfsuite
    from zengo.corpus.reading import read as read
    from zengo.corpus.reading import read_documents as read_documents
    from zengo.corpus.resources.lexicons import read_lexicon as read_lexicon
    from zengo.corpus.resources.pairs import read_captions as read_captions
    from zengo.corpus.resources.pairs import read_pairs as read_pairs
    from zengo.corpus.sentence import Sentence as Sentence
    from zengo.crf.estimator import CRF as CRF
    from zengo.engine import Chain as Chain
    from zengo.engine import FactorGraph as FactorGraph
    from zengo.engine import Gradient as Gradient
    from zengo.engine import Lattice as Lattice
    from zengo.engine import Path as Path
    from zengo.morph.analyzer import Analyzer as Analyzer
    from zengo.morph.tokens import Token as Token
    from zengo.spans.evaluation import evaluate as evaluate
    from zengo.spans.expected import expected_f as expected_f
    from zengo.spans.expected import expected_label_f as expected_label_f
    from zengo.spans.expected import expected_span_f as expected_span_f
    from zengo.spans.span import Span as Span
    from zengo.tasks.diagnosis.trajectories import trajectories as trajectories
    from zengo.tasks.generation.captioner import Captioner as Captioner
    from zengo.tasks.generation.language_model import LanguageModel as LanguageModel
    from zengo.tasks.generation.translator import Translator as Translator
    from zengo.tasks.loading import load as load
    from zengo.tasks.pronunciation.alignment import align as align
    from zengo.tasks.pronunciation.pronouncer import Pronouncer as Pronouncer
    from zengo.tasks.tagging.segmenter import Segmenter as Segmenter
    from zengo.tasks.tagging.tagger import Tagger as Tagger
    from zengo.tasks.warming import warm as warm
    from zengo.tasks.workflows.count import count as count
    from zengo.tasks.workflows.evaluate import evaluate_model as evaluate_model
    from zengo.tasks.workflows.evaluate import evaluate_predictions as evaluate_predictions
    from zengo.tasks.workflows.generate import generate as generate
    from zengo.tasks.workflows.inspect import inspect as inspect
    from zengo.tasks.workflows.tag import tag as tag
    from zengo.tasks.workflows.train import train as train

_export = lazy_exports(__name__, _HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"zengo.{name}")
    if name in _NAMES_THAT_NEED_PYTORCH:
        import_module("zengo.nn")  # It says how to install PyTorch if that is missing.
    return _export(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
