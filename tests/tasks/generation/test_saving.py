"""Generators in model files, pickles and checkpoints."""

import pickle

import pytest

import zengo
from tests.support.generators import SMALL, echo_lines


def test_a_file_and_a_pickle_give_the_same_outputs(language_model, translator, tmp_path):
    for model in (language_model, translator):
        model.save(tmp_path / "model")
        for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
            assert copy.top(["a"], 2) == model.top(["a"], 2)


def test_an_interrupted_run_keeps_its_best_weights_and_resumes_exactly(tmp_path):
    def stop(state):
        if state.description == "epoch 3":
            raise KeyboardInterrupt

    def model():
        return zengo.LanguageModel(epochs=4, **SMALL | {"dropout": 0.2})

    interrupted = model()
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(echo_lines(200), checkpoint=tmp_path / "checkpoint", progress=stop)
    assert interrupted.summary["epochs"] == 2
    assert zengo.load(tmp_path / "checkpoint").summary["epochs"] == 2
    resumed = model().fit(echo_lines(200), checkpoint=tmp_path / "checkpoint")
    assert pickle.dumps(resumed) == pickle.dumps(model().fit(echo_lines(200)))


def test_a_checkpoint_is_refused_for_another_vocabulary_or_another_split(tmp_path):
    def fit_language_model(text):
        zengo.LanguageModel(epochs=1, **SMALL).fit(text, checkpoint=tmp_path / "lm")

    def fit_translator(pairs, dev):
        zengo.Translator(epochs=1, **SMALL).fit(pairs, dev=dev, checkpoint=tmp_path / "seq2seq")

    fit_language_model("a then b")
    with pytest.raises(zengo.InputError, match=r"\(changed: the target vocabulary\)"):
        fit_language_model("b then a")
    pair = ("a b", "B A")
    renamed = ("c d", "B A")
    fit_translator([pair] * 3, [pair])
    with pytest.raises(zengo.InputError, match=r"\(changed: the source vocabulary\)"):
        fit_translator([renamed] * 3, [renamed])
    with pytest.raises(zengo.InputError, match=r"\(changed: the training data, the dev data\)"):
        fit_translator([pair] * 2, [pair] * 2)
