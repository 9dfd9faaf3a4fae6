"""Moved."""  # SHIM

from zengo.corpus.io.outputs import check_output as check_output  # SHIM
from zengo.corpus.io.outputs import check_standard_output as check_standard_output  # SHIM
from zengo.corpus.io.outputs import require_not_input as require_not_input  # SHIM

__all__ = ["check_output", "check_standard_output", "require_not_input"]  # SHIM
