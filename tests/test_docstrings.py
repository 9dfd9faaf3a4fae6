"""Every name in the API reference has a whole docstring, and every public name is in it."""

import importlib
import inspect
import pkgutil
import re
from inspect import Parameter

import pytest

import zengo
from tests.support.paths import ROOT
from zengo.base.lazy import lazy

#: Parameters that callers cannot name, such as `**options` or the argument of a plain list.
UNNAMED = Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL, Parameter.POSITIONAL_ONLY
PROPERTIES = property, lazy
REFERENCE = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))


def is_ours(value):
    return getattr(value, "__module__", "").startswith("zengo.")


def documented_names():
    """Return the classes and functions that the reference shows, by their names."""
    names = re.findall(r"auto(?:class|function|exception):: (\S+)", REFERENCE)
    for module in map(importlib.import_module, re.findall(r"automodule:: (\S+)", REFERENCE)):
        assert set(module.__all__) <= set(dir(module))  # Sphinx shows only what `dir` lists.
        names += [f"{module.__name__}.{name}" for name in module.__all__]
    values = {name: pkgutil.resolve_name(name) for name in names}
    return {
        name: value
        for name, value in values.items()
        if (inspect.isclass(value) or inspect.isfunction(value)) and is_ours(value)
    }


def public_members(kind):
    """Return the methods and properties that a class has from zengo, by their names."""
    members = {}
    for base in filter(is_ours, kind.__mro__):
        for name, member in vars(base).items():
            is_described = inspect.isroutine(member) or isinstance(member, PROPERTIES)
            if is_described and not name.startswith("_"):
                members[name] = getattr(kind, name)
    return {name: x for name, x in members.items() if is_ours(x) or isinstance(x, PROPERTIES)}


def faults_of(value):
    """Return what a docstring lacks."""
    text = inspect.getdoc(value) or ""
    if not text.split("\n\n")[0].endswith("."):
        return ["a first sentence"]
    if isinstance(value, PROPERTIES) and ": " in text.split("\n")[0]:
        return ["a first line without a colon, which Sphinx takes to follow a type"]
    if isinstance(value, PROPERTIES) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []

    signature = inspect.signature(value)
    entries = re.findall(r"^([\w*\\, ]+?)(?: :.*)?\n    ", text, re.MULTILINE)
    described = set(re.findall(r"\w+", " ".join(entries)))
    faults = [
        name
        for name, parameter in signature.parameters.items()
        if name not in (*described, "self") and parameter.kind not in UNNAMED
    ]
    if inspect.isclass(value):
        return faults if ">>>" in text else [*faults, "an example"]
    has_result = signature.return_annotation not in (None, "None", signature.empty)
    if has_result and not re.search("^(Returns|Yields)\n---", text, re.MULTILINE):
        faults.append("its result")
    return faults


DOCUMENTED = documented_names()


def test_the_reference_has_every_public_name():
    assert [name for name in zengo.__all__ if f"zengo.{name}" not in DOCUMENTED] == []


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_docstring_covers_every_parameter_and_result(name):
    value = DOCUMENTED[name]
    parts = {name: value} | (public_members(value) if inspect.isclass(value) else {})
    faults = {part: faults_of(member) for part, member in parts.items()}
    assert {part: missing for part, missing in faults.items() if missing} == {}
