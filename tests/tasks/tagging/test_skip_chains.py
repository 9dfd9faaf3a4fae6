"""Skip chains: what they gain, when they are on, and how far they reach."""

import io
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import zengo
from tests.support.documents_of_names import as_columns, documents, sentences_of
from zengo import Document, InputError, Sentence, Tagger
from zengo.corpus.table import Table
from zengo.tasks.tagging import base, predictor
from zengo.tasks.tagging.base import predictor_of
from zengo.tasks.tagging.skip_chains import windows
from zengo.tasks.tagging.skip_training.weights import Example, default_weights

TRAIN, DEV, TEST = documents(60, seed=0), documents(40, seed=1), documents(40, seed=2)
MODELS = {"crf": {}, "hmm": {}, "window": {"epochs": 2, "hidden": 8}}


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(sentences_of(TRAIN), dev=sentences_of(DEV))


def probabilities(spans_by_sentence):
    return [span.probability for spans in spans_by_sentence for span in spans]


@pytest.mark.parametrize("has_dev", [True, False])
def test_they_are_on_where_held_out_documents_gain(has_dev):
    tagger = Tagger().fit(sentences_of(TRAIN), dev=sentences_of(DEV) if has_dev else None)
    assert tagger.has_skip_chains
    assert tagger.summary["skip_chain_gain"] > 0.1
    assert tagger.evaluate(sentences_of(TEST))["f1"] > 0.9
    assert tagger.without_skip_chains().evaluate(sentences_of(TEST))["f1"] < 0.8


def test_they_are_off_without_documents_or_a_gain_or_when_refused():
    apart = [replace(sentence, document=None) for sentence in sentences_of(TRAIN)]
    assert not Tagger().fit(apart).has_skip_chains
    assert Tagger(skip_chains=True).fit(apart).has_skip_chains
    assert not Tagger(skip_chains=False).fit(sentences_of(TRAIN)).has_skip_chains

    openings = sentences_of(document[::3] for document in documents(150, seed=3))
    tagger = Tagger().fit(openings)
    assert tagger.summary["skip_chain_gain"] == 0
    assert not tagger.has_skip_chains
    with pytest.raises(InputError, match="skip chains need labels that mark spans"):
        Tagger(skip_chains=True).fit([["a", "b"]], [["DET", "NOUN"]])


def test_they_never_reach_across_documents(tagger):
    opening, later = Sentence(["Dr", "Zork", "spoke", "."]), Sentence(["we", "like", "Zork", "."])

    def probability(first_document, second_document):
        pair = [replace(opening, document=first_document), replace(later, document=second_document)]
        return tagger.spans(pair)[1]

    [alone] = tagger.spans([later])
    assert probability("a", "b") == probability(None, None) == alone
    [informed] = probability("a", "a")
    assert informed.label == "PER"
    assert informed.probability > 0.75 > tagger.span_probability(later, 2, 3, "PER")

    texts = ["Dr Zork spoke.", "we like Zork."]
    assert probabilities([tagger.annotate(texts)[1].spans]) == pytest.approx(probabilities([alone]))
    [whole] = tagger.annotate(["\n\n".join(texts)])
    assert whole.spans[1].probability == pytest.approx(informed.probability)


@pytest.mark.parametrize("format", ["columns", "conllu", "jsonl", "csv"])
def test_chunks_and_batches_change_no_result(tagger, tmp_path, monkeypatch, format):
    expected = [p for document in TEST for p in probabilities(tagger.spans(document))]
    source, path = tmp_path / "source.txt", tmp_path / f"test.{format}"
    source.write_text(as_columns(TEST))
    if format == "csv":
        rows = [
            f"{sentence.document},{number},{token},{label}\n"
            for number, sentence in enumerate(sentences_of(TEST))
            for token, label in zip(sentence.tokens, sentence.labels, strict=True)
        ]
        path.write_text("doc_id,sentence_id,word,label\n" + "".join(rows))
    else:
        zengo.convert(source, path, to=format)
    monkeypatch.setattr(base, "CHUNK_SIZE", 700)
    monkeypatch.setattr(predictor, "_MOST_TOKENS_IN_A_BATCH", 70)
    tagger = pickle.loads(pickle.dumps(tagger))

    output = io.StringIO()
    tagger.tag_files(path, output, jsonl=True)
    records = [json.loads(line) for line in output.getvalue().splitlines()]
    assert_allclose([x["probability"] for each in records for x in each["spans"]], expected)
    assert_allclose(probabilities(tagger.spans(path)), expected)
    assert_allclose(probabilities(tagger.spans(zengo.read(path))), expected)
    records = tagger.predict_records(zengo.read(path))
    assert_allclose([x["probability"] for each in records for x in each["spans"]], expected)
    assert tagger.evaluate(path) == tagger.evaluate(sentences_of(TEST))


def test_a_long_document_has_the_same_windows_in_any_batch(tagger, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_TOKENS", 50)
    sentences = [replace(sentence, document="one") for sentence in sentences_of(TEST)]
    expected = probabilities(tagger.spans(sentences))
    assert_allclose(expected[:13], probabilities(tagger.spans(sentences[:13])))
    monkeypatch.setattr(predictor, "_MOST_TOKENS_IN_A_BATCH", 70)
    assert_allclose(probabilities(pickle.loads(pickle.dumps(tagger)).spans(sentences)), expected)


def test_an_abbreviation_takes_the_type_of_what_it_stands_for(tagger):
    sentences = [Sentence(each.split(), document=0) for each in ("Zork ( ZK )", "we like ZK .")]
    for label in ("B-PER", "B-LOC"):
        fixed = [[label, "O", None, "O"], [None] * 4]
        assert tagger.predict(sentences, fixed)[1][2] == label


@pytest.mark.parametrize("model", MODELS)
def test_fixed_labels_inform_the_rest_of_their_document(model):
    tagger = Tagger(model, skip_chains=True, **MODELS[model]).fit(sentences_of(TRAIN))
    sentences = [Sentence(["we", "like", "Zork", "."], document=0)] * 2
    as_person, as_place = (
        tagger.counts(sentences, "PER", [["O", "O", label, "O"], [None] * 4])[1].mean
        for label in ("B-PER", "B-LOC")
    )
    assert as_person > as_place + 0.1


def test_nested_spans_have_them_too(tmp_path):
    def nested(document):
        text = "\n\n".join(" ".join(sentence.tokens) for sentence in document)
        spans = [(0, text.index(" ."), "NEWS")]
        for sentence in document[::3]:
            [(name, label)] = [
                x for x in zip(sentence, sentence.labels, strict=True) if x[1] != "O"
            ]
            starts = [at for at in range(len(text)) if text.startswith(name, at)]
            spans += [(at, at + len(name), label[2:]) for at in starts]
        return Document(text, spans)

    tagger = Tagger(skip_chains=True).fit(list(map(nested, TRAIN)))
    tagger.save(tmp_path / "model")
    test = list(map(nested, TEST))
    with_chains = zengo.load(tmp_path / "model").evaluate(test)
    assert with_chains == tagger.evaluate(test)
    assert with_chains["f1"] > tagger.without_skip_chains().evaluate(test)["f1"]


def test_the_gradient_of_the_weights_matches_finite_differences(tagger):
    sentences = [
        *sentences_of(TEST[:3]),
        *[Sentence(["Dr", "Zork", "(", "ZK", ")", "Zork"], document=0)] * 2,
    ]
    table = Table.of(sentences, with_labels=False)
    rng = np.random.default_rng(0)
    example = Example.of(predictor_of(tagger), table, rng.integers(3, size=table.tokens))
    weights, direction = default_weights(), rng.normal(size=default_weights().shape)
    (above, _), (below, _) = (example.loss(weights + step * direction) for step in (1e-5, -1e-5))
    assert_allclose((example.loss(weights)[1] * direction).sum(), (above - below) / 2e-5, rtol=1e-6)


@pytest.mark.parametrize("ids", [(1, None, None), (None, None, 1), (1, "", ""), (1, 2, 1)])
def test_a_record_in_no_document_stands_alone(tagger, ids):
    texts = "Dr Zork spoke .", "we like Zork .", "Dr Zork spoke ."
    records = [
        {"tokens": text.split(), "document": id} for text, id in zip(texts, ids, strict=True)
    ]
    assert tagger.spans(records)[1] == tagger.spans([texts[1].split()])[0]


def test_marks_may_start_far_into_a_file(tagger, tmp_path, monkeypatch):
    unmarked = as_columns(DEV * 12).replace("-DOCSTART- O\n\n", "")
    (tmp_path / "late.txt").write_text(unmarked + as_columns(TEST))
    apart = [sentence.tokens for sentence in sentences_of(DEV * 12)]
    expected = probabilities(tagger.spans([*apart, *sentences_of(TEST)]))
    monkeypatch.setattr(base, "CHUNK_SIZE", 3000)
    assert_allclose(probabilities(tagger.spans(tmp_path / "late.txt")), expected)
