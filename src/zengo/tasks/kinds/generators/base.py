"""`GeneratorHandler`: what the commands do alike with every model that writes."""

import logging
import re
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from zengo.base.errors import InputError
from zengo.base.options import Options
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding, files_of
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk
from zengo.corpus.loading.opening import corpus_name
from zengo.corpus.loading.summary import LOGGER as READING_LOGGER
from zengo.corpus.loading.summary import counted
from zengo.tasks.kinds.base import ModelChoice, ModelHandler
from zengo.tasks.kinds.generators.options import ImageOptions, TargetOptions
from zengo.tasks.kinds.jobs import EvaluationJob, GenerationJob, flag_of, refuse_report
from zengo.tasks.kinds.training_job import TrainingJob, log_setbacks

#: A model's warnings about its inputs are logged here, each with the input's file and line.
LOGGER = logging.getLogger("zengo.generating")
#: The input is read in chunks of about this size, which give a model enough lines to batch.
_CHUNK_CHARACTERS = 1 << 18
#: How a model's message starts if it is about one of the inputs of a call, which count from 0.
_INPUT_INDEX = re.compile(r"^(?:word|input|image) (\d+)")


class ExampleFiles(NamedTuple):
    """The files of a generator's examples, to train or to score on."""

    paths: list[FilePath]
    encoding: Encoding
    targets: FilePath | None
    images: FilePath | None


class GeneratorHandler(ModelHandler[Any]):
    """A subclass says how its model is made, how its examples are read and how it searches."""

    why_it_cannot_tag = "is no tagger; use zengo generate"

    #: What `--model` calls it, and what its help says of it.
    name: ClassVar[str]
    help: ClassVar[str]
    #: What its files hold and what one example is, for the line that says what was read.
    data_description: ClassVar[str]
    example_unit: ClassVar[str]
    #: Which of `targets`, `images`, `plots` and `surprisal` apply to it.
    extras: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    @abstractmethod
    def _new_model(cls, job: TrainingJob, options: dict[str, Any]) -> Any:
        """Return an untrained model with these options."""

    @classmethod
    @abstractmethod
    def _read_file(cls, file: FilePath, files: ExampleFiles) -> list[Any]:
        """Return the examples in one of the files."""

    @classmethod
    @abstractmethod
    def _search_options(cls, is_ranked: bool) -> type[Options]:
        """Return the keywords of the model's `top` if outputs are ranked, or of its `generate`."""

    @classmethod
    def model_choices(cls) -> list[ModelChoice]:
        return [ModelChoice([cls.name], cls.help)]

    @classmethod
    def train(cls, job: TrainingJob) -> Any:
        job.refuse_cluster()
        job.refuse_reading_options()
        targets = job.options_in(TargetOptions)
        if targets.dev_targets is not None and not job.dev_paths:
            raise InputError("--dev-targets goes with a --dev file of sources")
        handler = cls(cls._new_model(job, job.options_outside(TargetOptions, ImageOptions)))
        job.check_output(handler._model_options(), targets)

        model = handler.model
        images = job.options_in(ImageOptions).images
        files = ExampleFiles(job.paths, job.encoding, targets=targets.targets, images=images)
        dev_files = files._replace(paths=job.dev_paths, targets=targets.dev_targets)
        with job.checkpoint(handler._supports_checkpoints()) as checkpoint:
            examples = cls._read(files)
            dev = cls._read(dev_files) if job.dev_paths else None
            model.fit(examples, dev=dev, progress=job.fit_callback, checkpoint=checkpoint)
            model.save(job.output)
        handler._log_setbacks()
        job.log_written(f"learnt from {model.summary['tokens']:,} tokens")
        return model

    def _model_options(self) -> Options:
        options: Options = self.model.options
        return options

    def _supports_checkpoints(self) -> bool:
        return True

    def _log_setbacks(self) -> None:
        log_setbacks(self.model.summary)

    @classmethod
    def _read(cls, files: ExampleFiles) -> Any:
        """Return the examples as the model's `fit` and `score` take them, and log what was read."""
        if files.targets is not None and "targets" not in cls.extras:
            raise InputError("--targets is only for a seq2seq model")
        if files.images is not None and "images" not in cls.extras:
            raise InputError("--images is only for a caption model")
        each_file = [file for path in files.paths for file in files_of(path)]
        if files.targets is not None and len(each_file) > 1:
            raise InputError("--targets goes with one file of sources")
        examples = [example for file in each_file for example in cls._read_file(file, files)]
        size = counted(len(examples), cls.example_unit)
        name = corpus_name(files.paths)
        READING_LOGGER.info("read %s as %s; %s", name, cls.data_description, size)
        return examples

    def set_threads(self, n_jobs: int) -> None:
        self.model.n_jobs = n_jobs

    def set_device(self, device: str) -> None:
        self.model.to(device)

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        refuse_report(job.report)
        gold = job.gold
        files = ExampleFiles(gold.paths, gold.encoding, targets=job.targets, images=job.images)
        scores: Mapping[str, Any] = self.model.score(self._read(files))
        return scores

    def generate(self, job: GenerationJob) -> None:
        self._require_applicable(job)
        with LiveSource(job.path, job.encoding, _CHUNK_CHARACTERS) as source:
            for chunk in source.chunks():
                text = "".join(f"{answer}\n" for answer in self._placed_answers(chunk, job))
                job.output.write(text.encode(errors="backslashreplace"))
                job.output.flush()
                job.progress("generating", source.fraction_read())

    def _require_applicable(self, job: GenerationJob) -> None:
        """Refuse an option that would have no effect on this model, or beside the other options."""
        searches = [] if job.surprisal else self._search_options(job.is_ranked).names()
        misfits = [name for name in job.search if name not in searches]
        if job.surprisal and (job.is_ranked or "surprisal" not in self.extras):
            misfits.append("surprisal")
        if job.images and "images" not in self.extras:
            misfits.append("images")
        if job.plots and "plots" not in self.extras:
            misfits.append("plots")
        if misfits:
            flag = flag_of(misfits[0])
            raise InputError(f"{flag} does not apply to this use of a {self.name} model")

    def _placed_answers(self, chunk: Chunk, job: GenerationJob) -> list[str]:
        """Return the answers to a chunk's lines. Errors and warnings name the file and the line."""
        from zengo.tasks.kinds.generators.answers import answer_lines  # Training needs none.

        def placed(message: object) -> str:
            return _INPUT_INDEX.sub(lambda match: chunk.place(int(match[1])), str(message))

        lines = chunk.text_lines()
        inputs = self._inputs(lines, job)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                answers = answer_lines(self.model, lines, inputs, chunk.first_line, job)
            except InputError as error:
                raise InputError(placed(error)) from None
        for warning in caught:
            LOGGER.warning("zengo: %s", placed(warning.message))
        return answers

    def _inputs(self, lines: list[str], job: GenerationJob) -> list[str]:
        """Return what the model is given for each line."""
        return lines
