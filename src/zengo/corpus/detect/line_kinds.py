"""What each line of a column file is: a token, a comment, a mark or a header."""

import re
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.corpus.detect.profiles import SPAN_LABEL
from zengo.corpus.detect.roles import Roles
from zengo.corpus.detect.sheet import DOCUMENT_MARKER, Grid
from zengo.corpus.io.fields import Lines, rows_where
from zengo.corpus.io.source import Chunk
from zengo.corpus.read_options import ReadOptions
from zengo.spans.scheme import OUTSIDE

#: Shapes that a comment has and a token does not, such as "# id = 1" and "#Text=Anna sleeps".
_COMMENT = re.compile(r"#+ ?[\w.-]+( [\w.-]+)? ?=|# ?(id|newdoc|newpar|begin|end)\b.* ")
_HASHTAG = re.compile(r"#\w+")
#: What some taggers put between sentences, in place of a blank line.
_BREAK = re.compile(r"EOS|</?[A-Za-z][^<>]*>|<>")
#: If more of the words than this are empty, the column is probably not the words'.
_MOST_EMPTY_TOKENS = 0.02


class SortedLines(NamedTuple):
    """A chunk's lines, by what they are."""

    lines: Lines
    tokens: Array
    headers: list[int]
    document_markers: list[int]
    breaks: list[int]
    comments: list[int]
    #: The rows that have the label O, and whose token was white space that has been trimmed.
    empty: list[int]


class LineSorter:
    """Sorts the lines of each chunk of a file, by what the file's head showed."""

    def __init__(self, grid: Grid, roles: Roles, options: ReadOptions) -> None:
        self._dialect = grid.dialect
        self._width = grid.width
        self._names = grid.names
        self._first_line = grid.first_line
        self._header_line = grid.header_line
        self._word = roles.word.number
        self._label = None if roles.label is None else roles.label.number
        self._has_spans = roles.label is not None and roles.label.has_span_labels
        self._labels = {*options.known_labels, *(roles.label.counts if roles.label else ())}
        # No row then starts with a token or a label, and so none with "#".
        self._starts_with_ids = self._word > 0 and not grid.names and self._label != 0
        self._skips_empty_tokens = roles.word.share_of({""}) < _MOST_EMPTY_TOKENS
        # If nearly every sentence opens with "#", those lines are comments whatever their shape.
        unlabelled = [row for row in grid.opening_hashes() if not self._has_label(row)]
        self._opens_with_comments = len(unlabelled) >= max(0.8 * sum(roles.word.opens), 2)

    def is_label(self, value: str) -> bool:
        return value in self._labels or (self._has_spans and bool(SPAN_LABEL.fullmatch(value)))

    def sort(self, chunk: Chunk) -> SortedLines:
        lines = Lines(chunk, self._dialect)
        is_token = lines.counts > 0
        headers, markers = [], []
        if chunk.opens_file:
            is_token[: self._first_line] = False
            headers = [] if self._header_line is None else [self._header_line]
        if self._names:  # Files that were joined have the header again.
            again = rows_where(
                lines, np.flatnonzero(is_token), self._width - 1, self._names[-1].__eq__
            )
            headers += [
                n for n, row in zip(again, lines.rows(again), strict=True) if row == self._names
            ]
        if DOCUMENT_MARKER.encode() in chunk.data:
            rows = np.flatnonzero(is_token)
            found = (rows_where(lines, rows, n, _is_document_marker) for n in {0, self._word})
            markers = np.unique(np.concatenate([*found])).tolist()
        is_token[headers + markers] = False

        short = np.flatnonzero(is_token & (lines.counts < self._width)).tolist()
        breaks = [line for line in short if _BREAK.fullmatch(lines.text(line).strip())]
        is_token[breaks] = False
        self._mend(lines, [line for line in short if is_token[line]])
        comments = self._comments(lines, is_token) if b"#" in chunk.data else []
        is_token[comments] = False
        empty = self._empty_rows(lines, np.flatnonzero(is_token))
        is_token[empty] = False
        return SortedLines(
            lines, np.flatnonzero(is_token), headers, markers, breaks, comments, empty
        )

    def _has_label(self, fields: list[str]) -> bool:
        label = self._label
        return label is not None and label < len(fields) and self.is_label(fields[label])

    def _mend(self, lines: Lines, short: list[int]) -> None:
        """Read again the rows that were typed with spaces, and those whose token is a space."""
        mended = {}
        for line in short:
            text = lines.text(line)
            fields = text.split()
            if self._dialect.separator != "\t":
                if text.startswith(" ") and self._width == 2 and self._has_label([" ", *fields]):
                    mended[line] = [" ", *fields]
            elif len(fields) == self._width and (self._has_label(fields) or "  " in text.strip()):
                mended[line] = fields
        lines.set_fields(mended)

    def _comments(self, lines: Lines, is_token: Array) -> list[int]:
        candidates = lines.starting_with("#")
        candidates = candidates[is_token[candidates]]
        if self._starts_with_ids:
            return list(candidates.tolist())
        if self._label is not None:  # Tweets have too many hashtags to judge them one by one.
            full = candidates[lines.counts[candidates] == self._width]
            labelled = rows_where(lines, full, self._label, self.is_label)
            candidates = np.setdiff1d(candidates, labelled, assume_unique=True)
        comments: list[int] = []
        for line, row in zip(candidates.tolist(), lines.rows(candidates), strict=True):
            opens = line == 0 or not is_token[line - 1] or comments[-1:] == [line - 1]
            if self._is_comment(lines.text(line), row, opens):
                comments.append(line)
        return comments

    def _is_comment(self, text: str, fields: list[str], opens_sentence: bool) -> bool:
        """Tell a comment from a row whose token starts with "#"."""
        is_full = len(fields) == self._width
        has_comments_shape = bool(_COMMENT.match(text)) and " " in text.split("\t")[0]
        # "#Oslo B-LOC Q1" is a row with a field to spare, but "# O = outside" is not.
        if self._has_label(fields):
            return opens_sentence and has_comments_shape
        if is_full and not has_comments_shape and self._is_hashtag_row(fields):
            return False
        # "# 17" before every sentence, or "# sent_id = 17" before any.
        if opens_sentence and (self._opens_with_comments or has_comments_shape):
            return True
        # "#a ?" has a label that is new. Among span labels, only a mark could be that.
        if is_full:
            label = "" if self._label is None else fields[self._label]
            return opens_sentence and self._has_spans and any(map(str.isalnum, label))
        # "#Oslo" alone is a row that lacks its label, and is refused as one.
        is_hashtag = _HASHTAG.fullmatch(text.strip()) is not None
        return (
            bool(_COMMENT.match(text))
            or text.startswith("# ")
            or (opens_sentence and not is_hashtag)
        )

    def _is_hashtag_row(self, fields: list[str]) -> bool:
        """Tell whether a full row has a hashtag, with no label or a tag that only those get."""
        if not _HASHTAG.fullmatch(fields[0]):
            return False
        return self._label is None or (not self._has_spans and fields[self._label].isupper())

    def _empty_rows(self, lines: Lines, tokens: Array) -> list[int]:
        if self._label is None or not self._skips_empty_tokens:
            return []
        words = lines.field(tokens, self._word)
        empty = tokens[words.starts == words.ends]
        return [int(line) for line in rows_where(lines, empty, self._label, OUTSIDE.__eq__)]


def _is_document_marker(field: str) -> bool:
    return field.startswith(DOCUMENT_MARKER)
