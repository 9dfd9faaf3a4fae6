"""The HTML report."""

from html.parser import HTMLParser

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus

MARKUP = '<script>alert(1)</script><img/src="x">&amp;'


class Page(HTMLParser):
    """The names of a page's tags and attributes, and its pieces of text."""

    def __init__(self, path):
        super().__init__()
        self.tags = set()
        self.texts = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_corpus_text_stays_text_and_the_scores_are_those_of_evaluate(tmp_path):
    tagger = zengo.Tagger().fit(*entity_corpus())
    tokens, labels = entity_corpus(seed=1)
    tokens.append(["太郎", MARKUP])
    labels.append(["O", f"B-{MARKUP}"])
    scores = tagger.evaluate(tokens, labels, report=tmp_path / "r.html", title=MARKUP)
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "img", "src", "href"}
    assert {"svg", "mark"} <= page.tags
    assert {MARKUP, "太郎"} <= {*page.texts}
    total_row = page.texts[page.texts.index("all") + 1 :]
    _precision, _recall, f1 = total_row[0:6:2]  # Each score is followed by its interval.
    assert f1 == f"{100 * scores['f1']:.1f}"


def test_a_file_of_predictions_has_a_report_too(tmp_path):
    (tmp_path / "f").write_text(column_text([["a", "b"]], [["N", "V"]], [["N", "N"]]))
    command(tmp_path, "eval --predictions f --report r.html")
    assert "The first errors" in Page(tmp_path / "r.html").texts
    assert "overwrite" in command(tmp_path, "eval --predictions f --report f", status=1)
