"""Imports that wait until they are needed, so that a command loads only what it uses."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from zengo.base.errors import MissingExtraError


def lazy_exports(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`. `homes` gives the module that defines each name."""

    def export(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(homes[name]), name)
        setattr(sys.modules[package], name, value)
        return value

    return export


def require_extra(module: str, extra: str, feature: str) -> None:
    """Say which extra to install if the optional module that a feature needs is missing."""
    if find_spec(module) is None:
        command = f'pip install ".[{extra}]"'
        raise MissingExtraError(f"{feature} needs {module}; in zengo's folder run {command}")
