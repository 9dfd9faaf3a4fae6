"""What a notebook shows of a document."""

from collections import Counter
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from zengo import Document, Segmenter


class Shown(HTMLParser):
    """A document's HTML, taken apart. Its elements must nest properly."""

    def __init__(self, document):
        super().__init__()
        self.open = []
        self.elements = []
        self.text = ""
        #: For each character of the text, the titles of the highlights that it is in.
        self.titles = []
        self.feed(document._repr_html_())
        assert not self.open

    def handle_starttag(self, tag, attrs):
        element = {"tag": tag, "text": "", "offset": len(self.text), **dict(attrs)}
        self.open.append(element)
        self.elements.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data
        is_text = "white-space:pre-wrap" in self.open[1]["style"]
        if is_text and self.open[-1]["tag"] != "bdi":
            self.text += data
            self.titles += [Counter(x["title"] for x in self.open if "title" in x)] * len(data)

    def where(self, name, value):
        return [element for element in self.elements if element.get(name) == value]

    @property
    def labels(self):
        return [(x["offset"], x["text"]) for x in self.where("class", "zengo-label")]

    @property
    def last_note(self):
        return self.where("tag", "div")[-1]["text"]


@st.composite
def documents(draw):
    text = draw(st.text("a<>&\"'$ \n\r\tש😀", max_size=20)) + "."
    ranges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    labels = st.sampled_from(["A", "B", '"><script>'])
    spans = draw(st.lists(st.tuples(ranges, labels), max_size=8))
    return Document(text, [(*at, label) for at, label in spans if text[slice(*at)].strip()])


@given(documents())
def test_the_text_is_kept_and_each_span_covers_its_own_characters(document):
    shown = Shown(document)
    assert shown.text == document.text
    for offset, titles in enumerate(shown.titles):
        assert titles == Counter(x.label for x in document.spans if x.start <= offset < x.end)
    assert sorted(shown.labels) == sorted((span.end, span.label) for span in document.spans)


def test_a_label_has_its_probability():
    assert Shown(Document("to Oslo", [(3, 7, "LOC", 0.876)])).labels == [(7, "LOC 0.88")]


def test_nothing_in_a_document_becomes_markup():
    markup = '"><img src=x>$1 $2'
    shown = Shown(Document(markup, [(0, 5, markup)], id=markup))
    assert {element["tag"] for element in shown.elements} == {"div", "bdi", "mark"}
    assert shown.elements[0]["text"].count(markup) == 2
    assert {"tex2jax_ignore", "mathjax_ignore"} <= set(shown.elements[0]["class"].split())


def test_characters_that_html_cannot_hold_are_shown_as_escapes():
    shown = Shown(Document("a\0b\ud800", [(0, 1, "\udc00")]))
    assert (shown.text, shown.labels) == (r"a\x00b\ud800", [(1, r"\udc00")])


def test_a_segmenters_document_shows_its_tokens_and_sentences():
    corpus = [["今日", "は", "晴れ", "。"], ["明日", "は", "雨", "。"]] * 10
    [document] = Segmenter().fit(corpus).annotate(["今日は雨。明日は晴れ。"])
    own = Document(document.text, tokens=document.tokens, sentences=document.sentences)
    for shown in (Shown(document), Shown(own)):
        tokens = [token["text"] for token in shown.where("title", "token")]
        sentences = [sentence["text"] for sentence in shown.where("title", "sentence")]
        assert tokens == ["今日", "は", "雨", "。", "明日", "は", "晴れ", "。"]
        assert sentences == ["今日は雨。", "明日は晴れ。"]


def test_a_long_text_is_cut_even_inside_a_span():
    shown = Shown(Document("a" * 10**6, [(19_990, 30_000, "A"), (50_000, 50_001, "B")]))
    assert shown.labels == [(20_000, "A")]
    assert shown.last_note == "The first 20,000 of 1,000,000 characters."


def test_a_text_is_cut_where_its_highlights_run_out():
    shown = Shown(Document("a" * 5000, [(at, at + 1, "A") for at in reversed(range(5000))]))
    assert shown.titles == [{"A": 1}] * 1000
    assert shown.last_note == "The first 1,000 of 5,000 characters."


def test_spans_under_too_many_others_are_counted():
    shown = Shown(Document("a" * 200, [(at, at + 100, "A") for at in range(100)]))
    assert len(shown.labels) == 8
    assert shown.last_note.endswith("to be shown: 92.")
