"""The training loop and its checkpoints, on a linear regression whose answer is known."""

import math
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from zengo import InputError
from zengo.base.modelfile import Contents
from zengo.nn.runtime.weights import arrays_of, new_network
from zengo.nn.training.checkpoint import Checkpoint
from zengo.nn.training.trainer import NetworkTrainer
from zengo.optim.schedule import Schedule

TRUE_WEIGHT = torch.tensor([[1.0, -2.0]])


class Regression:
    """A `TrainingTask` whose dev scores are given, and whose loss is NaN at the given steps."""

    batch_items = 8

    def __init__(self, dev_scores=(), failing_steps=()):
        self._dev_scores = iter(dev_scores)
        self._failing_steps = failing_steps
        self._steps = 0

    def batches(self, rng):
        return torch.from_numpy(rng.normal(size=(20, self.batch_items, 2))).float()

    def loss(self, network, batch, rng):
        self._steps += 1
        loss = (network(batch) - batch @ TRUE_WEIGHT.T).square().sum()
        if self._steps in self._failing_steps:
            loss = loss * math.nan
        return loss, len(batch)

    def quality(self, network):
        return next(self._dev_scores, None)


def trainer_for(task, epochs):
    network = new_network(lambda: nn.Linear(2, 1, bias=False), seed=0)
    return NetworkTrainer(network, task, Schedule(epochs=epochs, learning_rate=0.1))


def no_report(record, share_done):
    pass


def records_of(trainer):
    """Train to the end, and return a copy of each record that was yielded."""
    return [replace(record) for record in trainer.epochs(no_report)]


def test_it_yields_after_each_epoch_and_finds_the_weights():
    trainer = trainer_for(Regression(), epochs=6)
    records = records_of(trainer)
    assert [record.steps for record in records] == [20, 40, 60, 80, 100, 120]
    assert [record.stopped for record in records] == [""] * 5 + ["finished"]
    assert_close(trainer.best.weight.detach(), TRUE_WEIGHT, atol=0.05, rtol=0)


def test_the_weights_of_the_best_epoch_are_kept():
    trainer = trainer_for(Regression(dev_scores=[0.1, 0.9, 0.5]), epochs=3)
    first, second, third = (trainer.best.weight.clone() for _ in trainer.epochs(no_report))
    assert not torch.equal(first, second)
    assert torch.equal(second, third)
    assert trainer.record.best_epoch == 2
    assert trainer.record.dev_score == 0.9


def test_an_epoch_that_diverges_is_run_again():
    *_, last = records_of(trainer_for(Regression(failing_steps=[25]), epochs=2))
    assert (last.epochs, last.recoveries, last.stopped) == (2, 1, "finished")


def test_nothing_is_yielded_if_no_epoch_succeeds():
    epochs = trainer_for(Regression(failing_steps=range(100)), epochs=2).epochs(no_report)
    with pytest.raises(InputError, match="diverged in the first epoch"):
        next(epochs)


def test_a_resumed_run_yields_at_once_and_equals_an_unbroken_one(tmp_path):
    stopped = trainer_for(Regression(), epochs=3)
    next(stopped.epochs(no_report))
    contents = Contents("regression", {}, arrays_of(stopped.best.state_dict()))
    Checkpoint(tmp_path / "saved", {"the data": "same"}).save_if_due(stopped, lambda: contents)

    resumed = trainer_for(Regression(), epochs=3)
    with pytest.raises(InputError, match="changed: the data"):
        Checkpoint(tmp_path / "saved", {"the data": "other"}).resume(resumed)
    Checkpoint(tmp_path / "saved", {"the data": "same"}).resume(resumed)
    assert [record.epochs for record in records_of(resumed)] == [1, 2, 3]
    unbroken = trainer_for(Regression(), epochs=3)
    records_of(unbroken)
    assert torch.equal(resumed.best.weight, unbroken.best.weight)
