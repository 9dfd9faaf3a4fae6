"""Gaussian emissions, and mixtures of them."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.simd import pad, padded_rows, padded_width
from zengo.hmm.emissions import gaussian_kernels as kernels
from zengo.hmm.probabilities import safe_log

_LOG_SQRT_TWO_PI = math.log(2 * math.pi) / 2


class GaussianMoments(NamedTuple):
    """Each Gaussian's sums over the frames, in which a frame counts by its posterior."""

    #: How many frames have each feature, shaped (Gaussians, features).
    weights: Array
    #: The sum of x - mean, shaped alike.
    sums: Array
    #: The sum of its squares, shaped alike; or of its outer products, with one more axis.
    scatter: Array


class DiagonalGaussians:
    """Gaussians with independent features. Both arguments are shaped (Gaussians, features)."""

    def __init__(self, means: Array, variances: Array) -> None:
        self.statistics_size = len(GaussianMoments._fields) * means.size
        self._n_gaussians = len(means)
        self._means = _along_lanes(means)
        self._scales = _along_lanes(np.sqrt(0.5 / variances))
        self._log_peaks = _along_lanes(-0.5 * np.log(variances) - _LOG_SQRT_TWO_PI)

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write each frame's log density under each Gaussian into `scores`."""
        kernels.diagonal_scores(frames, self._means, self._scales, self._log_peaks, scores)

    def statistics(self, frames: Array, posteriors: Array) -> GaussianMoments:
        """Return the moments about the present means. A missing feature counts for nothing."""
        moments = np.zeros((len(GaussianMoments._fields), *self._means.shape))
        kernels.add_diagonal_moments(frames, posteriors, self._means, *moments)
        return GaussianMoments(*moments[..., : self._n_gaussians].transpose(0, 2, 1))


class FullGaussians:
    """Gaussians whose covariances are matrices, shaped (Gaussians, features, features)."""

    def __init__(self, means: Array, covariances: Array) -> None:
        self.statistics_size = covariances.size
        self._means = means
        self._covariances = covariances
        try:
            cholesky = np.linalg.cholesky(covariances)
        except np.linalg.LinAlgError:
            raise InputError("a covariance matrix is not positive definite") from None
        log_peaks = -(np.log(cholesky.diagonal(0, 1, 2)) + _LOG_SQRT_TWO_PI).sum(axis=1)
        self._lane_means = _along_lanes(means)
        self._whitening = _along_lanes(np.linalg.inv(cholesky) * math.sqrt(0.5))
        self._log_peaks = _along_lanes(log_peaks)

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write each frame's log density, over the features that it has, into `scores`."""
        scratch = np.empty_like(self._lane_means)
        kernels.full_scores(
            frames, self._lane_means, self._whitening, self._log_peaks, scratch, scores
        )
        for rows, is_observed in _incomplete_frames(frames):
            covariances = self._covariances[:, is_observed][:, :, is_observed]
            marginal = FullGaussians(self._means[:, is_observed], covariances)
            marginal_scores = padded_rows(len(rows), len(self._means), np.float64)
            observed = np.ascontiguousarray(frames[rows][:, is_observed])
            marginal.fill_scores(observed, marginal_scores)
            scores[rows] = marginal_scores

    def statistics(self, frames: Array, posteriors: Array) -> GaussianMoments:
        """Return the moments about the present means.

        A missing feature counts by its conditional mean and covariance, given the observed ones.
        """
        n_gaussians, n_features = self._means.shape
        # These are the moments of (x - mean, 1), so their last row has the sums and the weight.
        moments = self._complete_moments(frames, posteriors)
        for rows, is_observed in _incomplete_frames(frames):
            self._add_incomplete(moments, frames[rows], posteriors[rows, :n_gaussians], is_observed)
        return GaussianMoments(
            weights=np.repeat(moments[:, -1, -1:], n_features, axis=1),
            sums=moments[:, -1, :-1],
            scatter=moments[:, :-1, :-1],
        )

    def _complete_moments(self, frames: Array, posteriors: Array) -> Array:
        """Return the moments of (x - mean, 1) over the frames that have every feature."""
        is_complete = ~np.isnan(frames).any(axis=1)
        if not is_complete.all():
            frames = frames[is_complete]
            posteriors = posteriors[is_complete]
        n_gaussians, n_features = self._means.shape
        size = n_features + 1
        scratch = np.ones((2, kernels.FRAMES_IN_CACHE * size, padded_width(1, np.float64)))
        by_cell = np.zeros((size * size, self._lane_means.shape[1]))
        kernels.add_full_moments(frames, posteriors, self._lane_means, scratch, by_cell)
        lower = by_cell[:, :n_gaussians].T.reshape(n_gaussians, size, size)
        return np.asarray(lower + _transposed(np.tril(lower, -1)))

    def _add_incomplete(
        self, moments: Array, frames: Array, posteriors: Array, is_observed: Array
    ) -> None:
        """Add the expected moments of frames that all have just these features.

        With o for the observed features and C for the covariance, a frame has::

            E[x - mean] = (x - mean)[o] B,  where B = inverse(C[o, o]) C[o, :]
            Cov[x] = C - C[:, o] B
        """
        cross_covariances = self._covariances[:, is_observed]
        regression = np.linalg.solve(cross_covariances[:, :, is_observed], cross_covariances)
        deviations = (frames[:, is_observed] - self._means[:, None, is_observed]) @ regression
        ones = np.ones((len(self._means), len(frames), 1))
        extended = np.concatenate([deviations, ones], axis=2)
        moments += _transposed(extended * posteriors.T[..., None]) @ extended
        residual_covariances = self._covariances - _transposed(cross_covariances) @ regression
        moments[:, :-1, :-1] += posteriors.sum(axis=0)[:, None, None] * residual_covariances


Gaussians = DiagonalGaussians | FullGaussians


class GaussianMixtures:
    """Each state emits from a mixture. `weights` is shaped (states, Gaussians in a mixture).

    The Gaussians are in order: those of state 0, then those of state 1, and so on.
    """

    def __init__(self, gaussians: Gaussians, weights: Array) -> None:
        self.statistics_size = gaussians.statistics_size
        self._gaussians = gaussians
        self._log_weights = safe_log(weights)
        self._n_states = len(weights)

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write each frame's log density under each state's mixture into `scores`."""
        log_densities, _ = self._mix(frames)
        scores[:, : self._n_states] = log_densities

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """Return the Gaussians' moments, and then their numbers of frames, shaped like weights."""
        _, responsibilities = self._mix(frames)
        joint = responsibilities * posteriors[:, : self._n_states, None]
        by_gaussian = pad(joint.reshape(len(frames), self._log_weights.size), 0, np.float64)
        return *self._gaussians.statistics(frames, by_gaussian), joint.sum(axis=0)

    def _mix(self, frames: Array) -> tuple[Array, Array]:
        """Return log P(frame | state), and P(Gaussian | frame, state) with one more axis."""
        n_gaussians = self._log_weights.size
        scores = padded_rows(len(frames), n_gaussians, np.float64)
        self._gaussians.fill_scores(frames, scores)
        shape = (len(frames), *self._log_weights.shape)
        log_terms = scores[:, :n_gaussians].reshape(shape) + self._log_weights

        # This is a log-sum-exp. NumPy's own `max` and `sum` are slow along a short last axis.
        largest = functools.reduce(np.maximum, log_terms.transpose(2, 0, 1))
        largest = np.maximum(largest, np.finfo(float).min)  # -inf less -inf would be NaN.
        terms = np.exp(log_terms - largest[..., None])
        totals = np.einsum("tkm->tk", terms)  # Each is at least 1, or is 0.
        return safe_log(totals) + largest, terms / np.maximum(totals, 1)[..., None]


def _along_lanes(values: Array) -> Array:
    """Turn an array shaped (Gaussians, ...) into padded rows with a column for each Gaussian."""
    return pad(values.reshape(len(values), -1).T, 0, np.float64)


def _transposed(matrices: Array) -> Array:
    return matrices.transpose(0, 2, 1)


def _incomplete_frames(frames: Array) -> Iterator[tuple[Array, Array]]:
    """Yield each group of frames that lack the same features: its rows, and a mask of the rest."""
    is_missing = np.isnan(frames)
    if not is_missing.any():
        return
    rows = np.flatnonzero(is_missing.any(axis=1))
    patterns, pattern_ids = np.unique(is_missing[rows], axis=0, return_inverse=True)
    group_ends = np.bincount(pattern_ids).cumsum()
    groups = np.split(rows[np.argsort(pattern_ids)], group_ends[:-1])
    yield from zip(groups, ~patterns, strict=True)
