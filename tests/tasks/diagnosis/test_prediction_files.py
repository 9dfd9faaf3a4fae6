"""Files of predicted spans at offsets, scored against sets of offsets."""

import random

import pytest

import zengo
from tests.support.commands import write_files


def random_spans(rng, text):
    """Return spans that overlap and that cut words, with no white space at their edges."""
    edges = [at for at, character in enumerate(text) if character != " "]
    pairs = (sorted(rng.sample(edges, 2)) for _ in range(25))
    return {(first, last + 1, rng.choice("XY")) for first, last in pairs}


@pytest.mark.parametrize("gold_format", ["jsonl", "brat"])
@pytest.mark.parametrize("has_tokens", [False, True])
def test_spans_at_any_offsets_are_scored_exactly(gold_format, has_tokens, tmp_path):
    rng = random.Random(0)
    texts = [f"ab{number} cd e" for number in range(6)]
    gold = [random_spans(rng, text) for text in texts]
    predicted = [random_spans(rng, text) for text in texts]
    records = []
    for number, (text, spans) in enumerate(zip(texts, predicted, strict=True)):
        objects = [
            {"start": a, "end": b, "label": label, "probability": 0.5, "text": text[a:b]}
            for a, b, label in sorted(spans)
        ]
        tokens = {"token_offsets": [[0, 3], [4, 6], [7, 8]]} if has_tokens else {}
        records.append({"id": number, "text": text, "spans": objects, **tokens})
    annotated = [{"text": x, "spans": sorted(y)} for x, y in zip(texts, gold, strict=True)]
    write_files(tmp_path, {"source": annotated, "predicted": records[::-1]})
    zengo.convert(tmp_path / "source", tmp_path / "gold", to=gold_format)

    scores = zengo.evaluate_predictions(
        tmp_path / "predicted", gold=tmp_path / "gold", report=tmp_path / "report.html"
    )
    correct = sum(len(a & b) for a, b in zip(gold, predicted, strict=True))
    assert correct > 10
    assert scores["precision"] == correct / sum(map(len, predicted))
    assert scores["recall"] == correct / sum(map(len, gold))
    page = (tmp_path / "report.html").read_text()
    assert f"{100 * scores['f1']:.1f}" in page or f"{100 * scores['f1']:.2f}" in page
    assert page.count("<mark") == page.count("</mark>")
