"""The four values of `covariance_type`, each as an object that knows its shapes and its algebra.

Covariances come in three forms:

- The *broadcast* form is what the models compute with. It broadcasts to (states, mixture,
  features) for variances, or to (states, mixture, features, features) for matrices, and has an
  axis of length 1 wherever a value is shared.
- The *compact* form is hmmlearn's `GaussianHMM._covars_`, which has no axis for the mixture.
- `GMMHMM.covars_` has the shape that `mixture_shapes` gives.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.hmm.emissions.gaussian import DiagonalGaussians, FullGaussians, Gaussians

#: A matrix's diagonal is raised by this share, so that rounding leaves it positive definite.
_DIAGONAL_MARGIN = 1e-13
#: This keeps a variance of 0 from being divided by.
_TINY_DEVIATION = 1e-150

Shape = tuple[int, ...]


class MixtureShapes(NamedTuple):
    """The shape of `GMMHMM.covars_`, and that of the same numbers in the broadcast form."""

    public: Shape
    broadcast: Shape


class CovarianceType(ABC):
    """How covariances are restricted and shared. Means are shaped (states, mixture, features)."""

    name: ClassVar[str]
    #: Whether a covariance is a whole matrix, and not just its variances.
    has_matrices: ClassVar[bool]

    @abstractmethod
    def gaussians(self, means: Array, covariances: Array) -> Gaussians:
        """Return the Gaussians of all states in order. The covariances are checked here."""

    @abstractmethod
    def outer(self, first: Array, second: Array) -> Array:
        """Return the outer products along the last axis, or for variances their diagonals."""

    @abstractmethod
    def diagonal_scatter(self, variances: Array) -> Array:
        """Return the scatter of independent features, shaped like one result of `outer`."""

    @abstractmethod
    def from_matrix(self, matrix: Array) -> Array:
        """Return what this type keeps of one covariance matrix."""

    @abstractmethod
    def apply_floor(self, covariances: Array, floors: Array) -> None:
        """Raise the variances, in place, to at least each feature's floor."""

    @abstractmethod
    def scale_noise(self, noise: Array, covariances: Array, gaussians: Array, shape: Shape) -> None:
        """Give standard normal rows, in place, the covariances of the Gaussians that they are for.

        `shape` is that of the means, and `gaussians` counts through its first two axes.
        """

    @abstractmethod
    def n_parameters(self, covariances: Array) -> int:
        """Return how many free numbers the covariances have."""

    @abstractmethod
    def mixture_shapes(self, n_states: int, n_mix: int, n_features: int) -> MixtureShapes:
        """Return the shapes of a `GMMHMM`'s covariances."""

    def pool(self, values: Array, tied_axes: tuple[int, ...]) -> Array:
        """Sum statistics over whatever shares a covariance, keeping the axes.

        `tied_axes` are those that tied matrices are shared along, which depends on the model.
        """
        return values

    def compact(self, covariances: ArrayLike, n_states: int) -> Array:
        """Return a user's covariances in the compact form. They may be a matrix for each state."""
        values = np.asarray(covariances, float)
        compact = None
        if values.size and np.isfinite(values).all():
            compact = self._compact_or_none(values, n_states)
        if compact is None:
            raise InputError(f"these are not the {self.name} covariances of {n_states} states")
        return compact

    @abstractmethod
    def _compact_or_none(self, values: Array, n_states: int) -> Array | None:
        """Return the compact form, or None if the values are not covariances of this type."""

    def broadcast_form(self, compact: Array) -> Array:
        """Return a view of compact covariances in the broadcast form."""
        return compact[:, None]

    def compact_form(self, covariances: Array, n_features: int) -> Array:
        """Return covariances that are in the broadcast form as hmmlearn's EM leaves them."""
        return covariances[:, 0]

    @abstractmethod
    def state_matrices(self, compact: Array, n_states: int, n_features: int | None) -> Array:
        """Return compact covariances as a matrix for each state."""

    def fits(self, covariances: Array, n_features: int) -> bool:
        """Tell whether covariances in the broadcast form suit this many features."""
        return bool(covariances.shape[-1] == n_features)


class _Variances(CovarianceType):
    """The types whose features are independent, so that only variances are kept."""

    has_matrices = False

    def gaussians(self, means: Array, covariances: Array) -> Gaussians:
        if not (covariances > 0).all():
            raise InputError("a variance is not above 0")
        n_features = means.shape[-1]
        variances = np.broadcast_to(covariances, means.shape)
        return DiagonalGaussians(means.reshape(-1, n_features), variances.reshape(-1, n_features))

    def outer(self, first: Array, second: Array) -> Array:
        return np.asarray(first * second)

    def diagonal_scatter(self, variances: Array) -> Array:
        return variances

    def scale_noise(self, noise: Array, covariances: Array, gaussians: Array, shape: Shape) -> None:
        deviations = np.sqrt(np.broadcast_to(covariances, shape))
        noise *= deviations.reshape(-1, shape[-1])[gaussians]

    def n_parameters(self, covariances: Array) -> int:
        return covariances.size

    def state_matrices(self, compact: Array, n_states: int, n_features: int | None) -> Array:
        variances = self.broadcast_form(compact)[:, 0]
        return np.asarray(variances[..., None] * np.eye(n_features or compact[0].size))

    def _variance_rows(self, values: Array, n_states: int) -> Array | None:
        """Return each state's variances, from those or from its matrix if that is diagonal."""
        if values.ndim == 2 and len(values) == n_states:
            return values
        if _are_state_matrices(values, n_states):
            variances = values.diagonal(0, 1, 2)
            if np.count_nonzero(variances) == np.count_nonzero(values):
                return variances.copy()
        return None


class DiagonalCovariances(_Variances):
    """Each Gaussian has a variance for each feature."""

    name = "diag"

    def from_matrix(self, matrix: Array) -> Array:
        return matrix.diagonal()

    def apply_floor(self, covariances: Array, floors: Array) -> None:
        np.maximum(covariances, floors, out=covariances)

    def mixture_shapes(self, n_states: int, n_mix: int, n_features: int) -> MixtureShapes:
        shape = (n_states, n_mix, n_features)
        return MixtureShapes(public=shape, broadcast=shape)

    def _compact_or_none(self, values: Array, n_states: int) -> Array | None:
        return self._variance_rows(values, n_states)


class SphericalCovariances(_Variances):
    """Each Gaussian has one variance. The compact form may repeat it for each feature."""

    name = "spherical"

    def from_matrix(self, matrix: Array) -> Array:
        return np.asarray(matrix.diagonal().mean())

    def apply_floor(self, covariances: Array, floors: Array) -> None:
        np.maximum(covariances, floors.mean(), out=covariances)

    def mixture_shapes(self, n_states: int, n_mix: int, n_features: int) -> MixtureShapes:
        return MixtureShapes(public=(n_states, n_mix), broadcast=(n_states, n_mix, 1))

    def pool(self, values: Array, tied_axes: tuple[int, ...]) -> Array:
        return np.asarray(values.sum(axis=-1, keepdims=True))

    def _compact_or_none(self, values: Array, n_states: int) -> Array | None:
        rows = self._variance_rows(values, n_states)
        if rows is not None:
            return rows if (rows == rows[:, :1]).all() else None
        is_one_for_each_state = values.shape[:1] == (n_states,) and values.size == n_states
        return values.ravel() if is_one_for_each_state else None

    def broadcast_form(self, compact: Array) -> Array:
        return compact.reshape(len(compact), 1, -1)[..., :1]

    def compact_form(self, covariances: Array, n_features: int) -> Array:
        return np.repeat(covariances[:, 0], n_features, axis=1)

    def fits(self, covariances: Array, n_features: int) -> bool:
        return True


class _Matrices(CovarianceType):
    """The types that keep whole matrices."""

    has_matrices = True

    def gaussians(self, means: Array, covariances: Array) -> Gaussians:
        matrices = _matrix_for_each_gaussian(covariances, means.shape)
        # Symmetry is judged on the correlations, so that the features' scales do not matter.
        deviations = np.sqrt(np.abs(matrices.diagonal(0, 1, 2))) + _TINY_DEVIATION
        correlations = matrices / deviations[:, None] / deviations[..., None]
        if not np.allclose(correlations, correlations.transpose(0, 2, 1)):
            raise InputError("a covariance matrix is not symmetric and positive definite")
        return FullGaussians(means.reshape(-1, means.shape[-1]), matrices)

    def outer(self, first: Array, second: Array) -> Array:
        return np.asarray(first[..., None] * second[..., None, :])

    def diagonal_scatter(self, variances: Array) -> Array:
        return np.diag(variances)

    def from_matrix(self, matrix: Array) -> Array:
        return matrix

    def apply_floor(self, covariances: Array, floors: Array) -> None:
        variances = np.einsum("...ii->...i", covariances)  # Unlike `diagonal`, it can be written.
        variances[:] = np.maximum(variances * (1 + _DIAGONAL_MARGIN), floors)

    def scale_noise(self, noise: Array, covariances: Array, gaussians: Array, shape: Shape) -> None:
        factors = _matrix_for_each_gaussian(np.linalg.cholesky(covariances), shape)
        for gaussian, factor in enumerate(factors):
            rows = gaussians == gaussian
            noise[rows] = noise[rows] @ factor.T

    def n_parameters(self, covariances: Array) -> int:
        n_features: int = covariances.shape[-1]
        n_matrices = covariances.size // n_features**2
        return n_matrices * n_features * (n_features + 1) // 2


class FullCovariances(_Matrices):
    """Each Gaussian has a matrix of its own."""

    name = "full"

    def mixture_shapes(self, n_states: int, n_mix: int, n_features: int) -> MixtureShapes:
        shape = (n_states, n_mix, n_features, n_features)
        return MixtureShapes(public=shape, broadcast=shape)

    def _compact_or_none(self, values: Array, n_states: int) -> Array | None:
        return values if _are_state_matrices(values, n_states) else None

    def state_matrices(self, compact: Array, n_states: int, n_features: int | None) -> Array:
        return compact  # It is not a copy, so a user can set one state's matrix in place.


class TiedCovariances(_Matrices):
    """One matrix is shared: by all the states of a `GaussianHMM`, or within a `GMMHMM`'s state."""

    name = "tied"

    def mixture_shapes(self, n_states: int, n_mix: int, n_features: int) -> MixtureShapes:
        matrix = (n_features, n_features)
        return MixtureShapes(public=(n_states, *matrix), broadcast=(n_states, 1, *matrix))

    def pool(self, values: Array, tied_axes: tuple[int, ...]) -> Array:
        return np.asarray(values.sum(axis=tied_axes, keepdims=True))

    def _compact_or_none(self, values: Array, n_states: int) -> Array | None:
        if values.ndim == 2 and values.shape[0] == values.shape[1]:
            return values
        if _are_state_matrices(values, n_states) and (values == values[0]).all():
            return np.asarray(values[0])
        return None

    def broadcast_form(self, compact: Array) -> Array:
        return compact[None, None]

    def compact_form(self, covariances: Array, n_features: int) -> Array:
        return np.asarray(covariances[0, 0])

    def state_matrices(self, compact: Array, n_states: int, n_features: int | None) -> Array:
        return np.tile(compact, (n_states, 1, 1))


_TYPES = {
    each.name: each
    for each in (
        SphericalCovariances(),
        DiagonalCovariances(),
        FullCovariances(),
        TiedCovariances(),
    )
}


def covariance_type_named(name: str) -> CovarianceType:
    """Return the type that a value of `covariance_type` stands for."""
    return _TYPES[checked_choice("covariance_type", name, *_TYPES)]


def _are_state_matrices(values: Array, n_states: int) -> bool:
    return values.ndim == 3 and len(values) == n_states and values.shape[1] == values.shape[2]


def _matrix_for_each_gaussian(matrices: Array, means_shape: Shape) -> Array:
    """Turn matrices in the broadcast form into an array shaped (Gaussians, features, features)."""
    n_features = means_shape[-1]
    return np.broadcast_to(matrices, (*means_shape, n_features)).reshape(-1, n_features, n_features)
