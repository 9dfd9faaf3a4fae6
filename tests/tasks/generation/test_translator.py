"""`Translator`, on the task of reversing a sequence."""

from pathlib import Path

import numpy as np
import pytest

import zengo
from tests.support.generators import SMALL, reversals
from zengo.base.errors import NotFittedError


def test_translation_with_and_without_attention(translator):
    assert translator.score(reversals(60, seed=1))["bleu"] > 95
    plain = zengo.Translator(attention=False, epochs=20, batch_size=32, **SMALL).fit(reversals(700))
    assert plain.score(reversals(60, seed=1))["bleu"] > 85
    with pytest.raises(zengo.InputError, match="without attention"):
        plain.attention("a b")


def test_outputs_stay_aligned_ignore_their_batch_and_stop(translator):
    inputs = [
        "a b c d",
        "",
        "d",
        "zebra ? c",
        "  ",
        "a b " * 40,
        *(source for source, _ in reversals(20, seed=2)),
    ]
    together = translator.top(inputs, 3)
    for item, outputs in zip(inputs, together, strict=True):
        alone = translator.top([item], 3)[0]
        assert [text for text, _ in alone] == [text for text, _ in outputs]
        assert [p for _, p in alone] == pytest.approx([p for _, p in outputs], rel=1e-3)
    assert [outputs[0][0] for outputs in together[:3]] == ["D C B A", "", "D"]
    assert max(len(output.split()) for output in translator.generate(inputs, max_length=2)) == 2
    with pytest.raises(zengo.InputError, match="input 1 has 3,000 tokens"):
        translator.generate(["a", "a " * 3000])


def test_attention_is_a_distribution_over_the_source_and_its_end(translator):
    attention = translator.attention("a zebra c")
    assert attention.source == ["a", "zebra", "c", "\n"]
    assert attention.weights.shape == (len(attention.tokens), 4)
    np.testing.assert_allclose(attention.weights.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("path", [Path("pairs.tsv"), "pairs.tsv"])
def test_a_path_in_place_of_pairs_is_refused_with_the_remedy(path, translator):
    untrained = zengo.Translator(**SMALL)
    for call in (
        lambda: untrained.fit(path),
        lambda: untrained.fit(["a"], path),
        lambda: untrained.fit([("a", "A")], dev=path),
        lambda: translator.score(path),
    ):
        with pytest.raises(zengo.InputError, match=r"read a file with zengo\.read_pairs"):
            call()


def test_an_untrained_model_says_so():
    untrained = zengo.Translator()
    for use in (
        untrained.generate,
        untrained.hidden_states,
        lambda texts: untrained.attention(*texts),
    ):
        with pytest.raises(NotFittedError):
            use(["a b"])


@pytest.mark.parametrize(
    "text",
    [
        'a "b\tB A\nc, d\tD C\n',
        '\ufeffsource\ttarget\r\na "b\tB A\t\r\n\t\r\nc, d\tD C',
        '"a ""b",B A\n"c, d",D C\n',
        '"a ""b";B A\n;\nc, d;D C\n',
    ],
)
def test_files_of_pairs_in_any_dialect_are_read(text, tmp_path):
    (tmp_path / "pairs").write_text(text, encoding="utf-8", newline="")
    assert zengo.read_pairs(tmp_path / "pairs") == [('a "b', "B A"), ("c, d", "D C")]
