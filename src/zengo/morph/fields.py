"""SHIM. Released pickles name what is here."""

# SHIM
from zengo.morph.dictionary.features import unpickle_features

_features = unpickle_features
