"""SHIM: released pickles name this module."""  # SHIM

from zengo.hmm.models.categorical import CategoricalHMM as CategoricalHMM
from zengo.hmm.models.multinomial import MultinomialHMM as MultinomialHMM
from zengo.hmm.models.poisson import PoissonHMM as PoissonHMM
