"""The quick ways for one sentence and for lines of raw text give what the general ones do."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies

import zengo
from tests.support.raw_texts import awkward_texts
from tests.support.synthetic import entity_corpus

pytestmark = pytest.mark.filterwarnings("ignore:this model cannot split")

SENTENCES, LABELS = entity_corpus(200)
WORDS = [[row if isinstance(row, str) else row[0] for row in rows] for rows in SENTENCES]
ROWS = [[(word, word[:1], str(len(word))) for word in words] for words in WORDS]
MATE = "Anna met Bo in Oslo ."
odd_words = strategies.sampled_from(["Anna", "İΣ", "", "a\0b", "\ud800", "e\u0301", "x" * 9000])


@pytest.fixture(scope="module", params=["viterbi", 0.2])
def tagger(request):
    return zengo.Tagger(decoding=request.param).fit(WORDS, LABELS)


@given(words=strategies.lists(odd_words, max_size=5))
def test_a_list_of_words_alone_is_tagged_as_in_a_batch(tagger, words):
    words = ["Anna", *words, "Oslo"]
    for query in (tagger.predict, tagger.spans, tagger.confidences):
        assert query([words]) == query([words, MATE.split()])[:1]


@given(text=awkward_texts)
def test_a_text_alone_is_tagged_as_in_a_batch(tagger, text):
    # A text that is mostly Thai or Chinese is refused, so the spaced words outnumber the rest.
    text = f"{MATE} " * (1 + len(text) // 4) + text
    assert tagger.confidences([text]) == tagger.confidences([text, MATE])[:1]


@pytest.mark.parametrize("length", [199, 200, 201])
def test_a_sentence_may_fill_the_buffers(tagger, length):
    words = (MATE.split() * 40)[:length]
    assert tagger.spans([words]) == tagger.spans([words, words])[:1]


def test_extra_columns_take_the_short_path_too():
    tagger = zengo.Tagger().fit(ROWS, LABELS)
    assert [tagger.spans([rows])[0] for rows in ROWS[:20]] == tagger.spans(ROWS[:20])
    with pytest.raises(zengo.InputError, match="input column"):
        tagger.predict(WORDS[:1])
    with pytest.raises(zengo.InputError, match="not a string"):
        tagger.predict([[("Anna", "A", 4)]])


@pytest.mark.parametrize("decoding", ["viterbi", 0.4])
def test_a_nested_tagger_uses_every_layer_for_one_sentence(decoding):
    text = "Bank of Oslo likes Anna"
    document = zengo.Document(text, [(0, 12, "ORG"), (8, 12, "LOC"), (19, 23, "PER")])
    tagger = zengo.Tagger(decoding=decoding).fit([document] * 9)
    for sentence in (text, text.split()):
        [spans] = tagger.spans([sentence])
        assert [span[:3] for span in spans] == [(0, 3, "ORG"), (2, 3, "LOC"), (4, 5, "PER")]


def test_threads_share_a_tagger(tagger):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda words: tagger.spans([words])[0], WORDS * 5))
    assert found == tagger.spans(WORDS * 5)


@pytest.mark.parametrize("kind", ["spans", "plain", "nested"])
def test_lines_of_text_are_written_as_their_records_are(kind, tmp_path):
    if kind == "nested":
        nested = zengo.Document('to "New" York', [(3, 13, 'L"C'), (9, 13, "LOC")])
        tagger = zengo.Tagger().fit([nested] * 9)
    else:
        plain = [[label[-1] for label in labels] for labels in LABELS]
        tagger = zengo.Tagger().fit(WORDS, LABELS if kind == "spans" else plain)
    lines = [
        *map(" ".join, WORDS[:30]),
        "",
        " \t",
        'to "New" York',
        "Anna \\ \x01 \x7f 😀 é\u200bOslo",
    ]
    path = tmp_path / "lines.txt"
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    output = io.BytesIO()
    zengo.tag(tagger, path, output, format="text")
    records = tagger.predict_records(path, format="text")
    assert [record["text"] for record in records] == lines
    expected = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    assert output.getvalue().decode() == expected


def test_a_long_text_is_split_as_its_short_lines_are(tagger):
    lines = ["Mr. O'Neil's e-mail (é@x.org) cost $3.50…\u200f", "  ", "naïve,Oslo"]
    assert tagger.tokeniser.split(lines * 2000) == tagger.tokeniser.split(lines) * 2000
