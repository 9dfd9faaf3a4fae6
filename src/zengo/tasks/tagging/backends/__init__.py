"""The kinds of tagger, by name. Each is imported only when it is used."""

from collections.abc import Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.base.modelfile import Contents
from zengo.base.settings import settings_of
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.labeller import Scoring
from zengo.tasks.tagging.options import LabelOptions, MarkovOptions, Options


def is_network(model: str) -> bool:
    return model not in ("crf", "hmm")


def options_for(model: str, given: Mapping[str, Any]) -> LabelOptions:
    if model == "crf":
        return settings_of(Options, given, "a crf tagger")
    if model == "hmm":
        return settings_of(MarkovOptions, given, "an hmm tagger")
    from zengo.tasks.tagging.backends.neural.options import NETWORKS, NetworkOptions

    if not all(name in NETWORKS for name in str(model).split("+")):
        raise InputError(f"model must be one of crf, hmm, {', '.join(NETWORKS)}, not {model!r}")
    options = settings_of(NetworkOptions, given, f"a {model} tagger")
    options.check(model)
    require_extra("torch", "neural", "a neural network")
    return options


def scoring_from(contents: Contents, model: str, options: Any, coding: LabelEncoder) -> Scoring:
    if is_network(model):
        from zengo.tasks.tagging.backends.neural.scoring import NetworkScoring

        return NetworkScoring.from_contents(contents, model, options, coding)
    if isinstance(options, MarkovOptions):
        from zengo.tasks.tagging.backends.hmm.scoring import MarkovScoring

        return MarkovScoring.from_contents(contents, coding.constraints())
    from zengo.tasks.tagging.backends.crf.scoring import FeatureScoring

    return FeatureScoring.from_contents(contents)
