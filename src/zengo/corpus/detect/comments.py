"""The shapes of the lines that stand among sentences: comments and the marks of documents.

Two guesses ask what a comment looks like, and a mistake costs each something else, so each has its
own pattern. Taking a row for a comment loses a token, while taking a text for a preamble only keeps
a pipe's writer waiting.
"""

import re

from zengo.corpus.io.source import Head

DOCUMENT_MARKER = "-DOCSTART-"
#: What a comment has and a row of a column file does not, as in "# id = 1" and "#Text=Anna sleeps".
#: "# note: O" and "# newdoc" are not among them, since they may be rows whose token is "#".
_COMMENT = re.compile(r"#+ ?[\w.-]+( [\w.-]+)? ?=|# ?(id|newdoc|newpar|begin|end)\b.* ")
#: What may open a file, and shows nothing of its format. It needs a space after the "#", since
#: "#win=fun" may be a text that is waiting for its labels.
_PREAMBLE = re.compile(rf"{DOCUMENT_MARKER}|# +(new(doc|par)\b|[\w.-]+ *[=:])")


def has_comment_shape(line: str) -> bool:
    """Tell whether a line of a column file opens as only a comment does."""
    return _COMMENT.match(line) is not None


def has_only_preamble(head: Head) -> bool:
    """Tell whether a head has nothing yet but blank lines, comments and document markers."""
    lines = (line.strip() for line in head.text.split("\n"))
    return all(_PREAMBLE.match(line) for line in lines if line)
