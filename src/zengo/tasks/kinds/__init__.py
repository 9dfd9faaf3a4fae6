"""The registry of the kinds of model. A new kind is one `ModelHandler` and one entry in `KINDS`.

A kind's handler is imported only when it is needed, and its model's class later still, which
keeps each command's start short.
"""

import sys
from pkgutil import resolve_name
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.tasks.kinds.base import ModelHandler


class ModelKind(NamedTuple):
    """An entry of the registry. Classes are given as "module:name"."""

    #: What a model file calls it.
    name: str
    handler_class: str
    model_class: str

    def handler_type(self) -> type[ModelHandler[Any]]:
        """Import and return the class that handles this kind of model."""
        handler_type: type[ModelHandler[Any]] = resolve_name(self.handler_class)
        return handler_type

    def includes(self, model: object) -> bool:
        """Tell whether an object is a model of this kind."""
        module, _, _ = self.model_class.partition(":")
        # A class that has not been imported has no instances, and importing it may take seconds.
        return module in sys.modules and isinstance(model, resolve_name(self.model_class))


#: In the order of `zengo train --help`. If two kinds could train on the same data, the later does.
KINDS = [
    ModelKind(
        "tagger",
        "zengo.tasks.kinds.tagger:TaggerHandler",
        "zengo.tasks.tagging.tagger:Tagger",
    ),
    ModelKind(
        "crf",
        "zengo.tasks.kinds.crf:CRFHandler",
        "zengo.crf.estimator:CRF",
    ),
    ModelKind(
        "hmm",
        "zengo.tasks.kinds.hmm:HMMHandler",
        "zengo.hmm.models.base:BaseHMM",
    ),
    ModelKind(
        "segmenter",
        "zengo.tasks.kinds.segmenter:SegmenterHandler",
        "zengo.tasks.tagging.segmenter:Segmenter",
    ),
    ModelKind(
        "dictionary",
        "zengo.tasks.kinds.dictionary:DictionaryHandler",
        "zengo.morph.analyzer:Analyzer",
    ),
    ModelKind(
        "g2p",
        "zengo.tasks.kinds.generators.pronouncer:PronouncerHandler",
        "zengo.tasks.pronunciation.pronouncer:Pronouncer",
    ),
    ModelKind(
        "lm",
        "zengo.tasks.kinds.generators.networks:LanguageModelHandler",
        "zengo.tasks.generation.language_model:LanguageModel",
    ),
    ModelKind(
        "seq2seq",
        "zengo.tasks.kinds.generators.networks:TranslatorHandler",
        "zengo.tasks.generation.translator:Translator",
    ),
    ModelKind(
        "caption",
        "zengo.tasks.kinds.generators.networks:CaptionerHandler",
        "zengo.tasks.generation.captioner:Captioner",
    ),
]


def all_handler_types() -> list[type[ModelHandler[Any]]]:
    """Return the class that handles each kind of model."""
    return [kind.handler_type() for kind in KINDS]


def kind_named(name: object) -> ModelKind | None:
    """Return the kind that a model file names, or None if this version has no such kind."""
    return next((kind for kind in KINDS if kind.name == name), None)


def kind_of(model: object) -> ModelKind:
    """Return the kind of a model that a user passed."""
    for kind in KINDS:
        if kind.includes(model):
            return kind
    raise InputError(f"the model must be one of zengo's or its path, not a {type(model).__name__}")
