"""SHIM: released pickles name this module."""  # SHIM

from zengo.hmm.models.gaussian import GaussianHMM as GaussianHMM
from zengo.hmm.models.gaussian_mixture import GMMHMM as GMMHMM
