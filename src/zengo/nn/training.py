"""The loop that trains every network: Adam, early stopping, checkpoints and recovery."""

import copy
import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass
from typing import Any, Generic, NamedTuple, Protocol

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn

from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.nn.adam import Adam, is_pretrained
from zengo.nn.openmp import adapt_to_load
from zengo.nn.parts import Dropout
from zengo.nn.randomness import shared_generator_seeded
from zengo.nn.weights import Network, arrays_of, checked_device, tensors_in
from zengo.optim.schedule import Schedule

_DIVERGED = 50.0  # Nats an item: far worse than guessing among any number of answers.
_RECOVERIES = 3
_STEPS_PER_AVERAGE = 4
_WORTH_BFLOAT16 = 500_000  # Weights; smaller networks spend longer converting than they save.


class TrainingTask(Protocol):
    """What a network is to learn."""

    #: The usual number of items in a batch. Losses are divided by it, so all items weigh alike.
    batch_items: float

    def batches(self, rng: np.random.Generator) -> Sequence[Any]: ...

    def loss(self, network: Any, batch: Any, rng: np.random.Generator) -> tuple[Tensor, int]:
        """The summed cross entropy, and the number of items."""

    def quality(self, network: Any) -> float | None:
        """On dev data, if there is any. Higher is better: a share, or minus the nats an item."""


class Checkpoint(NamedTuple):
    """A model file with the best weights so far, and what is needed to go on training."""

    path: FilePath
    #: A digest of each thing that training depends on, under a name for messages.
    identity: dict[str, str]
    contents: Callable[[], Contents]


@dataclass
class Record:
    epochs: int = 0  # The last may have been cut short by the time limit.
    steps: int = 0
    seconds: float = 0.0
    best_epoch: int = 0
    dev_score: float | None = None
    recoveries: int = 0
    stopped: str = ""


class Training(Generic[Network]):
    """Trains a copy of `best`, and after each epoch puts that copy's recent average into `best`
    if it is better. So `best` is usable whenever and however training ends.

    Each epoch seeds its own random numbers, so a resumed run equals an unbroken one.
    """

    def __init__(self, best: Network, course: TrainingTask, schedule: Schedule) -> None:
        self._device = checked_device(schedule.device)
        self.best, self._course, self._schedule = best.to(self._device).eval(), course, schedule
        self._live, self._average = copy.deepcopy(best).train(), copy.deepcopy(best)
        self._halved = self._wants_bfloat16()
        self._optimiser = Adam(self._live)
        self._generator = torch.Generator(self._device)
        for layer in self._live.modules():
            if isinstance(layer, Dropout):
                layer.generator = self._generator
        self._has_encoder = any(is_pretrained(name) for name, _ in best.named_parameters())
        self.record = Record()

    def run(
        self,
        report: Callable[[Record, float], None],
        adopt: Callable[[], None],
        checkpoint: Checkpoint | None,
    ) -> None:
        """`report` is given the record and the share of the training done. `adopt` is called at
        the end, however it comes, if `best` has been trained at all."""
        try:
            self._run(report, checkpoint)
        finally:
            if self.record.best_epoch:
                adopt()

    def _run(self, report: Callable[[Record, float], None], checkpoint: Checkpoint | None) -> None:
        if checkpoint is not None:
            modelfile.check_writable(checkpoint.path)
            if os.path.exists(checkpoint.path):
                self._resume(checkpoint)
        record, save_after = self.record, 0.0
        while not record.stopped:
            self._epoch(report)
            if checkpoint is not None and record.best_epoch:
                # The best weights are saved at once, and others when that costs little.
                started = time.perf_counter()
                if record.best_epoch == record.epochs or started > save_after:
                    self._save(checkpoint)
                    save_after = started + 20 * (time.perf_counter() - started)
        if not record.best_epoch:
            raise InputError("the loss diverged in the first epoch; lower the learning rate")

    def _epoch(self, report: Callable[[Record, float], None]) -> None:
        record, schedule = self.record, self._schedule
        rng = np.random.default_rng([schedule.seed, record.epochs, record.recoveries])
        batches, began = self._course.batches(rng), time.perf_counter() - record.seconds

        def done(step: int) -> float:
            record.seconds = time.perf_counter() - began
            return schedule.done(record.epochs + step / len(batches), len(batches), record.seconds)

        self._generator.manual_seed(int(rng.integers(2**32)))
        total, items = 0.0, 0
        is_cut_short = False
        for step, batch in enumerate(batches):
            share = done(step)
            if share >= 1 and record.steps:
                is_cut_short = True
                break
            report(record, share)
            loss, count = self._step(batch, rng, schedule.rate(min(share, 0.999)))
            total += loss
            items += count
            if not total <= _DIVERGED * max(items, 10 * self._course.batch_items):
                break
        if not total <= _DIVERGED * items or not self._update_average():
            self._recover()
            return
        quality = self._course.quality(self._average)
        if quality is not None and not quality >= -_DIVERGED:  # It may be NaN.
            self._recover()
            return
        record.epochs += 1
        if quality is None or record.dev_score is None or quality >= record.dev_score:
            self.best.load_state_dict(self._average.state_dict())
            record.best_epoch, record.dev_score = record.epochs, quality
        has_run_every_epoch = schedule.done(record.epochs, len(batches), seconds=0) >= 1
        if has_run_every_epoch and not is_cut_short:
            record.stopped = "finished"
        elif done(0) >= 1:
            record.stopped = "time limit"
        elif schedule.out_of_patience(record.epochs - record.best_epoch, len(batches)):
            record.stopped = "no gain on dev data"

    def _step(self, batch: Any, rng: np.random.Generator, rate: float) -> tuple[float, int]:
        adapt_to_load()
        with self._encoder_seeded(rng):
            with torch.autocast(self._device.type, torch.bfloat16, self._halved):
                loss, count = self._course.loss(self._live, batch, rng)
            (loss / self._course.batch_items).backward()
        if not self._optimiser.step(rate / 10**self.record.recoveries):
            return math.nan, count
        self.record.steps += 1
        if self.record.steps % _STEPS_PER_AVERAGE == 0:
            self._blend()
        return loss.item(), count

    def _encoder_seeded(self, rng: np.random.Generator) -> AbstractContextManager[None]:
        if not self._has_encoder:
            return nullcontext()
        return shared_generator_seeded(int(rng.integers(2**32)), self._device)

    def _blend(self) -> None:
        """The average reaches back over about the last twentieth of the steps."""
        share = min(1, 20 * _STEPS_PER_AVERAGE / max(self.record.steps, 1))
        for mean, now in zip(self._average.parameters(), self._live.parameters(), strict=True):
            mean.detach().lerp_(now.detach(), share)

    def _update_average(self) -> bool:
        self._blend()
        return all(x.detach().sum().isfinite() for x in self._average.parameters())

    def _recover(self) -> None:
        """Go back to the best weights, and on at a tenth of the rate."""
        for network in (self._live, self._average):
            network.load_state_dict(self.best.state_dict())
        self._optimiser = Adam(self._live)
        self.record.recoveries += 1
        if self.record.recoveries > _RECOVERIES:
            self.record.stopped = "the loss diverged"

    def _wants_bfloat16(self) -> bool:
        if self._schedule.precision != "auto":
            return self._schedule.precision == "bfloat16"
        layers = (x for x in self.best.modules() if not isinstance(x, nn.Embedding))
        size = sum(weight.numel() for layer in layers for weight in layer.parameters(False))
        return self._device.type == "cpu" and size > _WORTH_BFLOAT16 and _has_native_bfloat16()

    def _progress(self) -> dict[str, dict[str, Tensor]]:
        live, average = self._live.state_dict(), self._average.state_dict()
        return {"live": live, "average": average, "adam": self._optimiser.state}

    def _save(self, checkpoint: Checkpoint) -> None:
        kind, config, arrays = checkpoint.contents()
        for prefix, tensors in self._progress().items():
            arrays = arrays | arrays_of(tensors, prefix)
        state = {"identity": checkpoint.identity, "record": asdict(self.record)}
        modelfile.write(checkpoint.path, Contents(kind, config | {"training": state}, arrays))

    def _resume(self, checkpoint: Checkpoint) -> None:
        _, config, arrays = modelfile.read(checkpoint.path)
        with modelfile.checking(checkpoint.path):
            change = _change(config.get("training", {}).get("identity"), checkpoint.identity)
        if change is not None:
            raise InputError(
                f"{checkpoint.path}: this is not a checkpoint of the same data and options "
                f"({change}); move or delete it to train afresh"
            )
        with modelfile.checking(checkpoint.path):
            for prefix, tensors in ({"network": self.best.state_dict()} | self._progress()).items():
                saved = tensors_in(arrays, prefix)
                for name, tensor in tensors.items():
                    modelfile.require(saved[name].numel() == tensor.numel(), name)
                    tensor.copy_(saved[name].reshape(tensor.shape))
            self.record = Record(**config["training"]["record"])
        logging.getLogger("zengo.training").info("resuming from %s", checkpoint.path)


def _change(saved: object, identity: dict[str, str]) -> str | None:
    """Return why a file that has the `saved` identity cannot be resumed, or None if it can."""
    if not isinstance(saved, dict):
        return "it holds no training that this version can resume"
    changed = [name for name in identity | saved if saved.get(name) != identity.get(name)]
    return f"changed: {', '.join(changed)}" if changed else None


def _has_native_bfloat16() -> bool:
    with suppress(RuntimeError):  # LLVM cannot ask every kind of processor.
        return bool(get_host_cpu_features().get("avx512bf16"))
    return False
