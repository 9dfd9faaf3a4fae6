"""Models of real-valued frames. Their parameters are hmmlearn's, and then `n_init` and `n_jobs`.

A `min_covar` or covariance prior that is None follows the data's own scale. Inside, means are
(states, mixtures, dimensions), and covariances broadcast to that or to matrices of it.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.settings import require_counts
from zengo.hmm.covariances import (
    TYPES,
    UNVISITED,
    Spread,
    as_kind,
    compact,
    components,
    expanded,
    has_matrices,
    outer,
    pooled,
)
from zengo.hmm.em import Family, Observed
from zengo.hmm.fitting import BaseHMM
from zengo.hmm.frames import checked_matrix
from zengo.hmm.gaussian import Mixture

_PRIOR_SHARE = 0.01  # Of the variance within a state, as hmmlearn's 0.01 is of a variance of 1.


class _Gaussians(BaseHMM):
    _WIDTH_LETTER = "m"

    def _parts(self) -> tuple[Array, Array]:
        """The means and covariances, in their inner shapes."""
        raise NotImplementedError

    def _weights(self) -> Array:
        return np.ones((self.n_components, 1))

    @property
    def _kind(self) -> str:
        return checked_choice("covariance_type", self.covariance_type, *TYPES)

    def _frames(self, X: ArrayLike, fitting: bool = False) -> Array:
        return checked_matrix(X, self._width(fitting))

    def _summarised(self, frames: Array) -> Spread:
        return Spread.of(frames)

    def _moved(
        self, statistics: tuple[Array, ...], centre: Array, strength: Array
    ) -> tuple[Array, ...]:
        """The new means, each one's move, the weights, the sums and the scatter about the old."""
        means = self._parts()[0]
        weights, sums = (x.reshape(means.shape) for x in statistics[:2])
        scatter = statistics[2].reshape(*means.shape[:2], *statistics[2].shape[1:])
        moves = np.zeros(means.shape)
        if "m" in self.params:
            np.divide(
                strength * (centre - means) + sums,
                strength + weights,
                moves,
                where=weights > UNVISITED,
            )
        return means + moves, moves, weights, sums, scatter

    def _estimated(self, top: Array, bottom: Array, weights: Array, spread: Spread) -> Array:
        """top / bottom where there were frames. A variance stays above rounding's reach."""
        matrices, old = has_matrices(self._kind), self._parts()[1]
        new = np.where(
            (weights > UNVISITED) & (bottom > 0), top / np.where(bottom > 0, bottom, 1), old
        )
        variances = np.einsum("...ii->...i", new) if matrices else new
        floor = 1e-14 * spread.fine
        variances[:] = np.maximum(
            variances * (1 + 1e-13 * matrices), floor if variances.shape[-1] > 1 else floor.mean()
        )
        return new

    def _emit(self, states: Array, rng: Any) -> Array:
        (means, covariances), weights = self._parts(), self._weights().cumsum(axis=1)
        chosen = (rng.random_sample((len(states), 1)) > weights[states, :-1]).sum(axis=1)
        noise = rng.standard_normal((len(states), size := means.shape[2]))
        if not has_matrices(self._kind):
            noise *= np.sqrt(np.broadcast_to(covariances, means.shape))[states, chosen]
        else:
            roots = np.broadcast_to(np.linalg.cholesky(covariances), (*means.shape, size))
            for state, part in np.ndindex(means.shape[:2]):
                rows = (states == state) & (chosen == part)
                noise[rows] = noise[rows] @ roots[state, part].T
        return np.asarray(means[states, chosen] + noise)

    def _emission_freedom(self) -> int:
        means, covariances = self._parts()
        size = means.shape[2]
        spreads = (
            covariances.size // size * (size + 1) // 2
            if has_matrices(self._kind)
            else covariances.size
        )
        return int(means.size + spreads + self._weights().size - self.n_components)


class GaussianHMM(_Gaussians):
    """A hidden Markov model in which each state emits from one Gaussian.

    `covars_` reads as a matrix for each state, and may be set so or in its type's compact shape.
    As in hmmlearn, `_covars_` holds that compact shape.
    """

    LETTERS = BaseHMM.LETTERS | {"m": "means_", "c": "covars_"}

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike | None = None,
        covars_weight: float = 1,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
        *,
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def covars_(self) -> Array:
        """Each state's covariance matrix, shaped (n_components, n_features, n_features)."""
        kind = self._kind
        covariances = compact(kind, self._covars_, self.n_components)
        if kind == "full":
            return covariances  # It is not a copy, so one state's matrix can be set in place.
        if kind == "tied":
            return np.tile(covariances, (self.n_components, 1, 1))
        size = getattr(self, "n_features", covariances[0].size)
        return np.asarray(expanded(kind, covariances)[:, 0, :, None] * np.eye(size))

    @covars_.setter
    def covars_(self, given: ArrayLike) -> None:
        covariances = compact(self._kind, given, self.n_components).copy()
        inner = expanded(self._kind, covariances)
        # Making the components checks that the covariances are positive definite.
        components(self._kind, np.zeros((self.n_components, 1, inner.shape[-1])), inner)
        self._covars_ = covariances

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_covariances" in state:  # Earlier releases kept the inner shape.
            self._keep_covariances(self.__dict__.pop("_covariances"))
            with suppress(KeyError, InputError):  # They remembered a fit's as full matrices.
                fitted = state["_fitted"]
                fitted["covars_"] = compact(self._kind, fitted["covars_"], self.n_components)

    def _stored(self, name: str) -> Any:
        return super()._stored("_covars_" if name == "covars_" else name)

    def _keep_covariances(self, inner: Array) -> None:
        if self._kind == "spherical":  # hmmlearn's EM repeats the variance for each dimension.
            inner = np.repeat(inner, getattr(self, "n_features", 1), axis=2)
        self._covars_ = inner[0, 0] if self._kind == "tied" else inner[:, 0]

    def _parts(self) -> tuple[Array, Array]:
        kind = self._kind
        means = self._parameter("means_", self.n_components, None)[:, None]
        size = means.shape[2]
        inner = expanded(kind, compact(kind, self._required("covars_"), self.n_components))
        if kind != "spherical" and inner.shape[-1] != size:
            raise InputError(f"covars_ does not fit {kind} covariances of {size} dimensions")
        return means, inner

    def _family(self) -> Family:
        return components(self._kind, *self._parts())

    def _guess_emissions(self, letters: set[str], data: Observed, spread: Spread, rng: Any) -> None:
        count = self.n_components
        if "m" in letters:
            self.means_ = spread.first_means(data.frames, (count, 1), data.states, rng)[:, 0]
        if "c" in letters:
            first = spread.first_covariance(self._kind, self.min_covar)
            self.covars_ = np.stack([first.mean() if self._kind == "spherical" else first] * count)

    def _update_emissions(self, statistics: tuple[Array, ...], spread: Spread) -> None:
        kind, shape = self._kind, np.shape(self.means_)
        centre, strength = (self._prior(x, shape)[:, None] for x in ("means_prior", "means_weight"))
        means, moves, weights, sums, scatter = self._moved(statistics, centre, strength)
        if "c" in self.params:
            scatter = (
                scatter - outer(kind, sums, moves) - outer(kind, moves, sums - weights * moves)
            )
            scatter += outer(kind, strength * (means - centre), means - centre)
            usual = as_kind(kind, _PRIOR_SHARE * spread.fine)
            if has_matrices(kind):
                scatter, weights = pooled(kind, scatter, weights, (0, 1))
                top = scatter + self._prior("covars_prior", scatter[:, 0].shape, usual)[:, None]
                bottom = weights + max(self.covars_weight - shape[1], 0)
            else:
                top = scatter + self._prior("covars_prior", shape, usual)[:, None]
                bottom = np.maximum(weights + max(self.covars_weight - 1, 0), 1e-5)
                (top, bottom), weights = (
                    pooled(kind, top, bottom, ()),
                    pooled(kind, top, weights, ())[1],
                )
            self._keep_covariances(self._estimated(top, bottom, weights, spread))
        self.means_ = means[:, 0]


class GMMHMM(_Gaussians):
    """Each state emits from a mixture of `n_mix` Gaussians. Tied ones share within a state."""

    LETTERS = GaussianHMM.LETTERS | {"w": "weights_"}

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        weights_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0.0,
        means_weight: ArrayLike = 0.0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str = "stmcw",
        implementation: str = "log",
        *,
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _shapes(self, size: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Of `covars_`, and of the covariances inside."""
        states, parts = self.n_components, self.n_mix
        return {
            "spherical": ((states, parts), (states, parts, 1)),
            "diag": ((states, parts, size),) * 2,
            "full": ((states, parts, size, size),) * 2,
            "tied": ((states, size, size), (states, 1, size, size)),
        }[self._kind]

    def _parts(self) -> tuple[Array, Array]:
        means = self._parameter("means_", self.n_components, self.n_mix, None)
        shown, inner = self._shapes(means.shape[2])
        return means, self._parameter("covars_", *shown).reshape(inner)

    def _weights(self) -> Array:
        return self._chances("weights_", self.n_components, self.n_mix)

    def _family(self) -> Family:
        return Mixture(components(self._kind, *self._parts()), self._weights())

    def _guess_emissions(self, letters: set[str], data: Observed, spread: Spread, rng: Any) -> None:
        require_counts(self, n_mix=(1, math.inf))
        shape = self.n_components, self.n_mix
        if "w" in letters:
            self.weights_ = np.full(shape, 1 / self.n_mix)
        if "m" in letters:
            self.means_ = spread.first_means(data.frames, shape, data.states, rng)
        if "c" in letters:
            first = spread.first_covariance(self._kind, self.min_covar)
            self.covars_ = np.full(
                self._shapes(data.frames.shape[1])[0],
                first.mean() if self._kind == "spherical" else first,
            )

    def _update_emissions(self, statistics: tuple[Array, ...], spread: Spread) -> None:
        """As in hmmlearn, the scatter is about the old means. The priors are inverse Wishart
        (scale, degrees) for matrices, and inverse gamma (shape, scale) for variances."""
        kind, shape = self._kind, np.shape(self.means_)
        centre = self._prior("means_prior", shape)
        strength = self._prior("means_weight", shape[:2])[..., None]
        means, _, weights, _, scatter = self._moved(statistics, centre, strength)
        if "c" in self.params:
            scatter = scatter + outer(kind, strength * (means - centre), means - centre)
            if self.covars_prior is None and self.covars_weight is None:
                scatter += as_kind(kind, _PRIOR_SHARE * spread.fine)
            top, weights = pooled(kind, scatter, weights, (1,))
            shown, inner = self._shapes(shape[2])
            if has_matrices(kind):
                level = shape[2] + 1 + (self.n_mix if kind == "tied" else 1)
                top = top + self._prior("covars_prior", shown, 0).reshape(inner).swapaxes(2, 3)
                extra = level + self._prior("covars_weight", shown[:-2], -level).reshape(
                    weights.shape
                )
            else:
                level, neutral = (shape[2], self.n_mix) if kind == "spherical" else (1, 1)
                # hmmlearn's default for spheres is neutral only with as many parts as dimensions.
                neutral = level if self.covars_weight is None else neutral
                top = top + 2 * self._prior("covars_weight", shown, 0).reshape(inner)
                extra = (
                    level
                    + 2
                    + 2 * self._prior("covars_prior", shown, -1 - neutral / 2).reshape(inner)
                )
            self.covars_ = self._estimated(top, weights + extra, weights, spread).reshape(shown)
        if "w" in self.params:
            self.weights_ = self._posterior_mode("weights_", statistics[3])
        self.means_ = means
