# SHIM
from zengo.crf.features.edge_features import MOST_EDGE_LABELS as MOST_LABELS
from zengo.crf.features.edge_features import EdgeDesignMatrix as PairDesign
from zengo.crf.features.edge_features import EdgeWeights as PairWeights

__all__ = ["MOST_LABELS", "PairDesign", "PairWeights"]
