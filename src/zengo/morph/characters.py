"""SHIM."""

# SHIM
from zengo.morph.dictionary.characters import Characters as Characters
