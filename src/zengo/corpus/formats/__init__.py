"""The corpus formats, a file for each. Each can recognise and read itself, and some write too.

To add one, write a subclass of `base.Format` in a new file here, and give it a line in
`zengo.corpus.registry`. Options, help, `convert`, `check`, training and tagging then know of it.
"""

import re
from importlib import import_module

from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.registry import FORMATS, FormatEntry, entry_named


def load_format(entry: FormatEntry) -> type[Format]:
    """Import and return the class of a format in the registry."""
    module, _, class_name = entry.target.partition(":")
    format_class: type[Format] = getattr(import_module(module, __name__), class_name)
    return format_class


def format_of(head: Head, options: ReadOptions) -> type[Format]:
    """Return the format that the options name, or else the first that recognises the file."""
    if options.format == "auto":
        candidates = (entry for entry in FORMATS if _may_fit(entry, head))
    else:
        # A tool's export is still JSON, and is never to be read as if it had no skipped items.
        candidates = (entry for entry in FORMATS if entry.variety_of == options.format)
    for entry in candidates:
        format_class = load_format(entry)
        if format_class.recognises(head, options):
            return format_class
    # The last format recognises any file, so only one that was named comes this far.
    return load_format(entry_named(options.format))


def _may_fit(entry: FormatEntry, head: Head) -> bool:
    """Tell whether it is worth importing a format, to ask it about this file."""
    if not entry.suffixes and entry.clue is None:
        return True
    if head.has_suffix(*entry.suffixes):
        return True
    return entry.clue is not None and re.search(entry.clue, head.text) is not None
