"""The classes and functions that released pickles name, and that have since moved.

A pickle names a class by its module. When that module is gone, a stand-in is imported in its
place, which hands out only the names listed here. So whoever moves a class that is pickled adds a
row, and the pickles in `tests/data/released` show whether one is missing.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: From "old module:name" to "module:name".
MOVED = {
    "zengo.tasks.japanese:AnalysingTokeniser": "zengo.tasks.tagging.japanese:AnalysingTokeniser",
    "zengo.tasks.networks.captioner:Captioner": "zengo:Captioner",
    "zengo.tasks.networks.language:LanguageModel": "zengo:LanguageModel",
    "zengo.tasks.networks.options:CaptionerOptions": "zengo.tasks.generation.options:CaptionerOptions",
    "zengo.tasks.networks.options:LanguageOptions": "zengo.tasks.generation.options:LanguageOptions",
    "zengo.tasks.networks.options:NetworkOptions": "zengo.tasks.tagging.backends.neural.options:NetworkOptions",
    "zengo.tasks.networks.options:TranslatorOptions": "zengo.tasks.generation.options:TranslatorOptions",
    "zengo.tasks.networks.translator:Translator": "zengo:Translator",
    "zengo.tasks.options:MarkovOptions": "zengo.tasks.tagging.options:MarkovOptions",
    "zengo.tasks.options:Options": "zengo.tasks.tagging.options:Options",
    "zengo.tasks.pronouncer:Pronouncer": "zengo:Pronouncer",
    "zengo.tasks.tagger:Tagger": "zengo:Tagger",
    "zengo.tasks.tagger:_unpickle": "zengo.tasks.tagging.tagger:_unpickle",
}


class _StandIns:
    """The finder and loader of the stand-ins. It is asked only when no real module is found."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_old_module = any(old.startswith((f"{name}:", f"{name}.")) for old in MOVED)
        return ModuleSpec(name, self, is_package=True) if is_old_module else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def moved(name: str) -> Any:
            home = MOVED.get(f"{module.__name__}:{name}")
            if home is None:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            new_module, new_name = home.split(":")
            return getattr(import_module(new_module), new_name)

        vars(module)["__getattr__"] = moved


def install() -> None:
    """Let pickles find what has moved."""
    sys.meta_path.append(_StandIns())
