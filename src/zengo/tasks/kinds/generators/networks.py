"""What the commands do with a `LanguageModel`, a `Translator` and a `Captioner`."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import zengo
from zengo.base.modelfile import Contents
from zengo.base.options import Options
from zengo.base.writing import FilePath
from zengo.tasks.description import Description, listed_settings
from zengo.tasks.generation.options import (
    BeamSearchOptions,
    CaptionerOptions,
    LanguageModelOptions,
    PromptSearchOptions,
    SamplingOptions,
    TranslatorOptions,
)
from zengo.tasks.kinds.base import ModelOptions
from zengo.tasks.kinds.generators.base import ExampleFiles, GeneratorHandler
from zengo.tasks.kinds.generators.options import ImageOptions, TargetOptions
from zengo.tasks.kinds.jobs import GenerationJob
from zengo.tasks.kinds.training_job import TrainingJob
from zengo.tasks.saving import contents_of, model_from_contents


class _NetworkHandler(GeneratorHandler):
    """What the three have in common."""

    @classmethod
    @abstractmethod
    def _model_class(cls) -> Any:
        """Return the model's class, which imports PyTorch."""

    @classmethod
    def from_contents(cls, contents: Contents) -> Any:
        return model_from_contents(cls._model_class(), contents)

    @classmethod
    def generation_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of(cls.name, BeamSearchOptions)]

    def describe(self, top: int, label: str | None) -> Description:
        arrays = contents_of(self.model).arrays
        weights = sum(array.size for name, array in arrays.items() if name.startswith("network."))
        options = self.model.options.values()
        set_options = {name: value for name, value in options.items() if value is not None}
        lines = [
            f"A {type(self.model).__name__} with {weights:,} weights",
            f"trained with {listed_settings(self.model.summary)}",
            f"options: {listed_settings(set_options)}",
        ]
        return Description(lines=lines, tables=[])

    @classmethod
    def _new_model(cls, job: TrainingJob, options: dict[str, Any]) -> Any:
        return cls._model_class()(n_jobs=job.n_jobs, **options)

    @classmethod
    def _search_options(cls, is_ranked: bool) -> type[Options]:
        return BeamSearchOptions


class LanguageModelHandler(_NetworkHandler):
    """The handler of language models."""

    name = "lm"
    help = "A recurrent language model, learnt from raw text."
    data_description = "raw text"
    example_unit = "line"
    extras = frozenset({"surprisal"})

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of(cls.name, LanguageModelOptions)]

    @classmethod
    def generation_options(cls) -> list[ModelOptions]:
        return [
            ModelOptions.of("lm sampling", SamplingOptions),
            ModelOptions.of("lm ranking", PromptSearchOptions),
        ]

    @classmethod
    def _model_class(cls) -> Any:
        return zengo.LanguageModel

    @classmethod
    def _read(cls, files: ExampleFiles) -> str:
        return "\n".join(super()._read(files))

    @classmethod
    def _read_file(cls, file: FilePath, files: ExampleFiles) -> list[str]:
        from zengo.corpus.resources.pairs import read_lines

        return read_lines(file, files.encoding)

    @classmethod
    def _search_options(cls, is_ranked: bool) -> type[Options]:
        return PromptSearchOptions if is_ranked else SamplingOptions


class TranslatorHandler(_NetworkHandler):
    """The handler of translators."""

    name = "seq2seq"
    help = "An encoder and a decoder, learnt from pairs of texts."
    data_description = "sources and their targets"
    example_unit = "pair"
    extras = frozenset({"targets", "plots"})

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of(cls.name, TranslatorOptions, TargetOptions)]

    @classmethod
    def _model_class(cls) -> Any:
        return zengo.Translator

    @classmethod
    def _read_file(cls, file: FilePath, files: ExampleFiles) -> list[Any]:
        return zengo.read_pairs(file, files.targets, encoding=files.encoding)


class CaptionerHandler(_NetworkHandler):
    """The handler of captioners."""

    name = "caption"
    help = "An image captioner, learnt from images and their captions."
    data_description = "images and their captions"
    example_unit = "pair"
    extras = frozenset({"images", "plots"})

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of(cls.name, CaptionerOptions, ImageOptions)]

    @classmethod
    def _model_class(cls) -> Any:
        return zengo.Captioner

    @classmethod
    def _read_file(cls, file: FilePath, files: ExampleFiles) -> list[Any]:
        return zengo.read_captions(file, files.images, encoding=files.encoding)

    def _inputs(self, lines: list[str], job: GenerationJob) -> list[str]:
        """Return each image's path. A blank line stays blank, and gets an empty caption."""
        folder = Path(job.images or "")
        names = [line.strip() for line in lines]
        return [str(folder / name) if name else "" for name in names]
