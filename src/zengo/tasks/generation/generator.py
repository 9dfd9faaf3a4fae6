"""What language models, translators and captioners share."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, Self

import torch

from zengo.base import modelfile
from zengo.base.errors import InputError, NotFittedError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.settings import require_counts, settings_of
from zengo.nn.conditioning import Writer
from zengo.nn.decoder import Decoder
from zengo.nn.training import Checkpoint, Record, Training, TrainingTask
from zengo.nn.weights import arrays_of, built, checked_device, memory_errors, restored, threads
from zengo.tasks.generation.options import GeneratorOptions
from zengo.tasks.generation.symbols import Symbols
from zengo.tasks.neural.course import facts_of, progress_of
from zengo.tasks.neural.identity import Ingredients, identity
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.saving import Saved
from zengo.tasks.tagging.options import Progress

Reporter = Callable[[Progress], None]
WIDEST_BEAM, LONGEST_OUTPUT = 1024, 100_000
BEAMS_AT_ONCE = 640


class Searching(NamedTuple):
    beam: int
    max_length: int | None
    length_penalty: float

    def checked(self) -> Self:
        require_counts(self, beam=(1, WIDEST_BEAM), max_length=(0, LONGEST_OUTPUT))
        if not 0 <= self.length_penalty <= 10:
            raise InputError(f"length_penalty must be from 0 to 10, not {self.length_penalty!r}")
        return self


class Generator(Saved):
    KIND: ClassVar[str]
    OPTIONS: ClassVar[type[GeneratorOptions]]

    def __init__(self, *, n_jobs: int | None = None, **options: Any) -> None:
        self.options: Any = settings_of(self.OPTIONS, options, f"a {self.KIND} model")
        self.n_jobs = n_jobs
        #: What training saw, and how it ended. Its dev score is minus the nats for each token.
        self.summary: dict[str, Any] = {}
        self._symbols: dict[str, Symbols] = {}
        self._network: Writer | None = None

    @property
    def network(self) -> Writer:
        if self._network is None:
            raise NotFittedError(f"this {type(self).__name__} has not been fitted")
        return self._network

    @property
    def _trained(self) -> object:
        return self._network

    @property
    def vocabulary(self) -> list[str]:
        """The tokens that it writes: the end of a line, "<unk>", then the commonest first."""
        return list(self._target.names)

    @property
    def _target(self) -> Symbols:
        self.network  # noqa: B018  It says if there is no model yet.
        return self._symbols["target"]

    @property
    def device(self) -> torch.device:
        return self.network.decoder.bias.device

    @memory_errors()
    def to(self, device: str) -> Self:
        """Move to a PyTorch device. A loaded model starts on the CPU."""
        self.network.to(checked_device(device))
        return self

    def _build(self) -> Writer:
        raise NotImplementedError

    def _decoder(self, summary: int = 0, attention: bool = False) -> Decoder:
        options, tokens = self.options, len(self._symbols["target"].names)
        shape: dict[str, Any] = {
            "layers": options.layers or 1,
            "summary": summary,
            "attention": attention,
        }
        return Decoder(
            tokens,
            options.embedding,
            options.hidden,
            options.cell or "lstm",
            **shape,
            **recurrent_keywords(options),
        )

    def _train(
        self,
        course: TrainingTask,
        data: Ingredients,
        summary: dict[str, Any],
        progress: Reporter,
        path: FilePath | None,
    ) -> Self:
        def adopt() -> None:
            self._network, self.summary = training.best, summary | facts_of(training.record)

        def saved() -> Contents:
            adopt()
            return self.contents()

        def report(record: Record, done: float) -> None:
            progress(progress_of(record, done, lambda score: f"perplexity {math.exp(-score):.2f}"))

        checkpoint = None
        if path is not None:
            vocabularies = {
                f"the {side} vocabulary": (symbols.level, symbols.names)
                for side, symbols in self._symbols.items()
            }
            digests = identity(self.KIND, self.options, {**data, **vocabularies})
            checkpoint = Checkpoint(path, digests, saved)
        with threads(self.n_jobs):
            training = Training(built(self._build, self.options.seed), course, self.options)
            training.run(report, adopt, checkpoint)
        return self

    def contents(self) -> Contents:
        arrays = arrays_of(self.network.state_dict())
        config = {
            "options": modelfile.plain_settings(asdict(self.options)),
            "summary": self.summary,
        }
        for name, symbols in self._symbols.items():
            arrays |= symbols.arrays(name)
            config[f"{name}_level"] = symbols.level  # type: ignore[assignment]
        return Contents(self.KIND, config, arrays)

    def _restore(self, contents: Contents) -> None:
        """Whatever else `_build` needs."""

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        model = cls(**contents.config["options"])
        sides = [name for name in ("source", "target") if f"{name}_level" in contents.config]
        model._symbols = {name: Symbols.from_contents(contents, name) for name in sides}
        model._restore(contents)
        model._network = restored(model._build, contents.arrays)
        model.summary = dict(contents.config["summary"])
        return model
