"""What a backend is given to train on, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple

from zengo.base.modelfile import Contents
from zengo.base.parallel import Workers
from zengo.base.writing import FilePath
from zengo.corpus.loading.remote import RemoteTable
from zengo.corpus.loading.sharding import load_shard, shards_of
from zengo.corpus.table import Table
from zengo.tasks.progress import ProgressCallback
from zengo.tasks.tagging.backend import OptionsT
from zengo.tasks.tagging.data.training_data import TrainingData
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.predictor import Predictor


class TrainedModel(NamedTuple):
    """What a backend's training produced."""

    predictor: Predictor
    #: It becomes `Tagger.summary`, and is saved as JSON. It starts from `LabelInventory.summary`.
    summary: dict[str, Any]


class CheckpointFile(NamedTuple):
    """Where training saves its best model so far."""

    path: FilePath
    #: A function that gives what the file of a trained model holds.
    contents_of: Callable[[TrainedModel], Contents]


@dataclass
class FitJob(Generic[OptionsT]):
    """All that `Backend.fit` needs. What the backend's capabilities do not cover is never given."""

    model: str
    options: OptionsT
    data: TrainingData
    gazetteer: Gazetteer | None
    #: Threads, or the workers of a cluster.
    workers: Workers
    n_jobs: int | None
    progress: ProgressCallback
    #: Held-out labelled sentences, with the columns that the model reads.
    dev: Table | None = None
    #: It is as the user gave it, and `data.read_unlabelled` reads it.
    unlabelled_text: Any = None
    checkpoint: CheckpointFile | None = None

    def table(self) -> Table:
        """Return the training sentences with the columns that the model reads.

        On a cluster they are never all in one place, so a backend that runs there uses `shard`.
        """
        assert isinstance(self.data.table, Table)
        return self.scorer_input(self.data.table)

    def shard(self, corpus: Table | RemoteTable, ranges: list[tuple[int, int]]) -> list[Any]:
        """Leave ranges of a corpus's sentences with the workers, as a model of words reads them.

        `workers.map_shards` takes the result, and gives its function a `Table` for each range.
        """
        shards = list(shards_of(corpus, ranges, self.workers))
        return self.workers.persist(_word_table, shards, corpus.width, self.gazetteer)

    def scorer_input(self, table: Table) -> Table:
        """Return a table as the model reads it, which is in NFC and with any gazetteer's column."""
        return _scorer_input(table, self.gazetteer)


def _word_table(shard: Any, width: int, gazetteer: Gazetteer | None) -> Table:
    table = load_shard(shard)
    return _scorer_input(replace(table, columns=table.word_columns(width)), gazetteer)


def _scorer_input(table: Table, gazetteer: Gazetteer | None) -> Table:
    table = table.composed()
    return table if gazetteer is None else gazetteer.marked(table)
