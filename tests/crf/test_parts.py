"""Labels with parts: finding the parts, and training and saving their weights."""

import itertools
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import zengo
from zengo.base.parallel import Workers
from zengo.crf.features.python_features import read_features
from zengo.crf.part_finding import parts_of_span_labels, parts_of_tags
from zengo.crf.training.batch import BatchTrainer
from zengo.crf.training.dataset import Dataset, keep_shards
from zengo.crf.training.feature_selection import FeatureSelection
from zengo.optim.lbfgs import LbfgsSettings


def parts_by_label(parts, labels):
    names = np.array(parts.names)
    return {label: set(names[row]) for label, row in zip(labels, parts.incidence, strict=True)}


@pytest.mark.parametrize(
    ("tags", "of_first"),
    [
        (["Case=Nom|Number=Plur", "Case=Nom|Number=Sing", "Case=Gen|Number=Plur", "_"], None),
        (["subst:sg:nom", "adj:sg:gen", "subst:pl:gen", "conj"], {"subst", "sg"}),
        (["Ncms", "Npmp", "Agfs", "Z", "Q"], {"N", "N.m", "*m", "*s"}),
        (["NNS--A", "VBS--N", "NNP--A", "Z:----"], {"N", "NN", "*N", "*.S"}),
    ],
)
def test_a_tag_has_the_parts_that_it_shares(tags, of_first):
    found = parts_by_label(parts_of_tags(tags), tags)[tags[0]]
    if tags[0].startswith("NNS"):  # There are no more parts than tags.
        assert len(found) == 4
        assert found <= {"N", "NN", "*N", "*.S", "N....A", "*....A"}
    else:
        assert found == (of_first or {"Case=Nom", "Number=Plur"})


def test_numbers_and_unrelated_tags_have_no_parts():
    assert parts_of_tags(["10", "11", "21"]) is None
    assert parts_of_tags(["A", "B", "C"]) is None
    assert parts_of_tags(["class_1", "class_2", "class_3"]) is None


def test_a_span_label_has_its_place_and_its_type():
    labels = ["O", *(f"{x}-{y}" for y in ("org.bank", "org.club", "place") for x in "BE")]
    found = parts_by_label(parts_of_span_labels(labels), labels)
    assert found["O"] == set()
    assert found["B-org.bank"] == {"B-", "org.bank", "org"}
    assert found["E-place"] == {"E-", "place"}


def test_the_model_is_the_optimum_of_the_objective_with_shared_weights():
    rng = random.Random(0)
    tags = ["a|x", "a|y", "b|x", "b|y", "c"]
    y = [tags, *(rng.choices(tags, k=4) for _ in range(20))]
    X = [
        [[f"w{rng.choice([tag[0], '?'])}", f"s{rng.choice([tag[-1], '?'])}"] for tag in x]
        for x in y
    ]
    with Workers(1) as workers:
        shards, labels = keep_shards(Dataset.of(X, y), workers)
        trainer = BatchTrainer(
            shards, labels, FeatureSelection(parts=parts_of_tags(labels)), workers
        )
        result = trainer.fit(LbfgsSettings(c2=0.5, delta=1e-9), lambda _: None)
    features = read_features(X)
    gold = [labels.index(tag) for tag in itertools.chain(*y)]

    def objective(weights):
        model = trainer.unpruned_model(weights)
        own, shared = (np.zeros((model.attributes.size, n)) for n in (5, 4))
        for table, (bounds, columns, values) in (
            (own, model.weights),
            (shared, model.parts.weights),
        ):
            table[np.repeat(np.arange(len(table)), np.diff(bounds)), columns] = values
        by_label = own + shared @ model.parts.label_parts.incidence.T
        indexed = features.indexed(model.attributes.find)
        scores = by_label[indexed.attributes].reshape(-1, 2, 5).sum(axis=1)
        assert_allclose(model.scores(indexed)[:, :5], scores, atol=1e-12)
        chain = zengo.Chain(scores, model.transitions.matrix, list(map(len, y)))
        return 0.5 * weights @ weights - chain.log_prob(gold).sum()

    best = result.weights.astype(float)
    assert objective(best) == pytest.approx(result.loss, rel=1e-5)
    assert abs(trainer.model(best).parts.weights.values).max() > 0.5
    for step in 1e-4 * np.eye(len(best)):
        assert abs(objective(best + step) - objective(best - step)) / 2e-4 < 0.02


STEMS = ["kor", "mal", "tes", "vin", "dro", "pul", "zag", "lef", "bri"]
ENDINGS = ["am", "ek", "is", "ol", "un", "yt", "ar", "ef", "oc"]
HELD_OUT = [(number, number) for number in range(9)]


def inflected(cells, spell):
    """A word's stem gives one part of its tag, and its ending the other."""
    return [STEMS[a] + ENDINGS[b] for a, b in cells], [spell(a, b) for a, b in cells]


@pytest.fixture(scope="module", params=["Class={}|Case={}".format, "N{}-{}".format])
def spell(request):
    return request.param


@pytest.fixture(scope="module")
def tagger(spell):
    rng = random.Random(0)
    cells = [cell for cell in itertools.product(range(9), repeat=2) if cell not in HELD_OUT]
    corpus = [inflected(rng.choices(cells, k=6), spell) for _ in range(200)]
    # The other tags occur once, on words that show nothing of them.
    corpus += [([f"q{a}"], [spell(a, b)]) for a, b in HELD_OUT]
    return zengo.Tagger().fit(*zip(*corpus, strict=True))


def test_a_rare_tag_is_found_from_its_parts(tagger, spell):
    words, tags = inflected(HELD_OUT, spell)
    assert tagger.predict([[word] for word in words]) == [[tag] for tag in tags]


def test_parts_are_saved_and_described(tagger, spell):
    words, _ = inflected(HELD_OUT, spell)
    assert pickle.loads(pickle.dumps(tagger)).confidences([words]) == tagger.confidences([words])
    titles = [table.title for table in tagger.describe().tables]
    assert "Heaviest features of parts" in titles


def test_a_word_keeps_its_own_label_among_many_stray_ones():
    """The parts tell only the groups apart, and each word is seen with nearly every label."""
    labels = [f"group{number % 2}_{number}" for number in range(70)]
    words = [[chr(0x100 + number)] for number in range(70)]
    pairs = [(word, [label]) for word, label in zip(words, labels, strict=True)] * 50
    pairs += [(word, [label]) for word in words for label in labels]
    random.Random(0).shuffle(pairs)
    tagger = zengo.Tagger().fit(*zip(*pairs, strict=True))
    assert tagger.predict(words) == [[label] for label in labels]


def test_many_types_of_span_are_learnt_with_dev_data():
    rng = random.Random(0)

    def sentence():
        words, labels = [], []
        for kind in rng.sample(range(17), 3):
            length = rng.randint(1, 3)
            words += ["of", *[f"name{kind}x"] * length]
            labels += ["O", f"B-T{kind}", *[f"I-T{kind}"] * (length - 1)]
        return words, labels

    train, dev = (tuple(zip(*(sentence() for _ in range(n)), strict=True)) for n in (150, 20))
    tagger = zengo.Tagger().fit(*train, dev=dev)
    assert tagger.predict(dev[0]) == list(dev[1])
    assert tagger.spans(dev[0])[3] == tagger.spans([dev[0][3]])[0]
    assert tagger.count(dev[0], "T1").mean == pytest.approx(
        sum(x.count("B-T1") for x in dev[1]), abs=0.5
    )
