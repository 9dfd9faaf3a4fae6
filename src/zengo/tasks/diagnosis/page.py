"""One page with no script and no outside resource. Every name and token goes through `_text`."""

import html
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files

import numpy as np

from zengo.base.arrays import locate
from zengo.base.strings import Strings
from zengo.base.writing import FileKind, FilePath, first_bytes
from zengo.spans.scheme import Spans
from zengo.tasks.diagnosis.findings import RESAMPLES, Findings

_MOST_ERRORS, _MOST_CONFUSED, _CONTEXT, _LONGEST_TOKEN = 30, 30, 12, 400
_OPENING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


def _is_report(path: FilePath) -> bool:
    return first_bytes(path, len(_OPENING)) == _OPENING.encode()


REPORT = FileKind("report", "zengo report", _is_report)


def report_page(
    title: str, findings: Findings, words: Strings, place: Callable[[int], str], spans: bool
) -> str:
    style = files("zengo.tasks.diagnosis").joinpath("style.css").read_text("utf-8")
    return f"""{_OPENING}<title>{_text(title)}</title><style>{style}</style>
<h1>{_text(title)}</h1>
<p>{len(findings.bounds) - 1:,} sentences, {findings.bounds[-1]:,} tokens</p>
<h2>Scores</h2>
<p>In percent, with 95% intervals from {RESAMPLES:,} resamplings of the sentences.</p>
<div class="wide">{_scores(findings)}</div>
<div class="pair"><section><h2>Confusions</h2>{_confusions(findings, spans)}</section>
<section><h2>Calibration</h2>{_calibration(findings, "span" if spans else "label")}</section></div>
<h2>{"The first" if findings.chances is None else "The most confident"} errors</h2>
<ol>{"".join(_errors(findings, words, place, spans))}</ol>
</html>
"""


def _text(text: str) -> str:
    """Control codes and lone surrogates are shown by their escapes."""
    shown = (ascii(x)[1:-1] if unicodedata.category(x) in ("Cc", "Cs") else x for x in text)
    return html.escape("".join(shown))


def _title(name: str) -> str:
    return f"<th><bdi>{_text(name)}</bdi></th>"


def _table(titles: Iterable[str], rows: Iterable[str], look: str = "") -> str:
    head = f"<thead><tr>{''.join(map(_title, titles))}</tr></thead>"
    return f'<table class="{look}">{head}<tbody>{"".join(rows)}</tbody></table>'


def _scores(findings: Findings) -> str:
    scores, size = 100 * findings.scores(), len(findings.types)
    true = findings.every_true.kinds
    support = [*np.bincount(true, minlength=size).tolist(), len(true)]
    used = np.union1d(true, findings.found.kinds).tolist()

    def row(kind: int) -> str:
        cells = "".join(
            f"<td>{x:.1f} <small>{low:.1f}–{high:.1f}</small></td>" for x, low, high in scores[kind]
        )
        name, look = ("all", "total") if kind == size else (findings.types[kind], "")
        return f'<tr class="{look}">{_title(name)}{cells}<td>{support[kind]:,}</td></tr>'

    rows = map(row, [*sorted(used, key=findings.types.__getitem__), size])
    return _table(("label", "precision", "recall", "F1", "support"), rows)


def _confusions(findings: Findings, spans: bool) -> str:
    table, names = findings.confusions(), [*findings.types, "(none)"]
    totals = (table.sum(axis=0) + table.sum(axis=1))[:-1]
    common = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    shown, note = sorted(common[:_MOST_CONFUSED], key=names.__getitem__), ""
    if spans:
        shown.append(len(findings.types))
        note += " (none) means that no span has the same ends."
    if len(common) > _MOST_CONFUSED:
        note += f" Only the {_MOST_CONFUSED} commonest labels are shown."

    def cell(true: int, found: int) -> str:
        colour, count = "40,120,190" if true == found else "215,70,40", table[true, found]
        depth = 0.55 * np.sqrt(count / max(table[true].sum(), 1))
        return f'<td style="background:rgba({colour},{depth:.2f})">{count or ""}</td>'

    rows = (f"<tr>{_title(names[x])}{''.join(cell(x, y) for y in shown)}</tr>" for x in shown)
    look = "matrix upright" if sum(len(names[x]) for x in shown) > 36 else "matrix"
    matrix = _table(["", *(names[x] for x in shown)], rows, look)
    return f'<p>Rows are true, and columns predicted.{note}</p><div class="wide">{matrix}</div>'


def _calibration(findings: Findings, item: str) -> str:
    if not (bins := findings.calibration()):
        return f"<p>There is no predicted {item} with a probability.</p>"
    total = sum(each.size for each in bins)
    gap = sum(each.size * abs(each.confidence - each.accuracy) for each in bins) / total
    points = [(50 + 280 * each.confidence, 210 - 200 * each.accuracy) for each in bins]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    ticks = "".join(
        f'<text x="{50 + 280 * x:.0f}" y="226" text-anchor="middle">{x:g}</text>'
        f'<text x="44" y="{214 - 200 * x:.0f}" text-anchor="end">{x:g}</text>'
        for x in (0, 0.25, 0.5, 0.75, 1)
    )
    dots = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{2.5 + 7 * (each.size / total) ** 0.5:.1f}">'
        f"<title>{each.accuracy:.0%} of {each.size:,} are right</title></circle>"
        for (x, y), each in zip(points, bins, strict=True)
    )
    return f"""<p>How often a predicted {item} is right, by its probability.
The mean gap is {gap:.3f}.</p>
<svg viewBox="0 0 345 246" width="380" role="img" aria-label="calibration plot">
<path d="M50 10V210H330M50 210L330 10" fill="none" stroke="#b9c3cd"/>{ticks}
<polyline points="{line}" fill="none" stroke="#2878be"/><g fill="#2878be">{dots}</g>
<text x="190" y="243" text-anchor="middle">probability</text>
<text transform="translate(11 110) rotate(-90)" text-anchor="middle">share right</text></svg>"""


def _errors(
    findings: Findings, words: Strings, place: Callable[[int], str], spans: bool
) -> Iterator[str]:
    sides = ("predicted", findings.found, "wrong"), ("true", findings.true, "true")
    for error in findings.errors(_MOST_ERRORS).tolist():
        focus = range(findings.found.starts[error], findings.found.ends[error])
        sentence = locate(findings.bounds, focus.start)[0]
        low, high = findings.bounds[sentence : sentence + 2].tolist()
        shown = range(max(low, focus.start - _CONTEXT), min(high, focus.stop + _CONTEXT))
        before, after = "… " * (shown.start > low), " …" * (shown.stop < high)
        chance = "" if findings.chances is None else f"probability {findings.chances[error]:.4f}, "
        yield f"<li><p>{chance}{_text(place(focus.start))}</p>"
        for name, own, look in sides:
            marked = _marked(findings.types, own, words, shown, focus, look, spans)
            yield f"<div><small>{name}</small> <bdi>{before}{marked}{after}</bdi></div>"
        yield "</li>"


def _marked(
    types: list[str], own: Spans, words: Strings, shown: range, focus: range, look: str, every: bool
) -> str:
    """The tokens shown, with the spans in focus coloured; and with `every`, the others in grey."""
    parts = {token: _text(words.text(token)[:_LONGEST_TOKEN]) for token in shown}
    first, last = own.ends.searchsorted(shown.start, "right"), own.starts.searchsorted(shown.stop)
    for n in range(first, last):
        start, end = max(own.starts[n], shown.start), min(own.ends[n], shown.stop)
        if (near := start < focus.stop and end > focus.start) or every:
            parts[start] = f'<mark class="{look if near else ""}">{parts[start]}'
            parts[end - 1] += f"<small>{_text(types[own.kinds[n]])}</small></mark>"
    return " ".join(parts.values())
