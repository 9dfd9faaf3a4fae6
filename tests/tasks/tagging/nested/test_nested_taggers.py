"""Taggers of spans that overlap, against enumeration and sets of spans."""

import json
import pickle
import tarfile
import warnings
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from distributed import Client, LocalCluster

import zengo
from tests.support.commands import command, scores, write_files
from tests.support.nested_spans import (
    as_columns,
    as_document,
    as_records,
    dealt,
    iob2,
    longest_first,
    nested_sentences,
)
from tests.support.small_networks import small_tagger
from zengo import Document, InputError, Sentence, Tagger
from zengo.base import modelfile
from zengo.corpus.table import Table
from zengo.metrics import get_entities
from zengo.tasks.saving import contents_of
from zengo.tasks.tagging.base import predictor_of

TRAIN = nested_sentences(80)
TEST = nested_sentences(20, seed=1)
TOKENS = [tokens for tokens, _ in TEST]
#: Shuffled words leave a model unsure, so that its spans compete.
ODD = [np.random.default_rng(n).permutation(tokens).tolist() for n, tokens in enumerate(TOKENS)]


def documents(sentences):
    return [as_document(*sentence) for sentence in sentences]


def found(tagger, sentences):
    return [[span[:3] for span in spans] for spans in tagger.spans(sentences)]


def in_order(sentences):
    return [sorted(spans, key=lambda x: (x[0], -x[1], x[2])) for _, spans in sentences]


def assert_same_model(first, second):
    ours, theirs = contents_of(first).arrays, contents_of(second).arrays
    assert ours.keys() == theirs.keys()
    for name, array in ours.items():
        np.testing.assert_allclose(array, theirs[name], atol=1e-9, err_msg=name)


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(documents(TRAIN))


@pytest.mark.parametrize("model", ["crf", "hmm", "window"])
def test_every_backend_learns_saves_and_loads_all_layers(model, tmp_path):
    new = small_tagger(model, epochs=8) if model == "window" else Tagger(model)
    tagger = new.fit(documents(TRAIN), dev=documents(nested_sentences(20, seed=2)))
    assert tagger.evaluate(documents(TEST))["f1"] > 0.95
    tagger.save(tmp_path / "m")
    for copy in (zengo.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))):
        assert copy.spans(ODD) == tagger.spans(ODD)
        assert copy.predict(ODD) == tagger.predict(ODD)


@pytest.mark.parametrize("kind", ["head", "crossing", "coinciding"])
@pytest.mark.parametrize("decoding", ["auto", "viterbi"])
def test_each_kind_of_overlap_is_learnt(kind, decoding):
    train, test = (nested_sentences(60, [kind, "person"], seed) for seed in (0, 1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tagger = Tagger(decoding=decoding).fit(documents(train))
    tokens = [tokens for tokens, _ in test]
    assert found(tagger, tokens) == in_order(test)
    outermost = [iob2(len(words), dealt(spans, longest_first)[0]) for words, spans in test]
    assert tagger.predict(tokens) == outermost


def test_probabilities_are_those_of_enumerating_each_stack():
    tagger = Tagger(c2=5, decoding=0.01).fit(documents(nested_sentences(12, ["bank", "city"])))
    tokens = ["of", "Lima", "Oslo"]
    predictor = predictor_of(tagger)
    assert predictor.plan.depths == (2, 2)
    labellings = [
        chain.predict(Table.of([Sentence(tokens)])).top(999)[0] for chain in predictor.chains
    ]
    truth = Counter()
    for stack in (labellings[:2], labellings[2:]):
        for (first, p), (second, q) in product(*stack):
            for label, start, last in {*get_entities(first), *get_entities(second)}:
                truth[start, last + 1, label] += p * q / 2
    for (start, end), label in product(combinations(range(4), 2), ["LOC", "ORG"]):
        probability = tagger.span_probability(tokens, start, end, label)
        assert probability == pytest.approx(truth[start, end, label], abs=1e-12)
    [spans] = tagger.spans([tokens])
    assert [span.probability for span in spans] == pytest.approx([truth[x[:3]] for x in spans])
    assert max(truth, key=truth.get) in [span[:3] for span in spans]
    candidates, _ = predictor.predict(Table.of([Sentence(tokens)])).candidate_spans(0.02)
    assert len(candidates.starts) == sum(value > 0.02 for value in truth.values())


def test_spans_overlap_only_as_the_training_spans_did(tagger):
    tagger = pickle.loads(pickle.dumps(tagger))
    tagger.decoding = 0.01
    by_sentence = found(tagger, ODD)
    assert max(len(dealt(spans, longest_first)) for spans in by_sentence) == 3
    for spans in by_sentence:
        for first, second in combinations(spans, 2):
            a, b = set(range(*first[:2])), set(range(*second[:2]))
            assert b < a or not a & b


def test_scores_count_every_gold_and_predicted_span(tagger, tmp_path):
    gold = [(odd, spans) for odd, (_, spans) in zip(ODD, TEST, strict=True)] + TEST
    predicted = found(tagger, [tokens for tokens, _ in gold])
    correct = sum(len({*spans} & {*ours}) for (_, spans), ours in zip(gold, predicted, strict=True))
    truth = correct / sum(map(len, predicted)), correct / sum(len(spans) for _, spans in gold)
    assert max(truth) < 1
    write_files(tmp_path, {"json": as_records(gold), "columns": as_columns(gold)})
    (tmp_path / "words").write_text(as_columns(gold, levels=0))

    results = [tagger.evaluate(documents(gold), report=tmp_path / "report.html")]
    for name in ("json", "columns"):
        results.append(tagger.evaluate(tmp_path / name))
        for jsonl in (False, True):
            tagged = tmp_path / f"{name}{jsonl}"
            tagger.tag_files(tmp_path / name, tagged, jsonl=jsonl)
            results.append(zengo.evaluate_predictions(tagged))
            results.append(zengo.evaluate_predictions(tagged, gold=tmp_path / name))
            results.append(tagger.evaluate(tagged))
    tagger.tag_files(tmp_path / "words", tmp_path / "layers", format="columns")
    for name in ("json", "columns"):
        results.append(zengo.evaluate_predictions(tmp_path / "layers", gold=tmp_path / name))
    assert [(each["precision"], each["recall"]) for each in results] == [truth] * len(results)


def test_files_documents_and_sentences_train_the_same_model(tagger, tmp_path):
    write_files(tmp_path, {"json": as_records(TRAIN), "columns": as_columns(TRAIN)})
    for path in (tmp_path / "json", tmp_path / "columns"):
        for data in (path, zengo.read(path), zengo.read_documents(path)):
            assert_same_model(Tagger().fit(data), tagger)


def test_the_commands_read_and_write_a_column_for_each_layer(tmp_path):
    write_files(tmp_path, {"train": as_columns(TRAIN), "test": as_columns(TEST)})
    (tmp_path / "outer").write_text("word\ttag\n" + as_columns(TEST, levels=1))
    command(tmp_path, "train train --dev test -o m")
    assert scores(tmp_path, "m test")["support"] == sum(len(spans) for _, spans in TEST)
    rows = [line.split("\t") for line in command(tmp_path, "tag m outer").splitlines()]
    assert rows[0] == ["word", "tag", "predicted", "predicted_2", "predicted_3"]
    expected = as_columns(TEST, levels=3).splitlines()
    assert ["\t".join(row[:1] + row[2:]) for row in rows[1:]] == expected
    assert "layer 3, innermost first" in command(tmp_path, "inspect m")


def test_columns_keep_their_scheme_and_a_gazetteer_reaches_every_layer(tmp_path):
    text = "at\tO\tO\nBank\tB-ORG\tO\nof\tI-ORG\tO\nOslo\tE-ORG\tS-LOC\nnow\tO\tO\n\n"
    write_files(tmp_path, {"f": text * 9, "cities": "Oslo\n"})
    tagger = Tagger(gazetteer=tmp_path / "cities").fit(tmp_path / "f", dev=tmp_path / "f")
    tagger = pickle.loads(pickle.dumps(tagger))
    assert tagger.predict(["at Bank of Oslo now"]) == [["O", "B-ORG", "I-ORG", "E-ORG", "O"]]
    assert tagger.summary["dev_score"] == tagger.evaluate(tmp_path / "f", strict=True)["f1"] == 1


def test_nested_predictions_become_pre_annotations(tagger, tmp_path):
    write_files(tmp_path, {"f": tagger.predict_records(["we saw Bank of Oslo"])})
    zengo.convert(tmp_path / "f", tmp_path / "tasks", to="label-studio")
    [task] = json.loads((tmp_path / "tasks").read_text())
    results = task["predictions"][0]["result"]
    assert [result["value"]["text"] for result in results] == ["Bank of Oslo", "Oslo"]
    [spans] = tagger.spans(["we saw Bank of Oslo"])
    assert [result["score"] for result in results] == [span.probability for span in spans]


def test_a_few_stray_overlaps_are_reported_and_cost_nothing():
    flat = nested_sentences(100, ["person", "city"])
    [(tokens, spans)] = nested_sentences(1, ["bank"])
    stray = documents([*flat, (tokens, spans)])
    with pytest.warns(UserWarning, match="the LOC span .* overlaps another.*like 1 more"):
        tagger = Tagger().fit(stray)
    outermost = dealt(spans, longest_first)[0]
    assert_same_model(tagger, Tagger().fit(documents([*flat, (tokens, outermost)])))
    assert "layers" not in contents_of(tagger).config
    assert zengo.check(as_records([*flat, (tokens, spans)]))["lost"]["count"] == 2


def test_spans_that_lie_too_deep_for_both_stacks_are_reported():
    onion = ["a"] * 13, [(0, end, "X") for end in range(1, 14)]
    with pytest.warns(
        UserWarning, match="span 'a a a a a a a' overlaps another, and is not learnt$"
    ):
        tagger = Tagger("hmm").fit(documents([onion]))
    assert len(tagger.summary["layers"]) == 12


def test_a_partly_annotated_text_teaches_nothing_about_its_other_spans():
    partial = [
        Document(each.text, each.spans[:1], complete=False)
        for each in documents(nested_sentences(300, seed=3))
    ]
    banks = [each for each in partial if each.spans[0].label == "ORG"]
    tagger = Tagger().fit(documents(TRAIN) + banks * 3)
    [spans] = found(tagger, [["we", "saw", "Bank", "of", "Oslo", "and", "met", "Anna"]])
    assert {(2, 5, "ORG"), (4, 5, "LOC"), (7, 8, "PER")} <= set(spans)


def test_queries_about_labellings_are_those_of_the_outermost_layer(tagger):
    outermost = [(tokens, dealt(spans, longest_first)[0]) for tokens, spans in TRAIN]
    flat = Tagger().fit(documents(outermost))
    assert tagger.entropy(ODD) == pytest.approx(flat.entropy(ODD), abs=1e-3)
    assert [best for [(best, _)] in tagger.top(ODD, 1)] == flat.predict(ODD)
    for ours, theirs in zip(tagger.confidences(TOKENS), flat.confidences(TOKENS), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-3)


def test_what_needs_one_chain_is_refused(tagger):
    with pytest.raises(InputError, match=r"nested spans.*count"):
        tagger.count(TOKENS, "PER")
    with pytest.raises(InputError, match=r"nested spans.*fixed labels"):
        tagger.predict([["Anna"]], fixed=[["O"]])


def test_a_network_resumes_each_layer_and_ends_with_a_whole_checkpoint(tmp_path):
    def interrupt(state):
        if state.description.startswith("layer 1, innermost"):
            raise KeyboardInterrupt

    data = documents(nested_sentences(30, ["bank", "person"]))
    path = tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        small_tagger("window", epochs=2).fit(data, checkpoint=path, progress=interrupt)
    expected = small_tagger("window", epochs=2).fit(data)
    for _ in range(2):
        resumed = small_tagger("window", epochs=2).fit(data, checkpoint=path)
        assert_same_model(resumed, expected)
        assert_same_model(zengo.load(path), expected)
        assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match=r"nested spans.*stream"):
        expected.stream(["Anna"])


def test_a_cluster_trains_and_tags_as_threads_do(tagger, tmp_path):
    write_files(tmp_path, {"json": as_records(TRAIN), "columns": as_columns(TRAIN)})
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        for data in (tmp_path / "json", tmp_path / "columns", documents(TRAIN)):
            assert_same_model(Tagger().fit(data, client=client), tagger)
        assert tagger.spans(ODD, client=client) == tagger.spans(ODD)


@pytest.mark.parametrize(
    "damage",
    [
        lambda config: config["layers"].update(depths=[3, 2]),
        lambda config: config["layers"].update(depths=[6, 0]),
        lambda config: config["layers"].update(depths=[2, 2, 2]),
        lambda config: config["layers"]["configs"].reverse(),
        lambda config: config["layers"]["configs"][0]["labels"].pop(),
        lambda config: config["layers"]["configs"][0].update(columns=2),
        lambda config: config.update(scheme=None),
    ],
)
def test_damaged_layers_are_refused(damage, tagger, tmp_path):
    contents = contents_of(tagger)
    config = json.loads(json.dumps(contents.config))
    damage(config)
    modelfile.write(tmp_path / "m", contents._replace(config=config))
    with pytest.raises(InputError):
        zengo.load(tmp_path / "m")


def test_layers_beat_the_outermost_spans_alone_on_litbank(corpora, tmp_path):
    with tarfile.open(corpora / "litbank" / "brat.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    train = zengo.read_documents(tmp_path / "train")[:15]
    flat = [
        Document(each.text, dealt([span[:3] for span in each.spans], longest_first)[0])
        for each in train
    ]
    taggers = (Tagger(skip_chains=False).fit(documents) for documents in (train, flat))
    nested_f1, flat_f1 = (tagger.evaluate(tmp_path / "dev")["f1"] for tagger in taggers)
    assert nested_f1 > flat_f1 + 0.04
