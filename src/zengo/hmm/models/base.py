"""`BaseHMM`: the one EM loop, and the model file."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Container, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from zengo.base import modelfile
from zengo.base.arrays import Array
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.parallel import Workers, workers_for
from zengo.base.writing import FilePath
from zengo.engine import Transitions
from zengo.hmm.checks import checked_broadcast, checked_states, sequence_bounds
from zengo.hmm.distributed import DistributedObservations
from zengo.hmm.emissions import Emissions
from zengo.hmm.inference import Inference, Observations, SufficientStatistics
from zengo.hmm.initialisation import initial_probabilities
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.queries import HMMQueries
from zengo.hmm.probabilities import normalised, with_dirichlet_prior
from zengo.hmm.refitting import is_as_fitted

#: What a model's first guesses and default priors need to know of the training data.
Summary = TypeVar("Summary")

#: What hmmlearn's subclasses override to change the model. Here the work is done by kernels.
_HMMLEARN_HOOKS = (
    "_accumulate_sufficient_statistics",
    "_compute_likelihood",
    "_compute_log_likelihood",
    "_do_estep",
    "_do_mstep",
    "_generate_sample_from_state",
    "_init",
    "_initialize_sufficient_statistics",
)


class _TrainingData(NamedTuple):
    #: What the first guesses are made from: all of the data, or a sample if workers load it.
    at_hand: Observations
    #: A function that runs the E-step on all of the data.
    e_step: Callable[[Emissions, Transitions], SufficientStatistics]


class _Restart(NamedTuple):
    """Where EM ended from one of several first guesses."""

    log_likelihood: float
    attributes: dict[str, Any]
    history: list[float]
    iterations: int


#: The settings that queries depend on. A model file keeps the rest as a record of its training.
_NEEDED_TO_LOAD = (
    "n_components",
    "n_mix",
    "n_features",
    "n_trials",
    "covariance_type",
    "algorithm",
    "unknown",
    "random_state",
)


class BaseHMM(HMMQueries, Generic[Summary]):
    """An HMM that is fitted by EM. A subclass supplies all that depends on its emissions."""

    @abstractmethod
    def _checked_training_frames(self, X: ArrayLike) -> Array:
        """Return frames as `_checked_frames` does, for emissions that may be guessed afresh."""

    @abstractmethod
    def _summarise(self, frames: Array) -> Summary:
        """Return what the first guesses and the default priors need to know of the data."""

    @abstractmethod
    def _guess_emissions(
        self, letters: set[str], data: Observations, summary: Summary, rng: np.random.RandomState
    ) -> None:
        """Set a first guess at each of the emission parameters that the letters name."""

    @abstractmethod
    def _update_emissions(self, statistics: tuple[Array, ...], summary: Summary) -> None:
        """Run the M-step for the emission parameters that `params` names."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        overridden = [
            name
            for name in _HMMLEARN_HOOKS
            if getattr(cls, name, None) is not getattr(BaseHMM, name, None)
        ]
        if overridden:
            raise TypeError(
                f"{cls.__name__} overrides {', '.join(overridden)}, which zengo would never call; "
                "change the parameters between fits of n_iter=1, or give zengo.Chain your scores"
            )

    @with_shared_entries
    def fit(
        self,
        X: ArrayLike | Sequence[Callable[[], Any]],
        lengths: ArrayLike | None = None,
        *,
        states: ArrayLike | None = None,
        client: Any = None,
    ) -> Self:
        """Estimate the parameters by EM (the Baum-Welch algorithm).

        Parameters that you have set are the start. Others that `init_params` names are guessed,
        `n_init` times, and the run that ends with the highest likelihood is kept. What an earlier
        fit left does not count as set, in whatever order its states now are.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or list of callables
            The frames of all the sequences, stacked, with NaN for a missing value. Or functions
            that each load a part of the data, as `X`, `(X, lengths)` or `(X, lengths, states)`.
        {lengths}
        states : array-like of shape (n_samples,), default=None
            Each frame's state where it is known, and -1 or None elsewhere.
        client : distributed.Client, default=None
            A Dask cluster, whose workers then hold the data and run the E-step.

        Returns
        -------
        self
            The fitted model. If the fit fails or is interrupted, its parameters are unchanged.

        Warns
        -----
        sklearn.exceptions.ConvergenceWarning
            If `n_iter` ends the fit before it has converged, unless `tol` is negative.
        """
        self._check_em_settings()
        guessed = {letter for letter in self._PARAMETERS if self._needs_guess(letter)}
        with workers_for(client, self.n_jobs) as workers:
            data = self._training_data(X, lengths, states, workers)
            before = dict(vars(self))
            try:
                self._keep_best_restart(guessed, data)
            except BaseException:
                self.__dict__ = before
                raise
        # What the user set, and EM left alone, is still the user's.
        self._remember_fitted({*guessed, *self.params})
        self._warn_unless_converged()
        return self

    def save(self, path: FilePath) -> None:
        """Write the model to one file, which `zengo.load` reopens.

        Parameters
        ----------
        path : str or path-like
            The file to write. It keeps `random_state` only if that is a number.
        """
        self._check_parameters()
        values = self.get_params() | self._parameter_values()
        if not np.isscalar(values["random_state"]):
            values["random_state"] = None
        arrays = {name: np.asarray(value) for name, value in values.items() if np.ndim(value)}
        settings = modelfile.plain_settings(
            {name: value for name, value in values.items() if name not in arrays}
        )
        needed = {name: settings.pop(name) for name in _NEEDED_TO_LOAD if name in settings}
        config = {"class": type(self).__name__, "settings": needed, **self._extra_config()}
        training = {"settings": settings, "history": list(self.monitor_.history)}
        modelfile.write(path, Contents("hmm", config, arrays, training))

    def _extra_config(self) -> dict[str, Any]:
        """Return whatever else a subclass has learnt, for its own `_from_contents` to read."""
        return {}

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        """Return the model that `save` wrote."""
        parameters = cls._PARAMETERS.values()
        array_settings: dict[str, Any] = {
            name: array for name, array in contents.arrays.items() if name not in parameters
        }
        known = cls._get_param_names()
        settings = contents.keywords("settings", lambda name, _: name in known)
        model = cls(**settings, **array_settings)
        for name in parameters:
            setattr(model, name, contents.arrays[name])
        model._check_parameters()
        model._remember_fitted(cls._PARAMETERS)
        model._start_monitor([float(value) for value in contents.training.get("history", [])])
        return model

    def _check_em_settings(self) -> None:
        self._checked_n_states()
        checked_count("n_iter", self.n_iter, least=0)
        checked_count("n_init", self.n_init)
        checked_choice("implementation", self.implementation, "log", "scaling")

    def _training_data(
        self, X: Any, lengths: ArrayLike | None, states: ArrayLike | None, workers: Workers
    ) -> _TrainingData:
        """Check the arguments of `fit`, and put the data where the E-step will run."""
        are_loaders = isinstance(X, list | tuple) and len(X) > 0 and all(map(callable, X))
        if are_loaders:
            if lengths is not None or states is not None:
                raise InputError("when X is a list of functions, each returns its own lengths")
            parts = DistributedObservations.load(X, self._checked_observations, workers)
            return _TrainingData(parts.sample(), parts.statistics)
        data = self._checked_observations(X, lengths, states)
        if workers.remote:
            return _TrainingData(data, DistributedObservations.scatter(data, workers).statistics)

        def e_step(emissions: Emissions, transitions: Transitions) -> SufficientStatistics:
            return Inference(emissions, transitions, data, workers).statistics()

        return _TrainingData(data, e_step)

    def _checked_observations(
        self, X: ArrayLike, lengths: ArrayLike | None = None, states: ArrayLike | None = None
    ) -> Observations:
        frames = self._checked_training_frames(X)
        if not len(frames):
            raise InputError("there is nothing to train on: X has no rows")
        bounds = sequence_bounds(lengths, len(frames))
        if states is None:
            return Observations(frames, bounds)
        n_states = self.n_components
        choices = np.vstack([np.eye(n_states, dtype=bool), np.ones(n_states, bool)])
        return Observations(frames, bounds, checked_states(states, len(frames), n_states), choices)

    def _keep_best_restart(self, guessed: set[str], data: _TrainingData) -> None:
        """Run EM from `n_init` first guesses, and leave the model where the best run ended.

        Each run is on this very model, since a user's monitor may be watching its parameters.
        """
        rng = check_random_state(self.random_state)
        summary = self._summarise(data.at_hand.frames)
        monitor = self.monitor_
        start = dict(vars(self))
        restarts = []
        for _ in range(self.n_init):
            self.__dict__.update(start)
            self._guess_transitions(guessed, rng)
            self._guess_emissions(guessed, data.at_hand, summary, rng)
            self._run_em(data, summary)
            if self.n_init == 1 or not guessed:  # There is no other run to compare it with.
                return
            restart = _Restart(
                log_likelihood=data.e_step(self._emissions(), self._transitions()).log_likelihood,
                attributes=dict(vars(self)),
                history=list(monitor.history),
                iterations=monitor.iter,
            )
            restarts.append(restart)
        best = max(restarts, key=lambda restart: restart.log_likelihood)
        self.__dict__.update(best.attributes)
        monitor.history = best.history
        monitor.iter = best.iterations

    def _run_em(self, data: _TrainingData, summary: Summary) -> None:
        monitor = self.monitor_
        monitor._reset()
        for _ in range(self.n_iter):
            statistics = data.e_step(self._emissions(), self._transitions())
            self._update_transitions(statistics)
            self._update_emissions(statistics.emissions, summary)
            monitor.report(statistics.log_likelihood)
            if monitor.converged or monitor.iter == monitor.n_iter:
                break
        self._emissions()  # This checks the last update, as each E-step did the one before it.

    def _guess_transitions(self, letters: set[str], rng: np.random.RandomState) -> None:
        rows = initial_probabilities(self.n_components + 1, self.n_components, rng)
        if "s" in letters:
            self.startprob_ = rows[0]
        if "t" in letters:
            self.transmat_ = rows[1:]

    def _update_transitions(self, statistics: SufficientStatistics) -> None:
        if "s" in self.params:
            prior = checked_broadcast(
                "startprob_prior", self.startprob_prior, statistics.starts.shape
            )
            self.startprob_ = _mode_with_same_zeros(statistics.starts, prior, self.startprob_)
        if "t" in self.params:
            prior = checked_broadcast(
                "transmat_prior", self.transmat_prior, statistics.transitions.shape
            )
            self.transmat_ = _mode_with_same_zeros(statistics.transitions, prior, self.transmat_)

    def _warn_unless_converged(self) -> None:
        monitor = self.monitor_
        # A negative tolerance is the usual way to ask for a fixed number of iterations.
        if monitor.iter and monitor.tol >= 0 and not monitor.converged:
            warnings.warn(
                f"EM reached n_iter={monitor.iter} before it converged; raise n_iter, "
                "or set tol=-inf to ask for just that many iterations",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _training_width(self) -> int | None:
        """Return the number of features that training data must have, if the start fixes it."""
        return None if self._needs_guess(self._EMISSION_LETTER) else self._emission_width()

    def _needs_guess(self, letter: str) -> bool:
        """Tell whether `fit` must guess a parameter, and not start from its present value."""
        name = self._PARAMETERS[letter]
        if self._stored(name) is None:
            return True
        fitted = vars(self).get("_fitted", {})
        if letter not in self.init_params or name not in fitted:
            return False
        emission_name = self._PARAMETERS[self._EMISSION_LETTER]
        present = {each: self._copy_of(each) for each in (name, emission_name) if each in fitted}
        return is_as_fitted(name, present, fitted, emission_name)

    def _remember_fitted(self, letters: Container[str]) -> None:
        """Keep a copy of the parameters that are a fit's work, to tell them from a user's."""
        names = [name for letter, name in self._PARAMETERS.items() if letter in letters]
        self._fitted = {name: self._copy_of(name) for name in names}

    def _copy_of(self, name: str) -> Array:
        return np.array(self._stored(name), float)


def _mode_with_same_zeros(counts: Array, prior: Array, previous: Array) -> Array:
    """Return the posterior mode of some probabilities, in which what was 0 stays 0.

    So a prior cannot open the transitions that a left-to-right model rules out.
    """
    previous = np.asarray(previous, float)
    return normalised(with_dirichlet_prior(counts, prior) * (previous > 0), previous)
