# SHIM
from zengo.crf.training.log import TrainingLog

__all__ = ["TrainingLog"]
