"""Pictures of attention and of hidden states."""

import numpy as np
import torch
from PIL import Image

import zengo
from zengo.tasks.generation.conditional import Attention


def test_a_translations_attention_is_drawn_as_a_table(translator, tmp_path):
    attention = translator.attention("a $\\frac$ c")  # That token must not be read as mathematics.
    figure = zengo.plot.attention(attention)
    [axes] = figure.axes
    np.testing.assert_array_equal(axes.images[0].get_array(), attention.weights)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "$\\frac$", "c", "(end)"]
    assert [label.get_text() for label in axes.get_yticklabels()] == attention.tokens
    figure.savefig(tmp_path / "attention.png")


def test_each_word_of_a_caption_gets_a_panel_that_is_clear_where_it_looked():
    words = list("abcdefg")
    weights = np.eye(9)[: len(words)].reshape(-1, 3, 3)
    figure = zengo.plot.attention(Attention(words, weights, Image.new("RGB", (5, 4))))
    plain, *panels = [axes for axes in figure.axes if axes.images]
    assert len(plain.images) == 1
    assert [axes.get_title() for axes in panels] == words
    opacities = [axes.images[-1].get_array()[..., 3] for axes in panels]
    np.testing.assert_array_equal(np.equal(opacities, 0), weights == 1)


def test_paths_are_drawn_on_the_axes_that_are_given():
    path = np.arange(9.0).reshape(3, 3)
    figure = zengo.plot.trajectory(path, ["a", "b", "c"])
    [axes] = figure.axes
    assert zengo.plot.trajectory(-path, ["d", "e", "f"], axes) is figure
    np.testing.assert_array_equal(axes.lines[1].get_xydata(), -path[:, :2])
    assert "".join(text.get_text() for text in axes.texts) == "abcdef"


def test_trajectories_are_principal_components_of_any_models_states(language_model, translator):
    texts = ["a then a", "b then", "then b b a"]
    cloud = np.concatenate(language_model.hidden_states(texts))
    left, sizes, _ = np.linalg.svd(cloud - cloud.mean(axis=0), full_matrices=False)
    paths, shares = zengo.trajectories(language_model, texts)
    np.testing.assert_allclose(
        np.abs(np.concatenate(paths)), np.abs(left * sizes)[:, :2], atol=1e-4
    )
    np.testing.assert_allclose(shares, sizes[:2] ** 2 / (sizes**2).sum(), rtol=1e-4)
    np.testing.assert_allclose(
        zengo.trajectories(language_model, texts[:1], reference=texts).paths[0], paths[0]
    )
    tagger = zengo.Tagger("gru", epochs=1, hidden=8).fit([["a", "b"]], [["x", "y"]])
    for model in (translator, tagger, lambda text: torch.rand(3, 5)):
        assert zengo.trajectories(model, ["a b c"]).paths[0].shape == (3, 2)
    assert zengo.plot.trajectory(paths[0], texts[0].split()).axes
