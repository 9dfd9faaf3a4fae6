"""What `GaussianHMM` and `GMMHMM` share. The first is treated as having mixtures of one."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.hmm.checks import checked_frames
from zengo.hmm.covariances import CovarianceType, covariance_type_named
from zengo.hmm.emissions.gaussian import GaussianMoments
from zengo.hmm.initialisation import DataSummary
from zengo.hmm.models.base import BaseHMM

#: A Gaussian that accounts for fewer frames than this is unvisited, and keeps its parameters.
_MIN_FRAMES = 1e-10
#: The default prior on a variance is this share of the data's variance within a state, as
#: hmmlearn's 0.01 is of a variance of 1.
_PRIOR_SHARE = 0.01
#: No variance falls below this share of the same, which is about what rounding leaves of it.
_FLOOR_SHARE = 1e-14


class GaussianParameters(NamedTuple):
    """Means shaped (states, mixture, features), and covariances in the broadcast form."""

    means: Array
    covariances: Array


class MeanUpdate(NamedTuple):
    """The M-step's new means, and what they mean for the covariances."""

    means: Array
    #: The new means less the old.
    shifts: Array
    #: What the prior on the means adds to the scatter.
    prior_scatter: Array


class CovarianceEstimate(NamedTuple):
    """The M-step's covariances as a fraction, in the broadcast form."""

    #: The scatter and the number of frames, each with what the prior adds to it.
    numerator: Array
    denominator: Array
    #: The number of frames alone.
    n_frames: Array


class BaseGaussianHMM(BaseHMM[DataSummary]):
    """An HMM whose states emit real-valued frames from mixtures of Gaussians."""

    _PARAMETERS = BaseHMM._PARAMETERS | {"m": "means_", "c": "covars_"}
    _EMISSION_LETTER = "m"

    covariance_type: str
    min_covar: float | None
    means_: Array

    @abstractmethod
    def _gaussian_parameters(self) -> GaussianParameters:
        """Return the means and the covariances, with their shapes checked."""

    @abstractmethod
    def _mixture_weights(self) -> Array:
        """Return the weights of each state's Gaussians, shaped (states, mixture)."""

    @property
    def _covariance_type(self) -> CovarianceType:
        return covariance_type_named(self.covariance_type)

    def _checked_frames(self, X: ArrayLike) -> Array:
        return checked_frames(X, self._emission_width())

    def _checked_training_frames(self, X: ArrayLike) -> Array:
        return checked_frames(X, self._training_width())

    def _summarise(self, frames: Array) -> DataSummary:
        return DataSummary.of(frames)

    def _initial_covariance(self, summary: DataSummary) -> Array:
        """Return the first guess at every Gaussian's covariance, which is the data's own."""
        return self._covariance_type.from_matrix(summary.initial_covariance(self.min_covar))

    def _default_covariance_prior(self, summary: DataSummary) -> Array:
        """Return a little scatter on the data's own scale, which keeps covariances regular."""
        return self._covariance_type.diagonal_scatter(_PRIOR_SHARE * summary.noise_variances)

    def _moments_by_state(self, statistics: Sequence[Array]) -> GaussianMoments:
        """Return the moments with their axis of Gaussians split into (states, mixture)."""
        return GaussianMoments(
            *(moment.reshape(self.n_components, -1, *moment.shape[1:]) for moment in statistics)
        )

    def _mean_update(
        self, moments: GaussianMoments, prior_means: Array, prior_weights: Array
    ) -> MeanUpdate:
        """Return the posterior mode of the means. The prior counts as `prior_weights` frames."""
        old_means = self._gaussian_parameters().means
        shifts = np.zeros(old_means.shape)
        if "m" in self.params:
            np.divide(
                prior_weights * (prior_means - old_means) + moments.sums,
                prior_weights + moments.weights,
                out=shifts,
                where=moments.weights > _MIN_FRAMES,
            )
        means = old_means + shifts
        from_prior = means - prior_means
        prior_scatter = self._covariance_type.outer(prior_weights * from_prior, from_prior)
        return MeanUpdate(means, shifts, prior_scatter)

    def _new_covariances(self, estimate: CovarianceEstimate, summary: DataSummary) -> Array:
        """Return the estimate where it has frames to go on, and the old covariances elsewhere."""
        is_defined = estimate.denominator > 0
        covariances = np.where(
            is_defined & (estimate.n_frames > _MIN_FRAMES),
            estimate.numerator / np.where(is_defined, estimate.denominator, 1),
            self._gaussian_parameters().covariances,
        )
        self._covariance_type.apply_floor(covariances, _FLOOR_SHARE * summary.noise_variances)
        return covariances

    def _sample_frames(self, states: Array, rng: np.random.RandomState) -> Array:
        means, covariances = self._gaussian_parameters()
        _, n_mix, n_features = means.shape
        thresholds = self._mixture_weights().cumsum(axis=1)[states, :-1]
        within_mixture = (rng.random_sample((len(states), 1)) > thresholds).sum(axis=1)
        noise = rng.standard_normal((len(states), n_features))
        gaussians = states * n_mix + within_mixture
        self._covariance_type.scale_noise(noise, covariances, gaussians, means.shape)
        return np.asarray(means[states, within_mixture] + noise)

    def _n_emission_parameters(self) -> int:
        means, covariances = self._gaussian_parameters()
        n_free_weights = self._mixture_weights().size - self.n_components
        return int(means.size + self._covariance_type.n_parameters(covariances) + n_free_weights)


def frames_per_matrix(moments: GaussianMoments) -> Array:
    """Return each Gaussian's number of frames, shaped to divide its scatter matrix.

    With matrices, missing features are filled in, so every feature has the same number.
    """
    return moments.weights[..., :1, None]
