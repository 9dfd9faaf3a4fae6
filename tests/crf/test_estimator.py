"""`zengo.CRF` as a scikit-learn estimator: its parameters, its files and the data it refuses."""

import inspect
import pickle

import numpy as np
import pytest
import sklearn_crfsuite
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import zengo
from tests.support.paths import DATA
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features()


@pytest.fixture(scope="module")
def fitted():
    return CRF(c1=0.05, c2=0.1).fit(X, Y)


def test_the_parameters_are_crfsuites_in_order():
    def defaults(estimator):
        parameters = inspect.signature(estimator).parameters
        return [(name, parameter.default) for name, parameter in parameters.items()]

    theirs = defaults(sklearn_crfsuite.CRF)
    assert defaults(CRF)[: len(theirs)] == theirs


def test_each_parameter_is_kept_under_its_own_name():
    parameters = {name: object() for name in inspect.signature(CRF).parameters}
    assert CRF(**parameters).get_params() == parameters


def test_scikit_learn_tools(fitted):
    assert repr(clone(fitted)) == "CRF(c1=0.05, c2=0.1)"
    assert clone(fitted).classes_ is None
    search = GridSearchCV(CRF(c2=0.1), {"c1": [1e4, 0.1]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"c1": 0.1}
    pipeline = make_pipeline(FunctionTransformer(list), clone(fitted)).fit(X, Y)
    assert pipeline.predict(X).tolist() == fitted.predict(X).tolist()


def test_a_pickle_a_saved_file_and_model_filename_all_keep_the_model(fitted, tmp_path):
    fitted.save(tmp_path / "a")
    assert fitted.tagger_.labels() == fitted.classes_
    CRF(c1=0.05, c2=0.1, model_filename=tmp_path / "b.zengo").fit(X, Y)
    loaded = zengo.load(tmp_path / "a")
    reopened = CRF(model_filename=tmp_path / "b.zengo")
    for copy in (loaded, reopened, pickle.loads(pickle.dumps(fitted))):
        assert copy.predict_marginals(X).tolist() == fitted.predict_marginals(X).tolist()
        assert copy.state_features_ == fitted.state_features_
    assert loaded.get_params() == fitted.get_params()
    assert (tmp_path / "b.zengo").read_bytes() == (tmp_path / "a").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b.zengo"]


def test_the_score_is_the_accuracy_by_token(fitted):
    is_right = np.concatenate(fitted.predict(X)) == np.concatenate(Y)
    assert fitted.score(X, Y) == is_right.mean()


def test_generators_are_fitted_and_dev_data_is_scored(fitted, capsys):
    features = (iter(tokens) for tokens in X)
    labels = (tuple(sequence) for sequence in Y)
    crf = CRF(c1=0.05, c2=0.1, verbose=True).fit(features, labels, X, Y)
    assert crf.training_log_.dev_accuracy == fitted.score(X, Y)
    assert "converged" in crf.training_log_.stop_reason
    assert "Iter 2" in capsys.readouterr().err


def test_sequences_and_tokens_may_be_empty(fitted):
    assert fitted.predict([]).tolist() == []
    assert fitted.predict([[], []]).tolist() == [[], []]
    assert fitted.predict_marginals([[], []]).tolist() == [[], []]
    crf = CRF().fit([[], [{}, []]], [[], ["A", "A"]])
    assert crf.predict([[{}], []]).tolist() == [["A"], []]


def test_integer_labels_stay_integers(tmp_path):
    X = [[["a"], ["b"]]]
    CRF().fit(X, np.array([[7, 3]])).save(tmp_path / "m")
    assert zengo.load(tmp_path / "m").predict(X).tolist() == [[7, 3]]


def test_the_model_file_is_checked_first_and_replaced_last(tmp_path):
    with pytest.raises(FileNotFoundError, match="cannot write"):
        CRF(model_filename=tmp_path / "missing" / "m").fit([[None]], [["A"]])
    CRF(model_filename=tmp_path / "m").fit(X, Y)
    before = (tmp_path / "m").read_bytes()
    with pytest.raises(InputError):
        CRF(model_filename=tmp_path / "m").fit([[None]], [["A"]])
    assert (tmp_path / "m").read_bytes() == before


def test_an_unfitted_estimator_has_no_attributes_and_cannot_predict():
    crf = CRF()
    assert crf.classes_ is crf.tagger_ is crf.size_ is crf.state_features_ is None
    with pytest.raises(NotFittedError):
        crf.predict(X)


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
    ("name", "value"),
    [
        ("linesearch", "nonsense"),
        ("algorithm", "nonsense"),
        ("pa_type", 1),
        ("c1", -1),
        ("c2", np.nan),
        ("num_memories", 0),
        ("n_jobs", 0),
        ("margin", -1),
        ("margin", None),
    ],
)
def test_bad_settings_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        CRF(**{name: value}).fit(X, Y)


@pytest.mark.parametrize("weights", [[1], [-1] * 60, [np.nan] * 60])
def test_bad_sentence_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        CRF().fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_released_pickles_give_their_answers(release):
    saved = pickle.loads((DATA / "pickles" / f"{release}-crfs.pickle").read_bytes())
    [crf] = saved["crfs"]
    first_token = saved["marginals"][0][0]
    assert crf.predict_marginals(saved["X"])[0][0] == pytest.approx(first_token)
    assert crf.training_log_.last_iteration["num"] == 2
    assert crf.training_log_.last_log == ""
    assert crf.fit(X, Y).score(X, Y) == CRF(max_iterations=2).fit(X, Y).score(X, Y)
    if release != "0.1.0":
        for tagger in saved["taggers"]:
            assert tagger.marginal("A", 0) == pytest.approx(first_token["A"])
        online = saved["online"].partial_fit(saved["X"], saved["y"])
        assert online.score(saved["X"], saved["y"]) == 1


def test_weights_beside_functions_that_load_parts_are_refused():
    with pytest.raises(InputError, match="each returns its own sample_weight"):
        CRF().fit([lambda: ([[["a"]]], [["X"]])], sample_weight=[2])
