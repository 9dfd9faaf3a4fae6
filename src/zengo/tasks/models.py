"""The kinds of tagger, by name. Each is imported only when it is used."""

from collections.abc import Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.base.modelfile import Contents
from zengo.base.settings import settings_of
from zengo.spans.coding import Coding
from zengo.tasks.labeller import Scoring
from zengo.tasks.options import LabelOptions, MarkovOptions, Options


def is_network(model: str) -> bool:
    return model not in ("crf", "hmm")


def options_for(model: str, given: Mapping[str, Any]) -> LabelOptions:
    if model == "crf":
        return settings_of(Options, given, "a crf tagger")
    if model == "hmm":
        return settings_of(MarkovOptions, given, "an hmm tagger")
    from zengo.tasks.networks.options import NETWORKS, NetworkOptions

    if not all(name in NETWORKS for name in str(model).split("+")):
        raise InputError(f"model must be one of crf, hmm, {', '.join(NETWORKS)}, not {model!r}")
    options = settings_of(NetworkOptions, given, f"a {model} tagger")
    options.check(model)
    require_extra("torch", "neural", "a neural network")
    return options


def scoring_from(contents: Contents, model: str, options: Any, coding: Coding) -> Scoring:
    if is_network(model):
        from zengo.tasks.networks.scoring import NetworkScoring

        return NetworkScoring.from_contents(contents, model, options, coding)
    if isinstance(options, MarkovOptions):
        from zengo.tasks.markov import MarkovScoring

        return MarkovScoring.from_contents(contents, coding.constraints())
    from zengo.tasks.features import FeatureScoring

    return FeatureScoring.from_contents(contents)
