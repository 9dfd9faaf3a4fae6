"""SHIM."""

# SHIM
from zengo.morph.dictionary.lexicon import Lexicon as Lexicon
