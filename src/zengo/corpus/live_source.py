"""Moved."""  # SHIM

from zengo.corpus.io.live_source import LiveSource as LiveSource  # SHIM

__all__ = ["LiveSource"]  # SHIM
