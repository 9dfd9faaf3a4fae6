"""Training a network: the loop, its optimiser and its checkpoints."""

# SHIM: everything from here on.
# ruff: noqa
# mypy: ignore-errors
import time
from collections import namedtuple

from zengo.nn.training import checkpoint as _checkpoint
from zengo.nn.training.trainer import NetworkTrainer
from zengo.nn.training.trainer import TrainingRecord as Record

Checkpoint = namedtuple("Checkpoint", "path identity contents")


class Training(NetworkTrainer):
    def run(self, report, adopt, old):
        new = old and _checkpoint.Checkpoint(old.path, old.identity)
        if new:
            new.resume(self)
        for _ in self.epochs(report):
            adopt()
            if new:
                new.save_if_due(self, old.contents)
