"""L-BFGS for a smooth loss plus L1 and L2 penalties.

The two-loop recursion runs on a small table of inner products, so an iteration reads the history
twice, in parallel, whatever its length. L1 is handled orthant by orthant, as in OWL-QN (Andrew
and Gao, 2007), except that weights away from zero follow the quasi-Newton direction freely.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.simd import padded_rows
from zengo.optim import lbfgs_kernels as kernels

#: A function that returns the loss at float32 weights, and adds the gradient into its second
#: argument.
Objective = Callable[[Array, Array], float]

#: Fewer weights than this are not worth a thread of their own.
_WEIGHTS_PER_SHARD = 1 << 17
#: A step must gain this share of what the derivative promises (Armijo's condition).
_SUFFICIENT_DECREASE = 1e-4
#: A step that fails is multiplied by a factor within these limits.
_MIN_SHRINK = 0.1
_MAX_SHRINK = 0.5
_SMALL_GRADIENT = "converged: the gradient is below epsilon"
_SMALL_GAIN = "converged: the objective improves by less than delta"
_NO_BETTER_STEP = "converged: no step improves the objective beyond rounding"


@dataclass(frozen=True)
class LbfgsSettings:
    """The penalties in loss + c1·|w|₁ + c2·|w|₂², and when to stop. The names are CRFsuite's."""

    c1: float = 0.0
    c2: float = 1.0
    #: 0 means no limit.
    max_iterations: int = 2**31 - 1
    #: How many correction pairs approximate the inverse Hessian.
    num_memories: int = 6
    #: Stop when the gradient's norm is at most `epsilon` · max(1, the weights' norm).
    epsilon: float = 1e-5
    #: Stop when `period` iterations have gained less than the share `delta` of the objective.
    period: int = 10
    delta: float = 1e-5
    #: The most steps that one line search tries.
    max_linesearch: int = 20

    def __post_init__(self) -> None:
        # Counts may be floats, as they may in CRFsuite, so `checked_count` would be too strict.
        for name, value in vars(self).items():
            least = 1 if name in ("num_memories", "max_linesearch") else 0
            if not (isinstance(value, SupportsFloat) and least <= float(value) < math.inf):
                raise InputError(f"{name} must be a finite number, at least {least}, not {value!r}")


class Iteration(NamedTuple):
    """Where an iteration ended. The names are those of python-crfsuite's training log."""

    #: The iteration's number, from 1.
    num: int
    #: The objective, with its penalties.
    loss: float
    #: The norm of the weights.
    feature_norm: float
    #: The norm of the preconditioned pseudo-gradient.
    error_norm: float
    #: How many weights are not zero.
    active_features: int
    linesearch_trials: int
    linesearch_step: float
    #: A view, which the next iteration overwrites.
    weights: Array


Reporter = Callable[[Iteration], None]


class LbfgsResult(NamedTuple):
    """The weights that L-BFGS ended at, the objective there, and why it stopped."""

    weights: Array
    loss: float
    reason: str

    @property
    def has_converged(self) -> bool:
        """Whether it stopped at the optimum, and not at a limit."""
        return self.reason in (_SMALL_GRADIENT, _SMALL_GAIN, _NO_BETTER_STEP)


def minimise(
    objective: Objective,
    start: Array,
    scale: Array,
    settings: LbfgsSettings,
    workers: Workers,
    report: Reporter,
) -> LbfgsResult:
    """Minimise the objective plus the settings' penalties, and report each iteration.

    `scale` is each weight's natural size. It preconditions the search, and leaves the optimum
    where it is.
    """
    search = _Lbfgs(objective, start, scale, settings, workers)
    losses = [search.loss]
    while (reason := _reason_to_stop(search, losses, settings)) is None:
        step = search.advance()
        if step is None:
            reason = _NO_BETTER_STEP
            break
        iteration = Iteration(
            num=len(losses),
            loss=search.loss,
            feature_norm=search.weight_norm,
            error_norm=search.gradient_norm,
            active_features=search.active_weights,
            linesearch_trials=step.trials,
            linesearch_step=step.size,
            weights=search.weights,
        )
        report(iteration)
        losses.append(search.loss)
    return LbfgsResult(search.weights.copy(), search.loss, reason)


def _reason_to_stop(search: "_Lbfgs", losses: list[float], settings: LbfgsSettings) -> str | None:
    """Return why no further iteration is needed. `losses` begins with the starting weights'."""
    iterations = len(losses) - 1
    period = int(settings.period)
    if search.gradient_norm <= settings.epsilon * max(1, search.weight_norm):
        return _SMALL_GRADIENT
    if 0 < period <= iterations:
        gain = losses[-1 - period] - losses[-1]
        if gain < settings.delta * abs(losses[-1]):
            return _SMALL_GAIN
    if 0 < settings.max_iterations < len(losses):
        return "reached max_iterations"
    return None


class _AcceptedStep(NamedTuple):
    trials: int
    size: float


class _History:
    """The latest correction pairs, and the inner products that the two-loop recursion needs.

    A pair is two rows: a step s at an even row, and its change of gradient y at the next. It is
    known by the first of them.
    """

    def __init__(self, memories: int, size: int) -> None:
        self._storage = padded_rows(2 * memories, size, np.float32)
        #: The part of the storage that has been written to.
        self.rows = self._storage[:0]
        #: The pairs in use, oldest first.
        self.pairs: list[int] = []
        #: The products of two rows. Only those with a y among the two are kept.
        self._dots = np.zeros((2 * memories, 2 * memories))
        #: Each row's product with the pseudo-gradient.
        self._gradient_dots = np.zeros(0)

    def make_room(self) -> int:
        """Return the row for a new pair. If none is free, the oldest pair is forgotten."""
        free = [row for row in range(0, len(self._storage), 2) if row not in self.pairs]
        newest = free[0] if free else self.pairs.pop(0)
        self.rows = self._storage[: max(len(self.rows), newest + 2)]
        return newest

    def record(self, newest: int, change_dots: Array, gradient_dots: Array) -> None:
        """Take each row's products with the newest pair's y, and with the pseudo-gradient."""
        self._dots[: len(self.rows), newest + 1] = change_dots
        self._dots[newest + 1, : len(self.rows)] = change_dots
        self._gradient_dots = gradient_dots
        # Without positive curvature, s·y and y·y, the pair would give no direction of descent.
        if change_dots[newest] > 0 and change_dots[newest + 1] > 0:
            self.pairs.append(newest)

    def direction(self, gradient_norm: float) -> Array:
        """Return the direction as a coefficient for each row, and one for the pseudo-gradient.

        This is the two-loop recursion, with the vector q held as such coefficients::

            q = -pseudo-gradient
            from the newest pair to the oldest:  alpha = s·q / s·y;  q -= alpha y
            q *= s·y / y·y of the newest pair
            from the oldest pair to the newest:  beta = y·q / s·y;  q += (alpha - beta) s

        With no pairs, it is steepest descent of length 1.
        """
        of_rows = np.zeros(len(self.rows))
        of_gradient = -1.0
        if not self.pairs:
            return np.append(of_rows, of_gradient / gradient_norm).astype(np.float32)

        dots = self._dots[: len(self.rows), : len(self.rows)]
        alphas = {}
        for s in reversed(self.pairs):
            y = s + 1
            s_dot_q = of_gradient * self._gradient_dots[s] + dots[s] @ of_rows
            alphas[s] = s_dot_q / dots[s, y]
            of_rows[y] -= alphas[s]

        s = self.pairs[-1]
        y = s + 1
        gamma = dots[s, y] / dots[y, y]
        of_rows *= gamma
        of_gradient *= gamma

        for s in self.pairs:
            y = s + 1
            y_dot_q = of_gradient * self._gradient_dots[y] + dots[:, y] @ of_rows
            of_rows[s] = alphas[s] - y_dot_q / dots[s, y]
        return np.append(of_rows, of_gradient).astype(np.float32)


class _Lbfgs:
    """A search in progress. Its public attributes describe the current weights."""

    gradient_norm: float
    weight_norm: float
    active_weights: int
    _trial_norm: float

    def __init__(
        self,
        objective: Objective,
        start: Array,
        scale: Array,
        settings: LbfgsSettings,
        workers: Workers,
    ) -> None:
        self._objective = objective
        self._settings = settings
        self._workers = workers
        self._size = len(start)
        self._history = _History(int(settings.num_memories), self._size)

        self._state = padded_rows(kernels.STATE_ROWS, self._size, np.float32)
        self._state[:] = 0
        self._state[kernels.SCALE] = 1  # The padding is divided by it too.
        self._state[kernels.SCALE, : self._size] = scale
        self._shards = _shards(self._state.shape[1])
        self.weights = self._state[kernels.WEIGHTS, : self._size]
        self.weights[:] = start

        # A step of size 0 gives the loss and the gradient at the start.
        self.loss = self._try_step(0.0)
        if not math.isfinite(self.loss):
            raise InputError("the objective is not finite at the starting weights")
        self._accept_trial()
        self._history.pairs.clear()

    def advance(self) -> _AcceptedStep | None:
        """Make one iteration. Return None if even steepest descent gains nothing."""
        step = self._line_search()
        if step is None and self._history.pairs:
            self._history.pairs.clear()
            step = self._line_search()
        if step is not None:
            self._accept_trial()
        return step

    def _line_search(self) -> _AcceptedStep | None:
        """Backtrack along the quasi-Newton direction until the objective falls by enough."""
        coefficients = self._history.direction(self.gradient_norm)
        has_l1 = self._settings.c1 > 0
        derivative = self._sum_over_shards(
            kernels.set_direction, self._state, self._history.rows, coefficients, has_l1
        )
        size = 1.0
        for trial in range(1, int(self._settings.max_linesearch) + 1):
            promised = size * derivative
            if not self.loss + promised < self.loss:  # Any gain would be lost in rounding.
                break
            change = self._try_step(size) - self.loss
            if change <= _SUFFICIENT_DECREASE * size * derivative:
                self.loss += change
                return _AcceptedStep(trial, size)
            size *= _shrink_factor(promised, change)
        return None

    def _try_step(self, size: float) -> float:
        """Set the trial weights and their gradient, and return the objective there."""
        c1 = self._settings.c1
        c2 = self._settings.c2
        sum_absolute, sum_squares = self._sum_over_shards(
            kernels.set_trial, self._state, np.float32(size), c1 > 0
        )
        self._trial_norm = math.sqrt(sum_squares)
        trial = self._state[kernels.TRIAL, : self._size]
        gradient = self._state[kernels.TRIAL_GRADIENT, : self._size]
        gradient[:] = 0
        return float(self._objective(trial, gradient) + c1 * sum_absolute + c2 * sum_squares)

    def _accept_trial(self) -> None:
        """Move to the trial weights, and add that step to the history."""
        newest = self._history.make_room()
        rows = self._history.rows
        c1 = np.float32(self._settings.c1)
        c2 = np.float32(self._settings.c2)

        def accept(start: int, end: int) -> Array:
            dots = np.zeros((len(rows) + 1, 2))
            active = kernels.accept_trial(self._state, rows, newest, c1, c2, dots, start, end)
            dots[-1, kernels.WITH_CHANGE] = active  # That cell is spare, and is summed too.
            return dots

        dots = self._sum_over_shards(accept)
        if not np.isfinite(dots).all():
            raise InputError("the gradient overflowed; scale down the weights or feature values")
        change_dots = dots[:, kernels.WITH_CHANGE]
        gradient_dots = dots[:, kernels.WITH_PSEUDO_GRADIENT]
        self._history.record(newest, change_dots[:-1], gradient_dots[:-1])
        self.active_weights = int(change_dots[-1])
        self.gradient_norm = math.sqrt(gradient_dots[-1])
        self.weight_norm = self._trial_norm

    def _sum_over_shards(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return the sum of `function(*arguments, start, end)` over the shards of the vectors."""
        return self._workers.sum(lambda shard: np.array(function(*arguments, *shard)), self._shards)


def _shards(width: int) -> list[tuple[int, int]]:
    """Cut a vector into ranges of whole blocks, each as its start and its end."""
    bounds = np.append(np.arange(0, width, kernels.BLOCK), width)
    return [
        (int(bounds[first]), int(bounds[end]))
        for first, end in shard_ranges(bounds, _WEIGHTS_PER_SHARD)
    ]


def _shrink_factor(promised: float, change: float) -> float:
    """Return what to multiply a failed step by, to reach the lowest point of a parabola.

    The parabola has the objective's value and derivative at the current weights, and its value
    at the failed step.
    """
    if not math.isfinite(change):
        return _MIN_SHRINK
    lowest_point = float(-promised / (2 * (change - promised)))
    return min(max(lowest_point, _MIN_SHRINK), _MAX_SHRINK)
