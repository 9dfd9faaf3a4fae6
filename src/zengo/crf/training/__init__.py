"""Training by L-BFGS, and what the online algorithms share with it.

A `dataset` is cut into `shards`. Their features are counted and chosen (`feature_selection`), and
given one numbering (`feature_index`). Each shard then becomes a `design_matrix`, through which
`batch` minimises one of the `objectives`. The `log` records that, with scores on any `holdout`.
"""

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
