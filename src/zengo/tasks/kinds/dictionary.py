"""What the commands do with a Japanese dictionary, which is opened as an `Analyzer`."""

from collections.abc import Mapping
from typing import Any

import zengo
from zengo.base.folders import check_folder
from zengo.base.modelfile import Contents
from zengo.corpus.io.outputs import require_not_input
from zengo.morph.options import CostOptions
from zengo.tasks.description import Description
from zengo.tasks.kinds.base import ModelChoice, ModelHandler, ModelOptions
from zengo.tasks.kinds.jobs import EvaluationJob, refuse_report
from zengo.tasks.kinds.training_job import LOGGER, TrainingJob
from zengo.tasks.tagging.options import DictionaryOptions


class DictionaryHandler(ModelHandler["zengo.Analyzer"]):
    """The handler of analysers."""

    why_it_cannot_tag = "is a dictionary; use zengo analyze -d"

    @classmethod
    def from_contents(cls, contents: Contents) -> "zengo.Analyzer":
        raise ValueError("a dictionary is a folder, and is never kept in a model file")

    @classmethod
    def model_choices(cls) -> list[ModelChoice]:
        summary = "The costs of a Japanese dictionary, learnt from analysed sentences."
        return [ModelChoice(["morph"], summary)]

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of("morph", DictionaryOptions, CostOptions)]

    @classmethod
    def train(cls, job: TrainingJob) -> "zengo.Analyzer":
        job.refuse_cluster()
        job.refuse_reading_options()
        source = job.options_in(DictionaryOptions)
        require_not_input(job.output, job.input_paths(source))
        check_folder(job.output)

        analyzer = zengo.Analyzer(
            source.dictionary,
            source.user,
            skip_bad_rows=source.skip_bad_rows,
            encoding=job.encoding,
            n_jobs=job.n_jobs,
        )
        trained = analyzer.train(
            job.paths,
            dev=job.dev_paths or None,
            encoding=job.encoding,
            progress=job.progress,
            **job.options_outside(DictionaryOptions),
        )
        trained.save(job.output)

        summary = trained.summary
        if "dev_score" in summary:
            chosen = f"c2={summary['c2']:g}"
            if job.options.get("with_segmenter"):
                chosen += f" and segmenter_weight={trained.segmenter_weight:g}"
            LOGGER.info("chose %s: dev F1 %.2f", chosen, 100 * summary["dev_score"])
        job.log_written(
            f"{summary['new_words']:,} new entries, learnt from {summary['words']:,} words"
        )
        return trained

    def set_threads(self, n_jobs: int) -> None:
        self.model.n_jobs = n_jobs

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        refuse_report(job.report)
        return self.model.evaluate(job.gold.paths, encoding=job.gold.encoding)

    def describe(self, top: int, label: str | None) -> Description:
        left_ids, right_ids = self.model.dictionary.connections.shape
        entries = self.model.entry_count
        lines = [
            f"A dictionary of {entries:,} entries and {left_ids:,} by {right_ids:,} ids",
            " ".join(["fields:", *self.model.fields]),
        ]
        if self.model.segmenter_weight:
            lines.append(f"uses a segmenter, with the weight {self.model.segmenter_weight:g}")
        return Description(lines=lines, tables=[])
