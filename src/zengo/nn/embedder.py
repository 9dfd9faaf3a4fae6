"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
import sys  # SHIM

import zengo.nn.labelling.embedder as _new

_new.Tokens = _new.TokenBatch
_new.Spelling = _new.CharacterCNN
sys.modules[__name__] = _new
