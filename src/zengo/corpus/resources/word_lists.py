"""Reading a list of words, with one on each line."""

import re

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source

#: Many lists go on with a count or a part of speech, after a tab, a comma or a space.
_OTHER_FIELDS = re.compile(r"\t|(?<=\D)[ ,]\d+(?:[ ,]|$)")


def read_words(path: FilePath, encoding: Encoding) -> list[str]:
    """Return the first field of each line that has one."""
    with Source(path, encoding) as source:
        lines = (line.strip() for _, line in source.lines())
        words = [_OTHER_FIELDS.split(line, maxsplit=1)[0] for line in lines if line]
    if not words:
        raise InputError(f"{source.name}: the list has no words")
    return words
