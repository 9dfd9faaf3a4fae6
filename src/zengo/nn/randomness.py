"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.runtime.randomness import SeededWeights as SeededWeights  # SHIM
