"""The whole page, and how a file that holds one is recognised."""

from collections.abc import Callable
from importlib.resources import files

from zengo.base.strings import Strings
from zengo.base.writing import FileKind, FilePath, first_bytes
from zengo.tasks.diagnosis.error_analysis import BOOTSTRAP_SAMPLES, ErrorAnalysis
from zengo.tasks.diagnosis.html.calibration import calibration_section
from zengo.tasks.diagnosis.html.confusions import confusion_section
from zengo.tasks.diagnosis.html.errors import ErrorList
from zengo.tasks.diagnosis.html.markup import escaped
from zengo.tasks.diagnosis.html.scores import score_table

#: Only a file that opens with exactly these lines may be replaced by a new report.
_OPENING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


def _is_report(path: FilePath) -> bool:
    return first_bytes(path, len(_OPENING)) == _OPENING.encode()


REPORT = FileKind("report", "zengo report", _is_report)


def report_page(
    title: str,
    analysis: ErrorAnalysis,
    tokens: Strings,
    place: Callable[[int], str],
    has_spans: bool,
) -> str:
    """Return the page. `place` gives the file and line of a token."""
    style = files("zengo.tasks.diagnosis.html").joinpath("style.css").read_text("utf-8")
    which_errors = "The first" if analysis.probabilities is None else "The most confident"
    return f"""{_OPENING}<title>{escaped(title)}</title><style>{style}</style>
<h1>{escaped(title)}</h1>
<p>{len(analysis.bounds) - 1:,} sentences, {analysis.bounds[-1]:,} tokens</p>
<h2>Scores</h2>
<p>In percent, with 95% intervals from {BOOTSTRAP_SAMPLES:,} resamplings of the sentences.</p>
<div class="wide">{score_table(analysis)}</div>
<div class="pair"><section><h2>Confusions</h2>{confusion_section(analysis, has_spans)}</section>
<section><h2>Calibration</h2>{calibration_section(analysis, has_spans)}</section></div>
<h2>{which_errors} errors</h2>
<ol>{ErrorList(analysis, tokens, place, has_spans).items()}</ol>
</html>
"""
