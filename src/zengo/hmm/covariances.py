"""The Gaussian models' covariance types, first guesses and M-step."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.hmm.gaussian import Diagonal, Full

TYPES = "spherical", "diag", "full", "tied"
UNVISITED = 1e-10  # A component with less weight of frames than this keeps its parameters.
_SAMPLE_FRAMES = 10_000


def has_matrices(kind: str) -> bool:
    return kind in ("full", "tied")


def components(kind: str, means: Array, covariances: Array) -> Diagonal | Full:
    """From means (states, mixtures, dimensions), and covariances that broadcast to theirs."""
    size = means.shape[-1]
    if has_matrices(kind):
        matrices = np.broadcast_to(covariances, (*means.shape, size)).reshape(-1, size, size)
        if not np.allclose(
            correlations := _correlations(matrices), correlations.transpose(0, 2, 1)
        ):
            raise InputError("a covariance matrix is not symmetric and positive definite")
        return Full(means.reshape(-1, size), matrices)
    if not (covariances > 0).all():
        raise InputError("a variance is not above 0")
    return Diagonal(
        means.reshape(-1, size), np.broadcast_to(covariances, means.shape).reshape(-1, size)
    )


def compact(kind: str, given: ArrayLike, count: int) -> Array:
    """Return the covariances of `count` states in hmmlearn's shape for their type.

    That is (count,) or (count, dimensions) if spherical, (count, dimensions) if diag, one matrix if
    tied and one for each state if full. Any type may be given as a matrix for each state.
    """
    values = np.asarray(given, float)
    mistake = f"these are not the {kind} covariances of {count} states"
    is_square = values.ndim > 1 and values.shape[-1] == values.shape[-2]
    if not values.size or not np.isfinite(values).all():
        raise InputError(mistake)
    if kind == "tied" and values.ndim == 2 and is_square:
        return values
    if values.shape[:1] != (count,):
        raise InputError(mistake)
    if values.ndim == 3 and is_square:
        if kind == "full":
            return values
        if kind == "tied" and (values == values[0]).all():
            return np.asarray(values[0])
        variances = values.diagonal(0, 1, 2)
        if kind != "tied" and np.count_nonzero(variances) == np.count_nonzero(values):
            values = variances.copy()
    if kind == "spherical" and values.size == count and values.ndim != 2:
        return values.ravel()
    if values.ndim == 2 and kind == "diag":
        return values
    if values.ndim == 2 and kind == "spherical" and (values == values[:, :1]).all():
        return values
    raise InputError(mistake)


def expanded(kind: str, covariances: Array) -> Array:
    """Return a view of `compact` covariances with an axis for states and one for mixtures."""
    if kind == "spherical":
        return covariances.reshape(len(covariances), 1, -1)[..., :1]
    return covariances[None, None] if kind == "tied" else covariances[:, None]


def _correlations(matrices: Array) -> Array:
    spreads = np.sqrt(np.abs(matrices.diagonal(0, 1, 2))) + 1e-150
    return np.asarray(matrices / spreads[:, None] / spreads[..., None])


def pooled(
    kind: str, scatter: Array, weights: Array, tied_axes: tuple[int, ...]
) -> tuple[Array, Array]:
    """Scatters and weights summed over what shares a covariance, keeping their axes."""
    if has_matrices(kind):
        weights = weights[..., :1, None]
    axes = {"spherical": (-1,), "tied": tied_axes}.get(kind, ())
    return scatter.sum(axes, keepdims=True), weights.sum(axes, keepdims=True)


def outer(kind: str, a: Array, b: Array) -> Array:
    return np.asarray(a[..., None] * b[..., None, :] if has_matrices(kind) else a * b)


def as_kind(kind: str, variances: Array) -> Array:
    return np.diag(variances) if has_matrices(kind) else variances


class Spread(NamedTuple):
    """What a data set looks like, so that defaults suit any offset and scale. Outliers move none
    of it."""

    sample: Array  # Some frames, their extremes pulled in and their gaps filled.
    rows: Array
    fine: Array  # By dimension: about the variance within a state, from successive frames.

    @classmethod
    def of(cls, frames: Array) -> Self:
        rows = np.arange(len(frames))
        if len(rows) > _SAMPLE_FRAMES:  # Evenly spaced rows could fall in step with the data.
            rows = np.sort(
                np.random.default_rng(0).choice(len(frames), _SAMPLE_FRAMES, replace=False)
            )
        sample, fine = frames[rows], []
        for d, (column, before) in enumerate(zip(sample.T, frames[rows - 1].T, strict=True)):
            seen = column[~np.isnan(column)]
            if not len(seen) and not len(seen := frames[~np.isnan(frames[:, d]), d]):
                raise InputError(f"dimension {d} is missing from every frame")
            steps = np.abs(column - before)
            steps = steps[steps > 0] if (steps > 0).any() else np.abs(seen - seen[0])
            # A quarter of the differences between two normal draws are within 0.45 deviations.
            fine.append(np.quantile(steps, 0.25) / 0.45 or steps.max() or abs(seen[0]) or 1)
            low, middle, high = np.quantile(seen, [0.005, 0.5, 0.995], method="nearest")
            column[:] = np.clip(np.nan_to_num(column, nan=middle), low, high)
        if min(fine) < 1e-150:
            raise InputError("the data's scale is below 1e-150, where variances underflow")
        return cls(sample, rows, np.square(fine))

    def first_covariance(self, kind: str, floor: float | None) -> Array:
        """The sample's, with the floor added to each variance."""
        centred = self.sample - self.sample.mean(axis=0)
        whole = centred.T @ centred / max(len(centred) - 1, 1)
        whole += np.diag(
            1e-3 * np.maximum(self.fine, whole.diagonal())
            if floor is None
            else np.full(len(whole), floor)
        )
        return np.asarray(whole if has_matrices(kind) else whole.diagonal())

    def first_means(
        self, frames: Array, shape: tuple[int, int], states: Array | None, rng: Any
    ) -> Array:
        """By k-means: for the states, unless some frames are labelled with them, and then for the
        components of each."""
        centre = self.sample.mean(axis=0)
        scale = np.sqrt(np.maximum(self.sample.var(axis=0), self.fine))
        points, groups = (self.sample - centre) / scale, dict[int, Array]()
        for state in np.unique(states[states >= 0]).tolist() if states is not None else ():
            own = frames[np.flatnonzero(states == state)[:_SAMPLE_FRAMES]]
            groups[state] = np.nan_to_num((own - centre) / scale)
        if len(groups) < shape[0]:
            centres, labels = _k_means(points, shape[0], rng)
            free = list(range(shape[0]))
            for own in groups.values():  # A labelled state stands for the cluster nearest to it.
                free.pop(int(np.square(centres[free] - own.mean(axis=0)).sum(axis=1).argmin()))
            for state, cluster in zip(sorted({*range(shape[0])} - {*groups}), free, strict=True):
                groups[state] = (
                    points[labels == cluster] if cluster in labels else centres[[cluster]]
                )
        return np.asarray(
            centre
            + scale * np.array([_k_means(groups[x], shape[1], rng)[0] for x in range(shape[0])])
        )


def _k_means(points: Array, count: int, rng: Any) -> tuple[Array, Array]:
    from sklearn.cluster import KMeans

    if count == 1:
        return points.mean(axis=0, keepdims=True), np.zeros(len(points), int)
    distinct, labels = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) <= count:  # Equal centres could never part.
        near = points.mean(axis=0) + 0.1 * rng.standard_normal(
            (count - len(distinct), points.shape[1])
        )
        return np.vstack([distinct, near]), labels
    found = KMeans(count, n_init=3, random_state=rng).fit(points)
    return found.cluster_centers_, found.labels_
