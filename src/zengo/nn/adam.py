"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.runtime.weights import is_pretrained as is_pretrained  # SHIM
