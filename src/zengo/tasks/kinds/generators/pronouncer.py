"""What the commands do with a `Pronouncer`."""

from dataclasses import replace
from typing import Any

import zengo
from zengo.base.modelfile import Contents
from zengo.base.options import Declaration, Options
from zengo.base.writing import FilePath
from zengo.corpus.options import CorpusOptions
from zengo.tasks.description import Description
from zengo.tasks.kinds.base import ModelOptions
from zengo.tasks.kinds.generators.base import ExampleFiles, GeneratorHandler
from zengo.tasks.kinds.training_job import LOGGER, TrainingJob
from zengo.tasks.pronunciation.options import NETWORK_DEFAULTS, PronouncerOptions
from zengo.tasks.saving import model_from_contents
from zengo.tasks.tagging.registry import backend_for


class PronouncerHandler(GeneratorHandler):
    """The handler of pronouncers. Most of their options are those of the tagger inside them."""

    name = "g2p"
    help = "A pronouncer, learnt from a lexicon of words and their phonemes."
    data_description = "a lexicon of words and their phonemes"
    example_unit = "pronunciation"

    @classmethod
    def from_contents(cls, contents: Contents) -> "zengo.Pronouncer":
        return model_from_contents(zengo.Pronouncer, contents)

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        tagger_options = backend_for(PronouncerOptions().tagger).options_type
        inherited = [
            _with_pronouncer_default(declaration)
            for declaration in tagger_options.declarations()
            if declaration.name not in CorpusOptions.names()
        ]
        return [ModelOptions(cls.name, [*PronouncerOptions.declarations(), *inherited])]

    def describe(self, top: int, label: str | None) -> Description:
        description: Description = self.model.tagger.describe(top, label)
        return description

    @classmethod
    def _new_model(cls, job: TrainingJob, options: dict[str, Any]) -> "zengo.Pronouncer":
        # The encoding is for the word lists and the templates that its tagger may read.
        return zengo.Pronouncer(n_jobs=job.n_jobs, encoding=job.encoding, **options)

    @classmethod
    def _read_file(cls, file: FilePath, files: ExampleFiles) -> list[Any]:
        return zengo.read_lexicon(file, encoding=files.encoding)

    @classmethod
    def _search_options(cls, is_ranked: bool) -> type[Options]:
        return Options  # Its search is exact, so there is nothing to set.

    def _model_options(self) -> Options:
        options: Options = self.model.tagger.options
        return options

    def _supports_checkpoints(self) -> bool:
        return bool(self.model.tagger.capabilities.checkpoints)

    def _log_setbacks(self) -> None:
        super()._log_setbacks()
        left_out = self.model.summary["left_out"]
        if left_out:
            LOGGER.info(
                "left out %s entries in which a letter has phonemes that almost none has",
                f"{left_out:,}",
            )


def _with_pronouncer_default(declaration: Declaration) -> Declaration:
    """Return one of a tagger's options, with the default that it has inside a pronouncer."""
    if declaration.name == "batch_size":
        return replace(declaration, default=None, default_text="more for a larger lexicon")
    defaults = {"scheme": "none", **NETWORK_DEFAULTS}
    return replace(declaration, default=defaults.get(declaration.name, declaration.default))
