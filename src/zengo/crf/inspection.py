# SHIM
from zengo.crf.crfsuite.model_file import ModelFile
from zengo.crf.crfsuite.model_info import ModelInfo
from zengo.crf.crfsuite.tagger import SequenceTagger
from zengo.crf.training.log import TrainingLog

__all__ = ["ModelFile", "ModelInfo", "SequenceTagger", "TrainingLog"]
