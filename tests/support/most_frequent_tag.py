"""The smallest useful backend: each word gets the labels that it had in training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_positive
from zengo.base.modelfile import Contents, string_arrays
from zengo.base.options import option
from zengo.base.strings import Vocabulary
from zengo.corpus.table import Table
from zengo.engine import Transitions
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.backend import Backend, TokenScorer
from zengo.tasks.tagging.data.targets import AllowedLabels, LabelInventory
from zengo.tasks.tagging.fit_job import FitJob, TrainedModel
from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.tuning import Tuner


@dataclass(frozen=True)
class FrequencyOptions(TaggerOptions):
    pseudocount: float = option(0.1, "What is added to every count.", check=checked_positive)


@dataclass(frozen=True)
class FrequencyScorer(TokenScorer):
    words: Vocabulary
    #: Shaped (words + 1, labels). The last row is for unknown words, whose number is -1.
    log_counts: Array
    constraints: Transitions
    #: The width of the tables that it is given. It looks only at their first column.
    table_width: int

    @property
    def n_columns(self) -> int:
        return self.table_width

    @property
    def transitions(self) -> Transitions:
        return self.constraints

    def scores(self, table: Table) -> Array:
        word_ids = self.words.find(table.word_columns(self.n_columns)[0])
        return self.transitions.add_ends(self.log_counts[word_ids], table.bounds)

    def with_temperature(self, temperature: float) -> "FrequencyScorer":
        return replace(self, log_counts=self.log_counts / temperature)

    def contents(self) -> Contents:
        arrays = string_arrays("word", self.words.strings) | {"log_counts": self.log_counts}
        return Contents("tagger", {"columns": self.n_columns}, arrays)


class FrequencyBackend(Backend[FrequencyOptions]):
    title = "Most-frequent-tag baselines"
    model_names = ("frequent",)
    help = "Each word gets its most frequent label."
    options_type = FrequencyOptions

    def fit(self, job: FitJob[FrequencyOptions]) -> Iterator[TrainedModel]:
        table = job.table()
        inventory = LabelInventory.of([table], job.options, job.workers)
        label_encoder = inventory.label_encoder
        allowed = AllowedLabels.of(table, label_encoder, job.options.unlabelled)

        words = Vocabulary()
        word_ids = words.add(table.columns[0])
        counts = np.full((words.size + 1, len(label_encoder.labels)), job.options.pseudocount)
        np.add.at(counts, word_ids, allowed.label_sets[allowed.set_ids])

        scorer = FrequencyScorer(words, np.log(counts), label_encoder.constraints(), table.width)
        thresholds = job.options.candidate_thresholds(label_encoder)
        predictor = Predictor(scorer, label_encoder, thresholds[0])
        summary = inventory.summary
        if job.dev is not None:
            tuner = Tuner(job.dev, label_encoder, job.options, job.workers)
            predictor, dev_score, _ = tuner.tune(predictor, thresholds)
            summary = summary | {"dev_score": dev_score}
        yield TrainedModel(predictor, summary | {"threshold": predictor.threshold})

    def load(
        self, contents: Contents, model: str, options: FrequencyOptions, label_encoder: LabelEncoder
    ) -> FrequencyScorer:
        words = contents.vocabulary("word")
        log_counts = contents.array("log_counts", "f", words.size + 1, len(label_encoder.labels))
        constraints = label_encoder.constraints()
        width = int(contents.config["columns"])
        return FrequencyScorer(words, log_counts.astype(float), constraints, width)
