import json
import os
import pickle

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

import zengo
from tests.support.fuzzing import answers
from tests.support.paths import DATA
from zengo import InputError
from zengo.base import modelfile
from zengo.base.migrations import MIGRATIONS

MODELS = DATA / "models"
TAGGER = MODELS / "format1-tagger.zengo"


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.zengo")), ids=lambda path: path.name)
def test_a_released_model_still_gives_its_predictions(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    zengo.load(path).save(tmp_path / "again")
    for model in (zengo.load(path), zengo.load(tmp_path / "again")):
        assert answers(model, expected["inputs"]) == expected["labels"]
        if "confidences" not in expected:
            continue
        if isinstance(model, zengo.Tagger):
            found = model.confidences(expected["inputs"])
        else:
            pairs = zip(
                model.predict_marginals(expected["inputs"]), expected["labels"], strict=True
            )
            found = [[p[y] for p, y in zip(*pair, strict=True)] for pair in pairs]
        is_float32 = isinstance(model, zengo.Tagger) and model.capabilities.devices
        expected_values = np.concatenate(expected["confidences"])
        assert_allclose(np.concatenate(found), expected_values, rtol=1e-3 if is_float32 else 1e-9)


def test_a_released_pickle_keeps_its_tokeniser():
    pickles = DATA / "pickles"
    tagger = pickle.loads((pickles / "0.2.0-tagger.pickle").read_bytes())
    assert tagger.tokenise("Mr. Lind doesn't.").tokens == ["Mr.", "Lind", "does", "n't", "."]
    assert tagger.predict(["Anna lives in Oslo."]) == [["B-PER", "O", "O", "B-LOC", "O"]]
    unfitted = pickle.loads((pickles / "0.2.0-unfitted.pickle").read_bytes())
    assert unfitted.fit([["Anna", "lives"]], [["B-PER", "O"]]).summary["c2"] == 2


def test_every_earlier_format_has_a_migration():
    assert list(MIGRATIONS) == list(range(1, modelfile.FORMAT_VERSION))


def test_the_checksum_covers_the_record_of_training(tmp_path):
    zengo.load(TAGGER).save(tmp_path / "m")
    data = (tmp_path / "m").read_bytes()
    (tmp_path / "m").write_bytes(data.replace(b"sentences", b"sentenced"))
    with pytest.raises(InputError, match="invalid checksum"):
        zengo.load(tmp_path / "m")


def test_any_cut_or_flipped_byte_is_refused_or_harmless(tmp_path):
    whole = TAGGER.read_bytes()
    path = tmp_path / "m"
    original = zengo.load(TAGGER).confidences(["Anna met Bo"])
    for at in range(0, len(whole), 37):
        path.write_bytes(whole[:at])
        with pytest.raises(InputError, match="cut short"):
            zengo.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            loaded = zengo.load(path)
        except InputError:
            continue
        assert loaded.confidences(["Anna met Bo"]) == original


@pytest.mark.parametrize(
    "content", [b"", b"a O\n" * 99, b"\x80\x04K\x01.", safetensors.numpy.save({"w": np.zeros(2)})]
)
def test_foreign_files_are_refused(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(InputError, match="m: not a zengo model"):
        zengo.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("weight_labels", lambda a: a + 50),
        ("weight_labels", lambda a: a - 1),
        ("weight_values", lambda a: a * np.nan),
        ("weight_values", lambda a: a[1:]),
        ("weight_bounds", lambda a: a[::-1]),
        ("attribute_bounds", lambda a: a * 2),
        ("attribute_names", np.zeros_like),
        ("lexicon", lambda a: a + 1),
        ("transitions", lambda a: a[1:]),
        ("start", lambda a: a - np.inf),
        ("labels", lambda labels: labels[1:]),
        ("labels", lambda labels: ["?", *labels[1:]]),
        ("templates", lambda _: ["column2[0]"]),
        ("templates", lambda _: ["word[99]"]),
        ("scheme", lambda _: "nonsense"),
        ("tokeniser", lambda _: {}),
    ],
)
def test_inconsistent_contents_are_refused_despite_a_right_checksum(tmp_path, name, change):
    contents = modelfile.read(TAGGER)
    part = contents.arrays if name in contents.arrays else contents.config
    part[name] = change(part[name])
    modelfile.write(tmp_path / "m", contents)
    with pytest.raises(InputError, match="damaged"):
        zengo.load(tmp_path / "m")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "m").write_bytes(TAGGER.read_bytes().replace(b'format\\": 1', b'format\\": 9'))
    with pytest.raises(InputError, match="format 9 needs a newer zengo"):
        zengo.load(tmp_path / "m")


def test_a_loaded_model_owns_its_bytes(tmp_path):
    (tmp_path / "m").write_bytes(TAGGER.read_bytes())
    loaded = zengo.load(tmp_path / "m")
    (tmp_path / "m").write_bytes(bytes(TAGGER.stat().st_size))
    assert loaded.confidences(["Anna met Bo"]) == zengo.load(TAGGER).confidences(["Anna met Bo"])


def test_a_transposed_array_survives(tmp_path):
    array = np.arange(6.0).reshape(2, 3).T
    modelfile.write(tmp_path / "m", modelfile.Contents("test", {}, {"a": array}))
    assert_array_equal(modelfile.read(tmp_path / "m").arrays["a"], array)


def test_an_interrupted_save_leaves_the_old_model_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        zengo.load(TAGGER).save(tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", b"old")]


def test_saving_keeps_a_link_and_the_files_permissions(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    zengo.load(TAGGER).save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert zengo.load(tmp_path / "private").labels == zengo.load(TAGGER).labels
