# SHIM
from zengo.crf.training.holdout import LabelScore

__all__ = ["LabelScore"]
