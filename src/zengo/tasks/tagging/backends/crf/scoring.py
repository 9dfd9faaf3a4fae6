# SHIM
from zengo.tasks.tagging.backends.crf.scorer import CRFScorer

FeatureScoring = CRFScorer
