"""The parts of the docstring of `Tagger` that are made from the registry."""

import textwrap

from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.registry import all_backends

_WIDTH = 88


def model_entries() -> str:
    """Return a docstring's list of the model names that each backend answers to."""
    items = []
    for backend in all_backends():
        names = ", ".join(f'"{name}"' for name in backend.model_names)
        items += textwrap.wrap(f"- {names}: {backend.help}", _WIDTH, subsequent_indent="  ")
    return "\n".join(items)


def backend_option_entries() -> str:
    """Return the docstring entries of each backend's own options."""
    shared = TaggerOptions.names()
    entries = []
    for backend in all_backends():
        for declaration in backend.options_type.declarations():
            if declaration.name not in shared:
                entries.append(declaration.docstring_entry())
                entries.append(textwrap.indent(f"({backend.title} only.)", "    "))
    return "\n".join(entries)
