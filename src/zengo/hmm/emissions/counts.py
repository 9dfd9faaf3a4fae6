"""Emissions of a row of counts a frame: independent Poisson counts, or multinomial ones."""

import numpy as np
from scipy.special import gammaln

from zengo.base.arrays import Array
from zengo.hmm.probabilities import safe_log


class _CountEmissions:
    """What the two share. `rates[state, feature]` is a mean count, or a category's probability."""

    def __init__(self, rates: Array) -> None:
        self.statistics_size = rates.size
        self._rates = rates
        self._n_states = len(rates)
        # A count of 0 times a log of -inf would be NaN, so rates of 0 are dealt with apart.
        self._log_rates = np.where(rates > 0, safe_log(rates), 0).T

    def _count_terms(self, counts: Array) -> Array:
        """Return Σ (count · log rate - log count!) over the features, by frame and state."""
        log_factorials = gammaln(counts + 1).sum(axis=1, keepdims=True)
        terms = counts @ self._log_rates - log_factorials
        if not self._rates.all():
            counts_at_rate_zero = counts @ (self._rates == 0).T
            terms[counts_at_rate_zero > 0] = -np.inf
        return np.asarray(terms)

    def _observed_rates(self, frames: Array) -> Array:
        """Return the sum of the rates of the features that are not missing, by frame and state."""
        return np.asarray(~np.isnan(frames) @ self._rates.T)


class PoissonEmissions(_CountEmissions):
    """Each feature is a Poisson count, independent of the others given the state."""

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write Σ (count · log rate - log count! - rate) into `scores`."""
        counts = np.nan_to_num(frames)
        scores[:, : self._n_states] = self._count_terms(counts) - self._observed_rates(frames)

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, Array]:
        """Return by state and feature the sum of the counts, and how many frames have one."""
        by_state = posteriors[:, : self._n_states].T
        return by_state @ np.nan_to_num(frames), by_state @ ~np.isnan(frames)


class MultinomialEmissions(_CountEmissions):
    """The counts are conditioned on their total. If some are missing, that is the others' total."""

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write the log probability of the observed counts, given their total, into `scores`."""
        counts = np.nan_to_num(frames)
        totals = counts.sum(axis=1, keepdims=True)
        normalisers = totals * np.log(self._observed_mass(frames))
        scores[:, : self._n_states] = self._count_terms(counts) + gammaln(totals + 1) - normalisers

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array]:
        """Return the counts by state and category, in which a missing one has its expected size."""
        posteriors = posteriors[:, : self._n_states]
        counts = np.nan_to_num(frames)
        totals = counts.sum(axis=1, keepdims=True)
        # The number of trials, seen or not, that it takes on average to see this total.
        trials = posteriors * totals / self._observed_mass(frames)
        missing_counts = self._rates * (trials.T @ np.isnan(frames))
        return (posteriors.T @ counts + missing_counts,)

    def _observed_mass(self, frames: Array) -> Array:
        """Return the probability of the categories that are not missing, or 1 where that is 0."""
        mass = self._observed_rates(frames)
        return np.where(mass > 0, mass, 1)
