"""Hidden Markov models, with hmmlearn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# The models load scikit-learn, which the HMM tagger does without, so names load on first use.
_HOMES = {
    "CategoricalHMM": "discrete_models",
    "ConvergenceMonitor": "monitor",
    "GMMHMM": "gaussian_models",
    "GaussianHMM": "gaussian_models",
    "MultinomialHMM": "discrete_models",
    "PoissonHMM": "discrete_models",
}
__all__ = ["GMMHMM", "CategoricalHMM", "GaussianHMM", "MultinomialHMM", "PoissonHMM"]

if TYPE_CHECKING:
    from zengo.hmm.discrete_models import CategoricalHMM, MultinomialHMM, PoissonHMM
    from zengo.hmm.gaussian_models import GMMHMM, GaussianHMM
    from zengo.hmm.monitor import ConvergenceMonitor as ConvergenceMonitor


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'zengo.hmm' has no attribute {name!r}")
    return getattr(import_module(f"zengo.hmm.{_HOMES[name]}"), name)
