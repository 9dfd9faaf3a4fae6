"""Moved."""  # SHIM

from zengo.corpus.text.split_rules import SplitRules as Rules  # SHIM

__all__ = ["Rules"]  # SHIM
