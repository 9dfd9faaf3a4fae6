"""`Captioner`, on pictures of plain colours."""

import numpy as np
import pytest
from PIL import ExifTags, Image

import zengo
from tests.support.generators import COLOURS, SMALL


@pytest.mark.parametrize("attention", [True, False])
def test_an_image_in_any_form_gets_its_caption(attention, pictures, tmp_path):
    pairs = zengo.read_captions(pictures / "captions")
    model = zengo.Captioner(encoder=pictures / "encoder", attention=attention, epochs=120, **SMALL)
    model.fit(pairs).save(tmp_path / "model")
    model = zengo.load(tmp_path / "model")
    paths = [pictures / f"{colour}.png" for colour in COLOURS]
    assert model.score(pairs)["bleu"] == pytest.approx(100)
    forms = [
        paths[0],
        "",
        Image.open(paths[1]),
        np.asarray(Image.open(paths[2])),
        *model.features(paths[3:]),
    ]
    second_words = [" ".join(caption.split()[1:2]) for caption in model.generate(forms)]
    assert second_words == ["red", "", *COLOURS[1:]]
    if attention:
        seen = model.attention(paths[0])
        assert seen.weights.shape == (5, 4, 4)
        zengo.plot.attention(seen).savefig(tmp_path / "gaze.png")


def test_images_are_read_as_a_viewer_shows_them_and_broken_ones_are_named(pictures, tmp_path):
    model = zengo.Captioner(encoder=pictures / "encoder")
    rng = np.random.default_rng(0)
    grey = rng.integers(256, size=(20, 30), dtype=np.uint8)
    grey[:5] = 255
    upright = Image.fromarray(grey).convert("RGB")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # A viewer turns it a quarter turn clockwise.
    upright.rotate(90, expand=True).save(tmp_path / "rotated.png", exif=exif)
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    clear = np.dstack([grey, np.full_like(grey, 255)])
    clear[:5] = 0
    first, *others = model.features(
        [upright, grey, clear, tmp_path / "rotated.png", tmp_path / "deep.png"]
    )
    for other in others:
        np.testing.assert_allclose(other.grid, first.grid, rtol=2e-3)
    (tmp_path / "cut.png").write_bytes((tmp_path / "deep.png").read_bytes()[:99])
    for name in ("cut.png", "gone.png"):
        with pytest.raises(zengo.InputError, match=name):
            model.features([upright, tmp_path / name])


def test_a_path_in_place_of_pairs_is_refused_with_the_remedy(pictures):
    with pytest.raises(zengo.InputError, match=r"read a file with zengo\.read_captions"):
        zengo.Captioner().fit(pictures / "captions")
