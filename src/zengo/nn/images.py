"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.layers.four_way import FourWay as FourWay  # SHIM
