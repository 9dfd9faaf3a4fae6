"""Pictures of what networks do. Each function gives a Matplotlib figure, or draws on its axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.extras import require_extra

require_extra("matplotlib", "plot", "drawing")

from matplotlib import font_manager  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

if TYPE_CHECKING:
    from zengo.tasks.generation.conditional import Attention

_JAPANESE_FONTS = (
    "Noto Sans CJK JP",
    "IPAexGothic",
    "IPAGothic",
    "Hiragino Sans",
    "Yu Gothic",
    "Meiryo",
)
_PANELS_A_ROW = 6


def attention(seen: "Attention") -> Figure:
    """A translation's weights as a table; or for a caption, the image lit where the model looked
    for each word."""
    if seen.weights.ndim == 3:
        return _gaze(seen)
    figure = Figure((1.5 + 0.35 * len(seen.source), 1.5 + 0.3 * len(seen.tokens)), layout="tight")
    axes = figure.subplots()
    axes.imshow(seen.weights, cmap="Blues", vmin=0, vmax=1)
    source = ["(end)" if token == "\n" else token for token in seen.source]
    axes.set_xticks(range(len(source)), source, rotation=90, **_as_text())
    axes.set_yticks(range(len(seen.tokens)), seen.tokens, **_as_text())
    axes.xaxis.tick_top()
    return figure


def trajectory(path: Array, tokens: Sequence[str], axes: Any = None, colour: str = "C0") -> Any:
    """One of `zengo.trajectories`' paths along its first two columns, each point with its token."""
    axes = Figure(layout="tight").subplots() if axes is None else axes
    axes.plot(*path[:, :2].T, "o", color=colour, markersize=4)
    arrow = {"arrowstyle": "->", "color": colour, "alpha": 0.6}
    for step, (point, token) in enumerate(zip(path[:, :2], tokens, strict=True)):
        axes.annotate(
            token, point, (4, 4), textcoords="offset points", color=colour, size=9, **_as_text()
        )
        if step:
            axes.annotate("", point, path[step - 1, :2], arrowprops=arrow)
    return axes.figure


def _gaze(seen: "Attention") -> Figure:
    rows, columns = len(seen.tokens) // _PANELS_A_ROW + 1, min(len(seen.tokens) + 1, _PANELS_A_ROW)
    figure, frame = Figure((1.6 * columns, 1.75 * rows), layout="tight"), (0, 1, 0, 1)
    for panel, axes in enumerate(figure.subplots(rows, columns, squeeze=False).flat):
        axes.set_axis_off()
        if panel <= len(seen.tokens) and seen.source is not None:
            axes.imshow(seen.source, extent=frame)
        if 0 < panel <= len(seen.tokens):
            weights = seen.weights[panel - 1]
            shade = np.zeros((*weights.shape, 4))
            shade[..., 3] = 0.85 * (1 - weights / weights.max())
            axes.imshow(shade, extent=frame, interpolation="bicubic")
            axes.set_title(seen.tokens[panel - 1], size=10, **_as_text())
    return figure


def _as_text() -> dict[str, Any]:
    """Tokens are never read as mathematics, and may be Japanese."""
    installed = set(font_manager.get_font_names())
    return {
        "parse_math": False,
        "family": ["DejaVu Sans", *(x for x in _JAPANESE_FONTS if x in installed)],
    }
