"""What a model says about itself, which `zengo inspect` prints."""

from collections.abc import Mapping
from typing import Any, NamedTuple

#: The entries of a summary that training chooses, in the order in which they are shown.
_NUMERIC_SETTINGS = "c1", "c2", "margin", "best_epoch", "iterations", "temperature", "threshold"


class DescriptionTable(NamedTuple):
    """A list of a model's weights.

    Attributes
    ----------
    title : str
        What the table lists, such as "Heaviest features".
    headings : tuple of str
        The name of each column.
    rows : list of tuple
        A number or a string for each column.

    Examples
    --------
    >>> from zengo import Tagger
    >>> tagger = Tagger().fit([["a", "b"]] * 9, [["X", "Y"]] * 9)
    >>> features, transitions = tagger.describe(top=3).tables
    >>> features.headings, len(features.rows)
    (('weight', 'label', 'attribute'), 3)
    """

    title: str
    headings: tuple[str, ...]
    rows: list[tuple[float | str, ...]]


class Description(NamedTuple):
    """A model's settings and weights, for people to read.

    Attributes
    ----------
    lines : list of str
        What kind of model it is, and then its labels and settings.
    tables : list of DescriptionTable
        Its heaviest weights, if single weights mean anything in this kind of model.

    Examples
    --------
    >>> from zengo import Tagger
    >>> Tagger("hmm").fit([["a", "b"]], [["X", "Y"]]).describe().lines[1]
    'plain labels: X Y'
    """

    lines: list[str]
    tables: list[DescriptionTable]


def listed_settings(settings: Mapping[str, Any]) -> str:
    """Return settings on one line, as in "c1=0.02, c2=0.5"."""
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def describe_settings(summary: Mapping[str, Any]) -> str:
    """Return the settings that a training summary holds, as in "f1 c1=0.02 c2=0.5"."""
    words = [summary["objective"]] if summary.get("objective") else []
    for name in _NUMERIC_SETTINGS:
        if summary.get(name) is not None:
            words.append(f"{name}={summary[name]:g}")
    return " ".join(words)
