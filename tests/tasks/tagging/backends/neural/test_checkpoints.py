"""Resuming from a checkpoint, and refusing one of another run."""

import pickle

import pytest

import zengo
from tests.support.small_networks import TEST, TRAIN, small_tagger
from zengo.base import modelfile


def stop_at(epoch):
    """Return a progress callback that interrupts training in this epoch."""

    def progress(state):
        if state.description.startswith(f"epoch {epoch}"):
            raise KeyboardInterrupt

    return progress


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    path = tmp_path / "checkpoint"
    stopped = small_tagger(epochs=6)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(*TRAIN, dev=TEST, checkpoint=path, progress=stop_at(4))
    assert zengo.load(path).entropy(TEST[0]) == pytest.approx(stopped.entropy(TEST[0]), abs=1e-4)
    with pytest.raises(zengo.InputError, match="not a checkpoint of the same data"):
        small_tagger(epochs=6).fit(*TEST, checkpoint=path)
    resumed = small_tagger(epochs=6).fit(*TRAIN, dev=TEST, checkpoint=path, progress=stop_at(1))
    assert pickle.dumps(resumed) == pickle.dumps(small_tagger(epochs=6).fit(*TRAIN, dev=TEST))


@pytest.mark.parametrize(
    ("name", "text", "change"),
    [
        ("vectors", "Anna 0 1\nOslo 1 0\n", "the word vectors"),
        ("vectors", "Anna 1 0\nLima 0 1\n", "the word vectors"),
        ("gazetteer", "Lima\n", "the training data, the dev data"),
    ],
)
def test_a_checkpoint_is_refused_once_a_file_has_changed(name, text, change, tmp_path):
    (tmp_path / "vectors").write_text("Anna 1 0\nOslo 0 1\n")
    (tmp_path / "gazetteer").write_text("Oslo\n")
    tagger = small_tagger(epochs=1, vectors=tmp_path / "vectors", gazetteer=tmp_path / "gazetteer")
    for _ in range(2):
        tagger.fit(*TRAIN, dev=TEST, checkpoint=tmp_path / "checkpoint")
    (tmp_path / name).write_text(text)
    with pytest.raises(zengo.InputError, match=rf"\(changed: {change}\)"):
        tagger.fit(*TRAIN, dev=TEST, checkpoint=tmp_path / "checkpoint")


def test_a_checkpoint_is_refused_for_other_labels_dev_data_or_options(tmp_path):
    path = tmp_path / "checkpoint"
    small_tagger(epochs=1).fit(*TRAIN, dev=TEST, checkpoint=path)
    renamed = [[label.replace("PER", "WHO") for label in labels] for labels in TRAIN[1]]
    changes = {
        "the labels": lambda: small_tagger(epochs=1).fit(
            TRAIN[0], renamed, dev=TEST, checkpoint=path
        ),
        "the dev data": lambda: small_tagger(epochs=1).fit(*TRAIN, checkpoint=path),
        "the option seed": lambda: small_tagger(epochs=1, seed=1).fit(
            *TRAIN, dev=TEST, checkpoint=path
        ),
        "the option model": lambda: small_tagger("bigru", epochs=1).fit(
            *TRAIN, dev=TEST, checkpoint=path
        ),
    }
    for change, fit in changes.items():
        with pytest.raises(zengo.InputError, match=rf"changed: .*{change}\)"):
            fit()
    contents = modelfile.read(path)
    del contents.arrays[next(name for name in contents.arrays if name.startswith("adam."))]
    modelfile.write(path, contents)
    with pytest.raises(zengo.InputError, match="damaged"):
        small_tagger(epochs=1).fit(*TRAIN, dev=TEST, checkpoint=path)
