"""Every kind of model that a release saved or pickled opens whole, and gives the same answers."""

import json
import pickle
import zipfile
from pkgutil import resolve_name

import pytest

import zengo
from tests.support import released
from zengo._moved import MOVED
from zengo.base import modelfile

ARCHIVES = {path.stem: zipfile.ZipFile(path) for path in sorted(released.RELEASED.glob("*.zip"))}


def saved(suffix):
    """Return each release and kind of model that has a file with this suffix."""
    return [
        (release, kind)
        for release, archive in ARCHIVES.items()
        for kind in released.KINDS
        if kind + suffix in archive.namelist()
    ]


def assert_same(found, expected):
    """Compare nested answers. Networks work in float32, so numbers may differ a little."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_same(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)
    else:
        assert found == expected


def assert_answers_as_released(model, release, kind):
    expected = json.loads(ARCHIVES[release].read(f"{kind}.json"))
    assert_same(released.answers(kind, model), expected)


@pytest.mark.parametrize(("release", "kind"), saved(".zengo"))
def test_a_file_gives_its_answers_and_can_be_saved_again(release, kind, tmp_path):
    model = zengo.load(ARCHIVES[release].extract(f"{kind}.zengo", tmp_path))
    assert_answers_as_released(model, release, kind)
    model.save(tmp_path / "again")
    assert_answers_as_released(zengo.load(tmp_path / "again"), release, kind)


@pytest.mark.parametrize(("release", "kind"), saved(".zengo"))
def test_a_file_keeps_its_options_and_its_summary(release, kind, tmp_path):
    model = zengo.load(ARCHIVES[release].extract(f"{kind}.zengo", tmp_path))
    model.save(tmp_path / "again")
    new_model = released.KINDS[kind][0]()
    for loaded in (model, zengo.load(tmp_path / "again")):
        assert released.settings_of(loaded) == released.settings_of(new_model)
        size = "words" if kind == "segmenter" else "tokens"
        assert getattr(loaded, "summary", {size: 1})[size] > 0


@pytest.mark.parametrize(("release", "kind"), saved(".zengo"))
def test_answers_need_nothing_from_the_record_of_training(release, kind, tmp_path):
    contents = modelfile.read(ARCHIVES[release].extract(f"{kind}.zengo", tmp_path))
    later_options = {name: {"added_later": 1} for name in ("options", "parameters", "settings")}
    later_options["options"] |= {"objective": "added later", "precision": "added later"}
    for training in ({}, later_options):
        modelfile.write(tmp_path / "bare", contents._replace(training=training))
        expected = json.loads(ARCHIVES[release].read(f"{kind}.json"))
        assert_same(released.answers(kind, zengo.load(tmp_path / "bare")), expected)


def test_every_moved_name_is_found_under_its_old_module():
    for module, names in MOVED.items():
        for name, home in names.items():
            assert resolve_name(f"{module}:{name}") is resolve_name(home)


@pytest.mark.parametrize(("release", "kind"), saved(".pickle"))
def test_a_pickle_gives_its_answers_and_can_be_pickled_again(release, kind):
    model = pickle.loads(ARCHIVES[release].read(f"{kind}.pickle"))
    assert_answers_as_released(model, release, kind)
    assert_answers_as_released(pickle.loads(pickle.dumps(model)), release, kind)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        released.write_inputs()
    return folder


@pytest.mark.parametrize(("release", "kind"), saved(".unfitted.pickle"))
def test_an_unfitted_pickle_trains_as_a_new_model_with_its_options_does(
    release, kind, inputs, monkeypatch
):
    monkeypatch.chdir(inputs)
    make, fit, _ = released.KINDS[kind]
    model = fit(pickle.loads(ARCHIVES[release].read(f"{kind}.unfitted.pickle")))
    assert_same(released.answers(kind, model), released.answers(kind, fit(make())))
