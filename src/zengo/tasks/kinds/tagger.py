"""What the commands do with a `Tagger`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import zengo
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.writing import FilePath
from zengo.tasks.description import Description, describe_settings
from zengo.tasks.kinds.base import ModelChoice, ModelHandler, ModelOptions
from zengo.tasks.kinds.jobs import CountingJob, EvaluationJob, TaggerInput, TaggingJob
from zengo.tasks.saving import model_from_contents
from zengo.tasks.tagging.backend import Backend
from zengo.tasks.tagging.options import DictionaryOptions, FitOptions
from zengo.tasks.tagging.registry import all_backends, is_tagger_model

if TYPE_CHECKING:
    from zengo.spans.counts import Counts
    from zengo.tasks.kinds.training_job import TrainingJob

_MOST_FILES_IN_TITLE = 3


class TaggerHandler(ModelHandler["zengo.Tagger"]):
    """The handler of taggers, whichever backend they have."""

    @classmethod
    def from_contents(cls, contents: Contents) -> "zengo.Tagger":
        return model_from_contents(zengo.Tagger, contents)

    @classmethod
    def model_choices(cls) -> list[ModelChoice]:
        return [ModelChoice(backend.model_names, backend.help) for backend in all_backends()]

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [_backend_options(backend) for backend in all_backends()]

    @classmethod
    def can_train(cls, job: "TrainingJob") -> bool:
        return is_tagger_model(job.model_name)

    @classmethod
    def train(cls, job: "TrainingJob") -> "zengo.Tagger":
        options = job.options_outside(FitOptions)
        tagger = zengo.Tagger(job.model_name, n_jobs=job.n_jobs, encoding=job.encoding, **options)
        if not tagger.capabilities.clusters:
            job.refuse_cluster()
        fit_options = job.options_in(FitOptions)
        job.check_output(tagger.options, job.options_in(DictionaryOptions), fit_options)

        text = fit_options.unlabelled_text
        with job.checkpoint(tagger.capabilities.checkpoints) as checkpoint:
            tagger.fit(
                _as_paths(job.paths),
                dev=_as_paths(job.dev_paths) or None,
                unlabelled_text=None if text is None else Path(text),
                progress=job.fit_callback,
                checkpoint=checkpoint,
                client=job.client,
            )
            tagger.save(job.output)
        _log_training(tagger, job)
        return tagger

    def set_threads(self, n_jobs: int) -> None:
        self.model.n_jobs = n_jobs

    def set_device(self, device: str) -> None:
        self.model.to(device)

    def with_rules(self, rules: Mapping[str, Any]) -> Self:
        return type(self)(self.model.with_rules(**rules), self.path) if rules else self

    def tag(self, job: TaggingJob) -> None:
        tagger = self._tagger_for(job.input)
        paths = job.input.paths
        if job.stream:
            if job.jsonl or job.needs_corpus or len(paths) != 1:
                raise InputError("--stream reads bare tokens from one file, and gives labels alone")
            tagger.stream_file(paths[0], job.output, encoding=job.input.reading.get("encoding"))
            return
        tagger.tag_files(
            paths,
            job.output,
            documents=job.documents,
            jsonl=job.jsonl,
            top=job.top,
            count=job.counted_types,
            unlabelled=job.unlabelled,
            client=job.client,
            progress=job.progress,
            **job.input.reading,
        )

    def count(self, job: CountingJob) -> "dict[str, Counts]":
        return self._tagger_for(job.input).count_files(
            job.input.paths,
            job.labels,
            client=job.client,
            progress=job.progress,
            **job.input.reading,
        )

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        paths = _as_paths(job.gold.paths)
        model_name = "A tagger" if self.path is None else os.path.basename(self.path)
        gold_name = " and ".join(path.name for path in paths[:_MOST_FILES_IN_TITLE])
        return self._tagger_for(job.gold).evaluate(
            paths,
            strict=job.strict,
            scheme=job.scheme,
            report=job.report,
            title=f"{model_name} on {gold_name}",
            **job.gold.reading,
        )

    def describe(self, top: int, label: str | None) -> Description:
        return self.model.describe(top, label)

    def _tagger_for(self, files: TaggerInput) -> "zengo.Tagger":
        """Return the tagger, with any dictionary that the user named in place of its own."""
        return self.model.with_dictionary(files.dictionary, files.user, encoding=files.encoding)


def _as_paths(paths: list[FilePath]) -> list[Path]:
    """Return the files as `Path`s, since a tagger takes a string for a text."""
    return [Path(path) for path in paths]


def _backend_options(backend: Backend[Any]) -> ModelOptions:
    groups = [backend.options_type, DictionaryOptions]
    if backend.capabilities.unlabelled_text:
        groups.append(FitOptions)
    has_one_model = len(backend.model_names) == 1
    models = backend.model_names[0] if has_one_model else backend.title.lower()
    return ModelOptions.of(models, *groups)


def _log_training(tagger: "zengo.Tagger", job: "TrainingJob") -> None:
    from zengo.tasks.kinds.training_job import LOGGER, log_setbacks  # Tagging needs neither.

    summary = tagger.summary
    if summary.get("ill_formed_spans"):
        spans = f"{summary['ill_formed_spans']:,} ill-formed {tagger.scheme} span(s)"
        LOGGER.info("%s were read as conlleval reads them", spans)
    log_setbacks(summary)
    if "skip_chain_gain" in summary:
        state = "on" if tagger.has_skip_chains else "off"
        points = 100 * summary["skip_chain_gain"]
        spans = f"{summary['skip_chain_spans']:,} held-out spans"
        LOGGER.info("skip chains are %s: they change the F1 of %s by %+.2f", state, spans, points)
    elif tagger.has_skip_chains:
        LOGGER.info("skip chains are on, with default weights, as there are no held-out documents")
    if "dev_score" in summary:
        measure = "F1" if tagger.scheme else "accuracy"
        percent = 100 * summary["dev_score"]
        LOGGER.info("chose %s: dev %s %.2f", describe_settings(summary), measure, percent)
    labels = f"{len(tagger.labels)} {tagger.scheme or 'plain'} labels"
    job.log_written(f"{labels}, learnt from {summary['tokens']:,} tokens")
