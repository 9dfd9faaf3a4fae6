"""Pictures of what networks do, as Matplotlib figures. This module needs the `plot` extra."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, cast

import numpy as np

from zengo.base.arrays import Array
from zengo.base.imports import require_extra

require_extra("matplotlib", "plot", "drawing")

from matplotlib import font_manager  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

__all__ = ["attention", "trajectory"]

_JAPANESE_FONTS = (
    "Noto Sans CJK JP",
    "IPAexGothic",
    "IPAGothic",
    "Hiragino Sans",
    "Yu Gothic",
    "Meiryo",
)

# Sizes are in inches.
_TABLE_MARGIN = 1.5
_COLUMN_WIDTH = 0.35
_ROW_HEIGHT = 0.3
_PANEL_WIDTH = 1.6
_PANEL_HEIGHT = 1.75
_PANELS_PER_ROW = 6

#: An image and its weights are both stretched over this square, whatever their own sizes.
_UNIT_SQUARE = 0, 1, 0, 1
#: The opacity of the black that covers a cell with no weight.
_DARKEST_SHADE = 0.85
#: How far a token is written from its point, in typographic points.
_LABEL_OFFSET = 4, 4


class _Attention(Protocol):
    """The fields of what a translator's or a captioner's `attention` returns."""

    @property
    def tokens(self) -> list[str]: ...

    @property
    def weights(self) -> Array: ...

    @property
    def source(self) -> Any: ...


def attention(seen: _Attention) -> Figure:
    """Draw where a translator or a captioner looked for each token of its output.

    A translation's weights are drawn as a table. For a caption there is a panel for each word, in
    which the image is lit where the model looked. Japanese tokens need a Japanese font installed.

    Parameters
    ----------
    seen : Attention
        What `Translator.attention` or `Captioner.attention` returned.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.

    Examples
    --------
    >>> import zengo
    >>> translator = zengo.Translator(hidden=8, embedding=8, epochs=1).fit([("a b", "B A")])
    >>> figure = zengo.plot.attention(translator.attention("a b"))
    >>> figure.savefig("attention.png")
    """
    is_over_an_image = seen.weights.ndim == 3
    return _image_panels(seen) if is_over_an_image else _weight_table(seen)


def trajectory(
    path: Array, tokens: Sequence[str], axes: Axes | None = None, colour: str = "C0"
) -> Figure:
    """Draw the path of a network's hidden state, with each token beside the point that it led to.

    Parameters
    ----------
    path : ndarray of shape (n_tokens, n_components)
        One of the paths that `zengo.trajectories` gave. Its first two columns are drawn.
    tokens : sequence of str
        The token of each point.
    axes : matplotlib.axes.Axes, default=None
        The axes to draw on, which several paths may share. By default, those of a new figure.
    colour : str, default="C0"
        Any colour that Matplotlib knows.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.

    Examples
    --------
    >>> import numpy as np
    >>> import zengo
    >>> path = np.array([[0.0, 0.0], [1.0, 0.5], [0.5, 1.0]])
    >>> figure = zengo.plot.trajectory(path, ["the", "cat", "sleeps"])
    >>> figure.savefig("trajectory.png")
    """
    if axes is None:
        axes = Figure(layout="tight").subplots()
    points = path[:, :2]
    axes.plot(points[:, 0], points[:, 1], "o", color=colour, markersize=4)
    label_style = _token_style()
    label_style.update(textcoords="offset points", color=colour, size=9)
    arrow_style = {"arrowstyle": "->", "color": colour, "alpha": 0.6}
    for step, (point, token) in enumerate(zip(points, tokens, strict=True)):
        axes.annotate(token, xy=point, xytext=_LABEL_OFFSET, **label_style)
        if step > 0:
            axes.annotate("", xy=point, xytext=points[step - 1], arrowprops=arrow_style)
    return cast(Figure, axes.figure)


def _weight_table(seen: _Attention) -> Figure:
    """Return a table with a column for each token of the source, and a row for each one written."""
    width = _TABLE_MARGIN + _COLUMN_WIDTH * len(seen.source)
    height = _TABLE_MARGIN + _ROW_HEIGHT * len(seen.tokens)
    figure = Figure((width, height), layout="tight")
    axes = figure.subplots()
    axes.imshow(seen.weights, cmap="Blues", vmin=0, vmax=1)
    headings = ["(end)" if token == "\n" else token for token in seen.source]
    axes.set_xticks(range(len(headings)), headings, rotation=90, **_token_style())
    axes.set_yticks(range(len(seen.tokens)), seen.tokens, **_token_style())
    axes.xaxis.tick_top()
    return figure


def _image_panels(seen: _Attention) -> Figure:
    """Return a panel with the plain image, followed by one for each token."""
    n_panels = 1 + len(seen.tokens)
    n_rows = math.ceil(n_panels / _PANELS_PER_ROW)
    n_columns = min(n_panels, _PANELS_PER_ROW)
    figure = Figure((_PANEL_WIDTH * n_columns, _PANEL_HEIGHT * n_rows), layout="tight")
    grid = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    for axes in grid:
        axes.set_axis_off()
    panels = grid[:n_panels]
    if seen.source is not None:
        for axes in panels:
            axes.imshow(seen.source, extent=_UNIT_SQUARE)
    for axes, token, weights in zip(panels[1:], seen.tokens, seen.weights, strict=True):
        axes.imshow(_shade(weights), extent=_UNIT_SQUARE, interpolation="bicubic")
        axes.set_title(token, size=10, **_token_style())
    return figure


def _shade(weights: Array) -> Array:
    """Return a black RGBA image that is clear where the weight is greatest."""
    opacity = _DARKEST_SHADE * (1 - weights / weights.max())
    black = np.zeros((*weights.shape, 3))
    return np.dstack([black, opacity])


def _token_style() -> dict[str, Any]:
    """Return the style of a token's text, which is never mathematics and may be Japanese."""
    installed = set(font_manager.get_font_names())
    japanese_fonts = [font for font in _JAPANESE_FONTS if font in installed]
    return {"parse_math": False, "family": ["DejaVu Sans", *japanese_fonts]}
