"""HMMs, against hmmlearn, enumeration and SciPy's densities."""

import itertools
import pickle

import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.base import clone

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus
from zengo import hmm

pytestmark = pytest.mark.filterwarnings("ignore:EM reached n_iter")

LENGTHS = [40, 1, 79]
TYPES = "spherical", "diag", "full", "tied"
LINKS = {"startprob_prior": 1.3, "transmat_prior": 1.2}
GAUSSIAN = {"means_prior": 0.3, "means_weight": 0.7, "covars_prior": 0.05, "covars_weight": 4}
MIXTURE = {"n_mix": 2, "weights_prior": 1.5, "means_prior": 0.3, "means_weight": 0.7}
CASES = [
    ("CategoricalHMM", {"emissionprob_prior": 1.1}),
    ("MultinomialHMM", {}),
    ("PoissonHMM", {"lambdas_prior": 2.0, "lambdas_weight": 1.0}),
    *(("GaussianHMM", GAUSSIAN | {"covariance_type": kind}) for kind in TYPES),
    *(
        ("GMMHMM", MIXTURE | {"covariance_type": kind, "covars_prior": 0.2, "covars_weight": 0.4})
        for kind in TYPES
    ),
]
every_model = pytest.mark.parametrize(
    ("name", "options"), CASES, ids=[name + x.get("covariance_type", "") for name, x in CASES]
)


def data_for(name, frames=120, seed=0):
    rng = np.random.default_rng(seed)
    states = np.cumsum(rng.random(frames) < 0.2) % 3
    if name == "CategoricalHMM":
        return (2 * states + rng.integers(3, size=frames))[:, None], states
    if name == "MultinomialHMM":
        return rng.multinomial(8, (np.eye(3) * 0.7 + 0.1)[states]), states
    if name == "PoissonHMM":
        return rng.poisson(1 + 7 * np.eye(3)[states]), states
    return 4 * np.eye(3)[states] + rng.normal(size=(frames, 3)) @ (np.eye(3) + 0.3), states


def fitted(name, options, **more):
    X, _ = data_for(name)
    return getattr(hmm, name)(3, **{"random_state": 0, "n_iter": 3} | options | more).fit(
        X, LENGTHS
    ), X


def as_hmmlearn(ours, options):
    theirs = getattr(hmmlearn.hmm, type(ours).__name__)(3, **options, n_iter=1, init_params="")
    theirs.n_features, theirs.n_trials = ours.n_features, 8
    for name in ours._PARAMETERS.values():
        value = getattr(ours, name)
        if name == "covars_" and isinstance(ours, hmm.GaussianHMM):
            compact = {
                "spherical": value[:, 0, 0],
                "diag": value.diagonal(0, 1, 2),
                "tied": value[0],
            }
            value = compact.get(ours.covariance_type, value)
        setattr(theirs, name, value.copy())
    return theirs


@every_model
def test_each_iteration_and_each_query_matches_hmmlearn(name, options):
    ours, X = fitted(name, options | LINKS, n_iter=0)
    theirs = as_hmmlearn(ours, options | LINKS)
    ours.set_params(n_iter=1, init_params="")
    for _ in range(4):
        ours.fit(X, LENGTHS), theirs.fit(X, LENGTHS)
        assert ours.monitor_.history == pytest.approx(list(theirs.monitor_.history), rel=1e-10)
        for parameter in ours._PARAMETERS.values():
            wanted = getattr(theirs, parameter)
            if parameter == "covars_" and len(wanted) == 9:  # It repeats spheres by dimension.
                wanted = wanted[::3]
            assert_allclose(getattr(ours, parameter), wanted, rtol=1e-8, atol=1e-12)
    assert ours.score(X, LENGTHS) == pytest.approx(theirs.score(X, LENGTHS), rel=1e-10)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    assert ours.decode(X, LENGTHS)[0] == pytest.approx(theirs.decode(X, LENGTHS)[0], rel=1e-10)
    paths = ours.predict(X), theirs.predict(X)  # They may differ where two paths tie.
    assert ours.chain(X).log_prob(paths[0]) == pytest.approx(ours.chain(X).log_prob(paths[1]))
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())
    if name != "GMMHMM":  # It counts one state's weights only.
        assert (ours.aic(X), ours.bic(X)) == pytest.approx((theirs.aic(X), theirs.bic(X)))


def plain(options):
    return {key: value for key, value in options.items() if key in ("covariance_type", "n_mix")}


@every_model
def test_em_never_falls_even_with_missing_values(name, options):
    X = data_for(name, 600)[0].astype(float)
    X[np.random.default_rng(1).random(X.shape) < 0.15] = np.nan
    model = getattr(hmm, name)(3, **plain(options), random_state=0, n_iter=15, tol=-1)
    history = model.fit(X, [200, 0, 400]).monitor_.history
    assert np.diff(history).min() > -1e-3
    assert history[-1] > history[0] + 20
    assert model.score(np.full((4, X.shape[1]), np.nan)) == pytest.approx(0, abs=1e-12)


@every_model
def test_labelled_frames_name_the_states(name, options):
    X, states = data_for(name, 600)
    few = np.where(np.arange(600) % 10 == 0, states, None)
    model = getattr(hmm, name)(3, **plain(options), random_state=0).fit(X, states=few)
    assert np.mean(model.predict(X) == states) > 0.9
    counts = np.zeros((3, 3))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    assert_allclose(model.fit(X, states=states).transmat_, counts / counts.sum(1, keepdims=True))


@every_model
def test_files_pickles_clones_and_samples(name, options, tmp_path):
    model, X = fitted(name, options | {"transmat_prior": np.full((3, 3), 1.5)}, n_iter=10)
    model.save(tmp_path / "model")
    for copy in (
        zengo.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(X, LENGTHS),
    ):
        assert copy.score(X) == model.score(X)
    drawn, states = model.sample(20_000, random_state=1)
    again = getattr(hmm, name)(3, **plain(options), random_state=0).fit(drawn, states=states)
    assert_allclose(again.transmat_, model.transmat_, atol=0.03)
    assert abs(again.score(drawn) - model.score(drawn)) < 0.02 * len(drawn)


@pytest.mark.parametrize("name", ["CategoricalHMM", "GaussianHMM"])
@pytest.mark.parametrize("lengths", [None, [100] * 1500])
def test_threads_and_blocks_change_nothing(name, lengths):
    X, _ = data_for(name, 150_000)
    one, two = (
        getattr(hmm, name)(3, random_state=0, n_iter=2, n_jobs=n).fit(X, lengths) for n in (1, 2)
    )
    assert one.monitor_.history == two.monitor_.history
    theirs = as_hmmlearn(two, {"implementation": "scaling"})
    assert two.score(X, lengths) == pytest.approx(theirs.score(X, lengths), rel=1e-11)


def test_missing_dimensions_are_marginalised_and_their_correlation_is_learnt():
    rng, truth = np.random.default_rng(0), np.array([[1, 1.6], [1.6, 4]])
    X = rng.multivariate_normal([5, -3], truth, 20_000)
    X[X[:, 0] > 5.3, 1] = np.nan  # Leaving these frames out would bias the mean.
    model = hmm.GaussianHMM(1, "full", n_iter=200, tol=1e-4).fit(X)
    assert_allclose(model.means_[0], [5, -3], atol=0.05)
    assert_allclose(model.covars_[0], truth, rtol=0.05)
    expected = stats.norm(model.means_[0, 1], model.covars_[0, 1, 1] ** 0.5).logpdf(2)
    assert model.score([[np.nan, 2]]) == pytest.approx(expected)


def test_paths_counts_and_the_filter_against_enumeration():
    model, X = fitted("PoissonHMM", {}, n_iter=1)
    X = X[8:14]

    def joint(frames):
        paths = np.array(list(itertools.product(range(3), repeat=len(frames))))
        emitted = stats.poisson(model.lambdas_[paths]).logpmf(frames).sum(axis=(1, 2))
        moved = np.log(model.transmat_[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        return paths, np.log(model.startprob_[paths[:, 0]]) + moved + emitted

    paths, logs = joint(X)
    chances = special.softmax(logs)
    assert_allclose([path.score for path in model.top(X, 5)], np.sort(logs)[::-1][:5])
    drawn = np.array([path.steps for path in model.sample_paths(X, 4000, seed=0)])
    assert_allclose((drawn == 1).mean(axis=0), chances @ (paths == 1), atol=0.03)
    tallies = {
        model.time_in(X, [0, 2]): (paths != 1).sum(axis=1),
        model.switches(X): (np.diff(paths) != 0).sum(axis=1),
        model.transitions(X, 0, 1): ((paths[:, :-1] == 0) & (paths[:, 1:] == 1)).sum(axis=1),
    }
    for tally, counts in tallies.items():
        assert tally.mean == pytest.approx(chances @ counts)
        assert tally.standard_deviation**2 == pytest.approx(chances @ (counts - tally.mean) ** 2)
        assert_allclose(tally.probabilities, np.bincount(counts, chances), atol=1e-12)
    assert model.switches(np.vstack([X, X]), [6, 6]).mean == pytest.approx(
        2 * model.switches(X).mean
    )

    state, total = None, 0
    for t in range(6):
        posteriors, gains, state = model.filter(X[t : t + 1], state)
        (paths, logs), total = joint(X[: t + 1]), total + gains[0]
        assert total == pytest.approx(special.logsumexp(logs))
        assert_allclose(posteriors[0], np.bincount(paths[:, -1], special.softmax(logs)))
    assert_allclose(model.filter(X).state, state)


def identity_model(**options):
    model = hmm.CategoricalHMM(2, **options)
    model.startprob_, model.transmat_, model.emissionprob_ = [1, 0], np.eye(2), np.eye(2)
    return model


def test_what_the_user_set_is_the_start_and_unseen_rows_stay():
    model = identity_model(n_iter=1)
    model.transmat_ = [[0.5, 0.5], [0.3, 0.7]]
    model.fit([[0], [0], [1]])
    assert_allclose(model.transmat_, [[0.5, 0.5], [0.3, 0.7]])
    assert model.score([[0], [1], [1]]) == pytest.approx(np.log(0.35))
    assert not model.monitor_.converged
    assert model.set_params(n_iter=5).fit([[0], [1], [2], [2]]).emissionprob_.shape == (2, 3)


def test_impossible_and_unknown_observations():
    model = identity_model()
    assert model.score([[0], [1]]) == -np.inf
    for query in (model.decode, model.predict_proba, model.filter, model.fit):
        with pytest.raises(zengo.InputError, match="no path"):
            query([[0], [1]])
    with pytest.raises(zengo.NoPathError, match="sequence 99999"):
        model.predict(np.append(np.zeros(99_999, int), 1), [1] * 100_000)
    assert model.decode([[0], [0], [0]], algorithm="map")[0] == 0
    with pytest.raises(zengo.InputError, match="row 1: the symbol 2 is not below 2"):
        model.score([[0], [2]])
    assert identity_model(unknown="missing").score([[0], [2], [np.nan]]) == 0
    model.transmat_, model.emissionprob_ = np.full((2, 2), 0.5), [[1, 0], [1, 0]]
    assert model.score([[0], [1], [0]]) == -np.inf


@pytest.mark.parametrize("kind", TYPES)
def test_an_unvisited_state_keeps_its_parameters_and_covariances_round_trip(kind):
    model, X = fitted("GaussianHMM", {"covariance_type": kind})
    model.covars_ = before = model.covars_
    assert_allclose(model.covars_, before, rtol=0)
    model.means_ = model.means_ + np.array([[0], [0], [1e6]])
    far = model.means_[2].copy()
    model.set_params(init_params="").fit(X)
    assert model.means_[2].tolist() == far.tolist()
    assert np.isfinite(model.score(X))


@pytest.mark.parametrize(("name", "options"), CASES[3:])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-3), (1e9, 1), (-1e-90, 1e-100), (0, 1e100)])
def test_offset_and_scale_change_only_the_units(name, options, offset, scale):
    usual, X = fitted(name, plain(options))
    moved = clone(usual).fit(offset + scale * X, LENGTHS)
    assert_allclose((moved.means_ - offset) / scale, usual.means_, atol=2e-3)
    assert_allclose(moved.covars_ / scale**2, usual.covars_, atol=2e-3)


def test_outliers_and_constant_dimensions():
    X, states = data_for("GaussianHMM", 2000)
    model = hmm.GaussianHMM(3, "full", random_state=0).fit(
        np.c_[X, np.full(2000, 7.0)], states=states
    )
    assert np.mean(model.predict(np.c_[X, np.full(2000, 7.0)]) == states) > 0.95
    X[5] = 1e9
    model = hmm.GaussianHMM(4, random_state=0, n_iter=50, n_init=3).fit(X)
    assert np.sort(model.covars_[:, 0, 0])[2] < 5
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_a_state_too_unlikely_for_a_float_can_still_win():
    model = hmm.GaussianHMM(2)
    model.startprob_, model.transmat_ = [0.5, 0.5], np.eye(2)
    model.means_, model.covars_ = [[0], [1]], [[1e-4], [1e-4]]
    X = [[0]] * 3 + [[1]] * 4
    assert model.filter(X).posteriors[[2, 6]].tolist() == [[1, 0], [0, 1]]
    assert model.score(X) == pytest.approx(model.filter(X).log_likelihoods.sum())


def test_restarts_keep_the_best_run():
    X, _ = data_for("CategoricalHMM", 300)
    scores = [hmm.CategoricalHMM(3, random_state=3, n_init=n).fit(X).score(X) for n in (1, 3, 12)]
    assert scores[0] <= scores[1] <= scores[2] > scores[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hmm.GaussianHMM(2).fit([[1.0], [np.inf]]), "row 1"),
        (lambda: hmm.GaussianHMM(2).fit([[1.0, np.nan]] * 3), "dimension 1 is missing"),
        (lambda: hmm.GaussianHMM(2).fit(np.ones((4, 1)), [3]), "lengths"),
        (lambda: hmm.GaussianHMM(2, "round").fit(np.eye(4)), "covariance_type"),
        (lambda: hmm.GaussianHMM(2).fit(np.eye(3), states=[0, 1, 2]), r"states\[2\]"),
        (lambda: hmm.GaussianHMM(2).score(np.eye(3)), "has no startprob_"),
        (lambda: hmm.PoissonHMM(2).fit([[0.5]]), "not a whole number"),
        (lambda: hmm.CategoricalHMM(2).fit([[-1]]), "negative"),
        (lambda: hmm.CategoricalHMM(2).fit([[10**12]]), "the limit"),
        (lambda: fitted("GaussianHMM", {})[0].score(np.eye(2)), r"\(frames, 3\)"),
        (lambda: setattr(hmm.GaussianHMM(1, "full"), "covars_", [[[1, 2], [2, 1]]]), "definite"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_tagger_guesses_unknown_words_by_their_form_and_counts_pairs(tmp_path):
    sentences = [[f"{stem}ness", f"{stem}ed"] for stem in ("a", "bo", "cu", "di", "fe")]
    tagger = zengo.Tagger("hmm").fit(
        sentences + [x[::-1] for x in sentences], [["N", "V"]] * 5 + [["V", "N"]] * 5
    )
    tagger.save(tmp_path / "model")
    new = [["zoned", "zaniness"], [], ["Q", "zaniness", "zoned"]]
    assert zengo.load(tmp_path / "model").confidences(new) == tagger.confidences(new)
    assert tagger.predict(new)[:2] == [["V", "N"], []]
    expected = sum(p * "".join(labels).count("NV") for labels, p in tagger.top(new[2:], 8)[0])
    assert tagger.count(new[2:], "V", after="N").mean == pytest.approx(expected)


def test_em_on_unlabelled_text_teaches_the_tagger_new_words(tmp_path):
    tokens, labels = (
        [["the", "cat"], ["we", "run"], ["cat"], ["run"]] * 5,
        [["D", "N"], ["P", "V"], ["N"], ["V"]] * 5,
    )
    (tmp_path / "train").write_text(column_text(tokens, labels))
    (tmp_path / "text").write_text("the wug the wug\nwe blick we blick\nthe wug\n" * 9)
    command(tmp_path, "train train --model hmm --unlabelled-text text -o model")
    assert zengo.load(tmp_path / "model").predict([["wug"], ["blick"]]) == [["N"], ["V"]]
    assert "hmm tagger" in command(tmp_path, "inspect model")


def test_the_tagger_with_spans_extra_columns_and_partial_labels():
    (tokens, labels), test = entity_corpus(200), entity_corpus(20, seed=1)
    partial = [
        [None if (s + t) % 4 == 0 else y for t, y in enumerate(x)] for s, x in enumerate(labels)
    ]

    def rows(sentences):
        return [[(word, str(len(word) % 2)) for word in each] for each in sentences]

    tagger = zengo.Tagger("hmm").fit(rows(tokens), partial, dev=(rows(test[0]), test[1]))
    assert tagger.evaluate(rows(test[0]), test[1])["f1"] == 1
