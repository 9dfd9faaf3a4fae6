"""What long jobs report as they go."""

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


#: What a model's `fit` takes as `progress`.
ProgressCallback = Callable[[Progress], None]
#: What any job on files takes as `progress`. It is given the present stage's description, and the
#: share of the work that is done if that is known.
StageCallback = Callable[[str, float | None], None]


def ignore_progress(progress: Progress) -> None:
    """Do nothing. This is the callback of a caller who gives none."""


def ignore_stage(stage: str, share_done: float | None) -> None:
    """Do nothing, for a caller who gave no `StageCallback`."""


def fit_callback(progress: StageCallback) -> Callable[[Progress], None]:
    """Return a callback for a model's `fit` that passes each state on to `progress`."""

    def pass_on(state: Progress) -> None:
        share_done = (state.stage + state.iteration / state.iterations) / state.stages
        description = state.description
        if state.stages > 1:
            description = f"fit {state.stage + 1} of {state.stages}: {description}"
        progress(description, share_done)

    return pass_on
