"""Saving a network's training as it goes, and resuming it."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.writing import FilePath
from zengo.nn.runtime.weights import NETWORK_PREFIX, arrays_of, tensors_in
from zengo.nn.training.trainer import NetworkTrainer, TrainingRecord

#: Weights that are not the best are saved at most once in this many times the cost of a save.
_WAIT_PER_SECOND_SAVING = 20


class Checkpoint:
    """A model file that holds the best weights so far, and what is needed to go on training.

    The `fingerprint` has a digest of each thing that training depends on, under a name for
    messages. A run resumes only from a file that has the same one.
    """

    def __init__(self, path: FilePath, fingerprint: dict[str, str]) -> None:
        self._path = path
        self._fingerprint = fingerprint
        self._resumed_record: TrainingRecord | None = None
        self._next_save_time = 0.0

    def resume(self, trainer: NetworkTrainer[Any]) -> None:
        """Check that the file can be written, and put its state into the trainer if it exists."""
        modelfile.check_writable(self._path)
        if not os.path.exists(self._path):
            return
        saved = modelfile.read(self._path)
        self._require_same_run(saved)
        groups = {NETWORK_PREFIX: trainer.best.state_dict()} | trainer.working_state()
        with modelfile.checking(self._path):
            for prefix, tensors in groups.items():
                saved_tensors = tensors_in(saved.arrays, prefix)
                for name, tensor in tensors.items():
                    modelfile.require(saved_tensors[name].numel() == tensor.numel(), name)
                    tensor.copy_(saved_tensors[name].reshape(tensor.shape))
            trainer.record = TrainingRecord(**saved.training["checkpoint"]["record"])
        self._resumed_record = replace(trainer.record)
        logging.getLogger("zengo.training").info("resuming from %s", self._path)

    def save_if_due(
        self, trainer: NetworkTrainer[Any], model_contents: Callable[[], Contents]
    ) -> None:
        """Save after an epoch: at once if it was the best, and otherwise when that costs little.

        `model_contents` gives the model file of the best weights so far.
        """
        record = trainer.record
        if record == self._resumed_record:
            return  # The file holds this very state.
        started = time.perf_counter()
        if record.best_epoch == record.epochs or started > self._next_save_time:
            self._save(trainer, model_contents())
            seconds_saving = time.perf_counter() - started
            self._next_save_time = started + _WAIT_PER_SECOND_SAVING * seconds_saving

    def _save(self, trainer: NetworkTrainer[Any], model: Contents) -> None:
        arrays = dict(model.arrays)
        for prefix, tensors in trainer.working_state().items():
            arrays |= arrays_of(tensors, prefix)
        checkpoint = {"identity": self._fingerprint, "record": asdict(trainer.record)}
        training = {**model.training, "checkpoint": checkpoint}
        modelfile.write(self._path, model._replace(arrays=arrays, training=training))

    def _require_same_run(self, saved: Contents) -> None:
        with modelfile.checking(self._path):
            saved_fingerprint = saved.training.get("checkpoint", {}).get("identity")
            difference = _difference(saved_fingerprint, self._fingerprint)
        if difference is not None:
            raise InputError(
                f"{self._path}: this is not a checkpoint of the same data and options "
                f"({difference}); move or delete it to train afresh"
            )


def _difference(saved: object, current: dict[str, str]) -> str | None:
    """Return in words how a saved fingerprint differs from the current one, or None."""
    if not isinstance(saved, dict):
        return "it holds no training that this version can resume"
    changed = [name for name in current | saved if saved.get(name) != current.get(name)]
    return f"changed: {', '.join(changed)}" if changed else None
