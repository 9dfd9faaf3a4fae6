"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
import sys  # SHIM

import zengo.nn.decoding.decoder as _new

sys.modules[__name__] = _new
