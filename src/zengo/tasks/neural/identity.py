"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.tasks.neural.fingerprint import *  # SHIM

Ingredients = TrainingInputs
identity = fingerprint
values_of = table_values
