"""Taggers under rules. The truth is every labelling that the same tagger gives without them."""

import io
import json
import pickle
import re
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

import zengo
from tests.support.commands import command
from zengo import Document, InputError, Tagger

ROWS = [
    "Ann/B-WHO Lee/I-WHO ,/O 1990/B-WHEN Tides/B-WHAT",
    "Bo/B-WHO Stars/B-WHAT above/I-WHAT 2001/B-WHEN",
    "Cy/B-WHO Ray/I-WHO ,/O Rain/B-WHAT",
    "Di/B-WHO 1984/B-WHEN ,/O Deep/B-WHAT sea/I-WHAT",
]
WORDS = [[pair.split("/")[0] for pair in row.split()] for row in ROWS] * 3
LABELS = [[pair.split("/")[1] for pair in row.split()] for row in ROWS] * 3
UNRULY = [["Ann", ",", "Bo", "1990", "2001"], ["1984", "Rain"], ["Di", "Tides", ",", "Stars"]]
#: Some rules, and the same as a regular expression over the types.
RULES = {
    "once": ({"once": "WHO,WHEN"}, r"(?!.*WHO.*WHO)(?!.*WHEN.*WHEN).*"),
    "require": ({"require": ["WHO", "WHAT"]}, r"(?=.*WHO)(?=.*WHAT).*"),
    "pattern": ({"pattern": "WHO WHEN? WHAT .*"}, r"WHO(WHEN)?WHAT.*"),
    "all": (
        {"once": "all", "require": "WHAT", "pattern": "WHO .*"},
        r"(?!.*(WH(O|EN|AT)).*\1)WHO.*WHAT.*",
    ),
}
MODELS = {"crf": {}, "hmm": {}, "window": {"epochs": 3, "hidden": 8}}


@pytest.fixture(scope="module", params=MODELS)
def any_tagger(request):
    return Tagger(request.param, **MODELS[request.param]).fit(WORDS, LABELS)


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(WORDS, LABELS)


def types_of(labels):
    return "".join(label[2:] for label in labels if label.startswith("B-"))


def obeying(tagger, words, expression):
    """Return the labellings that obey, best first, with their probabilities given that."""
    [everything] = tagger.top([words], 10**5)
    kept = [(x, p) for x, p in everything if re.fullmatch(expression, types_of(x))]
    total = sum(p for _, p in kept)
    return [(labels, p / total) for labels, p in kept]


def has_span(labels, span):
    inner = [f"I-{span.label}"]
    expected = [f"B-{span.label}", *inner * (span.end - span.start - 1)]
    return labels[span.start : span.end] == expected and labels[span.end : span.end + 1] != inner


@pytest.mark.parametrize("name", RULES)
def test_every_query_is_conditional_on_the_rules(any_tagger, name):
    rules, expression = RULES[name]
    ruled = any_tagger.with_rules(**rules, rule_tolerance=1e-9)
    answers = zip(
        ruled.predict(UNRULY),
        ruled.spans(UNRULY),
        ruled.top(UNRULY, 3),
        ruled.entropy(UNRULY),
        ruled.counts(UNRULY, "WHEN"),
        strict=True,
    )
    for words, (labels, spans, top, entropy, counts) in zip(UNRULY, answers, strict=True):
        truth = obeying(any_tagger, words, expression)
        assert labels == truth[0][0] == ruled.predict([words])[0]
        assert [x for x, _ in top] == [x for x, _ in truth[:3]]
        assert_allclose([p for _, p in top], [p for _, p in truth[:3]], atol=1e-6)
        for span in spans:
            expected = sum(p for x, p in truth if has_span(x, span))
            assert_allclose(span.probability, expected, atol=1e-6)
        other = zengo.Span(0, 2, "WHO", 0)
        expected = sum(p for x, p in truth if has_span(x, other))
        assert_allclose(ruled.span_probability(words, *other[:3]), expected, atol=1e-6)
        assert_allclose(entropy, -sum(p * np.log(p) for _, p in truth), atol=1e-5)
        by_count = np.bincount([x.count("B-WHEN") for x, _ in truth], [p for _, p in truth])
        assert_allclose(counts.probabilities, by_count[: len(counts.probabilities)], atol=1e-6)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("decoding", ["auto", 0.05, 0.9])
def test_every_way_of_tagging_obeys(tagger, name, decoding):
    rules, expression = RULES[name]
    ruled = tagger.with_rules(**rules)
    ruled.decoding = decoding
    texts = [" ".join(words) for words in UNRULY]
    found = [types_of(labels) for labels in ruled.predict(texts)]
    found += ["".join(span.label for span in spans) for spans in ruled.spans(UNRULY)]
    found += ["".join(span.label for span in each.spans) for each in ruled.annotate(texts)]
    found += [types_of(record["predicted"]) for record in ruled.predict_records(texts)]
    assert all(re.fullmatch(expression, types) for types in found)
    assert not all(re.fullmatch(expression, types_of(x)) for x in tagger.predict(UNRULY))


def test_fixed_labels_are_kept(tagger):
    ruled = tagger.with_rules(once="WHO")
    [labels] = ruled.predict(UNRULY[:1], fixed=[[None, "O", "B-WHO", None, None]])
    assert labels.index("B-WHO") == 2
    with pytest.raises(InputError, match="as its fixed labels rule that out"):
        ruled.predict(UNRULY[:1], fixed=[["B-WHO", "O", "B-WHO", None, None]])


def test_rules_on_plain_labels():
    tagger = Tagger(pattern="D? N V").fit([["the", "dog", "runs"]] * 5, [["D", "N", "V"]] * 5)
    assert tagger.predict([["runs", "the"], []]) == [["N", "V"], []]


def test_rules_of_training_are_saved_and_can_be_replaced(tmp_path):
    tagger = Tagger(once="WHO", require={"WHAT"}).fit(WORDS, LABELS, dev=(WORDS, LABELS))
    assert tagger.summary["sentences_breaking_rules"] == 0
    tagger.save(tmp_path / "model")
    for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.spans(UNRULY) == tagger.spans(UNRULY)
        assert "rules: at most one WHO; at least one WHAT" in copy.describe().lines
    fixed = [["B-WHO", "O", "B-WHO", None, None]]
    [labels] = tagger.with_rules(once="").predict(UNRULY[:1], fixed)
    assert "B-WHAT" in labels


def test_training_data_that_breaks_a_rule_is_reported():
    labels = [*LABELS[:-1], [None] * 5]
    message = r"3 training sentence\(s\) break a rule.*exactly one WHEN \(3, first at sequence 2"
    with pytest.warns(UserWarning, match=message):
        tagger = Tagger(require="WHEN", once="all").fit(WORDS, labels)
    assert tagger.summary["sentences_breaking_rules"] == 3


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"once": "WHERE"}, "there is no span type 'WHERE'; there are WHAT, WHEN, WHO"),
        ({"require": "WHO,who"}, "there is no span type 'who'"),
        ({"pattern": "WHO WHERE"}, "at character 5: there is no span type 'WHERE'"),
        ({"pattern": "(WHO"}, r"a \) is missing"),
        ({"pattern": "WHO . WHO", "once": "WHO"}, "no sentence could obey all of these rules"),
        ({"pattern": "WHO WHEN*", "require": "WHAT"}, "no sentence could obey"),
        ({"pattern": ["WHO"]}, "pattern must be a string"),
        ({"once": "WHO", "rule_tolerance": 1}, "must be below 1"),
    ],
)
def test_bad_rules_are_refused_before_training(tagger, rules, message):
    with pytest.raises(InputError, match=message):
        tagger.with_rules(**rules)
    with pytest.raises(InputError, match=message):
        Tagger(**rules).fit(WORDS, LABELS, progress=pytest.fail)


def test_a_sentence_that_is_too_short_is_named(tagger):
    with pytest.raises(InputError, match=r"sequence 1, position 0: .*2 token\(s\).* least 3 spans"):
        tagger.with_rules(require="WHO,WHEN,WHAT").predict(UNRULY)
    with pytest.raises(InputError, match=r"^note, at '1984': .* least 4 spans"):
        tagger.with_rules(pattern="WHO .+ WHO", require="WHAT,WHEN").annotate({"note": "1984"})


def test_a_length_of_span_that_was_never_seen_is_given_as_the_cause():
    tagger = Tagger().fit([["Lee", "Deep", "sea", "."]] * 5, [["B-A", "B-T", "I-T", "O"]] * 5)
    with pytest.raises(InputError, match="only if some in training did"):
        tagger.with_rules(pattern="A T").predict(["Lee Tides"])


def test_what_cannot_have_rules():
    nested = [Document("to New York", [(3, 11, "LOC"), (7, 11, "LOC")])] * 3
    with pytest.raises(InputError, match="rules need spans that do not overlap"):
        Tagger(once="LOC").fit(nested)
    with pytest.raises(InputError, match="cannot obey rules"):
        Tagger().fit(nested).with_rules(once="LOC")
    with pytest.raises(InputError, match="whole sequences"):
        Tagger("lstm", whole_sequence=True, once="A")
    with pytest.raises(InputError, match="--once is for taggers of words"):
        zengo.tag(zengo.CRF().fit([[["a"]]], [["A"]]), "-", io.BytesIO(), once="A")


def test_a_sentence_past_the_limit_obeys_and_is_reported():
    words = [f"w{number}" for number in range(20)]
    tagger = Tagger(once="all").fit([[*words, "."]] * 9, [[*(f"B-{x}" for x in words), "O"]] * 9)
    with pytest.warns(UserWarning, match="obey them all but may not be the most probable"):
        [labels] = tagger.predict([words * 2])
    assert max(count for label, count in Counter(labels).items() if label != "O") == 1


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("\n\n".join(ROWS * 3).replace(" ", "\n").replace("/", " "))
    (tmp_path / "gold.txt").write_text("Ann B-WHO\nTides B-WHAT\n\n1990 B-WHO\nRain B-WHAT\n")
    command(tmp_path, "train train.txt -o model --once WHO --once WHEN")
    assert zengo.load("model").options.once == ["WHEN", "WHO"]
    assert "wholly right 50.00% of 2 sentences" in command(tmp_path, "eval model gold.txt")
    scores = json.loads(command(tmp_path, "eval model gold.txt --pattern 'WHO WHAT' --json"))
    assert scores["sentence_accuracy"] == 1
    assert "1990 B-WHO B-WHO" in command(tmp_path, "tag model gold.txt --pattern 'WHO WHAT'")
    counts = json.loads(command(tmp_path, "count model gold.txt --require WHO --json"))
    assert_allclose(counts["WHO"]["probabilities"], [0, 0, 1], atol=1e-12)


def test_a_checkpoint_resumes_under_other_rules(tmp_path):
    first = Tagger("window", **MODELS["window"]).fit(WORDS, LABELS, checkpoint=tmp_path / "run")
    again = Tagger("window", once="WHO", **MODELS["window"])
    again.fit(WORDS, LABELS, checkpoint=tmp_path / "run", progress=pytest.fail)
    assert again.predict(UNRULY) == first.with_rules(once="WHO").predict(UNRULY)
