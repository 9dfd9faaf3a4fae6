"""What dev data chooses: penalties, thresholds and the temperature."""

import random

from numpy.testing import assert_allclose

from zengo import Tagger


def test_dev_data_chooses_among_at_most_ten_fits_and_respects_what_is_fixed():
    # Each word starts with its true label, but three labels in ten are drawn at random.
    rng = random.Random(0)
    truth = ["P", "Q"] * 4
    labels = [
        [label if rng.random() < 0.7 else rng.choice("PQ") for label in truth] for _ in range(80)
    ]
    words = [[f"{label}{rng.randint(0, 99)}" for label in truth] for _ in labels]
    train = words[:40], labels[:40]
    dev = words[40:], labels[40:]

    reports = []
    tuned = Tagger().fit(*train, dev=dev, progress=reports.append)
    untuned = Tagger().fit(*train)
    assert 1 < len({report.stage for report in reports}) <= 10
    assert tuned.summary["dev_score"] == tuned.evaluate(*dev)["accuracy"]
    assert tuned.summary["dev_score"] > untuned.evaluate(*dev)["accuracy"]
    assert Tagger(c2=0.7).fit(*train, dev=dev).summary["c2"] == 0.7


def test_dev_data_finds_a_threshold_for_rare_spans_and_calibrates():
    # "maybe" is a span 35% of the time: the best path never says so, and scores 0.
    def corpus(seed):
        rng = random.Random(seed)
        labels = [["O", "B-X" if rng.random() < 0.35 else "O"] for _ in range(2000)]
        return [["a", "maybe"]] * 2000, labels

    tuned = Tagger().fit(*corpus(0), dev=corpus(1))
    assert Tagger().fit(*corpus(0)).evaluate(*corpus(1))["f1"] == 0
    assert tuned.evaluate(*corpus(1))["f1"] == tuned.summary["dev_score"] > 0.45
    assert_allclose(tuned.spans([["a", "maybe"]])[0][0].probability, 0.35, atol=0.05)
