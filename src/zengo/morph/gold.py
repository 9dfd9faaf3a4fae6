"""SHIM."""

# SHIM
from zengo.morph.evaluation.gold import Gold as Gold
