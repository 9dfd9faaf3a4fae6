# SHIM
from zengo.crf.online.learner import OnlineLearner as Learner
from zengo.crf.online.settings import OnlineSettings

__all__ = ["Learner", "OnlineSettings"]
