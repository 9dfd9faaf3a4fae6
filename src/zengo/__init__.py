"""Fast, exact sequence labelling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zengo import _moved

__version__ = "0.4.0"

_moved.install()

# Names load on first use, so that `zengo --help` imports neither Numba nor scikit-learn.
_HOMES = {
    "Analyzer": "zengo.morph.analyzer",
    "CRF": "zengo.crf.estimator",
    "Captioner": "zengo.tasks.generation.captioner",
    "Chain": "zengo.engine.chain",
    "Document": "zengo.corpus.document",
    "Gradient": "zengo.engine.structure",
    "InputError": "zengo.base.errors",
    "LanguageModel": "zengo.tasks.generation.language_model",
    "Lattice": "zengo.engine.lattice",
    "NoPathError": "zengo.base.errors",
    "Path": "zengo.engine.paths",
    "Pronouncer": "zengo.tasks.pronunciation.pronouncer",
    "Sentence": "zengo.corpus.sentence",
    "Span": "zengo.spans.scheme",
    "Tagger": "zengo.tasks.tagging.tagger",
    "Token": "zengo.morph.tokens",
    "Translator": "zengo.tasks.generation.translator",
    "align": "zengo.tasks.pronunciation.alignment",
    "check": "zengo.corpus.checking",
    "convert": "zengo.corpus.converting",
    "evaluate": "zengo.spans.metrics",
    "expected_f": "zengo.spans.expected",
    "expected_label_f": "zengo.spans.expected",
    "expected_span_f": "zengo.spans.expected",
    "load": "zengo.tasks.loading",
    "read": "zengo.corpus.reading",
    "read_captions": "zengo.corpus.formats.pairs",
    "read_crfsuite": "zengo.corpus.formats.crfsuite",
    "read_documents": "zengo.corpus.reading",
    "read_lexicon": "zengo.corpus.formats.lexicons",
    "read_pairs": "zengo.corpus.formats.pairs",
    "trajectories": "zengo.tasks.diagnosis.trajectories",
    "warm": "zengo.tasks.warming",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from zengo.base.errors import InputError as InputError
    from zengo.base.errors import NoPathError as NoPathError
    from zengo.corpus.checking import check as check
    from zengo.corpus.converting import convert as convert
    from zengo.corpus.document import Document as Document
    from zengo.corpus.formats.crfsuite import read_crfsuite as read_crfsuite
    from zengo.corpus.formats.lexicons import read_lexicon as read_lexicon
    from zengo.corpus.formats.pairs import read_captions as read_captions
    from zengo.corpus.formats.pairs import read_pairs as read_pairs
    from zengo.corpus.reading import read as read
    from zengo.corpus.reading import read_documents as read_documents
    from zengo.corpus.sentence import Sentence as Sentence
    from zengo.crf.estimator import CRF as CRF
    from zengo.engine import Chain as Chain
    from zengo.engine import Gradient as Gradient
    from zengo.engine import Lattice as Lattice
    from zengo.engine import Path as Path
    from zengo.morph.analyzer import Analyzer as Analyzer
    from zengo.morph.tokens import Token as Token
    from zengo.spans.expected import expected_f as expected_f
    from zengo.spans.expected import expected_label_f as expected_label_f
    from zengo.spans.expected import expected_span_f as expected_span_f
    from zengo.spans.metrics import evaluate as evaluate
    from zengo.spans.scheme import Span as Span
    from zengo.tasks.diagnosis.trajectories import trajectories as trajectories
    from zengo.tasks.generation.captioner import Captioner as Captioner
    from zengo.tasks.generation.language_model import LanguageModel as LanguageModel
    from zengo.tasks.generation.translator import Translator as Translator
    from zengo.tasks.loading import load as load
    from zengo.tasks.pronunciation.alignment import align as align
    from zengo.tasks.pronunciation.pronouncer import Pronouncer as Pronouncer
    from zengo.tasks.tagging.tagger import Tagger as Tagger
    from zengo.tasks.warming import warm as warm


def __getattr__(name: str) -> Any:
    if name in ("hmm", "metrics", "nn", "plot"):
        return import_module(f"zengo.{name}")
    if ".generation." in _HOMES.get(name, ""):
        import_module("zengo.nn")  # It says how to install PyTorch if that is missing.
    if name not in _HOMES:
        raise AttributeError(f"module 'zengo' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
