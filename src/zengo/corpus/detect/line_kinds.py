"""What each line of a column file is: a token, a comment, a mark or a header."""

import re
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.corpus.detect.comments import DOCUMENT_MARKER, has_comment_shape
from zengo.corpus.detect.profiles import SPAN_LABEL, has_alphanumeric
from zengo.corpus.detect.roles.assignment import Roles
from zengo.corpus.detect.sheet import Sheet
from zengo.corpus.io.fields import Lines
from zengo.corpus.io.source import Chunk
from zengo.corpus.read_options import ReadOptions
from zengo.spans.scheme import OUTSIDE

_HASHTAG = re.compile(r"#\w+")
#: What some taggers put between sentences, in place of a blank line.
_BREAK = re.compile(r"EOS|</?[A-Za-z][^<>]*>|<>")
#: If a greater share of the words than this are empty, the column is probably not the words'.
_MOST_EMPTY_TOKENS = 0.02
#: If this share of the sentences open with "#", those lines are comments whatever their shape.
_LEAST_COMMENTED_SHARE = 0.8


class ClassifiedLines(NamedTuple):
    """A chunk's lines, and the numbers of those of each kind."""

    lines: Lines
    tokens: Array
    headers: list[int]
    document_markers: list[int]
    breaks: list[int]
    comments: list[int]
    #: The rows that have the label O, and whose token was white space that has been trimmed.
    empty_tokens: list[int]


class LineClassifier:
    """Classifies the lines of each chunk of a file, by what the file's head showed."""

    def __init__(self, sheet: Sheet, roles: Roles, options: ReadOptions) -> None:
        self._dialect = sheet.dialect
        self._width = sheet.width
        self._header = sheet.header
        self._first_line = sheet.first_line
        self._header_line = sheet.header_line
        self._word_column = roles.word.number
        self._label_column = None if roles.label is None else roles.label.number
        self._has_spans = roles.label is not None and roles.label.has_span_labels
        self._labels = set(options.known_labels)
        if roles.label is not None:
            self._labels.update(roles.label.counts)
        # No row then starts with a token or a label, and so none with "#".
        starts_with_neither = self._word_column != 0 and self._label_column != 0
        self._rows_start_with_ids = starts_with_neither and not sheet.header
        self._skips_empty_tokens = roles.word.share_of({""}) < _MOST_EMPTY_TOKENS
        opening_hashes = sum(not self._has_label(row) for row in sheet.opening_hash_rows())
        sentence_count = sum(roles.word.opens_sentence)
        self._opens_with_comments = (
            opening_hashes > 1 and opening_hashes >= _LEAST_COMMENTED_SHARE * sentence_count
        )

    def is_label(self, value: str) -> bool:
        """Tell whether a value is a label that has been seen, or is spelt like those."""
        return value in self._labels or (self._has_spans and bool(SPAN_LABEL.fullmatch(value)))

    def classify(self, chunk: Chunk) -> ClassifiedLines:
        """Split a chunk's lines into fields. Each filled line that is nothing else is a token."""
        lines = Lines(chunk, self._dialect)
        is_token = lines.counts > 0
        headers = []
        if chunk.opens_file:
            is_token[: self._first_line] = False
            if self._header_line is not None:
                headers.append(self._header_line)
        if self._header:
            headers += self._repeated_headers(lines, np.flatnonzero(is_token))
        markers = []
        if DOCUMENT_MARKER.encode() in chunk.data:
            markers = self._document_markers(lines, np.flatnonzero(is_token))
        is_token[headers + markers] = False

        short_rows = np.flatnonzero(is_token & (lines.counts < self._width)).tolist()
        breaks = [line for line in short_rows if _BREAK.fullmatch(lines.text(line).strip())]
        is_token[breaks] = False
        self._mend(lines, [line for line in short_rows if is_token[line]])
        comments = self._comments(lines, is_token) if b"#" in chunk.data else []
        is_token[comments] = False
        empty_tokens = self._empty_tokens(lines, np.flatnonzero(is_token))
        is_token[empty_tokens] = False
        return ClassifiedLines(
            lines=lines,
            tokens=np.flatnonzero(is_token),
            headers=headers,
            document_markers=markers,
            breaks=breaks,
            comments=comments,
            empty_tokens=empty_tokens,
        )

    def _repeated_headers(self, lines: Lines, rows: Array) -> list[int]:
        """Return the rows that are the header again, as in files that were joined."""
        candidates = lines.where(rows, self._width - 1, lambda field: field == self._header[-1])
        numbered_rows = zip(candidates.tolist(), lines.rows(candidates), strict=True)
        return [line for line, fields in numbered_rows if fields == self._header]

    def _document_markers(self, lines: Lines, rows: Array) -> list[int]:
        """Return the rows that have the marker as their first field or as their word."""
        markers: set[int] = set()
        for column in {0, self._word_column}:
            marked = lines.where(rows, column, lambda field: field.startswith(DOCUMENT_MARKER))
            markers.update(marked.tolist())
        return sorted(markers)

    def _has_label(self, fields: list[str]) -> bool:
        column = self._label_column
        return column is not None and column < len(fields) and self.is_label(fields[column])

    def _mend(self, lines: Lines, short_rows: list[int]) -> None:
        """Read again the rows that were typed with spaces, and those whose token is a space."""
        mended = {}
        for line in short_rows:
            text = lines.text(line)
            fields = text.split()
            if self._dialect.separator == "\t":
                is_typed_row = self._has_label(fields) or "  " in text.strip()
                if len(fields) == self._width and is_typed_row:
                    mended[line] = fields
            elif text.startswith(" ") and self._width == 2 and self._has_label([" ", *fields]):
                mended[line] = [" ", *fields]
        lines.set_fields(mended)

    def _comments(self, lines: Lines, is_token: Array) -> list[int]:
        candidates = lines.starting_with("#")
        candidates = candidates[is_token[candidates]]
        if self._rows_start_with_ids:
            return list(candidates.tolist())
        if self._label_column is not None:  # Tweets have too many hashtags to judge one by one.
            full_rows = candidates[lines.counts[candidates] == self._width]
            labelled = lines.where(full_rows, self._label_column, self.is_label)
            candidates = np.setdiff1d(candidates, labelled, assume_unique=True)
        comments: list[int] = []
        for line, fields in zip(candidates.tolist(), lines.rows(candidates), strict=True):
            follows_comment = bool(comments) and comments[-1] == line - 1
            opens_sentence = line == 0 or not is_token[line - 1] or follows_comment
            if self._is_comment(lines.text(line), fields, opens_sentence):
                comments.append(line)
        return comments

    def _is_comment(self, text: str, fields: list[str], opens_sentence: bool) -> bool:
        """Tell a comment from a row whose token starts with "#"."""
        is_full = len(fields) == self._width
        is_plainly_comment = has_comment_shape(text) and " " in text.split("\t")[0]
        # "#Oslo B-LOC Q1" is a row with a field to spare, but "# O = outside" is not.
        if self._has_label(fields):
            return opens_sentence and is_plainly_comment
        if is_full and not is_plainly_comment and self._is_hashtag_row(fields):
            return False
        # "# 17" before every sentence, or "# sent_id = 17" before any.
        if opens_sentence and (self._opens_with_comments or is_plainly_comment):
            return True
        # "#a ?" has a label that is new. Among span labels, only a mark could be that.
        if is_full:
            label = "" if self._label_column is None else fields[self._label_column]
            return opens_sentence and self._has_spans and has_alphanumeric(label)
        if has_comment_shape(text) or text.startswith("# "):
            return True
        # "#Oslo" alone is a row that lacks its label, and is refused as one.
        return opens_sentence and not _HASHTAG.fullmatch(text.strip())

    def _is_hashtag_row(self, fields: list[str]) -> bool:
        """Tell whether a full row has a hashtag, with no label or a tag that only those get."""
        if not _HASHTAG.fullmatch(fields[0]):
            return False
        if self._label_column is None:
            return True
        return not self._has_spans and fields[self._label_column].isupper()

    def _empty_tokens(self, lines: Lines, rows: Array) -> list[int]:
        if self._label_column is None or not self._skips_empty_tokens:
            return []
        words = lines.field(rows, self._word_column)
        empty = rows[words.starts == words.ends]
        return list(lines.where(empty, self._label_column, lambda tag: tag == OUTSIDE).tolist())
