"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.runtime.threads import adapt_to_load as adapt_to_load  # SHIM
