"""Moved."""  # SHIM

from zengo.corpus.io.source import CHUNK_SIZE as CHUNK_SIZE  # SHIM
from zengo.corpus.io.source import Chunk as Chunk  # SHIM
from zengo.corpus.io.source import Source as Source  # SHIM

__all__ = ["CHUNK_SIZE", "Chunk", "Source"]  # SHIM
