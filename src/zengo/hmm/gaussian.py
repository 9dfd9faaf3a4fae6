"""Gaussian emissions, and mixtures of them. NaN is a missing dimension.

Kernels have the components along vector lanes. Each subtracts its own mean from a frame before
anything is squared, so an offset in the data costs no digits.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load, pad, padded_rows, padded_width, splat, store
from zengo.hmm.em import logarithm

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2
_FRAMES_IN_CACHE = 32


def _by_component(values: Array) -> Array:
    """(components, ...) as rows with the components along them."""
    return pad(values.reshape(len(values), -1).T, 0, np.float64)


class Diagonal:
    """Means and variances are (components, dimensions). The statistics, shaped alike, are the
    weight of frames that have each dimension, and their sums of x - mean and of its square."""

    def __init__(self, means: Array, variances: Array) -> None:
        self._count, self.statistics_size = len(means), 3 * means.size
        self._means, self._scales = _by_component(means), _by_component(np.sqrt(0.5 / variances))
        self._peaks = _by_component(-0.5 * np.log(variances) - _LOG_ROOT_TAU)

    def fill(self, frames: Array, scores: Array) -> None:
        _diagonal_scores(frames, self._means, self._scales, self._peaks, scores)

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        sums = np.zeros((3, *self._means.shape))
        _diagonal_sums(frames, posteriors, self._means, *sums)
        return tuple(sums[..., : self._count].transpose(0, 2, 1))


class Full:
    """Covariances are (components, dimensions, dimensions), and so is the last statistic. Missing
    dimensions are left out of a density, and are filled in by their conditional moments."""

    def __init__(self, means: Array, covariances: Array) -> None:
        self._means, self._covariances, self.statistics_size = means, covariances, covariances.size
        try:
            roots = np.linalg.cholesky(covariances)
        except np.linalg.LinAlgError:
            raise InputError("a covariance matrix is not positive definite") from None
        peaks = -(np.log(roots.diagonal(0, 1, 2)) + _LOG_ROOT_TAU).sum(axis=1)
        self._tables = [
            _by_component(x) for x in (means, np.linalg.inv(roots) * math.sqrt(0.5), peaks)
        ]

    def fill(self, frames: Array, scores: Array) -> None:
        means, whitening, peaks = self._tables
        _full_scores(frames, means, whitening, peaks, np.empty_like(means), scores)
        for rows, seen in _patterns(frames):
            own = padded_rows(len(rows), len(self._means), np.float64)
            part = np.ascontiguousarray(frames[rows][:, seen])
            Full(self._means[:, seen], self._covariances[:, seen][:, :, seen]).fill(part, own)
            scores[rows] = own

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        (count, size), means = self._means.shape, self._tables[0]
        sums, whole = np.zeros(((size + 1) ** 2, means.shape[1])), ~np.isnan(frames).any(axis=1)
        given = (frames, posteriors) if whole.all() else (frames[whole], posteriors[whole])
        _full_sums(
            *given,
            means,
            np.ones((2, _FRAMES_IN_CACHE * (size + 1), padded_width(1, np.float64))),
            sums,
        )
        lower = sums[:, :count].T.reshape(count, size + 1, size + 1)
        moments = lower + np.tril(lower, -1).transpose(0, 2, 1)  # Of (x - mean, 1).
        for rows, seen in _patterns(frames):
            shares, cross = posteriors[rows, :count], self._covariances[:, seen]
            slopes = np.linalg.solve(cross[:, :, seen], cross)
            filled = (frames[rows][:, seen] - self._means[:, None, seen]) @ slopes
            filled = np.concatenate([filled, np.ones((count, len(rows), 1))], axis=2)
            moments += (filled * shares.T[..., None]).transpose(0, 2, 1) @ filled
            doubt = self._covariances - cross.transpose(0, 2, 1) @ slopes
            moments[:, :size, :size] += shares.sum(axis=0)[:, None, None] * doubt
        return (
            np.repeat(moments[:, size, size:], size, axis=1),
            moments[:, size, :size],
            moments[:, :size, :size],
        )


class Mixture:
    """State k has components k · M to (k + 1) · M - 1. Its statistics are theirs, and then each
    one's weight of frames."""

    def __init__(self, components: Diagonal | Full, weights: Array) -> None:
        self._components, self._logs = components, logarithm(weights)
        self.statistics_size = components.statistics_size

    def fill(self, frames: Array, scores: Array) -> None:
        scores[:, : len(self._logs)] = self._shares(frames)[0]

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        shares = self._shares(frames)[1] * posteriors[:, : len(self._logs), None]
        by_component = pad(shares.reshape(len(frames), self._logs.size), 0, np.float64)
        return *self._components.statistics(frames, by_component), shares.sum(axis=0)

    def _shares(self, frames: Array) -> tuple[Array, Array]:
        """Each state's log density, and each of its components' share of that."""
        scores = padded_rows(len(frames), self._logs.size, np.float64)
        self._components.fill(frames, scores)
        joint = scores[:, : self._logs.size].reshape(len(frames), *self._logs.shape) + self._logs
        tops = np.maximum(
            functools.reduce(np.maximum, joint.transpose(2, 0, 1)), np.finfo(float).min
        )
        shares = np.exp(joint - tops[..., None])
        totals = np.einsum("tkm->tk", shares)
        return logarithm(totals) + tops, shares / np.maximum(totals, 1)[..., None]


def _patterns(frames: Array) -> Iterator[tuple[Array, Array]]:
    """The frames that lack the same dimensions, and those that they have."""
    missing = np.isnan(frames)
    if missing.any():
        rows = np.flatnonzero(missing.any(axis=1))
        patterns, kinds = np.unique(missing[rows], axis=0, return_inverse=True)
        groups = np.split(rows[np.argsort(kinds)], np.bincount(kinds).cumsum()[:-1])
        yield from zip(groups, ~patterns, strict=True)


@kernel
def _diagonal_scores(
    frames: Array, means: Array, scales: Array, peaks: Array, scores: Array
) -> None:
    for t in range(len(frames)):
        for j in range(0, means.shape[1], lanes(means)):
            score = splat(scores, 0)
            for d in range(frames.shape[1]):
                if not math.isnan(frames[t, d]):
                    distance = (frames[t, d] - load(means, d, j)) * load(scales, d, j)
                    score += load(peaks, d, j) - distance * distance
            store(scores, t, j, score)


@kernel
def _diagonal_sums(
    frames: Array, posteriors: Array, means: Array, weights: Array, firsts: Array, seconds: Array
) -> None:
    for opening in range(0, len(frames), _FRAMES_IN_CACHE):
        for j in range(0, means.shape[1], lanes(means)):
            for d in range(frames.shape[1]):
                weight = first = second = splat(means, 0)
                for t in range(opening, min(opening + _FRAMES_IN_CACHE, len(frames))):
                    if not math.isnan(frames[t, d]):
                        share, distance = load(posteriors, t, j), frames[t, d] - load(means, d, j)
                        weight += share
                        first += share * distance
                        second += share * distance * distance
                accumulate(weights, d, j, weight)
                accumulate(firsts, d, j, first)
                accumulate(seconds, d, j, second)


@kernel
def _full_scores(
    frames: Array, means: Array, whitening: Array, peaks: Array, distances: Array, scores: Array
) -> None:
    """peak - |W (x - mean)|², where W is lower triangular."""
    size = frames.shape[1]
    for t in range(len(frames)):
        for j in range(0, peaks.shape[1], lanes(peaks)):
            score = load(peaks, 0, j)
            for d in range(size):
                store(distances, d, j, frames[t, d] - load(means, d, j))
                white = splat(scores, 0)
                for e in range(d + 1):
                    white += load(whitening, d * size + e, j) * load(distances, e, j)
                score -= white * white
            store(scores, t, j, score)


@kernel
def _full_sums(frames: Array, posteriors: Array, means: Array, room: Array, sums: Array) -> None:
    """The lower triangle of Σ posterior · v vᵀ, where v is x - mean and then a 1."""
    size, plain, weighted = frames.shape[1] + 1, room[0], room[1]
    for opening in range(0, len(frames), _FRAMES_IN_CACHE):
        count = min(_FRAMES_IN_CACHE, len(frames) - opening)
        for j in range(0, means.shape[1], lanes(means)):
            for t in range(count):
                for d in range(size):
                    row = d * _FRAMES_IN_CACHE + t
                    if d < size - 1:
                        store(plain, row, 0, frames[opening + t, d] - load(means, d, j))
                    store(weighted, row, 0, load(plain, row, 0) * load(posteriors, opening + t, j))
            for d in range(size):
                for e in range(d + 1):
                    total = splat(sums, 0)
                    for t in range(count):
                        total += load(weighted, d * _FRAMES_IN_CACHE + t, 0) * load(
                            plain, e * _FRAMES_IN_CACHE + t, 0
                        )
                    accumulate(sums, d * size + e, j, total)
