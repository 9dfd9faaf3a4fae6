"""`Segmenter`, and the taggers that carry one."""

import json
import pickle
import textwrap
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies

import zengo
from tests.support.commands import command, scores, write_files
from tests.support.raw_texts import (
    NOUNS,
    as_conllu,
    awkward_texts,
    raw_text,
    treebank_sentences,
    unspaced_sentences,
    visible,
)
from tests.support.synthetic import column_text, entity_corpus

TRAIN = unspaced_sentences(150)
TEST = unspaced_sentences(12, seed=1)
TEST_TEXT = "".join(word for sentence in TEST for word in sentence)
TEST_WORDS = [word for sentence in TEST for word in sentence]
TREEBANK = treebank_sentences(1700)


@pytest.fixture(scope="module")
def segmenter():
    return zengo.Segmenter().fit(TRAIN)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        "train.conllu": as_conllu(TREEBANK),
        "test.conllu": as_conllu(treebank_sentences(9, seed=1)),
        "letter.txt": "Dr. Kim cannot like Rome. Bo\r\ndoesn't like Lima!",
        "words.txt": "Rome\t12\nNew York 3 ns\n",
    }
    return write_files(tmp_path_factory.mktemp("treebank"), files)


def texts_of(segments):
    return [segment.text for segment in segments]


def noun_labels(sentences):
    return [["B-X" if word in NOUNS else "O" for word in sentence] for sentence in sentences]


def test_words_and_sentences_are_found_in_new_text(segmenter):
    [document] = segmenter.annotate([TEST_TEXT])
    assert texts_of(document.tokens) == TEST_WORDS
    assert texts_of(document.sentences) == ["".join(sentence) for sentence in TEST]
    assert segmenter.evaluate(TEST)["levels"]["sentences"]["support"] == len(TEST)


def test_a_word_that_was_wrapped_is_one_word(segmenter):
    wrapped = textwrap.fill(TEST_TEXT, 23)
    assert segmenter.split([wrapped]) == [TEST_WORDS]
    [document] = segmenter.annotate([wrapped])
    assert any("\n" in token.text for token in document.tokens)
    assert [visible(token.text) for token in document.tokens] == TEST_WORDS


def test_scores_are_those_of_sets_of_offsets():
    weak = zengo.Segmenter(max_iterations=2).fit(TRAIN[:3])
    edges = np.cumsum([0, *map(len, TEST_WORDS)]).tolist()
    gold = set(pairwise(edges))
    predicted = {token[:2] for token in weak.annotate([TEST_TEXT])[0].tokens}
    expected = 2 * len(gold & predicted) / (len(gold) + len(predicted))
    assert 0 < expected < 1
    assert weak.evaluate(TEST)["levels"]["words"]["f1"] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:this model cannot split")
@given(strategies.lists(awkward_texts, max_size=3))
def test_tokens_cover_any_text_whatever_its_batch_mates(segmenter, texts):
    documents = segmenter.annotate(texts)
    for text, document, boundaries in zip(
        texts, documents, segmenter.boundaries(texts), strict=True
    ):
        assert visible("".join(texts_of(document.tokens))) == visible(text)
        assert visible("".join(texts_of(document.sentences))) == visible(text)
        [alone] = segmenter.annotate([text])
        assert (alone.tokens, alone.sentences) == (document.tokens, document.sentences)
        assert boundaries.words.tolist() == segmenter.boundaries([text])[0].words.tolist()
        assert len(boundaries.words) == len(text)
        assert all(boundaries.words[token.start] > 0 for token in document.tokens)


def test_an_emoji_or_an_accent_is_never_cut(segmenter):
    [words] = segmenter.split(["ねこ👩\u200d🔬は👍🏽がか\u3099いる。"])
    for whole in ("👩\u200d🔬", "👍🏽", "か\u3099"):
        assert any(whole in word for word in words)


def as_characters(sentence):
    labels = ["S" if len(w) == 1 else "B" + "M" * (len(w) - 2) + "E" for w in sentence]
    return list("".join(sentence)), list("".join(labels))


@pytest.mark.parametrize(
    "content",
    [
        "".join(" ".join(sentence) + "\n" for sentence in TRAIN),
        column_text(TRAIN),
        column_text(TRAIN, noun_labels(TRAIN), separator="\t"),
        column_text(*zip(*map(as_characters, TRAIN), strict=True)),
        [{"tokens": sentence} for sentence in TRAIN],
    ],
    ids=["lines", "words", "labelled words", "characters", "json"],
)
def test_each_form_of_a_corpus_gives_the_same_model(segmenter, content, tmp_path):
    write_files(tmp_path, {"corpus": content})
    [expected] = segmenter.boundaries([TEST_TEXT])
    [found] = zengo.Segmenter().fit(tmp_path / "corpus").boundaries([TEST_TEXT])
    assert found.words.tolist() == expected.words.tolist()


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (entity_corpus(20)[0], "does not show how raw text is split"),
        (["Anna lives in Oslo."] * 9, "does not show how raw text is split"),
        (["".join(sentence) for sentence in TRAIN], "does not show how raw text is split"),
        ([], "has no words"),
        ([[1, 2]], "must be a string"),
        ("corpus.txt", "pathlib.Path"),
    ],
)
def test_a_corpus_that_cannot_teach_words_is_refused(corpus, message):
    with pytest.raises(zengo.InputError, match=message):
        zengo.Segmenter().fit(corpus)


def test_a_word_list_finds_words_that_the_corpus_lacks():
    rng = np.random.default_rng(0)
    words = [
        "".join(rng.choice(list("あいうえおかきくけこ"), rng.integers(3, 6))) for _ in range(900)
    ]
    train, test = (np.reshape(part, (-1, 5)).tolist() for part in (words[:800], words[800:]))
    without, with_list = (
        zengo.Segmenter(words=listed).fit(train).evaluate(test)["levels"]["words"]["f1"]
        for listed in (None, words)
    )
    assert without < 0.5
    assert with_list > 0.9


def test_words_may_have_spaces_if_the_corpus_shows_that():
    text = "Hà Nội là thủ đô, rất đẹp."
    tokens = [(0, 6), (7, 9), (10, 16), (16, 17), (18, 21), (22, 25), (25, 26)]
    segmenter = zengo.Segmenter().fit([zengo.Document(text, tokens=tokens)] * 9)
    [document] = segmenter.annotate([f"{text} {text}"])
    assert texts_of(document.tokens)[:3] == ["Hà Nội", "là", "thủ đô"]
    # The corpus has no sentences, so the rules find them.
    assert texts_of(document.sentences) == [text, text]
    assert segmenter.boundaries([text])[0].sentences is None


def test_a_saved_or_pickled_segmenter_is_the_same_on_any_number_of_threads(segmenter, tmp_path):
    segmenter.save(tmp_path / "model")
    [expected] = segmenter.boundaries([TEST_TEXT])
    others = zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(segmenter))
    for other in (*others, zengo.Segmenter(n_jobs=1).fit(TRAIN)):
        assert other.boundaries([TEST_TEXT])[0].words.tolist() == expected.words.tolist()
    with pytest.raises(ValueError, match="not been fitted"):
        zengo.Segmenter().split([TEST_TEXT])


def test_commands_train_run_score_and_inspect_a_segmenter(folder):
    command(
        folder, "train test.conllu --model segmenter --words words.txt --dev test.conllu -o seg"
    )
    record = json.loads(command(folder, "tag seg letter.txt"))
    assert record["id"] == "letter.txt"
    assert record["tokens"][:6] == ["Dr.", "Kim", "can", "not", "like", "Rome"]
    assert record["tokens"] == [record["text"][start:end] for start, end in record["offsets"]]
    assert scores(folder, "seg test.conllu")["levels"]["words"]["f1"] == 1
    assert "dev_score=1.0" in command(folder, "inspect seg")
    assert "has no labels" in command(folder, "tag seg letter.txt --top 2", status=1)

    documents = [zengo.Document("Bo cannot like Oslo.", [(0, 2, "PER")])] * 9
    tagger = zengo.Tagger(tokens=folder / "seg").fit(documents)
    assert tagger.tokenise("Kim cannot like Rome.").tokens[1:3] == ["can", "not"]


@pytest.mark.parametrize("read", [lambda path: path, zengo.read])
def test_a_tagger_from_a_treebank_takes_raw_text_to_labels(folder, read, tmp_path):
    zengo.Tagger().fit(read(folder / "train.conllu")).save(tmp_path / "model")
    sentences = treebank_sentences(6, seed=2)
    [document] = zengo.load(tmp_path / "model").annotate(["".join(map(raw_text, sentences))])
    expected = [(word, tag) for sentence in sentences for word, tag, _ in sentence]
    assert ("can", "AUX") in expected  # No rule would cut "cannot".
    assert [(span.text, span.label) for span in document.spans] == expected
    assert len(document.sentences) == len(sentences)


@pytest.mark.parametrize(("name", "tokens"), [("train.conllu", "rules"), ("test.conllu", "auto")])
def test_rules_are_kept_on_request_and_for_a_small_treebank(folder, name, tokens):
    tagger = zengo.Tagger(tokens=tokens, max_iterations=1).fit(folder / name)
    assert tagger.tokenise("Bo cannot").tokens == ["Bo", "cannot"]


@pytest.mark.parametrize("model", ["crf", "hmm"])
def test_a_tagger_of_unspaced_words_takes_raw_text_to_spans(model):
    tagger = pickle.loads(pickle.dumps(zengo.Tagger(model).fit(TRAIN, noun_labels(TRAIN))))
    [document] = tagger.annotate([TEST_TEXT])
    assert texts_of(document.spans) == [word for word in TEST_WORDS if word in NOUNS]
    assert tagger.predict(["".join(TEST[0])]) == noun_labels(TEST[:1])
    spaced_out = "ねこは いぬ も パン が いる 。"
    assert tagger.tokenise(spaced_out).tokens == spaced_out.split()


def test_spaces_are_kept_only_if_they_stand_between_nearly_all_words():
    tagger = zengo.Tagger().fit(TRAIN, noun_labels(TRAIN))
    words = ["東京大学", *TEST_WORDS]
    assert tagger.tokenise(" ".join(words)).tokens == words
    assert tagger.tokenise("ねこは いぬもいる").tokens == ["ねこ", "は", "いぬ", "も", "いる"]


def test_an_unknown_keyword_is_refused_though_no_file_is_read(segmenter):
    with pytest.raises(zengo.InputError, match="nonsense"):
        segmenter.annotate([TEST_TEXT], nonsense=1)
