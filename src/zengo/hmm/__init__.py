"""Hidden Markov models, with hmmlearn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["GMMHMM", "CategoricalHMM", "GaussianHMM", "MultinomialHMM", "PoissonHMM"]

if TYPE_CHECKING:
    from zengo.hmm.discrete_models import CategoricalHMM, MultinomialHMM, PoissonHMM
    from zengo.hmm.gaussian_models import GMMHMM, GaussianHMM


def __getattr__(name: str) -> Any:
    """The models load scikit-learn, which the HMM tagger does without."""
    if name not in __all__:
        raise AttributeError(f"module 'zengo.hmm' has no attribute {name!r}")
    kind = "gaussian" if name in ("GMMHMM", "GaussianHMM") else "discrete"
    return getattr(import_module(f"zengo.hmm.{kind}_models"), name)
