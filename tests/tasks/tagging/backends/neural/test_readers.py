"""What a network reads: extra columns, frames and word vectors."""

import numpy as np
import pytest
import torch

import zengo
from tests.support.small_networks import TRAIN, shifted_signs, small_tagger


def test_extra_columns_are_read():
    rng = np.random.default_rng(0)
    labels = rng.choice(["x", "y"], (60, 5)).tolist()
    rows = [[("same", y.upper()) for y in each] for each in labels]
    tagger = small_tagger().fit(rows, labels)
    assert tagger.predict([[("same", "Y"), ("same", "X")]]) == [["y", "x"]]
    with pytest.raises(zengo.InputError, match="the model reads 2"):
        tagger.predict([["same"]])


def test_frames_are_read_at_any_scale_and_faulty_ones_are_refused():
    frames, labels = shifted_signs(80, 0)
    tagger = small_tagger("lstm").fit([1e9 + 1e-3 * x for x in frames], labels)
    scaled = 1e9 + 1e-3 * frames[0]
    for form in (scaled, scaled.tolist(), torch.tensor(scaled), list(scaled)):
        assert tagger.predict([form, np.zeros((0, 2))]) == [labels[0], []]
    faults = {
        "sequence 0, position 0: frames of width 3, but the model reads 2": [np.zeros((4, 3))],
        "sequence 1: frames of width 3, among frames of width 2": [scaled, np.zeros((4, 3))],
        "sequence 0: frames must be rows of numbers": [[[1.0, 2.0], [3.0]]],
        "sequence 1: frame 1 has a value that is missing": [scaled, [[1, 2], [np.nan, 0]]],
        "far outside": [[[1e200, 0.0]]],
        "'a' is not a finite number": [[("a", "b")]],
    }
    for message, sequences in faults.items():
        with pytest.raises(zengo.InputError, match=message):
            tagger.predict(sequences)
    with pytest.raises(zengo.InputError, match="reads words"):
        zengo.Tagger().fit(frames, labels)


@pytest.mark.parametrize("heading", ["", "\ufeff40 2\r\n"])
def test_word_vectors_reach_words_that_training_never_saw(heading, tmp_path):
    words = [f"w{chr(0x4E00 + n)}" for n in range(40)]
    lines = (f"{word} {(-1) ** n} 0.5 \r\n" for n, word in enumerate(words))
    (tmp_path / "vectors").write_text(heading + "".join(lines), encoding="utf-8", newline="")
    labels = [["odd" if n % 2 else "even"] for n in range(40)]
    tagger = small_tagger(
        "window", vectors=tmp_path / "vectors", characters=0, epochs=80, embedding=1
    )
    tagger.fit([[word] for word in words[:30]], labels[:30]).save(tmp_path / "model")
    (tmp_path / "vectors").write_text("a 1 2\nb 1 2\nc 1\n")
    assert zengo.load(tmp_path / "model").predict([[w.upper()] for w in words[30:]]) == labels[30:]
    with pytest.raises(zengo.InputError, match="line 3: this is not a word and 2 numbers"):
        tagger.fit(*TRAIN)
