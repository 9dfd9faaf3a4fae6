"""Where the label is, in a file that has a text and its one label on each line."""

from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import SEPARATORS, dialect_with, fields_in
from zengo.corpus.detect.samples import spread_sample
from zengo.corpus.io.quoting import Dialect
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions

#: The share of the lines in which a layout must find a label.
_LEAST_LABELLED_SHARE = 0.8
#: Among so few lines, each may well have another label.
_FEW_LINES = 10


class LabelledText(NamedTuple):
    """One line, cut in two."""

    label: str
    text: str


class LineLayout(NamedTuple):
    """How a line is cut into its label and its text."""

    dialect: Dialect
    label_first: bool
    has_header: bool = False

    def split(self, line: str, fields: list[str] | None) -> LabelledText | None:
        """Return a line's label and text, or None if it has no label.

        Unless quoting gave just two `fields`, the text may hold the separator.
        """
        if fields is None or len(fields) != 2:
            fields = self._cut_beside_label(line)
            if fields is None:
                return None
        label, text = fields if self.label_first else reversed(fields)
        label = label.strip(" \t")
        return LabelledText(label, text.strip(" \t")) if label else None

    def _cut_beside_label(self, line: str) -> list[str] | None:
        separator = self.dialect.separator
        line = line.strip(" ")
        if self.label_first:
            before, cut, after = line.rstrip(" \t" + separator).partition(separator)
        else:
            before, cut, after = line.rstrip(" \t").rpartition(separator)
        return [before, after] if cut else None


#: A label after a space is not looked for: it could not be told from a last word.
_CANDIDATES = [
    *(LineLayout(Dialect(mark), first) for mark in SEPARATORS for first in (True, False)),
    LineLayout(Dialect(" "), label_first=True),
]


class _Trial(NamedTuple):
    """A layout, and the usable labels that it finds in a sample."""

    layout: LineLayout
    labels: list[str]


def line_layout(head: Head, options: ReadOptions) -> LineLayout | None:
    """Return the layout that gives the fewest different labels, or None if the texts have none."""
    lines = [line for line in head.text.split("\n") if line.strip(" " + SEPARATORS)]
    sample = [*lines[:1], *spread_sample(lines[1:])]
    trials = [_try(layout, sample, head, options) for layout in _CANDIDATES]
    fitting = [trial for trial in trials if trial is not None]
    if not fitting:
        return None
    layout, labels = min(fitting, key=lambda trial: len(set(trial.labels)))
    labels_recur = len(labels) < _FEW_LINES or 2 * len(set(labels)) <= len(labels)
    return layout if options.known_labels or labels_recur else None


def _try(layout: LineLayout, sample: list[str], head: Head, options: ReadOptions) -> _Trial | None:
    """Cut the sample by a layout. Return None if too few of its lines then have a label."""
    separator = layout.dialect.separator
    rows = [
        layout.split(line, None if separator == " " else fields_in(line, separator))
        for line in sample
    ]
    first_row = rows[0] if rows else None
    has_header = _is_header(first_row, [row.label for row in rows if row is not None])
    if has_header:
        rows = rows[1:]
    labels = [row.label for row in rows if row is not None]
    if options.known_labels and not options.known_label_names:
        labels = [label for label in labels if label in options.known_labels]
    if len(labels) <= _LEAST_LABELLED_SHARE * len(rows):
        return None
    if separator == "\t" and first_row is not None and "\t" in first_row.text:
        raise InputError(f"{head.name}: lines must have two fields, a label and a text")
    dialect = dialect_with(separator, head.text, sample)
    return _Trial(LineLayout(dialect, layout.label_first, has_header), labels)


def _is_header(first: LabelledText | None, labels: list[str]) -> bool:
    """Tell whether a first line has a label that no other has, and is worded as a header."""
    if first is None or len(labels) < 2 or first.label in labels[1:]:
        return False
    if names.CLASS.fullmatch(first.label):
        return True
    return " " not in first.text and len(labels) > _FEW_LINES
