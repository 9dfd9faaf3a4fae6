"""The confusion matrix."""

import numpy as np

from zengo.base.arrays import Array
from zengo.tasks.diagnosis.error_analysis import ErrorAnalysis
from zengo.tasks.diagnosis.html.markup import heading_cell, html_table

#: A larger matrix does not fit the page.
_MOST_TYPES = 30
#: Once the columns' names have this many characters in all, they are set upright to save width.
_MOST_HEADING_CHARACTERS = 36
_CORRECT_RGB = "40,120,190"
_CONFUSED_RGB = "215,70,40"
#: The shade of a cell that has all of its row. Black text is still easy to read on it.
_GREATEST_OPACITY = 0.55


def confusion_section(analysis: ErrorAnalysis, has_spans: bool) -> str:
    """Return the matrix of the commonest types, with a note on how to read it."""
    matrix = analysis.confusion_matrix()
    names = [*analysis.types, "(none)"]
    occurrences = (matrix.sum(axis=0) + matrix.sum(axis=1))[:-1]
    commonest = np.argsort(-occurrences, kind="stable")[: np.count_nonzero(occurrences)].tolist()
    shown = sorted(commonest[:_MOST_TYPES], key=lambda index: names[index])

    note = "Rows are true, and columns predicted."
    if has_spans:
        shown.append(len(analysis.types))
        note += " (none) means that no span has the same ends."
    if len(commonest) > _MOST_TYPES:
        note += f" Only the {_MOST_TYPES} commonest labels are shown."

    rows = []
    for gold in shown:
        cells = "".join(_cell(matrix, gold, predicted) for predicted in shown)
        rows.append(f"<tr>{heading_cell(names[gold])}{cells}</tr>")
    headings = [names[index] for index in shown]
    is_wide = sum(map(len, headings)) > _MOST_HEADING_CHARACTERS
    table = html_table(["", *headings], rows, "matrix upright" if is_wide else "matrix")
    return f'<p>{note}</p><div class="wide">{table}</div>'


def _cell(matrix: Array, gold: int, predicted: int) -> str:
    count = matrix[gold, predicted]
    colour = _CORRECT_RGB if gold == predicted else _CONFUSED_RGB
    share_of_row = count / max(matrix[gold].sum(), 1)
    opacity = _GREATEST_OPACITY * np.sqrt(share_of_row)  # The root keeps small shares visible.
    return f'<td style="background:rgba({colour},{opacity:.2f})">{count or ""}</td>'
