"""What the commands do with a `Segmenter`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.corpus.options import CorpusOptions
from zengo.tasks.description import Description
from zengo.tasks.kinds.base import ModelChoice, ModelHandler, ModelOptions
from zengo.tasks.kinds.jobs import EvaluationJob, TaggingJob, refuse_report
from zengo.tasks.kinds.training_job import LOGGER, TrainingJob
from zengo.tasks.saving import model_from_contents
from zengo.tasks.tagging.segmenter_options import SegmenterOptions


class SegmenterHandler(ModelHandler["zengo.Segmenter"]):
    """The handler of segmenters."""

    why_it_cannot_tag = "is a segmenter, so it has no spans to count"

    @classmethod
    def from_contents(cls, contents: Contents) -> "zengo.Segmenter":
        return model_from_contents(zengo.Segmenter, contents)

    @classmethod
    def model_choices(cls) -> list[ModelChoice]:
        summary = "A CRF over characters, which splits raw text into words and sentences."
        return [ModelChoice(["segmenter"], summary)]

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of("segmenter", SegmenterOptions)]

    @classmethod
    def train(cls, job: TrainingJob) -> "zengo.Segmenter":
        job.refuse_cluster()
        segmenter = zengo.Segmenter(n_jobs=job.n_jobs, **job.options_outside(CorpusOptions))
        job.check_output(segmenter.options)
        reading = job.options_in(CorpusOptions).values() | {"encoding": job.encoding}
        segmenter.fit(
            [Path(path) for path in job.paths],
            dev=[Path(path) for path in job.dev_paths] or None,
            progress=job.fit_callback,
            **reading,
        )
        segmenter.save(job.output)

        summary = segmenter.summary
        if "dev_score" in summary:
            LOGGER.info("chose c2=%g: dev F1 %.2f", summary["c2"], 100 * summary["dev_score"])
        job.log_written(f"a segmenter, learnt from {summary['words']:,} words")
        return segmenter

    def set_threads(self, n_jobs: int) -> None:
        self.model.n_jobs = n_jobs

    def tag(self, job: TaggingJob) -> None:
        from zengo.corpus.loading.document_files import documents_in
        from zengo.corpus.read_options import read_options_from
        from zengo.tasks.tagging.documents.output import segment_lists, write_documents
        from zengo.tasks.tagging.segmenter import segmented_documents

        files = job.input
        if job.top or job.counted_types or job.unlabelled or job.stream:
            raise InputError("a segmenter has no labels, so it takes none of the options for them")
        if files.dictionary is not None or files.user:
            raise InputError("a segmenter takes no dictionary; use zengo analyze --segmenter")
        progress = partial(job.progress, "segmenting")
        documents = documents_in(files.paths, read_options_from(files.reading), progress)
        segmented = segmented_documents(self.model, documents, job.client)
        write_documents(segmented, segment_lists, job.output, files.paths)

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        refuse_report(job.report)
        return self.model.evaluate([Path(path) for path in job.gold.paths], **job.gold.reading)

    def describe(self, top: int, label: str | None) -> Description:
        return self.model.describe()
