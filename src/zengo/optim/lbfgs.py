"""L-BFGS for a smooth loss plus L1 and L2 penalties.

The two-loop recursion runs on a small table of inner products, so an iteration reads the history
twice, in parallel, whatever its length. L1 is handled orthant by orthant, as in OWL-QN (Andrew
and Gao, 2007), except that weights away from zero follow the quasi-Newton direction freely.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.base.simd import padded_rows
from zengo.optim import vectors

#: Gives the loss at float32 weights, and adds its gradient into the second array.
Objective = Callable[[Array, Array], float]

_WEIGHTS_PER_SHARD = 1 << 17
_SUFFICIENT_DECREASE = 1e-4


@dataclass(frozen=True)
class Settings:
    """Minimise loss + c1·|w|₁ + c2·|w|₂². The names are CRFsuite's."""

    c1: float = 0.0
    c2: float = 1.0
    max_iterations: int = 2**31 - 1
    num_memories: int = 6
    epsilon: float = 1e-5
    period: int = 10
    delta: float = 1e-5
    max_linesearch: int = 20

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 1 if name in ("num_memories", "max_linesearch") else 0
            if not (hasattr(value, "__float__") and least <= value < math.inf):
                raise InputError(f"{name} must be a finite number, at least {least}, not {value!r}")


class Iteration(NamedTuple):
    num: int
    loss: float
    feature_norm: float
    error_norm: float
    active_features: int
    linesearch_trials: int
    linesearch_step: float
    weights: Array  # The next iteration overwrites them.


class Result(NamedTuple):
    weights: Array
    loss: float
    reason: str


def minimise(
    objective: Objective,
    start: Array,
    scale: Array,
    settings: Settings,
    workers: Workers,
    report: Callable[[Iteration], None],
) -> Result:
    """`scale` preconditions: it is each weight's natural size, and leaves the optimum alone."""
    search = _Search(objective, start, scale, settings, workers)
    losses, period = [search.loss], int(settings.period)
    while True:
        if search.slope_norm <= settings.epsilon * max(1, search.weight_norm):
            reason = "converged: the gradient is below epsilon"
        elif 0 < period < len(losses) and (
            losses[-1 - period] - losses[-1] < settings.delta * abs(losses[-1])
        ):
            reason = "converged: the objective improves by less than delta"
        elif len(losses) > settings.max_iterations > 0:
            reason = "reached max_iterations"
        elif not (taken := search.advance()):
            reason = "converged: no step improves the objective beyond rounding"
        else:
            norms = search.weight_norm, search.slope_norm
            report(
                Iteration(len(losses), search.loss, *norms, search.active, *taken, search.weights)
            )
            losses.append(search.loss)
            continue
        return Result(search.weights.copy(), search.loss, reason)


class _Search:
    def __init__(
        self, objective: Objective, start: Array, scale: Array, settings: Settings, workers: Workers
    ) -> None:
        self._objective, self._settings, self._workers = objective, settings, workers
        self._size, memories = len(start), int(settings.num_memories)
        self._state = padded_rows(vectors.ROWS, self._size, np.float32)
        self._state[: vectors.SCALE], self._state[vectors.SCALE] = 0, 1
        self._state[vectors.SCALE, : self._size] = scale
        self.weights = self._state[vectors.WEIGHTS, : self._size]
        self.weights[:] = start
        # Memory m is rows 2m (a step) and 2m + 1 (its change of gradient), oldest first in `_kept`.
        self._history, self._filled = padded_rows(2 * memories, self._size, np.float32), 0
        self._kept: list[int] = []
        self._by_change = np.zeros((2 * memories, 2 * memories))
        width = self._state.shape[1]
        blocks = np.append(np.arange(0, width, vectors.BLOCK), width)
        self._runs = [(int(blocks[a]), int(blocks[b])) for a, b in cut(blocks, _WEIGHTS_PER_SHARD)]

        self.loss = self._try(0.0)
        if not math.isfinite(self.loss):
            raise InputError("the objective is not finite at the starting weights")
        self._accept()
        self._kept.clear()

    def advance(self) -> tuple[int, float] | None:
        """One iteration: its trials and its step, or None if steepest descent gains nothing."""
        while not (taken := self._search_line()) and self._kept:
            self._kept.clear()
        if taken:
            self._accept()
        return taken

    def _each_run(self, function: Callable[..., Any], *args: Any) -> Any:
        return self._workers.sum(lambda run: np.array(function(*args, *run)), self._runs)

    def _search_line(self) -> tuple[int, float] | None:
        history, sparse = self._history[: self._filled], self._settings.c1 > 0
        descent = self._each_run(vectors.combine, self._state, history, self._shares(), sparse)
        step = 1.0
        for trial in range(1, int(self._settings.max_linesearch) + 1):
            if not self.loss + step * descent < self.loss:
                break
            rise = self._try(step) - self.loss
            if rise <= _SUFFICIENT_DECREASE * step * descent:
                self.loss += rise
                return trial, step
            # The lowest point of the parabola through what is known, kept within bounds.
            shrink = -step * descent / (2 * (rise - step * descent)) if math.isfinite(rise) else 0
            step *= min(max(float(shrink), 0.1), 0.5)
        return None

    def _try(self, step: float) -> float:
        c1, c2 = self._settings.c1, self._settings.c2
        absolute, squared = self._each_run(vectors.move, self._state, np.float32(step), c1 > 0)
        self._trial_norm = math.sqrt(squared)
        trial, gradient = self._state[vectors.TRIAL : vectors.TRIAL_GRADIENT + 1, : self._size]
        gradient[:] = 0
        return float(self._objective(trial, gradient) + c1 * absolute + c2 * squared)

    def _accept(self) -> None:
        free = (row for row in range(0, len(self._history), 2) if row not in self._kept)
        newest = next(free) if 2 * len(self._kept) < len(self._history) else self._kept.pop(0)
        self._filled = max(self._filled, newest + 2)
        history = self._history[: self._filled]
        penalties = np.float32(self._settings.c1), np.float32(self._settings.c2)

        def accept(start: int, end: int) -> Array:
            dots = np.zeros((len(history) + 1, 2))
            dots[-1, 0] = vectors.accept(self._state, history, newest, *penalties, dots, start, end)
            return dots

        dots = self._each_run(accept)
        if not np.isfinite(dots).all():
            raise InputError("the gradient overflowed; scale down the weights or feature values")
        self._by_change[: len(history), newest + 1], self._by_slope = dots[:-1].T
        self._by_change[newest + 1, : len(history)] = dots[:-1, 0]
        self.active, self.slope_norm = int(dots[-1, 0]), math.sqrt(dots[-1, 1])
        self.weight_norm = self._trial_norm
        if dots[newest, 0] > 0 and dots[newest + 1, 0] > 0:  # Else the curvature is no use.
            self._kept.append(newest)

    def _shares(self) -> Array:
        """The two-loop recursion: the direction as shares of the history rows and the slope."""
        shares, own = np.zeros(self._filled), -1.0
        table = self._by_change[: self._filled, : self._filled]
        if not self._kept:
            return np.append(shares, own / self.slope_norm).astype(np.float32)
        for step in reversed(self._kept):
            along = own * self._by_slope[step] + table[step] @ shares
            shares[step + 1] -= along / table[step, step + 1]
        removed, last = -shares[1::2], self._kept[-1]
        gamma = table[last, last + 1] / table[last + 1, last + 1]
        shares, own = gamma * shares, gamma * own
        for step in self._kept:
            along = own * self._by_slope[step + 1] + table[:, step + 1] @ shares
            shares[step] = removed[step // 2] - along / table[step, step + 1]
        return np.append(shares, own).astype(np.float32)
