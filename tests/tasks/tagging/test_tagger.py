import itertools
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zengo
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError, Sentence, Tagger
from zengo.base.arrays import bounds_of
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.lexicon import Lexicon, Sighted, parts_of
from zengo.crf.templates import Templates

TOKENS, LABELS = entity_corpus()


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(TOKENS, LABELS)


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou"])
def test_a_scheme_comes_back_as_it_came_and_always_well_formed(scheme):
    tagger = Tagger().fit(*entity_corpus(200, scheme))
    tokens, labels = entity_corpus(30, scheme, seed=1)
    assert tagger.predict(tokens) == labels
    rng, words = random.Random(0), [word for sentence in tokens for word in sentence]
    predicted = tagger.predict([rng.choices(words, k=rng.randint(1, 9)) for _ in range(500)])
    report = zengo.evaluate(predicted, predicted, scheme=scheme)
    assert report["ill_formed"] == 0
    assert report["support"] > 500


def test_ill_formed_training_spans_are_counted_and_learnt_as_spans():
    tagger = Tagger().fit([*TOKENS, ["Zed"]] * 3, [*LABELS, ["I-PER"]] * 3)
    assert tagger.summary["ill_formed_spans"] == 3
    assert tagger.predict([["Zed"]]) == [["B-PER"]]


def test_every_length_has_a_path_when_there_is_no_outside_label():
    tagger = Tagger().fit([["a", "b"]], [["B-X", "I-X"]])
    assert tagger.predict([["a"], ["a", "b", "a"]]) == [["B-X"], ["B-X", "I-X", "B-X"]]


def test_extra_columns_are_features():
    rng = random.Random(0)
    rows = [[("w", "x", rng.choice("abc")) for _ in range(5)] for _ in range(50)]
    labels = [[row[2] * 2 for row in sentence] for sentence in rows]
    tagger = Tagger().fit(rows, labels)
    assert tagger.predict([Sentence(["v"], columns=[["x"], ["b"]]), []]) == [["bb"], []]
    assert tagger.predict([[]]) == [[]]
    with pytest.raises(InputError, match=r"1 input column.*the model reads 3"):
        tagger.predict(["raw text"])


def test_raw_text(tagger):
    assert tagger.predict(["Anna lives in New York.", ""]) == [
        ["B-PER", "O", "O", "B-LOC", "I-LOC", "O"],
        [],
    ]
    assert tagger.tokenise("New York.").offsets == [(0, 3), (4, 8), (8, 9)]


def test_confidences_are_the_probabilities_of_the_predicted_labels():
    tagger = Tagger(c1=0, c2=1e-3).fit([["a"]] * 40, [["X"], ["X"], ["X"], ["Y"]] * 10)
    assert tagger.confidences([["a"]]) == [[pytest.approx(0.75, abs=1e-3)]]


def test_dev_data_chooses_among_at_most_ten_fits_and_respects_what_is_fixed():
    rng, stages = random.Random(0), []
    noisy = [
        [y if rng.random() < 0.7 else rng.choice("PQ") for y in ys] for ys in [["P", "Q"] * 4] * 80
    ]
    words = [[f"{y}{rng.randint(0, 99)}" for y in ["P", "Q"] * 4] for _ in noisy]
    dev = words[40:], noisy[40:]
    tuned = Tagger().fit(words[:40], noisy[:40], dev=dev, progress=stages.append)
    assert 1 < len({state.stage for state in stages}) <= 10
    assert tuned.summary["dev_score"] == tuned.evaluate(*dev)["accuracy"]
    assert (
        tuned.summary["dev_score"] > Tagger().fit(words[:40], noisy[:40]).evaluate(*dev)["accuracy"]
    )
    assert Tagger(c2=0.7).fit(words[:40], noisy[:40], dev=dev).summary["c2"] == 0.7


def test_a_large_batch_equals_its_sentences(tagger):
    tokens, _ = entity_corpus(12_000, seed=2)
    predicted = tagger.predict(tokens)
    assert [tagger.predict([s])[0] for s in tokens[::97]] == predicted[::97]
    alone = [tagger.entropy([s])[0] for s in tokens[::97]]
    assert tagger.entropy(tokens)[::97] == pytest.approx(alone, rel=1e-9)


def test_save_and_pickle(tagger, tmp_path):
    tagger.save(tmp_path / "m")
    for copy in (zengo.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))):
        assert copy.confidences(TOKENS) == tagger.confidences(TOKENS)
        assert (copy.labels, copy.summary) == (tagger.labels, tagger.summary)
    assert pickle.loads(pickle.dumps(Tagger(c1=2))).options.c1 == 2


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ("Anna lives", r"pass \[sentence\]"),
        (["Anna", "lives"], r"pass \[tokens\]"),
        ([["a"], ["b", None]], "sequence 1, position 1: None is not a string"),
        ([[("a", "N"), ("b",)]], "2 tokens but 1 values in column 2"),
        ([3], "not a text or a list"),
    ],
)
def test_bad_sentences_are_refused(tagger, sentences, message):
    with pytest.raises(InputError, match=message):
        tagger.predict(sentences)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sentences": []}, "nothing to train on"),
        ({"sentences": TOKENS}, "sequence 0 has no labels"),
        ({"sentences": [["a"]], "labels": [["X", "Y"]]}, "1 tokens but 2 labels"),
        ({"sentences": TOKENS, "labels": LABELS, "dev": ([["a"]], [["NN"]])}, "right column"),
    ],
)
def test_bad_training_data_is_refused_before_training(arguments, message):
    with pytest.raises(InputError, match=message):
        Tagger().fit(**arguments, progress=pytest.fail)


def test_a_few_sentences_are_learnt_by_heart():
    for count in (1, 3, 8):
        assert (
            Tagger().fit(TOKENS[:count], LABELS[:count]).predict(TOKENS[:count]) == LABELS[:count]
        )


def test_the_lexicon_names_usual_classes_and_hides_a_tokens_own_part():
    words = ["Bank", "bank", "BANK", "once", "bank", "bank", "bank", "bank", "bank", "to"]
    classes = np.array([1, 1, 0, 2, 0, 0, 0, 0, 2, 2])
    column, parts = Strings.of(words), parts_of(np.arange(11), 0, 10)
    lexicon, entries = Lexicon.learn([Sighted.of(column, classes, parts)], ["N", "V", "X"])
    held_out = lexicon.held_out_view(column, parts, entries).ids
    view = lexicon.view(Strings.of(["bank", "once", "new"]))
    assert view.values.take(view.ids).tolist() == ["N+V", "X", "?"]
    assert lexicon.names.take(held_out[:4]).tolist() == ["N+X", "N+X", "N+V", "?"]


def plain_shape(word, longest):
    kinds = [
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    ]
    runs = itertools.groupby("".join(kinds).replace("犬", "c"))
    return "".join(kind * min(len(list(run)), longest) for kind, run in runs)


PLAIN_VIEWS = {
    "word": lambda word: word,
    "lower": str.lower,
    "shape": lambda word: plain_shape(word, 1),
    "pattern": lambda word: plain_shape(word, 4),
    "prefix2": lambda word: word.lower()[:2],
    "suffix3": lambda word: word.lower()[-3:],
    "column2": lambda word: word[::-1],
}
atoms = st.tuples(st.sampled_from(list(PLAIN_VIEWS)), st.integers(-3, 3))
words = st.text("aAé犬İ1-", max_size=7) | st.just("long" * 200)


@given(
    st.lists(st.lists(atoms, min_size=1, max_size=4), min_size=1, max_size=4),
    st.lists(st.lists(words, max_size=6), max_size=4),
)
def test_templates_make_the_attributes_that_their_names_say(templates, sentences):
    def value(sentence, view, t):
        if 0 <= t < len(sentence):
            return PLAIN_VIEWS[view](sentence[t])
        return f"<start{t}>" if t < 0 else f"<end+{t - len(sentence) + 1}>"

    titles = ["|".join(f"{view}[{offset}]" for view, offset in atoms) for atoms in templates]
    expected = [
        title + "=" + "|".join(value(sentence, view, t + offset) for view, offset in atoms)
        for sentence in sentences
        for t in range(len(sentence))
        for title, atoms in zip(titles, templates, strict=True)
    ]
    flat, vocabulary = [word for sentence in sentences for word in sentence], Vocabulary()
    columns = [Strings.of(flat), Strings.of([word[::-1] for word in flat])]
    bounds = bounds_of([len(sentence) for sentence in sentences])
    features = Templates(titles, 2).features(columns, bounds, None, vocabulary.add)
    assert np.array(vocabulary.strings.tolist())[features.attributes].tolist() == expected


def test_default_training_on_a_real_corpus(corpora):
    folder = corpora / "ud_english_partut"
    train, dev = (
        zengo.read(folder / f"en_partut-ud-{part}.conllu.gz") for part in ("train", "dev")
    )
    assert Tagger().fit(train).evaluate(dev)["accuracy"] > 0.94


def test_setting_the_decoding_takes_effect_and_is_saved(tmp_path):
    # Half of the "Paris" are places, a third people, and the rest no entity at all.
    tokens = [["Paris"]] * 120
    labels = [["B-LOC"], ["B-PER"], ["B-LOC"], ["O"], ["B-LOC"], ["B-PER"]] * 20
    tagger = Tagger().fit(tokens, labels)
    assert (tagger.decoding, tagger.predict([["Paris"]])) == ("viterbi", [["B-LOC"]])
    tagger.decoding = 0.9
    tagger.save(tmp_path / "m")
    for each in (tagger, zengo.load(tmp_path / "m")):
        assert (each.decoding, each.predict([["Paris"]])) == (0.9, [["O"]])
    tagger.decoding = "auto"
    assert tagger.predict([["Paris"]]) == [["B-LOC"]]
    with pytest.raises(InputError, match="decoding must be"):
        tagger.decoding = 7
    with pytest.raises(InputError, match="needs span labels"):
        Tagger().fit([["a", "b"]], [["X", "Y"]]).decoding = 0.5


@pytest.mark.parametrize("name", ["c2", "scheme", "whole_sequence", "model", "threshold"])
def test_an_option_that_cannot_take_effect_cannot_be_set(tagger, name):
    with pytest.raises(AttributeError, match=name):
        setattr(tagger, name, None)


def test_a_path_is_read_or_refused_wherever_it_is_passed(tagger, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text(column_text(TOKENS, LABELS), encoding="utf-8")
    assert tagger.evaluate(path) == tagger.evaluate(TOKENS, LABELS)
    calls = [
        lambda: Tagger().fit(path, LABELS),
        lambda: Tagger().fit(TOKENS, path),
        lambda: tagger.evaluate(path, LABELS),
        lambda: tagger.predict(path, fixed=LABELS),
        lambda: zengo.evaluate(path, LABELS),
        lambda: zengo.CRF().fit(path, LABELS),
    ]
    for call in calls:
        with pytest.raises(InputError, match=r"own labels|not a path"):
            call()


def test_data_may_be_anything_that_can_be_indexed(tagger):
    class Dataset:
        def __init__(self, items):
            self.items = items

        def __getitem__(self, index):
            return self.items[index]

    fitted = Tagger().fit(Dataset(TOKENS), Dataset(LABELS))
    assert fitted.predict(Dataset(TOKENS)) == tagger.predict(TOKENS)
    with pytest.raises(InputError, match="must be a list, not a int"):
        tagger.predict(7)
