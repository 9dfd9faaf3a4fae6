"""The record of EM's progress, which also decides when it has converged."""

import math
import sys


class ConvergenceMonitor:
    """Record the log likelihood of each EM iteration, and tell when it has stopped rising.

    To stop by another rule, override `converged`, and set a model's `monitor_` to an instance of
    the subclass before `fit`.

    Parameters
    ----------
    tol : float
        EM has converged when the log likelihood gains less than this.
    n_iter : int
        The greatest number of iterations.
    verbose : bool, default=False
        Whether to print a line to standard error for each iteration.

    Attributes
    ----------
    history : list of float
        The log likelihood before each iteration's update.
    iter : int
        The number of iterations so far.

    Examples
    --------
    This monitor stops EM as soon as the log likelihood passes `tol`.

    >>> from zengo import hmm
    >>> class Threshold(hmm.ConvergenceMonitor):
    ...     @property
    ...     def converged(self):
    ...         return self.history[-1] > self.tol
    >>> model = hmm.CategoricalHMM(n_components=2, random_state=0)
    >>> model.monitor_ = Threshold(tol=-10, n_iter=100)
    >>> model.fit([[0], [1], [0], [1]]).monitor_.iter
    1
    """

    def __init__(self, tol: float, n_iter: int, verbose: bool = False) -> None:
        self.tol = tol
        self.n_iter = n_iter
        self.verbose = verbose
        self.history: list[float] = []
        self.iter = 0

    @property
    def converged(self) -> bool:
        """Whether the last gain was below `tol`. Reaching `n_iter` is not converging."""
        return len(self.history) > 1 and self.history[-1] - self.history[-2] < self.tol

    def report(self, log_prob: float) -> None:
        """Record one more iteration's log likelihood.

        Parameters
        ----------
        log_prob : float
            The log likelihood of the training data, before the iteration's update.
        """
        gain = log_prob - self.history[-1] if self.history else math.nan
        self.history.append(log_prob)
        self.iter += 1
        if self.verbose:
            print(f"{self.iter:>10} {log_prob:>16.8f} {gain:>+16.8f}", file=sys.stderr)

    def _reset(self) -> None:
        # hmmlearn's monitors have this method too, so one of them can stand in for this class.
        # A new list leaves the last fit's history whole for whoever has kept it.
        self.history = []
        self.iter = 0

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class LegacyMonitor:
    """What pickles from earlier releases hold as `monitor_`. Only its history is read."""

    history: list[float]
