"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.pretrained.hub import download as download  # SHIM
