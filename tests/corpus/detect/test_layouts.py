"""The layouts of real corpora give the clean corpus, whatever the size of the chunks."""

import pytest

import zengo
from tests.support.commands import write_files
from tests.support.corpus_layouts import CLEAN, LABELS, LAYOUTS, pairs
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.read_options import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_the_clean_corpus(name, tmp_path):
    write_files(
        tmp_path,
        {
            "f": LAYOUTS[name],
            "windows": "\ufeff" + LAYOUTS[name].replace("\r", "").replace("\n", "\r\n"),
        },
    )
    for file in ("f", "windows"):
        sentences = zengo.read(tmp_path / file)
        assert pairs(sentences) == CLEAN
        assert not any(sentence.columns for sentence in sentences)
    for size in (1, 50, 333):
        assert (
            pairs(ParsedCorpus.read(tmp_path / "f", ReadOptions(chunk_size=size)).sentences())
            == CLEAN
        )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_model_tags_and_scores_every_layout(name, tagger, tmp_path):
    write_files(tmp_path, {"f": LAYOUTS[name]})
    assert tagger.predict(tmp_path / "f") == LABELS
    scores = tagger.evaluate(tmp_path / "f")
    # These two layouts have an inner span on each "York", which the model was never taught.
    inner = sum(tokens.count("York") for tokens, _ in CLEAN) if name in ("GermEval", "HIPE") else 0
    assert scores["precision"] == 1
    assert scores["support"] * (1 - scores["recall"]) == pytest.approx(inner)
