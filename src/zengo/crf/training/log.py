"""The record of a CRF's training, with the events and the text of python-crfsuite's log."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from zengo.base.labels import Label
from zengo.crf.model import CRFModel
from zengo.crf.training.holdout import Holdout, LabelScore
from zengo.optim.lbfgs import Iteration


class TrainingLog:
    """What happened while a CRF was trained. It has the interface of python-crfsuite's log parser.

    Get one from `CRF.training_log_`, or from the `logparser` of a python-crfsuite style trainer.

    Attributes
    ----------
    iterations : list of dict
        Each iteration's `num`, `loss`, `time`, `feature_norm`, `error_norm`, `active_features`,
        `linesearch_trials` and `linesearch_step`. With held-out data it also has `scores` by label,
        `avg_precision`, `avg_recall`, `avg_f1`, `item_accuracy` and `instance_accuracy`.
    stop_reason : str
        Why training stopped.
    dev_accuracy : float or None
        The final model's token accuracy on the held-out data, if there was any.
    log : list of str
        The lines of the log, laid out like CRFsuite's.
    events : list of (str, int, int)
        The name of each stage, with the start and the end of its lines in `log`.
    featgen_percent : int
        How far the reading of the features has come, which is 0 or 100.
    featgen_num_features : int
        The number of weights that were trained.
    featgen_seconds, training_seconds, storing_seconds : float
        The time that it took to read the features, to optimise, and to make the model.

    Examples
    --------
    >>> from zengo import CRF
    >>> log = CRF(max_iterations=2).fit([[["a"], ["b"]]], [["A", "B"]]).training_log_
    >>> log.last_iteration["num"], log.featgen_num_features
    (2, 3)
    >>> [event for event, start, end in log.events][-3:]
    ['iteration', 'optimization_end', 'end']
    """

    def __init__(self) -> None:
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
        self._unread_event: str | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Logs that earlier releases pickled lack some of the attributes, and have others.
        for name, default in vars(TrainingLog()).items():
            setattr(self, name, state.get(name, default))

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
        """Return the event that a line of the log completes, for a trainer's `message` method.

        Parameters
        ----------
        line : str
            The line that `message` has just received. The log has it already, and ignores it.

        Returns
        -------
        str or None
            The event's name, or None if more of its lines are to come.
        """
        event = self._unread_event
        self._unread_event = None
        return event


class LogRecorder:
    """Writes a `TrainingLog` as training goes on.

    Parameters
    ----------
    verbose : bool, default=False
        Whether to print a line for each iteration to standard error.
    listener : callable, optional
        It is given each line of the log as that is written.
    holdout : Holdout, optional
        The data on which each iteration's model is scored.
    """

    def __init__(
        self,
        verbose: bool = False,
        listener: Callable[[str], None] | None = None,
        holdout: Holdout | None = None,
    ) -> None:
        self.log = TrainingLog()
        self._verbose = verbose
        self._listener = listener
        self._holdout = holdout
        self._lap_start = time.perf_counter()

    def record_start(self) -> None:
        """Record that the features are about to be read."""
        self._lap()
        self._add_event("start", ["Feature generation"])

    def record_features(self, n_weights: int) -> None:
        """Record that the features are laid out, and how many weights they have."""
        log = self.log
        log.featgen_percent = 100
        self._add_event("featgen_progress", ["100%"])
        log.featgen_num_features = n_weights
        log.featgen_seconds = self._lap()
        lines = [f"Number of features: {n_weights}", f"Seconds required: {log.featgen_seconds:.3f}"]
        self._add_event("featgen_end", lines)
        self._add_event("prepared", ["", "Optimization", ""])

    def record_iteration(self, iteration: Iteration, make_model: Callable[[], CRFModel]) -> None:
        """Record an iteration. Its model is made only if there is held-out data to score."""
        info = iteration._asdict()
        del info["weights"]
        info["scores"] = {}
        if self._holdout is not None:
            info |= self._holdout.scores(make_model())
        info["time"] = self._lap()
        self.log.training_seconds += info["time"]
        self.log.iterations.append(info)
        self._print(iteration_summary(info))
        self._add_event("iteration", [*_iteration_lines(info), *_holdout_lines(info), ""])

    def record_stop(self, reason: str) -> None:
        """Record why the optimisation ended."""
        self.log.stop_reason = reason
        self._print(reason)
        total = f"Total seconds required for training: {self.log.training_seconds:.3f}"
        self._add_event("optimization_end", [reason, total, ""])

    def record_model(self, model: CRFModel) -> None:
        """Record the finished model."""
        log = self.log
        log.storing_seconds = self._lap()
        n_active = len(model.weights.values) + np.count_nonzero(model.transitions.matrix)
        lines = [
            "Storing the model",
            f"Number of active features: {n_active} ({log.featgen_num_features})",
            f"Number of active attributes: {model.attributes.size}",
            f"Number of active labels: {len(model.labels)}",
            f"Seconds required: {log.storing_seconds:.3f}",
        ]
        if self._holdout is not None:
            log.dev_accuracy = self._holdout.scores(model)["item_accuracy_float"]
            self._print(f"dev accuracy {log.dev_accuracy:.4f}")
            lines.append(f"Holdout accuracy: {log.dev_accuracy:.4f}")
        self._add_event("end", [*lines, ""])

    def _lap(self) -> float:
        """Return the seconds since the last call."""
        previous = self._lap_start
        self._lap_start = time.perf_counter()
        return self._lap_start - previous

    def _add_event(self, event: str, lines: list[str]) -> None:
        log = self.log
        lines = [f"{line}\n" for line in lines]
        log.events.append((event, len(log.log), len(log.log) + len(lines)))
        log.log += lines
        if self._listener is None:
            return
        for line in lines[:-1]:
            self._listener(line)
        # `TrainingLog.feed` names the event only while the listener has its last line.
        log._unread_event = event
        self._listener(lines[-1])
        log._unread_event = None

    def _print(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr)


def iteration_summary(info: dict[str, Any]) -> str:
    """Return one line with the main figures of one of a log's `iterations`."""
    line = "Iter {num:<4} time={time:<6.3f} loss={loss:<10.2f} active={active_features:<7} "
    if "avg_f1" in info:
        line += "F1={avg_f1:.3f} accuracy={item_accuracy_float:.3f} "
    line += "feature_norm={feature_norm:.2f}"
    return line.format_map(info)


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
    scores: dict[Label, LabelScore] = info["scores"]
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
