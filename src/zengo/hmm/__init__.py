"""Hidden Markov models, with hmmlearn's interface.

There is a class for each kind of observation: `CategoricalHMM` for symbols, `MultinomialHMM` and
`PoissonHMM` for counts, and `GaussianHMM` and `GMMHMM` for real numbers. One time step's
observation is called a frame.
"""

from typing import TYPE_CHECKING

from zengo.base.imports import lazy_exports

# The models load scikit-learn, which the HMM tagger does without, so names load on first use.
_HOMES = {
    "CategoricalHMM": "zengo.hmm.models.categorical",
    "MultinomialHMM": "zengo.hmm.models.multinomial",
    "PoissonHMM": "zengo.hmm.models.poisson",
    "GaussianHMM": "zengo.hmm.models.gaussian",
    "GMMHMM": "zengo.hmm.models.gaussian_mixture",
    "ConvergenceMonitor": "zengo.hmm.monitor",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from zengo.hmm.models.categorical import CategoricalHMM as CategoricalHMM
    from zengo.hmm.models.gaussian import GaussianHMM as GaussianHMM
    from zengo.hmm.models.gaussian_mixture import GMMHMM as GMMHMM
    from zengo.hmm.models.multinomial import MultinomialHMM as MultinomialHMM
    from zengo.hmm.models.poisson import PoissonHMM as PoissonHMM
    from zengo.hmm.monitor import ConvergenceMonitor as ConvergenceMonitor
else:
    __getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
