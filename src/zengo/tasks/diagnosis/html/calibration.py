"""The reliability diagram: how often predictions are right, against their probability."""

from zengo.tasks.diagnosis.error_analysis import CalibrationBin, ErrorAnalysis

# The plotting area, in the units of the SVG's view box, where y runs downwards.
_LEFT = 50
_WIDTH = 280
_BOTTOM = 210
_HEIGHT = 200
_TICKS = (0, 0.25, 0.5, 0.75, 1)
#: A dot's radius is the least one, and more of the extra one the more predictions its bin has.
_LEAST_RADIUS = 2.5
_EXTRA_RADIUS = 7


def calibration_section(analysis: ErrorAnalysis, has_spans: bool) -> str:
    """Return the diagram, with the expected calibration error."""
    unit = "span" if has_spans else "label"
    bins = analysis.calibration()
    if not bins:
        return f"<p>There is no predicted {unit} with a probability.</p>"
    total = sum(each.size for each in bins)
    mean_gap = sum(each.size * abs(each.mean_probability - each.accuracy) for each in bins) / total
    ticks = "".join(map(_tick_labels, _TICKS))
    line = " ".join(f"{_x(each.mean_probability):.1f},{_y(each.accuracy):.1f}" for each in bins)
    dots = "".join(_dot(each, total) for each in bins)
    axes = f"M{_x(0)} {_y(1)}V{_y(0)}H{_x(1)}"
    diagonal = f"M{_x(0)} {_y(0)}L{_x(1)} {_y(1)}"
    return f"""<p>How often a predicted {unit} is right, by its probability.
The mean gap is {mean_gap:.3f}.</p>
<svg viewBox="0 0 345 246" width="380" role="img" aria-label="calibration plot">
<path d="{axes}{diagonal}" fill="none" stroke="#b9c3cd"/>{ticks}
<polyline points="{line}" fill="none" stroke="#2878be"/><g fill="#2878be">{dots}</g>
<text x="190" y="243" text-anchor="middle">probability</text>
<text transform="translate(11 110) rotate(-90)" text-anchor="middle">share right</text></svg>"""


def _x(probability: float) -> float:
    return _LEFT + _WIDTH * probability


def _y(accuracy: float) -> float:
    return _BOTTOM - _HEIGHT * accuracy


def _tick_labels(value: float) -> str:
    """Return a value's label under the horizontal axis, and its label beside the vertical one."""
    under = f'<text x="{_x(value):.0f}" y="{_BOTTOM + 16}" text-anchor="middle">{value:g}</text>'
    beside = f'<text x="{_LEFT - 6}" y="{_y(value) + 4:.0f}" text-anchor="end">{value:g}</text>'
    return under + beside


def _dot(each: CalibrationBin, total: int) -> str:
    radius = _LEAST_RADIUS + _EXTRA_RADIUS * (each.size / total) ** 0.5
    centre = f'cx="{_x(each.mean_probability):.1f}" cy="{_y(each.accuracy):.1f}"'
    tooltip = f"<title>{each.accuracy:.0%} of {each.size:,} are right</title>"
    return f'<circle {centre} r="{radius:.1f}">{tooltip}</circle>'
