"""SHIM."""

# SHIM
from zengo.morph.dictionary.features import BLANK as BLANK
from zengo.morph.dictionary.features import JUMAN as JUMAN
from zengo.morph.dictionary.features import _features as _features
