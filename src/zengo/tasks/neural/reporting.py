"""What a network's training tells its user: its progress, and a summary when it has ended."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from zengo.nn.training.trainer import TrainingRecord
from zengo.tasks.progress import Progress

#: The number of steps is not known under a time limit, so progress counts in thousandths.
_PROGRESS_UNITS = 1000


def progress_of(
    record: TrainingRecord, share_done: float, describe_score: Callable[[float], str]
) -> Progress:
    """Return the state of training for a `progress` callback."""
    description = f"epoch {record.epochs + 1}"
    if record.dev_score is not None:
        description += f", best dev {describe_score(record.dev_score)}"
    return Progress(
        stage=0,
        stages=1,
        description=description,
        iteration=round(_PROGRESS_UNITS * share_done),
        iterations=_PROGRESS_UNITS,
    )


def summary_of(record: TrainingRecord) -> dict[str, Any]:
    """Return the entries that training adds to a model's summary."""
    summary = {name: value for name, value in asdict(record).items() if value is not None}
    del summary["seconds"]  # Equal runs must give equal files.
    return summary
