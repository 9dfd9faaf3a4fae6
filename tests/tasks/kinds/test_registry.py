"""The registry of the kinds of model."""

from pkgutil import resolve_name

import pytest

import zengo
from zengo.base import modelfile
from zengo.base.modelfile import Contents
from zengo.tasks.description import Description
from zengo.tasks.kinds import KINDS, ModelKind
from zengo.tasks.kinds.base import ModelChoice, ModelHandler


class LineCounter:
    """A model that knows only how many lines it was trained on."""

    def __init__(self, lines):
        self.lines = lines


class LineCounterHandler(ModelHandler):
    @classmethod
    def from_contents(cls, contents):
        return LineCounter(contents.config["lines"])

    @classmethod
    def model_choices(cls):
        return [ModelChoice(["lines"], "It counts lines.")]

    @classmethod
    def train(cls, job):
        job.check_output()
        model = LineCounter(sum(path.read_text().count("\n") for path in job.paths))
        modelfile.write(job.output, Contents("lines", {"lines": model.lines}, {}))
        return model

    def describe(self, top, label):
        return Description([f"{self.model.lines} lines"], [])


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_each_model_class_is_listed_under_the_module_that_defines_it(kind):
    model_class = resolve_name(kind.model_class)
    assert f"{model_class.__module__}:{model_class.__name__}" == kind.model_class


def test_a_new_kind_needs_only_a_handler_and_an_entry(tmp_path, monkeypatch):
    kind = ModelKind("lines", f"{__name__}:LineCounterHandler", f"{__name__}:LineCounter")
    monkeypatch.setattr("zengo.tasks.kinds.KINDS", [*KINDS, kind])
    (tmp_path / "text").write_text("a\nb\n")
    trained = zengo.train(tmp_path / "text", tmp_path / "model", model="lines")
    assert zengo.load(tmp_path / "model").lines == 2
    assert zengo.inspect(trained) == zengo.inspect(tmp_path / "model") == (["2 lines"], [])
    with pytest.raises(zengo.InputError, match="does not generate"):
        zengo.generate(trained, tmp_path / "text")

    monkeypatch.undo()
    with pytest.raises(zengo.InputError, match="kind 'lines' needs a newer zengo"):
        zengo.load(tmp_path / "model")


def test_something_that_is_no_model_is_refused():
    with pytest.raises(zengo.InputError, match="one of zengo's or its path, not a dict"):
        zengo.inspect({})
