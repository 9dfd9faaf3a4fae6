"""`Tagger.annotate`, and training on long documents."""

import pickle
import textwrap
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given, strategies

import zengo
from tests.support.raw_texts import awkward_texts, visible
from tests.support.synthetic import entity_corpus
from zengo.corpus.tokenising.pieces import LONGEST_PIECE

SENTENCES = ["Mary Jo Kent lives in New York.", "Anna met Bo Lind in São Paulo, twice."]
NAMES = ["Mary Jo Kent", "New York", "Anna", "Bo Lind", "São Paulo"]
PARAGRAPH = " ".join(SENTENCES * 3)


@pytest.fixture(scope="module", params=["viterbi", 0.3])
def tagger(request):
    return zengo.Tagger(decoding=request.param).fit(*entity_corpus(200))


def names_in(document):
    return [" ".join(span.text.split()) for span in document.spans]


def test_spans_are_those_of_each_sentence_with_the_same_probabilities(tagger):
    [document] = tagger.annotate([" ".join(SENTENCES)])
    assert [sentence.text for sentence in document.sentences] == SENTENCES
    assert names_in(document) == NAMES
    by_sentence = [span for spans in tagger.spans(SENTENCES) for span in spans]
    assert [span[2:4] for span in document.spans] == [span[2:] for span in by_sentence]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [41, 50, 72])
def test_wrapping_and_line_endings_change_only_offsets(tagger, width, ending):
    wrapped = ending.join(textwrap.wrap(PARAGRAPH, width))
    plain, document = tagger.annotate([PARAGRAPH, f"\ufeff{ending}{wrapped}{ending}"])
    assert names_in(document) == 3 * NAMES
    assert [span[2:4] for span in document.spans] == [span[2:4] for span in plain.spans]
    assert all(document.text[span.start : span.end] == span.text for span in document.spans)


@pytest.mark.filterwarnings("ignore:this model cannot split")
@given(strategies.lists(awkward_texts, max_size=4))
def test_offsets_are_right_in_any_text_whatever_its_batch_mates(tagger, texts):
    # The long one makes the batch large enough to be scored by its distinct words.
    *documents, _ = tagger.annotate([*texts, 5 * PARAGRAPH])
    for text, document in zip(texts, documents, strict=True):
        assert [document] == tagger.annotate([text])
        assert visible("".join(token.text for token in document.tokens)) == visible(text)
        for span in document.spans:
            assert text[span.start : span.end] == span.text == span.text.strip()
            assert any(
                each.start <= span.start < span.end <= each.end for each in document.sentences
            )


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_long_and_empty_documents_keep_their_order_and_their_offsets(tagger, n_jobs):
    copies = 5 * LONGEST_PIECE // len(PARAGRAPH)
    long = f"{textwrap.fill(PARAGRAPH)}\n\n" * copies
    tagger.n_jobs = n_jobs
    documents = tagger.annotate(["", long, " \n", PARAGRAPH, long, ""])
    assert [len(each.spans) for each in documents] == [0, 15 * copies, 0, 15, 15 * copies, 0]
    assert names_in(documents[4]) == 3 * copies * NAMES
    assert all(long[span.start : span.end] == span.text for span in documents[4].spans)
    assert all(long[token.start : token.end].strip() for token in documents[4].tokens)
    assert len(documents[4].sentences) == 6 * copies


@pytest.mark.parametrize("unit", ["of to in ", "x"])
def test_memory_for_a_text_with_no_break_grows_only_by_its_offsets(tagger, unit):
    def peak(characters):
        text = unit * (characters // len(unit))
        tracemalloc.start()
        tagger.annotate([text])
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    tagger.n_jobs = 1
    assert peak(3_000_000) - peak(1_000_000) < 20 * 2_000_000


def test_a_document_keeps_its_id_and_its_own_tokens_and_sentences(tagger):
    text = "Anna lives in Oslo . Anna"
    words = [(0, 4), (5, 10), (11, 13), (14, 18), (19, 20), (21, 25)]
    documents = [
        zengo.Document(text, [(5, 10, "OLD")], id=7),
        zengo.Document(text, id="own tokens", tokens=[(0, 10), *words[2:]]),
        zengo.Document(text, sentences=[(0, 10), (11, 25)]),
    ]
    raw, with_tokens, with_sentences = pickle.loads(pickle.dumps(tagger.annotate(documents)))
    assert [raw.id, with_tokens.id, with_sentences.id] == [7, "own tokens", None]
    assert (raw.given_tokens, raw.given_sentences) == (words, [(0, 20), (21, 25)])
    assert names_in(raw) == ["Anna", "Oslo", "Anna"]
    assert (with_tokens.tokens[0].text, len(with_tokens.sentences)) == ("Anna lives", 2)
    assert (with_sentences.given_tokens, with_sentences.given_sentences) == (
        words,
        [(0, 10), (11, 25)],
    )
    assert documents[0].spans[0].label == "OLD"


def test_tables_and_generators_are_documents_too(tagger):
    expected = [document.spans for document in tagger.annotate(SENTENCES)]
    frame = pd.DataFrame({"id": ["a", "b"], "text": SENTENCES})
    for texts in (iter(SENTENCES), frame["text"], frame, frame.to_dict("records")):
        assert [document.spans for document in tagger.annotate(texts)] == expected
    assert [document.id for document in tagger.annotate(frame)] == ["a", "b"]
    assert tagger.annotate([]) == []


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("Anna", r"pass \[text\]"),
        (["Anna", None], "text 1 must be a string or a Document, not a NoneType"),
        ([["Anna"]], "not a list"),
        ([b"Anna"], "not a bytes"),
    ],
)
def test_what_is_no_list_of_texts_is_refused(tagger, texts, message):
    with pytest.raises(zengo.InputError, match=message):
        tagger.annotate(texts)


def test_a_model_that_needs_more_than_words_says_so():
    tagger = zengo.Tagger().fit([[("Anna", "NNP"), ("sleeps", "VBZ")]], [["B-PER", "O"]])
    with pytest.raises(zengo.InputError, match="raw text lacks"):
        tagger.annotate(["Anna sleeps"])


def test_a_script_that_it_cannot_split_earns_a_warning_in_any_batch(tagger):
    chinese = "我们今天下午在北京大学的图书馆里见面"
    for texts in ([chinese], [chinese, *SENTENCES, PARAGRAPH]):
        with pytest.warns(UserWarning, match="cannot split"):
            tagger.annotate(texts)


def annotated(text, names):
    """Return a text as a document in which each of these names is a span, even across lines."""
    flat = text.replace("\n", " ")
    places = ((at, name) for name in names for at in range(len(flat)) if flat.startswith(name, at))
    return zengo.Document(text, [(at, at + len(name), "NAME") for at, name in places])


def test_training_splits_long_documents_but_never_inside_a_span():
    names = [*NAMES, "Yahoo! Japan", "Bldg. Seven"]
    prose = f"{PARAGRAPH} " * 9 + "We saw Yahoo! Japan. " + "It is in Bldg. Seven now. " * 3
    document = annotated(textwrap.fill(prose, 50), names)
    tagger = zengo.Tagger().fit([document])
    assert tagger.summary["sentences"] == 6 * 9 + 4
    [found] = tagger.annotate([textwrap.fill(f"{PARAGRAPH} It is in Bldg. Seven now.", 61)])
    assert names_in(found) == [*NAMES * 3, "Bldg. Seven"]


def test_evaluate_scores_what_annotate_finds(tagger):
    gold = annotated(
        textwrap.fill(f"{PARAGRAPH} Zed of Ur. Kent met us.", 50), [*NAMES, "Zed of Ur"]
    )
    [found] = tagger.annotate([gold.text])
    labels = {span[:2]: span.label for span in found.spans}
    gold = zengo.Document(
        gold.text, [(*span[:2], labels.get(span[:2], "X")) for span in gold.spans]
    )
    right = {span[:3] for span in gold.spans} & {span[:3] for span in found.spans}
    expected = 2 * len(right) / (len(gold.spans) + len(found.spans))
    assert 0 < expected < 1
    assert tagger.evaluate([gold])["f1"] == pytest.approx(expected)


def test_a_corpus_of_references_is_not_cut_at_their_full_stops(tmp_path):
    def reference(n):
        text = f"Berg{n} and Lindqvist. Graphs number{n}. Nature, {1950 + n}."
        author_end = text.index(". ")
        return zengo.Document(
            text, [(0, author_end, "AUTHOR"), (len(text) - 5, len(text) - 1, "DATE")]
        )

    zengo.Tagger().fit([reference(n) for n in range(20)]).save(tmp_path / "model")
    texts = [reference(n).text for n in (31, 32)]
    [document] = zengo.load(tmp_path / "model").annotate(["\n\n".join(texts)])
    assert [sentence.text for sentence in document.sentences] == texts


def test_a_long_text_in_json_is_split_as_a_document_is():
    document = annotated(textwrap.fill(f"{PARAGRAPH} " * 3, 50), NAMES)
    record = {"text": document.text, "spans": [list(span[:3]) for span in document.spans]}
    assert zengo.Tagger().fit([record]).summary["sentences"] == 18
    assert zengo.read([record])[0].tokens == [
        "Mary",
        "Jo",
        "Kent",
        "lives",
        "in",
        "New",
        "York",
        ".",
    ]


def test_a_corpus_of_addresses_is_not_cut_at_their_lines():
    def address(n):
        text = f"{n} Long\nRoad\nOslo"
        return {"text": text, "spans": [[3, 12, "STREET"], [13, 17, "CITY"]]}

    tagger = zengo.Tagger().fit([address(n) for n in range(10, 30)])
    documents = tagger.annotate([address(55)["text"], "", address(66)["text"]])
    assert list(map(names_in, documents)) == [["Long Road", "Oslo"], [], ["Long Road", "Oslo"]]
    assert tagger.evaluate([address(77)])["f1"] == 1


@pytest.mark.parametrize("marks", ["\u200e\u200e", "\u2068\u2069", "\u200b\u200f"])
def test_invisible_marks_hide_no_span(tagger, marks):
    text = SENTENCES[0].replace("New York", f"{marks[0]}New York{marks[1]}")
    assert names_in(*tagger.annotate([text])) == NAMES[:2]
    assert tagger.spans([text]) == tagger.spans(SENTENCES[:1])


def test_a_span_may_take_in_an_invisible_mark():
    corpus = [zengo.Document("to \u200eOslo\u200e now", [(3, 9, "LOC")])] * 9
    assert names_in(*zengo.Tagger().fit(corpus).annotate(["to Oslo now"])) == ["Oslo"]


def test_texts_may_come_by_their_ids_or_with_gaps(tagger):
    documents = tagger.annotate({"a": SENTENCES[0], 2: ""})
    assert [(each.id, names_in(each)) for each in documents] == [("a", NAMES[:2]), (2, [])]
    documents = tagger.annotate(pd.DataFrame({"text": [None, SENTENCES[0]]}))
    assert [names_in(each) for each in documents] == [[], NAMES[:2]]
    with pytest.raises(zengo.InputError, match=r"pass \[record\]"):
        tagger.annotate({"id": "a", "text": SENTENCES[0]})


def test_documents_of_every_form_share_a_call(tagger):
    narrow, wide = (zengo.Document("Anna met", tokens=[(0, 4), (5, 8)]) for _ in range(2))
    documents = [narrow, zengo.Document("Anna met", sentences=[(0, 8)]), "Anna met"]
    assert [names_in(each) for each in tagger.annotate(documents)] == [["Anna"]] * 3
    wide.columns = [["PROPN", "VERB"]]
    with pytest.raises(zengo.InputError, match="2 input column"):
        tagger.annotate([narrow, wide])


def test_each_given_token_is_in_exactly_one_sentence(tagger):
    tokens = [(0, 4), (4, 4), (5, 8)]
    [document] = tagger.annotate(
        [zengo.Document("Anna met", tokens=tokens, sentences=[(0, 4), (4, 8)])]
    )
    assert document.given_tokens == tokens
    with pytest.raises(zengo.InputError, match="'Anna' at 0 lies in none of the sentences"):
        tagger.annotate([zengo.Document("Anna met", tokens=tokens, sentences=[(4, 8)])])


def test_a_document_with_its_own_sentences_must_be_split_too():
    words = [["今日", "は", "晴れ", "です"]] * 9
    tagger = zengo.Tagger(tokens="rules").fit(words, [["B-X", "O", "O", "O"]] * 9)
    with pytest.raises(zengo.InputError, match="cannot split"):
        tagger.annotate([zengo.Document("今日は晴れです" * 3, sentences=[(0, 21)])])
