"""Moved."""  # SHIM

from zengo.corpus.loading.sharding import load_shard as loaded  # SHIM
from zengo.corpus.loading.sharding import shards_of as shards_of  # SHIM

__all__ = ["loaded", "shards_of"]  # SHIM
