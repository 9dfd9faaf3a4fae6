"""`Tally`: how often something happened along the hidden path, with exact error bars."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.engine import Chain, Counted, batch_of, make_transitions
from zengo.spans.counts import Counts, total_count


class Tally:
    """The posterior distribution of a count along the hidden path, over all the sequences.

    An HMM's `time_in`, `switches` and `transitions` return one. Each figure is exact, and is
    worked out when it is first asked for, in time linear in the number of frames. But
    `probabilities` and `interval` take quadratic time for a function of your own, and for a count
    that is in doubt by a share of the whole length, as when one change of state could be anywhere.

    Parameters
    ----------
    chain : Chain
        The distribution over state paths.
    function : ndarray, or pair of them
        The additive function that gives a path's count, as `Chain.expectation` takes it.

    Examples
    --------
    >>> from zengo import hmm
    >>> model = hmm.CategoricalHMM(n_components=2)
    >>> model.startprob_ = [0.5, 0.5]
    >>> model.transmat_ = [[0.5, 0.5], [0.5, 0.5]]
    >>> model.emissionprob_ = [[0.8, 0.2], [0.2, 0.8]]
    >>> tally = model.time_in([[0], [0], [0], [0]], state=0)
    >>> tally
    Tally(3.2 ± 0.8)
    >>> tally.interval(0.9)
    (2, 4)
    """

    _counted: Counted | None = None

    def __init__(
        self, chain: Chain, function: Array | tuple[float | Array, Array] | Counted
    ) -> None:
        self._chain = chain
        if isinstance(function, Counted):  # It is how an HMM's own methods give the function.
            self._counted = function
            function = function.as_function(len(batch_of(chain).scores))
        self._function = function

    @lazy
    def mean(self) -> float:
        """The expected count."""
        return float(np.sum(self._chain.expectation(self._function)))

    @lazy
    def standard_deviation(self) -> float:
        """The standard deviation of the count."""
        variance = float(np.sum(self._chain.covariance(self._function, self._function)))
        return float(np.sqrt(max(variance, 0)))  # Rounding can take a variance of 0 below it.

    @property
    def probabilities(self) -> Array:
        """The probability of each count, from 0 up to the largest that is not negligible."""
        return self._counts.probabilities

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """Return the central range of counts that holds at least this much of the probability.

        Parameters
        ----------
        level : float, default=0.95
            The least probability that the range must hold.

        Returns
        -------
        low, high : int
            The ends of the range, both of which it includes.
        """
        return self._counts.interval(level)

    @lazy
    def _counts(self) -> Counts:
        if self._counted is None:
            by_sequence = np.atleast_2d(self._chain.distribution(self._function))
            return Counts.total(map(Counts, by_sequence))
        batch = batch_of(self._chain)
        transitions = make_transitions(batch.edge_scores)
        histograms = transitions.count_distributions(batch.scores, batch.bounds, self._counted)
        return total_count([histograms])

    def __repr__(self) -> str:
        return f"Tally({self.mean:.6g} ± {self.standard_deviation:.3g})"
