"""The HTML report."""

from html.parser import HTMLParser

import numpy as np
import pytest

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus
from zengo.spans.scheme import Spans
from zengo.tasks.diagnosis.findings import Findings

MARKUP = '<script>alert(1)</script><img/src="x">&amp;'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_corpus_text_stays_text_and_the_scores_are_evals(tmp_path):
    tagger, (tokens, labels) = zengo.Tagger().fit(*entity_corpus()), entity_corpus(seed=1)
    tokens, labels = [*tokens, ["太郎", MARKUP]], [*labels, ["O", f"B-{MARKUP}"]]
    scores = tagger.evaluate(tokens, labels, report=tmp_path / "r.html", title=MARKUP)
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "img", "src", "href"}
    assert {"svg", "mark"} <= page.tags
    assert {MARKUP, "太郎"} <= {*page.texts}
    assert page.texts[page.texts.index("all") + 5] == f"{100 * scores['f1']:.1f}"


def test_a_file_of_predictions_has_a_report_too(tmp_path):
    (tmp_path / "f").write_text(column_text([["a", "b"]], [["N", "V"]], [["N", "N"]]))
    command(tmp_path, "eval --predictions f --report r.html")
    assert "The first errors" in Page(tmp_path / "r.html").texts
    assert "overwrite" in command(tmp_path, "eval --predictions f --report f", status=1)


def test_intervals_confusions_and_calibration():
    tokens, wrong = np.arange(1000), np.arange(1000) % 5 == 0
    true, found = (Spans(tokens, tokens + 1, kinds) for kinds in (0 * tokens, 1 * wrong))
    findings = Findings(["A", "B"], true, found, np.full(1000, 0.85), np.arange(1001))
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert findings.scores()[0, 1] == pytest.approx([0.8, 0.8 - margin, 0.8 + margin], abs=0.004)
    assert findings.confusions()[0].tolist() == [800, 200, 0]
    assert findings.calibration()[0] == pytest.approx((1000, 0.85, 0.8))
