"""The classes and functions that released pickles name, and that have since moved.

A pickle names a class by its module. When that module is gone, a stand-in is imported in its
place, which hands out only the names listed here. So whoever moves a class that is pickled adds a
row, and the pickles in `tests/data/released` show whether one is missing. A class that leaves a
module which stays must remain importable from it.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: For each module that is gone, where each of its names is now.
MOVED = {
    "zengo.corpus.cuts": {
        "Cuts": "zengo.corpus.text.cuts:Cuts",
    },
    "zengo.corpus.rules": {
        "Rules": "zengo.corpus.text.split_rules:SplitRules",
    },
    "zengo.corpus.tokeniser": {
        "PatternTokeniser": "zengo.corpus.tokenising.tokeniser:PatternTokeniser",
        "Tokeniser": "zengo.corpus.tokenising.tokeniser:Tokeniser",
    },
    "zengo.crf.holdout": {
        "LabelScore": "zengo.crf.training.holdout:LabelScore",
    },
    "zengo.crf.inspection": {
        "ModelFile": "zengo.crf.crfsuite.model_file:ModelFile",
        "ModelInfo": "zengo.crf.crfsuite.model_info:ModelInfo",
        "SequenceTagger": "zengo.crf.crfsuite.tagger:SequenceTagger",
        "TrainingLog": "zengo.crf.training.log:TrainingLog",
    },
    "zengo.crf.online_training": {
        "Learner": "zengo.crf.online.learner:OnlineLearner",
        "OnlineSettings": "zengo.crf.online.settings:OnlineSettings",
    },
    "zengo.crf.training_log": {
        "TrainingLog": "zengo.crf.training.log:TrainingLog",
    },
    "zengo.hmm.discrete_models": {
        "CategoricalHMM": "zengo.hmm.models.categorical:CategoricalHMM",
        "MultinomialHMM": "zengo.hmm.models.multinomial:MultinomialHMM",
        "PoissonHMM": "zengo.hmm.models.poisson:PoissonHMM",
    },
    "zengo.hmm.fitting": {
        "Monitor": "zengo.hmm.monitor:LegacyMonitor",
    },
    "zengo.hmm.gaussian_models": {
        "GMMHMM": "zengo.hmm.models.gaussian_mixture:GMMHMM",
        "GaussianHMM": "zengo.hmm.models.gaussian:GaussianHMM",
    },
    "zengo.hmm.queries": {
        "Filtered": "zengo.hmm.models.queries:Filtered",
    },
    "zengo.morph.characters": {
        "Characters": "zengo.morph.dictionary.characters:CharacterTable",
    },
    "zengo.morph.fields": {
        "_features": "zengo.morph.dictionary.features:unpickle_features",
    },
    "zengo.morph.lexicon": {
        "Lexicon": "zengo.morph.dictionary.lexicon:Lexicon",
    },
    "zengo.morph.searcher": {
        "Rules": "zengo.morph.search.searcher:SearchRules",
        "Searcher": "zengo.morph.search.searcher:Searcher",
    },
    "zengo.nn.cells": {
        "Elman": "zengo.nn.layers.cells:Elman",
        "GRU": "zengo.nn.layers.cells:GRU",
        "Jordan": "zengo.nn.layers.cells:Jordan",
        "LSTM": "zengo.nn.layers.cells:LSTM",
        "Peephole": "zengo.nn.layers.cells:Peephole",
        "SigmaPi": "zengo.nn.layers.cells:SigmaPi",
    },
    "zengo.nn.contexts": {
        "Backward": "zengo.nn.layers.directions:Backward",
        "Bidirectional": "zengo.nn.layers.directions:Bidirectional",
        "CNN": "zengo.nn.layers.windows:CNN",
        "Forward": "zengo.nn.layers.directions:Forward",
        "Stack": "zengo.nn.layers.context:Stack",
        "Window": "zengo.nn.layers.windows:Window",
    },
    "zengo.nn.images": {
        "FourWay": "zengo.nn.layers.four_way:FourWay",
    },
    "zengo.nn.layer": {
        "CRF": "zengo.nn.crf.layer:CRF",
    },
    "zengo.nn.parts": {
        "Dropout": "zengo.nn.layers.dropout:LockedDropout",
    },
    "zengo.nn.recurrent": {
        "Recurrent": "zengo.nn.layers.recurrent:Recurrent",
    },
    "zengo.nn.vision": {
        "ImageEncoder": "zengo.nn.pretrained.image_encoder:ImageEncoder",
    },
    "zengo.tasks.japanese": {
        "AnalysingTokeniser": "zengo.tasks.tagging.japanese:AnalysingTokeniser",
    },
    "zengo.tasks.networks.captioner": {
        "Captioner": "zengo.tasks.generation.captioner:Captioner",
        "ImageFeatures": "zengo.tasks.generation.captioner:ImageFeatures",
    },
    "zengo.tasks.networks.conditional": {
        "Attention": "zengo.tasks.generation.conditional:Attention",
    },
    "zengo.tasks.networks.language": {
        "LanguageModel": "zengo.tasks.generation.language_model:LanguageModel",
    },
    "zengo.tasks.networks.options": {
        "CaptionerOptions": "zengo.tasks.generation.options:CaptionerOptions",
        "LanguageOptions": "zengo.tasks.generation.options:LanguageModelOptions",
        "NetworkOptions": "zengo.tasks.tagging.backends.neural.options:NetworkOptions",
        "TranslatorOptions": "zengo.tasks.generation.options:TranslatorOptions",
    },
    "zengo.tasks.networks.translator": {
        "Translator": "zengo.tasks.generation.translator:Translator",
    },
    "zengo.tasks.options": {
        "MarkovOptions": "zengo.tasks.tagging.backends.hmm.options:HMMOptions",
        "Progress": "zengo.tasks.progress:Progress",
        "Options": "zengo.tasks.tagging.backends.crf.options:CRFOptions",
    },
    "zengo.tasks.pronouncer": {
        "Pronouncer": "zengo.tasks.pronunciation.pronouncer:Pronouncer",
    },
    "zengo.tasks.tagger": {
        "Tagger": "zengo.tasks.tagging.tagger:Tagger",
        "_unpickle": "zengo.tasks.tagging.tagger:_unpickle",
    },
    "zengo.tasks.trajectories": {
        "Trajectories": "zengo.tasks.diagnosis.trajectories:Trajectories",
    },
}


class _StandIns:
    """The finder and loader of the stand-ins. It is asked only when no real module is found."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_old_module = any(old == name or old.startswith(f"{name}.") for old in MOVED)
        if not is_old_module:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def moved(name: str) -> Any:
            home = MOVED.get(module.__name__, {}).get(name)
            if home is None:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            new_module, new_name = home.split(":")
            return getattr(import_module(new_module), new_name)

        vars(module)["__getattr__"] = moved


def install() -> None:
    """Let pickles find what has moved."""
    sys.meta_path.append(_StandIns())
