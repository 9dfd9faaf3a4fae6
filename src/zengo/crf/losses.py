# SHIM
from zengo.crf.training.shards import GoldLabels as Target

__all__ = ["Target"]
