"""The table of scores and their intervals."""

import numpy as np

from zengo.tasks.diagnosis.error_analysis import ErrorAnalysis, ScoreIntervals
from zengo.tasks.diagnosis.html.markup import heading_cell, html_table


def score_table(analysis: ErrorAnalysis) -> str:
    """Return a table with a row for each type that occurs, and one for all types."""
    intervals = analysis.score_intervals()
    gold_types = analysis.all_gold.type_ids
    supports = np.bincount(gold_types, minlength=len(analysis.types))
    occurring = np.union1d(gold_types, analysis.predicted.type_ids).tolist()

    rows = []
    for index in sorted(occurring, key=lambda index: analysis.types[index]):
        cells = _score_cells(intervals, index)
        rows.append(_row(analysis.types[index], cells, supports[index]))
    total_cells = _score_cells(intervals, row=-1)
    rows.append(_row("all", total_cells, len(gold_types), css_class="total"))
    return html_table(("label", "precision", "recall", "F1", "support"), rows)


def _score_cells(intervals: ScoreIntervals, row: int) -> str:
    scores = zip(intervals.value[row], intervals.low[row], intervals.high[row], strict=True)
    return "".join(
        f"<td>{100 * value:.1f} <small>{100 * low:.1f}–{100 * high:.1f}</small></td>"
        for value, low, high in scores
    )


def _row(name: str, cells: str, support: int, css_class: str = "") -> str:
    return f'<tr class="{css_class}">{heading_cell(name)}{cells}<td>{support:,}</td></tr>'
