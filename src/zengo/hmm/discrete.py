"""SHIM: now `zengo.hmm.emissions.categorical`."""  # SHIM

from zengo.hmm.emissions.categorical import CategoricalEmissions

Categorical = CategoricalEmissions
