# SHIM
from zengo.crf.crfsuite.tagger import ModelFile, ModelInfo, SequenceTagger
from zengo.crf.training.log import TrainingLog

__all__ = ["ModelFile", "ModelInfo", "SequenceTagger", "TrainingLog"]
