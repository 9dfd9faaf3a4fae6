"""What `zengo.train` asks a `ModelHandler` to do, and the steps that all trainings share."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from zengo.base.errors import InputError
from zengo.base.modelfile import ZENGO_MODEL
from zengo.base.options import Options
from zengo.base.writing import FileKind, FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.outputs import check_output
from zengo.corpus.options import CorpusOptions
from zengo.tasks.kinds.jobs import flag_of
from zengo.tasks.progress import Progress, StageCallback, fit_callback

#: What a training chose and wrote is logged here at the level INFO, and the command prints it.
LOGGER = logging.getLogger("zengo.training")

Group = TypeVar("Group", bound=Options)


@dataclass(frozen=True)
class TrainingJob:
    """The arguments of `zengo.train`, whose docstring explains them."""

    model_name: str
    paths: list[FilePath]
    #: Empty if there is no held-out data.
    dev_paths: list[FilePath]
    output: FilePath
    #: Only those that the user gave.
    options: Mapping[str, Any]
    encoding: Encoding
    n_jobs: int | None
    client: Any
    progress: StageCallback
    start_time: float = field(default_factory=time.perf_counter)

    def options_in(self, group: type[Group]) -> Group:
        """Return one group of options, with the defaults for those that were not given."""
        return group(**{name: self.options[name] for name in group.names() if name in self.options})

    def options_outside(self, *groups: type[Options]) -> dict[str, Any]:
        """Return the given options that belong to none of these groups."""
        excluded = {name for group in groups for name in group.names()}
        return {name: value for name, value in self.options.items() if name not in excluded}

    def refuse_reading_options(self) -> None:
        """Refuse the options of `zengo.read`, for a model whose data is no labelled corpus."""
        given = sorted(self.options.keys() & CorpusOptions.names())
        if given:
            raise InputError(f"{flag_of(given[0])} is only for taggers")

    def refuse_cluster(self) -> None:
        """Refuse a Dask client, for a model that trains in one process."""
        if self.client is not None:
            raise InputError("--cluster trains crf and hmm models")

    def input_paths(self, *groups: Options) -> list[FilePath]:
        """Return what the training reads: the data, and the files that these options name."""
        return [*self.paths, *self.dev_paths, *_named_paths(groups)]

    def check_output(self, *groups: Options, kind: FileKind = ZENGO_MODEL) -> None:
        """Refuse an output that would replace an input, or a file of another kind."""
        # A model may be kept in the folder of its encoder or its dictionary. That folder's own
        # files are safe all the same, since they are of other kinds.
        named_files = [path for path in _named_paths(groups) if not os.path.isdir(path)]
        check_output(self.output, kind, [*self.paths, *self.dev_paths, *named_files])

    @contextmanager
    def checkpoint(self, is_supported: bool) -> Iterator[str | None]:
        """Give the path of a checkpoint, which outlasts only a training that fails or is stopped.

        A model that does not support checkpoints gets None.
        """
        if not is_supported:
            yield None
            return
        path = f"{os.fspath(self.output)}.checkpoint"
        check_output(path, ZENGO_MODEL)
        try:
            yield path
        except KeyboardInterrupt:
            if os.path.exists(path):
                LOGGER.warning("the best model so far is %s; run the same command to resume", path)
            raise
        os.remove(path)

    @property
    def fit_callback(self) -> Callable[[Progress], None]:
        """The job's `progress`, in the form that a model's `fit` calls."""
        return fit_callback(self.progress)

    def log_written(self, contents: str) -> None:
        """Log the closing line, which says what the output holds and how long the job took."""
        seconds = time.perf_counter() - self.start_time
        LOGGER.info("wrote %s: %s in %.1f s", os.fspath(self.output), contents, seconds)


def _named_paths(groups: tuple[Options, ...]) -> list[str]:
    # An option that may name a file can also have the value "auto", which names none.
    return [path for group in groups for path in group.input_paths() if path != "auto"]


def log_setbacks(summary: Mapping[str, Any]) -> None:
    """Log it if a network's training was cut short, or diverged on the way."""
    if summary.get("stopped") == "time limit":
        LOGGER.info("--minutes ended the training in epoch %d", summary["epochs"])
    if summary.get("recoveries"):
        LOGGER.info(
            "the loss diverged %d time(s); the best weights were kept and the rate lowered",
            summary["recoveries"],
        )
