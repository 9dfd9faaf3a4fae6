"""Training by L-BFGS, and what the online algorithms share with it."""

# SHIM: all below
from zengo.crf.training.batch import BatchTrainer as Trainer
from zengo.crf.training.batch import IterationCallback as Reporter
from zengo.crf.training.batch import expected_f1_settings as f_settings
from zengo.crf.training.objectives import DEFAULT_MARGIN as MARGIN
from zengo.crf.training.objectives import OBJECTIVES
from zengo.crf.training.shards import ShardFeatures as Named
from zengo.crf.training.shards import TrainingShard as Examples
from zengo.crf.training.shards import shard_ranges as shard_runs

__all__ = [
    "MARGIN",
    "OBJECTIVES",
    "Examples",
    "Named",
    "Reporter",
    "Trainer",
    "f_settings",
    "shard_runs",
]
