"""Documents and their spans."""

import pytest

from tests.support.annotated_texts import TEXT
from zengo import Document, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "span", [(0, 99, "X"), (2, 2, "X"), (3, 4, "X"), (0, 1), (0.5, 1, "X"), "ab"]
)
def test_a_bad_span_is_refused(span):
    with pytest.raises(InputError, match="span"):
        Document(TEXT, [span])


@pytest.mark.parametrize(
    ("text", "spans", "tokens"),
    [
        ("An e-mail, sent.", [], ["An", "e-mail", ",", "sent", "."]),
        ("An e-mail", [(5, 9, "X")], ["An", "e", "-", "mail"]),
        ("东京 很大", [], ["东", "京", "很", "大"]),
    ],
)
def test_default_tokens_are_cut_to_fit_the_spans(text, spans, tokens):
    assert [token.text for token in Document(text, spans).tokens] == tokens
