# SHIM
from zengo.crf.training.feature_selection import FeatureSelection as Selection

__all__ = ["Selection"]
