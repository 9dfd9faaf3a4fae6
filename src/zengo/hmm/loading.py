"""Reopening the HMM in a model file, and listing what it holds."""

from typing import Any

from zengo.base import modelfile
from zengo.base.arrays import Array
from zengo.base.modelfile import Contents
from zengo.hmm.models.base import BaseHMM
from zengo.hmm.models.categorical import CategoricalHMM
from zengo.hmm.models.gaussian import GaussianHMM
from zengo.hmm.models.gaussian_mixture import GMMHMM
from zengo.hmm.models.multinomial import MultinomialHMM
from zengo.hmm.models.poisson import PoissonHMM

#: Each class, by the name that a model file gives it.
_MODELS: dict[str, type[BaseHMM[Any]]] = {
    "CategoricalHMM": CategoricalHMM,
    "MultinomialHMM": MultinomialHMM,
    "PoissonHMM": PoissonHMM,
    "GaussianHMM": GaussianHMM,
    "GMMHMM": GMMHMM,
}


def hmm_from_contents(contents: Contents) -> BaseHMM[Any]:
    """Return the model that an HMM's `save` wrote."""
    name = contents.config["class"]
    modelfile.require(name in _MODELS, "class")
    return _MODELS[name]._from_contents(contents)


def parameters_of(model: BaseHMM[Any]) -> dict[str, Array]:
    """Return a fitted model's parameters, by the names of their attributes."""
    return model._parameter_values()
