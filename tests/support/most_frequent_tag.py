"""The smallest useful backend: each word gets the labels that it had in training."""

from dataclasses import dataclass

import numpy as np

from zengo.base.checks import checked_positive
from zengo.base.modelfile import Contents, string_arrays
from zengo.base.options import option
from zengo.base.strings import Vocabulary
from zengo.tasks.tagging.backend import Backend, TokenScorer
from zengo.tasks.tagging.data.targets import AllowedLabels, LabelInventory
from zengo.tasks.tagging.fit_job import TrainedModel
from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.predictor import Predictor


@dataclass(frozen=True)
class FrequencyOptions(TaggerOptions):
    pseudocount: float = option(0.1, "What is added to every count.", check=checked_positive)


class FrequencyScorer(TokenScorer):
    n_columns = 1

    def __init__(self, words, log_counts, label_encoder):
        self._words = words
        self._log_counts = log_counts  # Its last row is for unknown words, whose number is -1.
        self._constraints = label_encoder.constraints()

    @property
    def transitions(self):
        return self._constraints

    def scores(self, table):
        [words] = table.word_columns(self.n_columns)
        return self.transitions.add_ends(self._log_counts[self._words.find(words)], table.bounds)

    def contents(self):
        arrays = string_arrays("word", self._words.strings) | {"log_counts": self._log_counts}
        return Contents("tagger", {}, arrays)


class FrequencyBackend(Backend):
    title = "Most-frequent-tag baselines"
    model_names = ("frequent",)
    help = "Each word gets its most frequent label."
    options_type = FrequencyOptions

    def fit(self, job):
        table = job.table()
        inventory = LabelInventory.of([table], job.options, job.workers)
        label_encoder = inventory.label_encoder
        label_sets, set_ids = AllowedLabels.of(table, label_encoder, job.options.unlabelled)

        words = Vocabulary()
        word_ids = words.add(table.columns[0])
        counts = np.full((words.size + 1, len(label_encoder.labels)), job.options.pseudocount)
        np.add.at(counts, word_ids, label_sets[set_ids])

        scorer = FrequencyScorer(words, np.log(counts), label_encoder)
        threshold = job.options.candidate_thresholds(label_encoder)[0]
        yield TrainedModel(Predictor(scorer, label_encoder, threshold), inventory.summary)

    def load(self, contents, model, options, label_encoder):
        words = contents.vocabulary("word")
        log_counts = contents.array("log_counts", "f", words.size + 1, len(label_encoder.labels))
        return FrequencyScorer(words, log_counts.astype(float), label_encoder)
