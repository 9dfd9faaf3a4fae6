"""`GMMHMM`: each state emits from a mixture of Gaussians."""

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.hmm.checks import checked_broadcast
from zengo.hmm.covariances import MixtureShapes
from zengo.hmm.emissions.gaussian import GaussianMixtures, GaussianMoments
from zengo.hmm.inference import Observations
from zengo.hmm.initialisation import DataSummary
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.gaussian_base import (
    BaseGaussianHMM,
    CovarianceEstimate,
    GaussianParameters,
    frames_per_matrix,
)
from zengo.hmm.models.parameters import Seed
from zengo.hmm.probabilities import normalised, with_dirichlet_prior

#: A tied matrix is shared within a state's mixture.
_TIED_AXES = (1,)


@with_shared_entries
class GMMHMM(BaseGaussianHMM):
    """A hidden Markov model in which each state emits from a mixture of Gaussians.

    `X` has a row of real numbers for each frame. NaN is a missing value.

    Parameters
    ----------
    {n_components}
    n_mix : int, default=1
        The number of Gaussians in each state's mixture.
    {min_covar}
    {transition_priors}
    weights_prior : float or array-like of shape (n_components, n_mix), default=1.0
        The Dirichlet prior on each row of `weights_`.
    means_prior : float or array-like of shape (n_components, n_mix, n_features), default=0.0
        The centre of the normal prior on `means_`.
    means_weight : float or array-like of shape (n_components, n_mix), default=0.0
        How many frames that prior counts as.
    covars_prior : float or array-like shaped like `covars_`, default=None
        For "full" and "tied", the scale matrix of the inverse Wishart prior on `covars_`. For
        "diag" and "spherical", the shape parameter of the inverse gamma prior.
    covars_weight : float or array-like, default=None
        For "full" and "tied", each matrix's degrees of freedom in that prior. For "diag" and
        "spherical", each variance's scale parameter. If neither this nor `covars_prior` is given,
        the prior only adds a hundredth of the data's variance within a state to each sum of
        squares.
    {algorithm}
    covariance_type : {"spherical", "diag", "full", "tied"}, default="diag"
        Whether each Gaussian has one variance, a variance for each feature or a whole matrix, or
        the Gaussians of a state share one matrix.
    {em_settings}
    params : str, default="stmcw"
        The letters of the parameters that EM updates: "s" for `startprob_`, "t" for `transmat_`,
        "m" for `means_`, "c" for `covars_` and "w" for `weights_`.
    init_params : str, default="stmcw"
    {init_params}
    {implementation}
    {n_init_and_n_jobs}

    Attributes
    ----------
    {attributes}
    weights_ : ndarray of shape (n_components, n_mix)
        The weight of each Gaussian in its state's mixture.
    means_ : ndarray of shape (n_components, n_mix, n_features)
        Each Gaussian's mean.
    covars_ : ndarray
        The covariances, whose shape depends on `covariance_type`:

        - "spherical": (n_components, n_mix)
        - "diag": (n_components, n_mix, n_features)
        - "full": (n_components, n_mix, n_features, n_features)
        - "tied": (n_components, n_features, n_features)

    Examples
    --------
    One state jumps between 2 and 6, and the other between 20 and 24.

    >>> import numpy as np
    >>> from zengo import hmm
    >>> rng = np.random.default_rng(0)
    >>> states = np.repeat([0, 1], 200)
    >>> X = rng.normal(2 + 18 * states + rng.choice([0, 4], 400), 0.3)[:, None]
    >>> model = hmm.GMMHMM(n_components=2, n_mix=2, n_iter=200, tol=1e-6, random_state=0)
    >>> model = model.fit(X, states=states)
    >>> np.sort(model.means_[:, :, 0]).round().tolist()
    [[2.0, 6.0], [20.0, 24.0]]
    """

    _PARAMETERS = BaseGaussianHMM._PARAMETERS | {"w": "weights_"}

    covars_: Array
    weights_: Array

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
        random_state: Seed = None,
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
        super().__init__(
            n_components=n_components,
            startprob_prior=startprob_prior,
            transmat_prior=transmat_prior,
            algorithm=algorithm,
            random_state=random_state,
            n_iter=n_iter,
            tol=tol,
            verbose=verbose,
            params=params,
            init_params=init_params,
            implementation=implementation,
            n_init=n_init,
            n_jobs=n_jobs,
        )
        self.n_mix = n_mix
        self.min_covar = min_covar
        self.weights_prior = weights_prior
        self.means_prior = means_prior
        self.means_weight = means_weight
        self.covars_prior = covars_prior
        self.covars_weight = covars_weight
        self.covariance_type = covariance_type

    def _covariance_shapes(self, n_features: int) -> MixtureShapes:
        return self._covariance_type.mixture_shapes(self.n_components, self.n_mix, n_features)

    def _gaussian_parameters(self) -> GaussianParameters:
        means = self._checked_parameter("means_", (self.n_components, self.n_mix, None))
        shapes = self._covariance_shapes(means.shape[-1])
        covariances = self._checked_parameter("covars_", shapes.public)
        return GaussianParameters(means, covariances.reshape(shapes.broadcast))

    def _mixture_weights(self) -> Array:
        return self._checked_probabilities("weights_", (self.n_components, self.n_mix))

    def _emissions(self) -> GaussianMixtures:
        gaussians = self._covariance_type.gaussians(*self._gaussian_parameters())
        return GaussianMixtures(gaussians, self._mixture_weights())

    def _guess_emissions(
        self,
        letters: set[str],
        data: Observations,
        summary: DataSummary,
        rng: np.random.RandomState,
    ) -> None:
        n_mix = checked_count("n_mix", self.n_mix)
        if "w" in letters:
            self.weights_ = np.full((self.n_components, n_mix), 1 / n_mix)
        if "m" in letters:
            self.means_ = summary.initial_means(data, self.n_components, n_mix, rng)
        if "c" in letters:
            shape = self._covariance_shapes(data.frames.shape[1]).public
            self.covars_ = np.full(shape, self._initial_covariance(summary))

    def _update_emissions(self, statistics: tuple[Array, ...], summary: DataSummary) -> None:
        *gaussian_statistics, frames_by_gaussian = statistics
        shape = np.shape(self.means_)
        prior_means = checked_broadcast("means_prior", self.means_prior, shape)
        prior_weights = checked_broadcast("means_weight", self.means_weight, shape[:-1])
        moments = self._moments_by_state(gaussian_statistics)
        update = self._mean_update(moments, prior_means, prior_weights[..., None])
        if "c" in self.params:
            # As in hmmlearn, the scatter stays about the old means.
            scatter = moments.scatter + update.prior_scatter
            self._update_covariances(moments._replace(scatter=scatter), summary)
        if "w" in self.params:
            prior = checked_broadcast("weights_prior", self.weights_prior, frames_by_gaussian.shape)
            counts = with_dirichlet_prior(frames_by_gaussian, prior)
            self.weights_ = normalised(counts, self.weights_)
        self.means_ = update.means

    def _update_covariances(self, moments: GaussianMoments, summary: DataSummary) -> None:
        if self.covars_prior is None and self.covars_weight is None:
            scatter = moments.scatter + self._default_covariance_prior(summary)
            moments = moments._replace(scatter=scatter)
        if self._covariance_type.has_matrices:
            estimate = self._estimate_matrices(moments)
        else:
            estimate = self._estimate_variances(moments)
        shapes = self._covariance_shapes(self.n_features)
        self.covars_ = self._new_covariances(estimate, summary).reshape(shapes.public)

    def _estimate_matrices(self, moments: GaussianMoments) -> CovarianceEstimate:
        """Return the posterior mode under the inverse Wishart prior::

            (scatter + scale) / (frames + degrees + features + 1 + means)

        `means` is how many means share the matrix. The default prior cancels all but `frames`.
        """
        shapes = self._covariance_shapes(self.n_features)
        scatter = self._covariance_type.pool(moments.scatter, _TIED_AXES)
        n_frames = self._covariance_type.pool(frames_per_matrix(moments), _TIED_AXES)
        n_means = self.n_mix if self.covariance_type == "tied" else 1
        offset = self.n_features + 1 + n_means
        scale = checked_broadcast("covars_prior", self.covars_prior, shapes.public, default=0)
        degrees = checked_broadcast(
            "covars_weight", self.covars_weight, shapes.public[:-2], default=-offset
        )
        return CovarianceEstimate(
            numerator=scatter + scale.reshape(shapes.broadcast).swapaxes(-1, -2),
            denominator=n_frames + (offset + degrees.reshape(n_frames.shape)),
            n_frames=n_frames,
        )

    def _estimate_variances(self, moments: GaussianMoments) -> CovarianceEstimate:
        """Return the posterior mode under the inverse gamma prior with shape a and scale b::

            (scatter + 2 b) / (frames + features + 2 + 2 a)

        `features` is how many features share the variance, and `frames` is summed over them.
        The default prior cancels all but `frames`.
        """
        shapes = self._covariance_shapes(self.n_features)
        scatter = self._covariance_type.pool(moments.scatter, _TIED_AXES)
        n_frames = self._covariance_type.pool(moments.weights, _TIED_AXES)
        is_spherical = self.covariance_type == "spherical"
        n_sharing = self.n_features if is_spherical else 1
        if is_spherical and self.covars_weight is not None:
            # This is hmmlearn's default, which cancels only if n_mix equals n_features.
            default_a = -1 - self.n_mix / 2
        else:
            default_a = -1 - n_sharing / 2
        b = checked_broadcast("covars_weight", self.covars_weight, shapes.public, default=0)
        a = checked_broadcast("covars_prior", self.covars_prior, shapes.public, default=default_a)
        return CovarianceEstimate(
            numerator=scatter + 2 * b.reshape(shapes.broadcast),
            denominator=n_frames + (n_sharing + 2 + 2 * a.reshape(shapes.broadcast)),
            n_frames=n_frames,
        )
