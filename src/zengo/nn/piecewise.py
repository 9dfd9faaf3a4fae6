"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
import sys  # SHIM

import zengo.nn.layers.lazy_frames as _new

sys.modules[__name__] = _new
