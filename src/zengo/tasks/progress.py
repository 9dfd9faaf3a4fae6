"""What training reports as it goes."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """How far training has come. `fit` passes one to its `progress` callback at each step.

    Attributes
    ----------
    stage : int
        The number of the fit that is under way, from 0.
    stages : int
        How many fits there will be. There are several when dev data chooses among settings.
    description : str
        What this stage is doing, such as "likelihood c1=0.02 c2=0.5" or "epoch 3".
    iteration : int
        How many of this stage's steps are done.
    iterations : int
        The most steps that this stage can take.

    Examples
    --------
    >>> from zengo import Tagger
    >>> reports = []
    >>> tagger = Tagger().fit([["a", "b"]], [["X", "Y"]], progress=reports.append)
    >>> reports[0].description
    'likelihood c1=0.02 c2=0.5'
    """

    stage: int
    stages: int
    description: str
    iteration: int
    iterations: int


ProgressCallback = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """Do nothing. This is the callback of a caller who gives none."""
