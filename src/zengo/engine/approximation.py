"""`Approximation`: what belief propagation says of a factor graph."""

from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError, NoPathError
from zengo.base.lazy import lazy
from zengo.engine.factors.belief_propagation import Messages, Settings
from zengo.engine.paths import Path

if TYPE_CHECKING:
    from zengo.engine.factor_graph import FactorAdapter


class Approximation:
    """The estimates of loopy belief propagation, which `FactorGraph.approximate` returns.

    They are exact only on a graph with no loop. Elsewhere their error is unknown, even once the
    messages have converged.

    Parameters
    ----------
    adapter : object
        The graph, as `FactorGraph.approximate` passes it. Call that, and not this class.
    settings : object
        The arguments of that call, checked.

    Attributes
    ----------
    converged : bool
        Whether the messages behind the marginals and the log partition settled.
    iterations : int
        The number of sweeps that were made over the factors.
    residual : float
        The largest change in a log message during the last sweep.

    Examples
    --------
    >>> import numpy as np
    >>> import zengo
    >>> ring = zengo.FactorGraph([2] * 3, [((i, (i + 1) % 3), np.eye(2)) for i in range(3)])
    >>> estimate = ring.approximate()
    >>> estimate.converged
    True
    >>> round(estimate.log_partition(), 2), round(ring.log_partition(), 2)
    (3.94, 4.03)
    """

    def __init__(self, adapter: "FactorAdapter", settings: Settings) -> None:
        self._adapter = adapter
        self._settings = settings
        self._factors = factors = adapter.factors
        self._scores = adapter.batch.scores[:, 0]

        messages = Messages.uniform(factors, self._scores)
        self.iterations, self.residual = messages.propagate(settings, maximise=False)
        self.converged = bool(self.residual <= settings.tolerance)

        log_beliefs = messages.log_factor_beliefs()
        weights = np.exp(log_beliefs - factors.by_entry(factors.maxima(log_beliefs)))
        sums = factors.sums(weights)
        if not sums.all():
            raise NoPathError(0)
        self._beliefs = weights / factors.by_entry(sums)

    def __repr__(self) -> str:
        state = "converged" if self.converged else "did not converge"
        return f"<Approximation: belief propagation {state} in {self.iterations} iterations>"

    def marginals(self) -> list[Array]:
        """Return an estimate of each variable's distribution.

        Returns
        -------
        marginals : list of ndarray
            An array of probabilities for each variable.
        """
        return self._adapter.by_variable(self._beliefs.copy())

    def factor_marginals(self) -> list[Array]:
        """Return an estimate of the distribution of each factor's variables.

        Returns
        -------
        marginals : list of ndarray
            Shaped like the tables. They are the gradient of the estimated log partition, if the
            messages converged.
        """
        return self._adapter.by_factor(self._beliefs.copy())

    def log_partition(self) -> float:
        """Return the Bethe estimate of the log partition.

        Returns
        -------
        log_partition : float
            In general it is neither an upper nor a lower bound.
        """
        # It is the mean score plus the factors' entropies, in which a variable's entropy has been
        # counted once for each of its factors. All but one of those are taken out again.
        factors, beliefs = self._factors, self._beliefs
        is_possible = beliefs > 0
        mean_score = beliefs[is_possible] @ self._scores[is_possible]
        entropies = -factors.sums(beliefs * np.log(np.where(is_possible, beliefs, 1)))
        n_variables = len(factors.sizes)
        degrees = np.bincount(factors.variables, minlength=n_variables)
        return float(mean_score + entropies.sum() - (degrees - 1) @ entropies[-n_variables:])

    def best(self) -> Path:
        """Return a good assignment, found by max-product messages with the same settings.

        Returns
        -------
        path : Path
            Its score is exact for its steps, but on a graph with loops a better one may exist.
            `best_converged` tells whether those messages settled.
        """
        values, _ = self._decoded
        score = float(self._scores[self._factors.entries_used(values)].sum())
        if score == -np.inf:
            raise InputError("belief propagation found no assignment that every factor allows")
        return Path(values[:-1].copy(), score)

    @property
    def best_converged(self) -> bool:
        """Whether the max-product messages behind `best` settled."""
        _, converged = self._decoded
        return converged

    @lazy
    def _decoded(self) -> tuple[Array, bool]:
        messages = Messages.uniform(self._factors, self._scores)
        _, residual = messages.propagate(self._settings, maximise=True)
        return messages.decode(), bool(residual <= self._settings.tolerance)
