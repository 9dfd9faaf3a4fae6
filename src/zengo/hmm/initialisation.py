"""First guesses at the parameters, from which EM starts."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.hmm.inference import UNKNOWN_STATE, Observations

#: Guesses at Gaussians are made from at most this many frames.
_SAMPLE_FRAMES = 10_000
#: This share of the sample's values, at each end, is pulled in to the rest.
_OUTLIER_SHARE = 0.005
#: A quarter of the differences between two normal draws are within 0.45 standard deviations. So
#: small a quantile leaves out the differences that a change of state makes.
_STEP_QUANTILE = 0.25
_DEVIATIONS_AT_STEP_QUANTILE = 0.45
#: The square of a smaller standard deviation would underflow.
_MIN_DEVIATION = 1e-150
#: By default this share of each variance is added to it, as hmmlearn adds 0.001 to a variance of 1.
_DEFAULT_MIN_COVAR = 1e-3
_K_MEANS_RUNS = 3
#: Centres that have no points of their own are scattered by this many standard deviations.
_CENTRE_JITTER = 0.1

#: A state with no labelled frames starts from the counts of this many, drawn at random.
_SEED_FRAMES = 2
#: Those counts are smoothed by this share of a frame, which has the data's mean counts.
_SMOOTHING_FRAMES = 0.5
#: That frame's counts are scaled by a random factor in this range, so that no two states are equal.
_SMOOTHING_RANGE = (0.25, 0.75)
#: This is added to each feature's total, since EM could never raise a rate of 0.
_MIN_TOTAL_COUNT = 1e-3


def initial_probabilities(n_rows: int, n_states: int, rng: np.random.RandomState) -> Array:
    """Return rows of probabilities over the states, each half uniform and half random.

    They are not wholly random, because EM is slow to raise a probability that starts near 0.
    """
    return (rng.dirichlet(np.ones(n_states), n_rows) + 1 / n_states) / 2


def initial_rates(data: Observations, n_states: int, rng: np.random.RandomState) -> Array:
    """Return each state's mean counts: near those of its labelled frames, or of a random few."""
    is_observed = ~np.isnan(data.frames)
    counts = np.nan_to_num(data.frames)
    mean_counts = (counts.sum(axis=0) + _MIN_TOTAL_COUNT) / np.maximum(is_observed.sum(axis=0), 1)
    rates = []
    for state in range(n_states):
        rows = _labelled_rows(data, state)
        if not len(rows):
            rows = rng.randint(len(counts), size=_SEED_FRAMES)
        smoothing = rng.uniform(*_SMOOTHING_RANGE, len(mean_counts)) * mean_counts
        n_frames = is_observed[rows].sum(axis=0) + _SMOOTHING_FRAMES
        rates.append((counts[rows].sum(axis=0) + smoothing) / n_frames)
    return np.array(rates)


class DataSummary(NamedTuple):
    """What real-valued frames look like, so that guesses and priors suit any offset and scale.

    Outliers move none of it.
    """

    #: Some of the frames, with their extremes pulled in and their missing values filled.
    sample: Array
    #: For each feature, a rough estimate of its variance within a state.
    noise_variances: Array

    @classmethod
    def of(cls, frames: Array) -> Self:
        """Summarise the training frames."""
        rows = np.arange(len(frames))
        if len(rows) > _SAMPLE_FRAMES:  # Evenly spaced rows could fall in step with the data.
            rng = np.random.default_rng(0)
            rows = np.sort(rng.choice(len(frames), _SAMPLE_FRAMES, replace=False))
        sample = frames[rows]
        previous = frames[rows - 1]

        deviations = []
        for feature, column in enumerate(sample.T):
            observed = _without_nan(column)
            if not len(observed):
                observed = _without_nan(frames[:, feature])
            if not len(observed):
                raise InputError(f"dimension {feature} is missing from every frame")
            deviations.append(_noise_deviation(column - previous[:, feature], observed))
            quantiles = [_OUTLIER_SHARE, 0.5, 1 - _OUTLIER_SHARE]
            low, median, high = np.quantile(observed, quantiles, method="nearest")
            column[:] = np.clip(np.nan_to_num(column, nan=median), low, high)
        if min(deviations) < _MIN_DEVIATION:
            raise InputError(
                f"the data's scale is below {_MIN_DEVIATION:g}, where variances underflow"
            )
        return cls(sample, np.square(deviations))

    def initial_covariance(self, min_covar: float | None) -> Array:
        """Return the sample's covariance matrix, with `min_covar` added to each variance."""
        centred = self.sample - self.sample.mean(axis=0)
        covariance = centred.T @ centred / max(len(centred) - 1, 1)
        if min_covar is None:
            added = _DEFAULT_MIN_COVAR * np.maximum(self.noise_variances, covariance.diagonal())
        else:
            added = np.full(len(covariance), min_covar)
        return np.asarray(covariance + np.diag(added))

    def initial_means(
        self, data: Observations, n_states: int, n_mix: int, rng: np.random.RandomState
    ) -> Array:
        """Return means shaped (n_states, n_mix, features), by k-means on standardised frames.

        Each state gets the frames that are labelled with it, or else a cluster of the sample.
        Those are clustered again for the Gaussians of its mixture.
        """
        centre = self.sample.mean(axis=0)
        scale = np.sqrt(np.maximum(self.sample.var(axis=0), self.noise_variances))
        points_by_state = {}
        for state in _labelled_states(data):
            frames = data.frames[_labelled_rows(data, state)[:_SAMPLE_FRAMES]]
            points_by_state[state] = np.nan_to_num((frames - centre) / scale)
        if len(points_by_state) < n_states:
            points = (self.sample - centre) / scale
            points_by_state |= _clusters_for_other_states(points, points_by_state, n_states, rng)
        means = [_k_means(points_by_state[state], n_mix, rng).centres for state in range(n_states)]
        return np.asarray(centre + scale * np.array(means))


def _labelled_states(data: Observations) -> list[int]:
    """Return the states that some frame is known to be in."""
    if data.states is None:
        return []
    return [int(state) for state in np.unique(data.states[data.states != UNKNOWN_STATE])]


def _labelled_rows(data: Observations, state: int) -> Array:
    """Return the frames that are known to be in a state."""
    if data.states is None:
        return np.empty(0, np.int64)
    return np.flatnonzero(data.states == state)


def _without_nan(values: Array) -> Array:
    return np.asarray(values[~np.isnan(values)])


def _noise_deviation(differences: Array, observed: Array) -> float:
    """Estimate a feature's standard deviation within a state, from its steps between frames."""
    steps = np.abs(differences)
    steps = steps[steps > 0]
    if not len(steps):  # The feature is constant, or no two successive frames have it.
        steps = np.abs(observed - observed[0])
    deviation = np.quantile(steps, _STEP_QUANTILE) / _DEVIATIONS_AT_STEP_QUANTILE
    # Each of the fallbacks is cruder than the one before, and applies if that one is 0.
    return float(deviation or steps.max() or abs(observed[0]) or 1)


class _Clustering(NamedTuple):
    centres: Array
    #: Each point's cluster.
    labels: Array


def _clusters_for_other_states(
    points: Array, labelled_points: dict[int, Array], n_states: int, rng: np.random.RandomState
) -> dict[int, Array]:
    """Return the points of one cluster for each state that has no labelled points."""
    centres, labels = _k_means(points, n_states, rng)
    free_clusters = list(range(n_states))
    for state_points in labelled_points.values():  # Each takes up the cluster nearest to it.
        distances = np.square(centres[free_clusters] - state_points.mean(axis=0)).sum(axis=1)
        del free_clusters[int(distances.argmin())]
    other_states = [state for state in range(n_states) if state not in labelled_points]
    return {
        state: points[labels == cluster] if cluster in labels else centres[[cluster]]
        for state, cluster in zip(other_states, free_clusters, strict=True)
    }


def _k_means(points: Array, n_clusters: int, rng: np.random.RandomState) -> _Clustering:
    """Cluster the points. The centres all differ, even if there are too few points for that."""
    from sklearn.cluster import KMeans  # It is slow to import, and only this guess needs it.

    if n_clusters == 1:
        return _Clustering(points.mean(axis=0, keepdims=True), np.zeros(len(points), int))
    distinct, labels = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) <= n_clusters:  # EM could never part two equal centres.
        noise = rng.standard_normal((n_clusters - len(distinct), points.shape[1]))
        spare_centres = points.mean(axis=0) + _CENTRE_JITTER * noise
        return _Clustering(np.vstack([distinct, spare_centres]), labels)
    k_means = KMeans(n_clusters, n_init=_K_MEANS_RUNS, random_state=rng).fit(points)
    return _Clustering(k_means.cluster_centers_, k_means.labels_)
