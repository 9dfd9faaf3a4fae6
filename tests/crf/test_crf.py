"""`zengo.CRF` against sklearn-crfsuite, and against the objective worked out by hand."""

import inspect
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn_crfsuite
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import zengo
from tests.support.paths import ROOT
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features()
TIGHT = {"epsilon": 1e-9, "delta": 1e-12}


def assert_same_weights(ours, theirs, atol):
    for name in ("state_features_", "transition_features_"):
        a, b = getattr(ours, name), getattr(theirs, name)
        keys = list({*a, *b})
        assert_allclose([a.get(k, 0) for k in keys], [b.get(k, 0) for k in keys], atol=atol)


def as_array(marginals):
    return np.array([[p[label] for label in sorted(p)] for tokens in marginals for p in tokens])


@pytest.fixture(scope="module")
def fitted():
    return CRF(c1=0.05, c2=0.1).fit(X, Y)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"c1": 0.3, "c2": 0.1},
        {"c1": 0.5, "c2": 0},
        {"c2": 0.2, "all_possible_states": True, "all_possible_transitions": True},
    ],
)
@pytest.mark.parametrize("labels", ["ABCD", "ABCDEFGHIJKLMNOPQRS"])
def test_the_optimum_is_crfsuites(settings, labels):
    X, y = noisy_features(labels=labels)
    ours = CRF(**settings, **TIGHT).fit(X, y)
    theirs = sklearn_crfsuite.CRF(**settings, **TIGHT).fit(X, y)
    logs = ours.training_log_, theirs.training_log_
    assert logs[0].featgen_num_features == logs[1].featgen_num_features
    assert_allclose(*(log.last_iteration["loss"] for log in logs), rtol=2e-6)
    assert_allclose(*(as_array(m.predict_marginals(X)) for m in (ours, theirs)), atol=5e-3)
    assert ours.classes_ == theirs.classes_
    if settings.get("c2") != 0:  # With L1 alone the optimum is not unique.
        assert_same_weights(ours, theirs, atol=2e-2)
        assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    if "c1" not in settings:
        assert ours.attributes_ == theirs.attributes_
        assert ours.num_attributes_ == theirs.num_attributes_


def test_min_freq_is_crfsuites_on_binary_features():
    binary = [[{k: x[k] for k in ("word", "first", "bias")} for x in xs] for xs in X]
    ours, theirs = (c(min_freq=4, **TIGHT).fit(binary, Y) for c in (CRF, sklearn_crfsuite.CRF))
    assert ours.state_features_.keys() == theirs.state_features_.keys()
    assert_same_weights(ours, theirs, atol=5e-3)


def test_the_parameters_are_crfsuites_in_order():
    ours, theirs = (inspect.signature(c).parameters.values() for c in (CRF, sklearn_crfsuite.CRF))
    assert [(p.name, p.default) for p in ours][: len(theirs)] == [
        (p.name, p.default) for p in theirs
    ]


def test_predictions_follow_from_the_weights():
    X = [[["a", "b"], ["c"], ["a", "a"]], [["c"], ["b"]]]
    crf = CRF(c2=0.1).fit(X, [["P", "Q", "R"], ["R", "P"]])
    states, moves, items = crf.state_features_, crf.transition_features_, [*X[0], ["unseen"]]
    scores = {
        path: sum(states.get((a, y), 0) for item, y in zip(items, path, strict=True) for a in item)
        + sum(moves.get(pair, 0) for pair in itertools.pairwise(path))
        for path in itertools.product("PQR", repeat=4)
    }
    total = logsumexp(list(scores.values()))
    best = max(scores, key=scores.get)
    assert crf.predict_single(items) == crf.tagger_.tag(items) == list(best)
    assert_allclose(crf.tagger_.probability(best), np.exp(scores[best] - total), rtol=1e-12)
    for t, marginals in enumerate(crf.predict_marginals_single(items)):
        for label, p in marginals.items():
            expected = sum(np.exp(s - total) for path, s in scores.items() if path[t] == label)
            assert_allclose([p, crf.tagger_.marginal(label, t)], expected, rtol=1e-12)


def test_a_weight_of_two_is_a_repeat_and_zero_is_absence():
    weighted = CRF(**TIGHT).fit(X, Y, sample_weight=[2] * 20 + [1] * 20 + [0] * 20)
    repeated = CRF(**TIGHT).fit(X[:20] + X[:40], Y[:20] + Y[:40])
    assert weighted.state_features_.keys() == repeated.state_features_.keys()
    assert_same_weights(weighted, repeated, atol=5e-3)


def test_a_warm_start_resumes_and_reaches_the_cold_optimum():
    crf = CRF(warm_start=True).fit(X, Y)
    first = crf.training_log_.last_iteration["loss"]
    crf.set_params(max_iterations=1).fit(X[::-1], Y[::-1])
    assert_allclose(
        as_array(crf.predict_marginals(X)),
        as_array(CRF().fit(X, Y).predict_marginals(X)),
        atol=2e-3,
    )
    assert CRF(max_iterations=1).fit(X, Y).training_log_.last_iteration["loss"] > 1.1 * first
    other = noisy_features(labels="EDCB", seed=1)
    crf.set_params(max_iterations=None, **TIGHT).fit(*other)
    assert_same_weights(crf, CRF(**TIGHT).fit(*other), atol=5e-3)


def test_the_model_does_not_depend_on_threads_or_the_hash_seed(tmp_path):
    script = (
        "import sys, zengo, synthetic; X, y = synthetic.noisy_features(5000)\n"
        "X = [[x | {'set': {'p', 'q', 'r'}, 'id': f'{s} {t}'} for t, x in enumerate(xs)]"
        " for s, xs in enumerate(X)]\n"
        "zengo.CRF(c1=.1, all_possible_states=True, max_iterations=15, n_jobs=int(sys.argv[1]))"
        ".fit(X, y).save(sys.argv[2])"
    )
    for jobs in "13":
        environment = os.environ | {"PYTHONHASHSEED": jobs}
        command = [sys.executable, "-c", script, jobs, tmp_path / jobs]
        subprocess.run(command, check=True, env=environment, cwd=ROOT)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_many_shards_reach_crfsuites_optimum():
    X, y = noisy_features(5000)
    ours, theirs = CRF(c1=0.1).fit(X, y), sklearn_crfsuite.CRF(c1=0.1).fit(X, y)
    assert (
        ours.training_log_.last_iteration["loss"]
        < 1.0001 * theirs.training_log_.last_iteration["loss"]
    )
    assert ours.predict(X).tolist() == [ours.predict_single(x) for x in X]


def test_scikit_learn_tools(fitted):
    assert repr(clone(fitted)) == "CRF(c1=0.05, c2=0.1)"
    assert clone(fitted).classes_ is None
    search = GridSearchCV(CRF(c2=0.1), {"c1": [1e4, 0.1]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"c1": 0.1}
    pipeline = make_pipeline(FunctionTransformer(list), clone(fitted)).fit(X, Y)
    assert pipeline.predict(X).tolist() == fitted.predict(X).tolist()


def test_pickle_save_and_model_filename(fitted, tmp_path):
    fitted.save(tmp_path / "a")
    assert fitted.tagger_.labels() == fitted.classes_
    CRF(c1=0.05, c2=0.1, model_filename=tmp_path / "b.zengo").fit(X, Y)
    copies = zengo.load(tmp_path / "a"), CRF(model_filename=tmp_path / "b.zengo")
    for copy in (*copies, pickle.loads(pickle.dumps(fitted))):
        assert copy.predict_marginals(X).tolist() == fitted.predict_marginals(X).tolist()
        assert copy.state_features_ == fitted.state_features_
    assert copies[0].get_params() == fitted.get_params()
    assert (tmp_path / "b.zengo").read_bytes() == (tmp_path / "a").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b.zengo"]


def test_score_and_dev_data(fitted, capsys):
    pairs = [
        pair for both in zip(fitted.predict(X), Y, strict=True) for pair in zip(*both, strict=True)
    ]
    assert fitted.score(X, Y) == np.mean([a == b for a, b in pairs])
    generators = (iter(x) for x in X), (tuple(y) for y in Y)
    crf = CRF(c1=0.05, c2=0.1, verbose=True).fit(*generators, X, Y)
    assert crf.training_log_.dev_accuracy == fitted.score(X, Y)
    assert "converged" in crf.training_log_.stop_reason
    assert "Iter 2" in capsys.readouterr().err


def test_empty_sequences_and_items(fitted):
    assert fitted.predict([]).tolist() == []
    assert (
        fitted.predict([[], []]).tolist() == fitted.predict_marginals([[], []]).tolist() == [[], []]
    )
    assert CRF().fit([[], [{}, []]], [[], ["A", "A"]]).predict([[{}], []]).tolist() == [["A"], []]


def test_negative_values_are_learnt():
    crf = CRF().fit([[{"x": -1.0}], [{"z": -1.0}]] * 5, [["A"], ["B"]] * 5)
    assert_allclose(list(crf.state_features_.values()), [-0.784, -0.784], atol=1e-3)


def test_huge_values_converge():
    X = [[{"time": 1.7e9, "bias": 1}], [{"time": 1.6e9, "bias": 1}]] * 50
    assert CRF(c2=1e-3).fit(X, [["new"], ["old"]] * 50).predict(X[:2]).tolist() == [
        ["new"],
        ["old"],
    ]


def test_all_possible_transitions_wins_over_min_freq():
    crf = CRF(min_freq=1, all_possible_transitions=True).fit([[["a"], ["b"]]], [["A", "B"]])
    assert len(crf.transition_features_) == 4


def test_vectors_are_learnt():
    vectors = np.random.default_rng(0).normal(size=(200, 1, 12))
    X, y = [[{"v": v[0]}] for v in vectors], [["+" if v[0, 11] > 0 else "-"] for v in vectors]
    crf = CRF(c2=0.1).fit(X, y)
    assert max(crf.state_features_, key=crf.state_features_.get) == ("v:11", "+")
    assert crf.score(X, y) > 0.97


def test_integer_labels_stay_integers(tmp_path):
    X = [[["a"], ["b"]]]
    CRF().fit(X, np.array([[7, 3]])).save(tmp_path / "m")
    assert zengo.load(tmp_path / "m").predict(X).tolist() == [[7, 3]]


def test_a_long_path_has_a_log_probability(fitted):
    tagger = fitted.tagger_
    assert -np.inf < tagger.log_probability(tagger.tag([{}] * 2000)) < -800


def test_the_model_file_is_checked_first_and_replaced_last(tmp_path):
    with pytest.raises(FileNotFoundError, match="cannot write"):
        CRF(model_filename=tmp_path / "missing" / "m").fit([[None]], [["A"]])
    CRF(model_filename=tmp_path / "m").fit(X, Y)
    before = (tmp_path / "m").read_bytes()
    with pytest.raises(InputError):
        CRF(model_filename=tmp_path / "m").fit([[None]], [["A"]])
    assert (tmp_path / "m").read_bytes() == before


def test_unfitted():
    crf = CRF()
    assert crf.classes_ is crf.tagger_ is crf.size_ is crf.state_features_ is None
    with pytest.raises(NotFittedError):
        crf.predict(X)


def test_too_many_weights_are_refused_before_allocating():
    X = [[[f"{s} {i}" for i in range(140)]] for s in range(4000)]
    with pytest.raises(MemoryError, match="2,240,000,000 weights"):
        CRF(all_possible_states=True).fit(X, [[s] for s in range(4000)])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "nothing to train on"),
        ([[]], [[]], "nothing to train on"),
        ([[{}], [{}]], [["A"]], "2 sequences but 1 label"),
        ([[{}], [{}, {}]], [["A"], ["A"]], "sequence 1 has 2 tokens but 1 labels"),
        ([[{}, {}]], ["AB"], r"y\[0\] is a str"),
        ([{"a": 1}], [["A"]], r"X\[0\] is a dict"),
        ([[{}, {}]], [["A", 1.5]], "sequence 0, position 1: the label 1.5"),
        ([[[]] * 5000], [range(5000)], "5,000 different labels"),
        ([[{}]] * 9000 + [[{"k": np.nan}]], [["A"]] * 9001, "sequence 9000, position 0, key 'k'"),
    ],
)
def test_bad_data_is_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        CRF().fit(X, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"linesearch": "nonsense"},
        {"algorithm": "nonsense"},
        {"pa_type": 1},
        {"c1": -1},
        {"c2": np.nan},
        {"num_memories": 0},
        {"n_jobs": 0},
    ],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CRF(**setting).fit(X, Y)


@pytest.mark.parametrize("weights", [[1], [-1] * 60, [np.nan] * 60])
def test_bad_sentence_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        CRF().fit(X, Y, sample_weight=weights)
