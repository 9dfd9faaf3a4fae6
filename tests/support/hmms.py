"""Data from three hidden states for each kind of HMM, and models to try on it."""

import hmmlearn.hmm
import numpy as np
import pytest

from zengo import hmm

#: The lengths of the sequences that `fitted` trains on.
LENGTHS = [40, 1, 79]
COVARIANCE_TYPES = ("spherical", "diag", "full", "tied")
N_TRIALS = 8

_GAUSSIAN = {"means_prior": 0.3, "means_weight": 0.7, "covars_prior": 0.05, "covars_weight": 4}
_MIXTURE = _GAUSSIAN | {"n_mix": 2, "weights_prior": 1.5, "covars_prior": 0.2, "covars_weight": 0.4}
#: Each model is a class's name, and options that give every emission parameter a prior.
DISCRETE_MODELS = [
    ("CategoricalHMM", {"emissionprob_prior": 1.1}),
    ("MultinomialHMM", {}),
    ("PoissonHMM", {"lambdas_prior": 2.0, "lambdas_weight": 1.0}),
]
GAUSSIAN_MODELS = [
    (name, options | {"covariance_type": covariance_type})
    for name, options in (("GaussianHMM", _GAUSSIAN), ("GMMHMM", _MIXTURE))
    for covariance_type in COVARIANCE_TYPES
]
_PARAMETERS = {
    "CategoricalHMM": ["emissionprob_"],
    "MultinomialHMM": ["emissionprob_"],
    "PoissonHMM": ["lambdas_"],
    "GaussianHMM": ["means_", "covars_"],
    "GMMHMM": ["means_", "covars_", "weights_"],
}

#: Frames in which the three states are far apart, and the state of each.
CLEAR_STATES = np.repeat([0, 1, 2, 0, 2, 1], 30)
CLEAR_FRAMES = np.random.default_rng(0).normal(size=(180, 2)) + 6 * CLEAR_STATES[:, None]
_COMPACT_COVARIANCES = {
    "spherical": [1.0, 2.0, 3.0],
    "diag": [[1.0, 2.0], [3.0, 1.0], [2.0, 2.5]],
    "full": [[[scale, 0.5], [0.5, 2.0]] for scale in (1.0, 2.0, 3.0)],
    "tied": [[1.0, 0.5], [0.5, 2.0]],
}


def _each_of(models):
    ids = [name + options.get("covariance_type", "") for name, options in models]
    return pytest.mark.parametrize(("name", "options"), models, ids=ids)


every_model = _each_of(DISCRETE_MODELS + GAUSSIAN_MODELS)
every_gaussian_model = _each_of(GAUSSIAN_MODELS)
every_covariance_type = pytest.mark.parametrize("covariance_type", COVARIANCE_TYPES)
ignore_early_stops = pytest.mark.filterwarnings("ignore:EM reached n_iter")


def without_priors(options):
    return {key: value for key, value in options.items() if key in ("covariance_type", "n_mix")}


def parameter_names(model):
    return ["startprob_", "transmat_", *_PARAMETERS[type(model).__name__]]


def frames_and_states(name, n_frames=120):
    """Return frames that suit the class of this name, and the states that they came from."""
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random(n_frames) < 0.2) % 3
    one_hot = np.eye(3)[states]
    if name == "CategoricalHMM":
        frames = (2 * states + rng.integers(3, size=n_frames))[:, None]
    elif name == "MultinomialHMM":
        frames = rng.multinomial(N_TRIALS, 0.7 * one_hot + 0.1)
    elif name == "PoissonHMM":
        frames = rng.poisson(1 + 7 * one_hot)
    else:
        frames = 4 * one_hot + rng.normal(size=(n_frames, 3)) @ (np.eye(3) + 0.3)
    return frames, states


def seeded_model(name, **options):
    """Return an unfitted model with three states."""
    return getattr(hmm, name)(3, random_state=0, **options)


def fitted(name, n_iter=3, **options):
    """Return a model, and the frames that it was fitted to."""
    frames, _ = frames_and_states(name)
    return seeded_model(name, n_iter=n_iter, **options).fit(frames, LENGTHS), frames


def as_hmmlearn(ours, **options):
    """Return hmmlearn's model with the same parameters. Each of its fits is one more iteration."""
    theirs = getattr(hmmlearn.hmm, type(ours).__name__)(3, **options, n_iter=1, init_params="")
    theirs.n_features = ours.n_features
    theirs.n_trials = N_TRIALS
    for name in parameter_names(ours):
        value = getattr(ours, name)
        if name == "covars_" and isinstance(ours, hmm.GaussianHMM):
            compact_forms = {
                "spherical": value[:, 0, 0],
                "diag": value.diagonal(0, 1, 2),
                "full": value,
                "tied": value[0],
            }
            value = compact_forms[ours.covariance_type]
        setattr(theirs, name, value.copy())
    return theirs


def set_by_hand(model, **emission_parameters):
    """Give a model of three states all its parameters, some of them as lists."""
    model.startprob_ = [0.5, 0.3, 0.2]
    model.transmat_ = 0.7 * np.eye(3) + 0.1
    for name, value in emission_parameters.items():
        setattr(model, name, value)
    return model


def gaussian_by_hand(library, covariance_type="diag", **options):
    """Return either library's model, set to a rough start for `CLEAR_FRAMES`."""
    model = library.GaussianHMM(3, covariance_type, covars_prior=0.01, init_params="", **options)
    means = [[1, 0], [4, 5], [9, 9]]
    return set_by_hand(model, means_=means, covars_=_COMPACT_COVARIANCES[covariance_type])


def identity_model(**options):
    """Return a model that starts in state 0, never moves, and emits its state as a symbol."""
    model = hmm.CategoricalHMM(2, **options)
    model.startprob_ = [1, 0]
    model.transmat_ = np.eye(2)
    model.emissionprob_ = np.eye(2)
    return model
