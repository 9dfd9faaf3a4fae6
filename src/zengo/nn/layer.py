"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.crf.layer import CRF as CRF  # SHIM
