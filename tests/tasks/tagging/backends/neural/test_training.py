"""How a network's training is seeded, and how it ends."""

import itertools
import pickle
import sys
import time

import numpy as np
import pytest
import torch

import zengo
from tests.support.small_networks import TEST, TRAIN, shifted_signs, small_tagger
from zengo.nn.labelling.network import EnsembleMember


def test_a_seed_fixes_the_model_and_leaves_the_callers_numbers_alone():
    state = torch.get_rng_state()
    first, same, other = (small_tagger(epochs=2, seed=seed).fit(*TRAIN) for seed in (1, 1, 2))
    assert pickle.dumps(first) == pickle.dumps(same)
    assert first.entropy(TEST[0]) != other.entropy(TEST[0])
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("output_layer", ["crf", "softmax"])
def test_a_network_learns_from_partial_labels(output_layer):
    rng = np.random.default_rng(0)
    partial = [[None if rng.random() < 0.3 else y for y in labels] for labels in TRAIN[1]]
    tagger = small_tagger(output_layer=output_layer, epochs=25).fit(TRAIN[0], partial)
    assert tagger.evaluate(*TEST)["f1"] > 0.9


@pytest.mark.parametrize(
    ("epochs", "steps_in_time", "stopped"),
    [(2, 99, "finished"), (2, 6, "time limit"), (9, 6, "time limit"), (None, 6, "time limit")],
)
def test_the_summary_says_whether_time_ran_out(epochs, steps_in_time, stopped, monkeypatch):
    """An epoch has four steps, and by this clock each takes a minute."""
    steps = []
    monkeypatch.setattr(time, "perf_counter", lambda: 60.0 * len(steps))
    tagger = small_tagger(epochs=epochs, minutes=steps_in_time).fit(*TRAIN, progress=steps.append)
    assert (tagger.summary["stopped"], tagger.summary["steps"]) == (stopped, min(steps_in_time, 8))


def test_training_stops_when_dev_data_stops_gaining():
    frames, labels = shifted_signs(60, 0)
    opposite = [["up" if y == "down" else "down" for y in each] for each in labels]
    tagger = small_tagger("window", epochs=500, batch_size=1, patience=5, learning_rate=0.002)
    summary = tagger.fit(frames, labels, dev=(frames, opposite)).summary
    assert (summary["stopped"], summary["best_epoch"]) == ("no gain on dev data", 1)
    assert summary["epochs"] == 6


def test_a_diverging_loss_keeps_the_best_weights_or_is_an_error(monkeypatch):
    with pytest.raises(zengo.InputError, match="diverged"):
        small_tagger(learning_rate=1e12).fit(*TRAIN)
    loss = EnsembleMember.loss
    calls = itertools.count()

    def failing(*arguments):
        return loss(*arguments) * (1 if next(calls) < 50 else torch.nan)

    monkeypatch.setattr(EnsembleMember, "loss", failing)
    tagger = small_tagger(epochs=40).fit(*TRAIN, dev=TEST)
    assert tagger.summary["stopped"] == "the loss diverged"
    assert tagger.evaluate(*TEST)["f1"] > 0.9


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("bilstm", {"c1": 1}, "has no option c1"),
        ("crf", {"epochs": 1}, "has no option epochs"),
        ("bilstm", {"cell": "gru"}, "does not fit"),
        ("window", {"lookahead": 2}, "does not fit"),
        ("bilstm", {"hidden": 10**6}, "from 1 to 8,192"),
        ("bilstm", {"hidden": 8192, "layers": 30}, "the limit is"),
        ("bilstm", {"dropout": 1}, "below 1"),
        ("bilstm", {"device": "abacus"}, "cannot be used"),
        ("merged+cnn", {}, "only as the last"),
        ("transformer", {}, "model must be one of"),
    ],
)
def test_unusable_options_are_refused(model, options, message):
    with pytest.raises(zengo.InputError, match=message):
        zengo.Tagger(model, **options).fit(*TRAIN)


def test_without_pytorch_a_network_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for build in (lambda: zengo.Tagger("bilstm"), zengo.Pronouncer):
        with pytest.raises(ImportError, match=r"\[neural\]"):
            build()
