"""The loops that score frames under many Gaussians, and add up their moments.

The Gaussians lie along the vector lanes: each table has a column for each of them, and `j` is the
first column of a vector. `t` is a frame, and `d` and `e` are features.

Each Gaussian's own mean is taken from a frame before anything is squared, so an offset in the data
costs no digits.
"""

import math

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load, splat, store

#: Frames are summed in groups of this many, which stay in the cache while they are read again.
FRAMES_IN_CACHE = 32


@kernel
def diagonal_scores(
    frames: Array, means: Array, scales: Array, log_peaks: Array, scores: Array
) -> None:
    """Write Σ (log_peak - (scale · (x - mean))²), over the features that are not missing."""
    for t in range(len(frames)):
        for j in range(0, means.shape[1], lanes(means)):
            score = splat(scores, 0)
            for d in range(frames.shape[1]):
                if not math.isnan(frames[t, d]):
                    distance = (frames[t, d] - load(means, d, j)) * load(scales, d, j)
                    score += load(log_peaks, d, j) - distance * distance
            store(scores, t, j, score)


@kernel
def add_diagonal_moments(
    frames: Array, posteriors: Array, means: Array, weights: Array, sums: Array, squares: Array
) -> None:
    """Add up p, p · (x - mean) and p · (x - mean)², where p is the posterior, for each feature."""
    for first in range(0, len(frames), FRAMES_IN_CACHE):
        last = min(first + FRAMES_IN_CACHE, len(frames))
        for j in range(0, means.shape[1], lanes(means)):
            for d in range(frames.shape[1]):
                weight = splat(means, 0)
                total = splat(means, 0)
                square = splat(means, 0)
                for t in range(first, last):
                    if not math.isnan(frames[t, d]):
                        posterior = load(posteriors, t, j)
                        deviation = frames[t, d] - load(means, d, j)
                        weight += posterior
                        total += posterior * deviation
                        square += posterior * deviation * deviation
                accumulate(weights, d, j, weight)
                accumulate(sums, d, j, total)
                accumulate(squares, d, j, square)


@kernel
def full_scores(
    frames: Array,
    means: Array,
    whitening: Array,
    log_peaks: Array,
    deviations: Array,
    scores: Array,
) -> None:
    """Write log_peak - |W (x - mean)|², where the whitening matrix W is lower triangular.

    `whitening` has a row for each cell of W. `deviations` is scratch space, shaped like the means.
    """
    n_features = frames.shape[1]
    for t in range(len(frames)):
        for j in range(0, log_peaks.shape[1], lanes(log_peaks)):
            score = load(log_peaks, 0, j)
            for d in range(n_features):
                store(deviations, d, j, frames[t, d] - load(means, d, j))
                whitened = splat(scores, 0)
                for e in range(d + 1):
                    whitened += load(whitening, d * n_features + e, j) * load(deviations, e, j)
                score -= whitened * whitened
            store(scores, t, j, score)


@kernel
def add_full_moments(
    frames: Array, posteriors: Array, means: Array, scratch: Array, moments: Array
) -> None:
    """Add up the lower triangle of posterior · v vᵀ, where v is x - mean and then a 1.

    `moments` has a row for each cell of that matrix. `scratch` is two arrays of ones, each with a
    vector for every element of v in every frame of a group.
    """
    n_features = frames.shape[1]
    size = n_features + 1
    plain = scratch[0]  # v, whose last element is never written and so stays 1.
    weighted = scratch[1]  # posterior · v
    for first in range(0, len(frames), FRAMES_IN_CACHE):
        n_frames = min(FRAMES_IN_CACHE, len(frames) - first)
        for j in range(0, means.shape[1], lanes(means)):
            for t in range(n_frames):
                for d in range(size):
                    row = d * FRAMES_IN_CACHE + t
                    if d < n_features:
                        store(plain, row, 0, frames[first + t, d] - load(means, d, j))
                    store(weighted, row, 0, load(plain, row, 0) * load(posteriors, first + t, j))
            for d in range(size):
                for e in range(d + 1):
                    total = splat(moments, 0)
                    for t in range(n_frames):
                        weighted_d = load(weighted, d * FRAMES_IN_CACHE + t, 0)
                        plain_e = load(plain, e * FRAMES_IN_CACHE + t, 0)
                        total += weighted_d * plain_e
                    accumulate(moments, d * size + e, j, total)
