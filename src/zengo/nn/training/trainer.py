"""The loop that trains every network: Adam, weight averaging, early stopping and recovery."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, Protocol

import numpy as np
import torch
from torch import Tensor

from zengo.base.errors import InputError
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.runtime.devices import checked_device
from zengo.nn.runtime.randomness import shared_generator_seeded
from zengo.nn.runtime.threads import adapt_to_load
from zengo.nn.runtime.weights import Network, is_pretrained
from zengo.nn.training.adam import Adam
from zengo.nn.training.precision import uses_bfloat16
from zengo.optim.schedule import Schedule

#: A mean loss above this has diverged. In nats an item, it is far worse than any guessing.
_DIVERGED_LOSS = 50.0
#: An epoch is judged on no fewer batches than this, so that one hard batch does not end it.
_FEWEST_BATCHES_JUDGED = 10
#: Training gives up when it has diverged more often than this.
_MOST_RECOVERIES = 3
#: Each recovery divides the learning rate by this.
_RECOVERY_SLOWDOWN = 10
#: The average is updated only this often, since that costs a pass over all the weights.
_STEPS_PER_AVERAGE = 4
#: The average reaches back over about one part in this many of the steps so far.
_AVERAGED_PARTS = 20
#: The learning rate falls to 0 at the end, so a step is never taken to be later than this.
_LATEST_SHARE = 0.999
_SEED_LIMIT = 2**32


class TrainingTask(Protocol):
    """What a network is to learn: its batches, its loss and the measure of its quality."""

    #: The typical number of items, such as tokens, in a batch. Every loss is divided by it, so
    #: that all items weigh alike whatever the size of their batch.
    batch_items: float

    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """Return one epoch's batches, in whatever form `loss` takes them."""

    def loss(self, network: Any, batch: Any, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Return a batch's summed cross entropy, and its number of items."""

    def quality(self, network: Any) -> float | None:
        """Return the score on dev data, or None if there is none.

        Higher is better. It is a share, such as an accuracy, or minus the nats for each item.
        """


@dataclass
class TrainingRecord:
    """How far training has come. A checkpoint saves these fields under their names."""

    #: The last epoch may have been cut short by the time limit.
    epochs: int = 0
    steps: int = 0
    seconds: float = 0.0
    #: The epoch that gave the best weights, counted from 1. It is 0 until there are any.
    best_epoch: int = 0
    dev_score: float | None = None
    #: The number of times that the loss diverged, and training went back to the best weights.
    recoveries: int = 0
    #: Why training ended. It is empty until then.
    stopped: str = ""


#: A function that is called before each step, with the record and the share of the training that is
#: done.
StepCallback = Callable[[TrainingRecord, float], None]


class _EpochEnd(Enum):
    """The ways in which a pass over the batches can end."""

    COMPLETED = auto()
    OUT_OF_TIME = auto()
    DIVERGED = auto()


class NetworkTrainer(Generic[Network]):
    """Trains a network, and keeps its best weights so far in `best`.

    There are three copies of the network. Gradient steps change the live one, and the second is a
    moving average of it. After each epoch the average goes into `best`, unless it is worse on dev
    data. So `best` is usable whenever and however training ends.

    Each epoch seeds its own random numbers, so a resumed run equals an unbroken one.
    """

    def __init__(self, network: Network, task: TrainingTask, schedule: Schedule) -> None:
        self._task = task
        self._schedule = schedule
        self._device = checked_device(schedule.device)
        self.record = TrainingRecord()
        self.best = network.to(self._device).eval()
        self._live = copy.deepcopy(network).train()
        self._average = copy.deepcopy(network)
        self._optimiser = Adam(self._live)
        self._uses_bfloat16 = uses_bfloat16(schedule.precision, network, self._device)
        self._has_encoder = any(is_pretrained(name) for name, _ in network.named_parameters())
        self._dropout_generator = torch.Generator(self._device)
        for layer in self._live.modules():
            if isinstance(layer, LockedDropout):
                layer.generator = self._dropout_generator
        #: When training would have begun had it never been paused, by `time.perf_counter`.
        self._start_time = 0.0

    def epochs(self, report: StepCallback) -> Iterator[TrainingRecord]:
        """Train to the end, and yield the record each time that `best` is ready for use.

        That is after each epoch, and also at the start of a run that was resumed.
        """
        record = self.record
        if record.best_epoch:
            yield record
        while not record.stopped:
            self._train_epoch(report)
            if record.best_epoch:
                yield record
        if not record.best_epoch:
            raise InputError("the loss diverged in the first epoch; lower the learning rate")

    def working_state(self) -> dict[str, dict[str, Tensor]]:
        """Return the tensors that training needs besides `best`, in groups. They are not copies."""
        return {
            "live": self._live.state_dict(),
            "average": self._average.state_dict(),
            "adam": self._optimiser.state,
        }

    def _train_epoch(self, report: StepCallback) -> None:
        """Train for one epoch, keep its weights if they are the best, and decide whether to end."""
        record = self.record
        rng = np.random.default_rng([self._schedule.seed, record.epochs, record.recoveries])
        batches = self._task.batches(rng)
        self._start_time = time.perf_counter() - record.seconds
        self._dropout_generator.manual_seed(int(rng.integers(_SEED_LIMIT)))

        end = self._train_on(batches, rng, report)
        if end is _EpochEnd.DIVERGED:
            self._recover()
            return
        self._update_average()
        if not all(weight.detach().sum().isfinite() for weight in self._average.parameters()):
            self._recover()
            return
        quality = self._task.quality(self._average)
        if quality is not None and _has_diverged(-quality, items=1):
            self._recover()
            return

        record.epochs += 1
        if quality is None or record.dev_score is None or quality >= record.dev_score:
            self.best.load_state_dict(self._average.state_dict())
            record.best_epoch = record.epochs
            record.dev_score = quality
        record.stopped = self._reason_to_stop(end, len(batches))

    def _train_on(
        self, batches: Sequence[Any], rng: np.random.Generator, report: StepCallback
    ) -> _EpochEnd:
        """Take a step on each batch, until the time runs out or the loss diverges."""
        fewest_items_judged = _FEWEST_BATCHES_JUDGED * self._task.batch_items
        total_loss = 0.0
        total_items = 0
        end = _EpochEnd.COMPLETED
        for step, batch in enumerate(batches):
            share_done = self._share_done(step, len(batches))
            if share_done >= 1 and self.record.steps:
                end = _EpochEnd.OUT_OF_TIME
                break
            report(self.record, share_done)
            learning_rate = self._schedule.learning_rate_at(min(share_done, _LATEST_SHARE))
            loss, items = self._step(batch, rng, learning_rate)
            total_loss += loss
            total_items += items
            if _has_diverged(total_loss, max(total_items, fewest_items_judged)):
                return _EpochEnd.DIVERGED
        return _EpochEnd.DIVERGED if _has_diverged(total_loss, total_items) else end

    def _step(
        self, batch: Any, rng: np.random.Generator, learning_rate: float
    ) -> tuple[float, int]:
        """Take one gradient step. Return the loss, or NaN if it failed, and the number of items."""
        adapt_to_load()
        with self._encoder_seeded(rng):
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._uses_bfloat16):
                loss, items = self._task.loss(self._live, batch, rng)
            (loss / self._task.batch_items).backward()
        slowdown = _RECOVERY_SLOWDOWN**self.record.recoveries
        if not self._optimiser.step(learning_rate / slowdown):
            return math.nan, items
        self.record.steps += 1
        if self.record.steps % _STEPS_PER_AVERAGE == 0:
            self._update_average()
        return loss.item(), items

    def _encoder_seeded(self, rng: np.random.Generator) -> AbstractContextManager[None]:
        """Return a context that seeds a pretrained encoder's dropout, if there is an encoder."""
        if not self._has_encoder:
            return nullcontext()
        return shared_generator_seeded(int(rng.integers(_SEED_LIMIT)), self._device)

    def _update_average(self) -> None:
        """Move the average towards the live weights, by less and less as training goes on."""
        share = min(1, _AVERAGED_PARTS * _STEPS_PER_AVERAGE / max(self.record.steps, 1))
        for average, live in zip(self._average.parameters(), self._live.parameters(), strict=True):
            average.detach().lerp_(live.detach(), share)

    def _share_done(self, step: int, steps_per_epoch: int) -> float:
        """Record the time spent, and return the share of training that lies before this step."""
        record = self.record
        record.seconds = time.perf_counter() - self._start_time
        epochs = record.epochs + step / steps_per_epoch
        return self._schedule.progress(epochs, steps_per_epoch, record.seconds)

    def _reason_to_stop(self, end: _EpochEnd, steps_per_epoch: int) -> str:
        """Return why training ends after this epoch, or nothing if it goes on."""
        record = self.record
        has_run_every_epoch = (
            self._schedule.progress(record.epochs, steps_per_epoch, seconds=0) >= 1
        )
        if has_run_every_epoch and end is _EpochEnd.COMPLETED:
            return "finished"
        if self._share_done(0, steps_per_epoch) >= 1:
            return "time limit"
        if self._schedule.out_of_patience(record.epochs - record.best_epoch, steps_per_epoch):
            return "no gain on dev data"
        return ""

    def _recover(self) -> None:
        """Go back to the best weights, from which training goes on at a lower rate."""
        for network in (self._live, self._average):
            network.load_state_dict(self.best.state_dict())
        self._optimiser = Adam(self._live)
        self.record.recoveries += 1
        if self.record.recoveries > _MOST_RECOVERIES:
            self.record.stopped = "the loss diverged"


def _has_diverged(loss: float, items: float) -> bool:
    """Return whether a loss that is summed over so many items is NaN, or absurdly large."""
    return math.isnan(loss) or loss > _DIVERGED_LOSS * items
