"""SHIM."""

# SHIM
from zengo.morph.evaluation.scores import score_file as score_file
