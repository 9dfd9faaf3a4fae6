"""The record of a CRF's training, with the events and the text of python-crfsuite's log."""

import sys
import time
from collections.abc import Callable
from typing import Any

from zengo.crf.model import CRFModel
from zengo.crf.training.holdout import Holdout, LabelScore
from zengo.optim.lbfgs import Iteration


class TrainingLog:
    """What happened while a CRF was trained.

    Attributes
    ----------
    iterations : list of dict
        Each iteration's `num`, `loss`, `time` and other figures. With held-out data it also has
        `scores` by label, `avg_f1`, `item_accuracy` and the like.
    stop_reason : str
        Why training stopped.
    dev_accuracy : float or None
        The final model's token accuracy on the held-out data.
    log : list of str
        The lines of the log, laid out like CRFsuite's.
    events : list of (str, int, int)
        The name of each stage, with the range of its lines in `log`.
    """

    def __init__(
        self,
        verbose: bool = False,
        listener: Callable[[str], None] | None = None,
        holdout: Holdout | None = None,
    ) -> None:
        self.iterations: list[dict[str, Any]] = []
        self.stop_reason = ""
        self.dev_accuracy: float | None = None
        self.log: list[str] = []
        self.events: list[tuple[str, int, int]] = []
        self.featgen_percent = 0
        self.featgen_num_features = 0
        self.featgen_seconds = 0.0
        self.training_seconds = 0.0
        self.storing_seconds = 0.0
        self._verbose = verbose
        self._listener = listener
        self._holdout = holdout
        self._unread_event: str | None = None
        self._lap_start = time.perf_counter()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Logs that earlier releases pickled have fewer attributes.
        vars(self).update(vars(TrainingLog()) | state)

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        """The latest of `iterations`, or None before the first."""
        return self.iterations[-1] if self.iterations else None

    @property
    def last_log(self) -> str:
        """The text of the latest event."""
        if not self.events:
            return ""
        _, start, end = self.events[-1]
        return "".join(self.log[start:end])

    def feed(self, line: str) -> str | None:
        """Return the event that a listener's latest line has completed, if it has completed one."""
        event = self._unread_event
        self._unread_event = None
        return event

    def start(self) -> None:
        """Record that the features are about to be read."""
        self._lap()
        self._announce("start", ["Feature generation"])

    def prepared(self, weights: int) -> None:
        """Record that the features are laid out, and how many weights they have."""
        self.featgen_percent = 100
        self._announce("featgen_progress", ["100%"])
        self.featgen_num_features = weights
        self.featgen_seconds = self._lap()
        lines = [f"Number of features: {weights}", f"Seconds required: {self.featgen_seconds:.3f}"]
        self._announce("featgen_end", lines)
        self._announce("prepared", ["", "Optimization", ""])

    def record(self, iteration: Iteration, model: Callable[[], CRFModel]) -> None:
        """Record an iteration. Its model is made only if there is held-out data to score."""
        info = iteration._asdict()
        del info["weights"]
        info |= self._holdout.scores(model()) if self._holdout else {"scores": {}}
        info["time"] = self._lap()
        self.training_seconds += info["time"]
        self.iterations.append(info)
        self._say(one_line(info))
        self._announce("iteration", [*_iteration_lines(info), *_holdout_lines(info), ""])

    def stopped(self, reason: str) -> None:
        """Record why the optimisation ended."""
        self.stop_reason = reason
        self._say(reason)
        total = f"Total seconds required for training: {self.training_seconds:.3f}"
        self._announce("optimization_end", [reason, total, ""])

    def stored(self, model: CRFModel) -> None:
        """Record the finished model, and let go of what was needed only while training."""
        self.storing_seconds = self._lap()
        lines = [
            "Storing the model",
            f"Number of active features: {model_size(model)} ({self.featgen_num_features})",
            f"Number of active attributes: {model.attributes.size}",
            f"Number of active labels: {len(model.labels)}",
            f"Seconds required: {self.storing_seconds:.3f}",
        ]
        if self._holdout:
            self.dev_accuracy = self._holdout.scores(model)["item_accuracy_float"]
            self._say(f"dev accuracy {self.dev_accuracy:.4f}")
            lines.append(f"Holdout accuracy: {self.dev_accuracy:.4f}")
        self._announce("end", [*lines, ""])
        self._holdout = None
        self._listener = None

    def _lap(self) -> float:
        """Return the seconds since the last call."""
        previous = self._lap_start
        self._lap_start = time.perf_counter()
        return self._lap_start - previous

    def _announce(self, event: str, lines: list[str]) -> None:
        start = len(self.log)
        self.log += [f"{line}\n" for line in lines]
        self.events.append((event, start, len(self.log)))
        if self._listener is not None:
            for line in self.log[start:-1]:
                self._listener(line)
            self._unread_event = event
            self._listener(self.log[-1])
            self._unread_event = None

    def _say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr)


def model_size(model: CRFModel) -> int:
    """Return the number of weights that are not zero."""
    return len(model.weights.values) + int((model.links.transitions != 0).sum())


def one_line(info: dict[str, Any]) -> str:
    """Return a summary of one of a log's `iterations`."""
    line = "Iter {num:<4} time={time:<6.3f} loss={loss:<10.2f} active={active_features:<7} "
    if "avg_f1" in info:
        line += "F1={avg_f1:.3f} accuracy={item_accuracy_float:.3f} "
    return (line + "feature_norm={feature_norm:.2f}").format_map(info)


def _iteration_lines(info: dict[str, Any]) -> list[str]:
    return [
        f"***** Iteration #{info['num']} *****",
        f"Loss: {info['loss']:f}",
        f"Feature norm: {info['feature_norm']:f}",
        f"Error norm: {info['error_norm']:f}",
        f"Active features: {info['active_features']}",
        f"Line search trials: {info['linesearch_trials']}",
        f"Line search step: {info['linesearch_step']:f}",
        f"Seconds required for this iteration: {info['time']:.3f}",
    ]


def _holdout_lines(info: dict[str, Any]) -> list[str]:
    scores: dict[Any, LabelScore] = info["scores"]
    if not scores:
        return []
    lines = ["Performance by label (#match, #model, #ref) (precision, recall, F1):"]
    for label, score in scores.items():
        ratios = (score.precision, score.recall, score.f1)
        shown = ", ".join("******" if ratio is None else f"{ratio:.4f}" for ratio in ratios)
        lines.append(f"    {label}: ({score.match}, {score.model}, {score.ref}) ({shown})")
    averages = "{avg_precision:f}, {avg_recall:f}, {avg_f1:f}".format_map(info)
    lines.append(f"Macro-average precision, recall, F1: ({averages})")
    for unit in ("item", "instance"):
        share = info[f"{unit}_accuracy"]
        counts = f"{share.numerator} / {share.denominator}"
        lines.append(f"{unit.title()} accuracy: {counts} ({float(share):.4f})")
    return lines
