"""What can be asked of an HMM, whatever its emissions."""

from abc import abstractmethod
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from zengo.base.array_checks import checked_indices
from zengo.base.arrays import Array
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.base.parallel import Workers
from zengo.base.simd import padded_rows
from zengo.engine import Chain, Counted, Path, make_transitions
from zengo.hmm.checks import sequence_bounds
from zengo.hmm.inference import Inference, Observations
from zengo.hmm.markov_chain import sample_states, stationary_distribution
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.parameters import HMMParameters, Seed
from zengo.hmm.tally import Tally

#: The probabilities in a filter's state may sum to this much more or less than 1.
_FILTER_STATE_TOLERANCE = 1e-4


class Filtered(NamedTuple):
    """The result of an HMM's `filter`, in which no frame's figures depend on later frames.

    Attributes
    ----------
    posteriors : ndarray of shape (n_samples, n_components)
        The probability of each state, given this frame and those before it.
    log_likelihoods : ndarray of shape (n_samples,)
        The log probability of each frame, given those before it.
    state : ndarray of shape (n_components,)
        The log probability of each state at the next frame. Pass it to `filter` to go on.

    Examples
    --------
    >>> from zengo import hmm
    >>> model = hmm.CategoricalHMM(n_components=2)
    >>> model.startprob_ = [0.5, 0.5]
    >>> model.transmat_ = [[0.9, 0.1], [0.1, 0.9]]
    >>> model.emissionprob_ = [[0.8, 0.2], [0.2, 0.8]]
    >>> first = model.filter([[0]])
    >>> first.posteriors.round(2).tolist()
    [[0.8, 0.2]]
    >>> model.filter([[0]], first.state).posteriors.round(2).tolist()
    [[0.92, 0.08]]
    """

    posteriors: Array
    log_likelihoods: Array
    state: Array


class HMMQueries(HMMParameters):
    """The methods of an HMM whose parameters are known."""

    @abstractmethod
    def _sample_frames(self, states: Array, rng: np.random.RandomState) -> Array:
        """Draw a frame from each of these states."""

    @abstractmethod
    def _n_emission_parameters(self) -> int:
        """Return how many free numbers the emission parameters have."""

    @with_shared_entries
    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Return the log likelihood of some sequences.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        float
            log P(X), summed over the sequences. It is -inf if the model cannot emit them.
        """
        with Workers(self.n_jobs) as workers:
            return self._inference(X, lengths, workers).log_likelihood()

    @with_shared_entries
    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Array]:
        """Return the log likelihood, and the posterior probability of each state at each frame.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        log_likelihood : float
            log P(X), summed over the sequences.
        posteriors : ndarray of shape (n_samples, n_components)
            The probability of each state, given the whole of the frame's sequence.

        Raises
        ------
        NoPathError
            If the model cannot emit one of the sequences.
        """
        with Workers(self.n_jobs) as workers:
            return self._inference(X, lengths, workers).posteriors()

    @with_shared_entries
    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return the posterior probability of each state at each frame.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The probability of each state, given the whole of the frame's sequence.
        """
        _, posteriors = self.score_samples(X, lengths)
        return posteriors

    @with_shared_entries
    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, algorithm: str | None = None
    ) -> tuple[float, Array]:
        """Return the most probable states, and their log probability together with the frames.

        Parameters
        ----------
        {X}
        {lengths}
        algorithm : {"viterbi", "map"}, default=None
            "viterbi" finds the most probable path. "map" takes each frame's most probable state,
            even if those make an impossible path. By default it is the model's `algorithm`.

        Returns
        -------
        log_probability : float
            log P(states, X), summed over the sequences.
        states : ndarray of shape (n_samples,)
            The state of each frame.

        Raises
        ------
        NoPathError
            If the model cannot emit one of the sequences.
        """
        algorithm = checked_choice("algorithm", algorithm or self.algorithm, "viterbi", "map")
        with Workers(self.n_jobs) as workers:
            inference = self._inference(X, lengths, workers)
            return inference.best_path() if algorithm == "viterbi" else inference.best_states()

    @with_shared_entries
    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """Return the most probable states, as `decode` finds them.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        ndarray of shape (n_samples,)
            The state of each frame.
        """
        _, states = self.decode(X, lengths)
        return states

    @with_shared_entries
    def chain(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Chain:
        """Return the posterior distribution over state paths, for any of the engine's queries.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        Chain
            Its labels are the states, and a path's score is log P(states, X). With `lengths` it
            is a batch.
        """
        with Workers(self.n_jobs) as workers:
            inference = self._inference(X, lengths, workers)
            scores = inference.scores()
        bounds = None if lengths is None else inference.data.bounds
        return inference.transitions.chain(scores, bounds, n_jobs=self.n_jobs)

    @overload
    def top(self, X: ArrayLike, k: int, lengths: None = None) -> list[Path]: ...
    @overload
    def top(self, X: ArrayLike, k: int, lengths: ArrayLike) -> list[list[Path]]: ...
    @with_shared_entries
    def top(
        self, X: ArrayLike, k: int, lengths: ArrayLike | None = None
    ) -> list[Path] | list[list[Path]]:
        """Return the `k` most probable state paths, best first.

        Parameters
        ----------
        {X}
        k : int
            The most paths to return for a sequence.
        {lengths}

        Returns
        -------
        list of Path, or with `lengths` such a list for each sequence
            A path's `steps` are its states, and its `score` is log P(states, X).
        """
        return self.chain(X, lengths).top(k)

    @overload
    def sample_paths(
        self, X: ArrayLike, n: int = 1, lengths: None = None, seed: int | None = None
    ) -> list[Path]: ...
    @overload
    def sample_paths(
        self, X: ArrayLike, n: int, lengths: ArrayLike, seed: int | None = None
    ) -> list[list[Path]]: ...
    @overload
    def sample_paths(
        self, X: ArrayLike, *, lengths: ArrayLike, seed: int | None = None
    ) -> list[list[Path]]: ...
    @with_shared_entries
    def sample_paths(
        self, X: ArrayLike, n: int = 1, lengths: ArrayLike | None = None, seed: int | None = None
    ) -> list[Path] | list[list[Path]]:
        """Draw state paths from their posterior distribution, given the frames.

        Parameters
        ----------
        {X}
        n : int, default=1
            How many paths to draw for a sequence.
        {lengths}
        seed : int, default=None
            The seed for the draws. The model's `random_state` is not used.

        Returns
        -------
        list of Path, or with `lengths` such a list for each sequence
            A path's `steps` are its states, and its `score` is log P(states, X).
        """
        return self.chain(X, lengths).sample(n, seed)

    @with_shared_entries
    def time_in(self, X: ArrayLike, state: ArrayLike, lengths: ArrayLike | None = None) -> Tally:
        """Count the frames that were spent in a state.

        Parameters
        ----------
        {X}
        state : int or array-like of int
            The state, or several whose frames are counted together.
        {lengths}

        Returns
        -------
        Tally
            The posterior distribution of the count, over all the sequences.
        """
        return Tally(self.chain(X, lengths), Counted(self._state_indicator(state)))

    @with_shared_entries
    def switches(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Tally:
        """Count the changes of state.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        Tally
            The posterior distribution of the count, over all the sequences.
        """
        chain = self.chain(X, lengths)
        return Tally(chain, Counted.of_pairs(~np.eye(self.n_components, dtype=bool)))

    @with_shared_entries
    def transitions(
        self, X: ArrayLike, source: ArrayLike, target: ArrayLike, lengths: ArrayLike | None = None
    ) -> Tally:
        """Count the times that one state came straight after another.

        Parameters
        ----------
        {X}
        source : int or array-like of int
            The earlier state, or several that each count.
        target : int or array-like of int
            The later state, or several that each count.
        {lengths}

        Returns
        -------
        Tally
            The posterior distribution of the count, over all the sequences.
        """
        chain = self.chain(X, lengths)
        pairs = np.outer(self._state_indicator(source), self._state_indicator(target))
        return Tally(chain, Counted.of_pairs(pairs))

    def filter(self, X: ArrayLike, state: ArrayLike | None = None) -> Filtered:
        """Follow a stream of frames as they arrive, using only the past for each.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The next frames of one sequence. NaN is a missing value.
        state : ndarray of shape (n_components,), default=None
            The `state` of the last result, to go on from there. By default a new sequence starts.

        Returns
        -------
        Filtered
            Each frame's `posteriors` and `log_likelihoods`, and the `state` to go on from.
        """
        transitions = self._transitions()
        frames = self._checked_frames(X)
        log_prior = transitions.start if state is None else np.asarray(state, float)
        is_distribution = abs(np.exp(log_prior).sum() - 1) < _FILTER_STATE_TOLERANCE
        if log_prior.shape != transitions.start.shape or not is_distribution:
            raise InputError("state must be that of an earlier result of this model's filter")

        data = Observations(frames, np.array([0, len(frames)]))
        without_start = make_transitions(transitions.matrix)  # The prior takes its place.
        scores = Inference(self._emissions(), without_start, data, Workers(1)).scores()
        result = transitions.filter(scores, log_prior)
        is_impossible = result.log_likelihoods == -np.inf
        if is_impossible.any():
            row = int(np.argmax(is_impossible))
            raise InputError(f"row {row} is impossible after those before it: there is no path")
        return Filtered(result.posteriors, result.log_likelihoods, state=result.log_prior)

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> tuple[Array, Array]:
        """Draw a new sequence from the model.

        Parameters
        ----------
        n_samples : int, default=1
            The number of frames.
        random_state : int, numpy.random.RandomState or None, default=None
            The seed or the generator for the draws. By default it is the model's.
        currstate : int, default=None
            The first frame's state. By default it is drawn from `startprob_`.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
            The frames.
        states : ndarray of shape (n_samples,)
            The state that emitted each frame.
        """
        rng = check_random_state(self.random_state if random_state is None else random_state)
        self._check_parameters()
        transitions = self._transitions()
        start = np.exp(transitions.start) if currstate is None else self._state_indicator(currstate)
        n_samples = checked_count("n_samples", n_samples, least=0)
        states = sample_states(start, np.exp(transitions.matrix), n_samples, rng)
        return self._sample_frames(states, rng), states

    def get_stationary_distribution(self) -> Array:
        """Return the share of its time that the chain spends in each state in the long run.

        Where that depends on the start, it is from `startprob_`, or if that is not set from a
        uniform start.

        Returns
        -------
        ndarray of shape (n_components,)
            The stationary distribution of `transmat_`.
        """
        n_states = self.n_components
        if self._stored("startprob_") is None:
            start = np.full(n_states, 1 / n_states)
        else:
            start = self._checked_probabilities("startprob_", (n_states,))
        matrix = self._checked_probabilities("transmat_", (n_states, n_states))
        return stationary_distribution(start, matrix)

    @with_shared_entries
    def aic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Return Akaike's information criterion, for choosing between models. Lower is better.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        float
            Twice the number of free parameters, less twice the log likelihood.
        """
        return -2 * self.score(X, lengths) + 2 * self._n_parameters()

    @with_shared_entries
    def bic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Return the Bayesian information criterion, for choosing between models. Lower is better.

        Parameters
        ----------
        {X}
        {lengths}

        Returns
        -------
        float
            The number of free parameters times the log of the number of frames, less twice the
            log likelihood.
        """
        log_likelihood = self.score(X, lengths)
        n_frames = len(self._checked_frames(X))
        return float(-2 * log_likelihood + np.log(n_frames) * self._n_parameters())

    def _compute_log_likelihood(self, X: ArrayLike) -> Array:
        """Return log P(frame | state), shaped (frames, states), which hmmlearn's users read."""
        emissions = self._emissions()
        frames = self._checked_frames(X)
        scores = padded_rows(len(frames), self.n_components, np.float64)
        emissions.fill_scores(frames, scores)
        return scores[:, : self.n_components].copy()

    def _inference(self, X: ArrayLike, lengths: ArrayLike | None, workers: Workers) -> Inference:
        transitions = self._transitions()
        emissions = self._emissions()
        frames = self._checked_frames(X)
        data = Observations(frames, sequence_bounds(lengths, len(frames)))
        return Inference(emissions, transitions, data, workers)

    def _n_parameters(self) -> int:
        """Return how many free numbers the model has. Each row of probabilities sums to 1."""
        n_rows = self.n_components + 1  # Those of `transmat_`, and `startprob_`.
        return int(n_rows * (self.n_components - 1) + self._n_emission_parameters())

    def _state_indicator(self, states: ArrayLike) -> Array:
        """Mark the states that a user named."""
        indicator = np.zeros(self.n_components, bool)
        indicator[checked_indices("state", np.atleast_1d(states), self.n_components)] = True
        return indicator
