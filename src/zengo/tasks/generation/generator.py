"""What language models, translators and captioners share: their network, training and file."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import torch

from zengo.base.errors import NotFittedError
from zengo.base.modelfile import Contents, plain_settings
from zengo.base.writing import FilePath
from zengo.nn.decoding.decoder import Decoder
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.nn.decoding.search import Hypothesis
from zengo.nn.runtime.devices import checked_device, memory_errors
from zengo.nn.runtime.threads import threads
from zengo.nn.runtime.weights import arrays_of, load_network, new_network
from zengo.nn.training.checkpoint import Checkpoint
from zengo.nn.training.trainer import NetworkTrainer, TrainingRecord, TrainingTask
from zengo.tasks.generation.options import GeneratorOptions
from zengo.tasks.generation.symbol_table import SymbolTable
from zengo.tasks.neural.fingerprint import TrainingInputs, fingerprint
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.neural.reporting import progress_of, summary_of
from zengo.tasks.progress import ProgressCallback
from zengo.tasks.saving import Saved

#: The open hypotheses that are searched at once, which bounds the memory of a search.
_HYPOTHESES_AT_ONCE = 640

#: The entries that the generators' docstrings share.
N_JOBS_ENTRY = """\
n_jobs : int, default=None
    The number of threads. By default, PyTorch's own number."""
FIT_ENTRIES = """\
progress : callable, optional
    A function that is given a `Progress` before each step.
checkpoint : str or Path, default=None
    A file in which to save the state of training as it goes. If the file is there
    already, from the same data and options, training resumes from it."""
SUMMARY_ENTRY = """\
summary : dict
    What training saw and how it ended, under keys such as "tokens", "epochs" and
    "stopped". Its "dev_score" is minus the nats for each token of the dev data."""


class NeuralGenerator(Saved):
    """A model that writes text with a recurrent decoder.

    A subclass names its kind and its options, builds its network in `_build_network`, and has a
    `fit` that learns its symbol tables and then calls `_train`.
    """

    #: What a model file, and the command line, call this kind of model.
    _KIND: ClassVar[str]
    _OPTIONS: ClassVar[type[GeneratorOptions]]

    def __init__(self, *, n_jobs: int | None = None, **options: Any) -> None:
        self.options = self._OPTIONS.from_keywords(options, f"a {self._KIND} model")
        self.n_jobs = n_jobs
        self.summary: dict[str, Any] = {}
        #: The table of the "target", and for a translator also that of the "source".
        self._symbols: dict[str, SymbolTable] = {}
        self._network: GeneratorNetwork | None = None

    @property
    def network(self) -> GeneratorNetwork:
        """The trained network.

        Returns
        -------
        torch.nn.Module
            The module that holds all the learnt weights.
        """
        return self._require_fitted()

    @property
    def vocabulary(self) -> list[str]:
        """The tokens that the model knows how to write.

        Returns
        -------
        list of str
            A line feed, then "<unk>", and then the others with the commonest first.
        """
        return list(self._target.tokens)

    @property
    def device(self) -> torch.device:
        """Where the network runs.

        Returns
        -------
        torch.device
            The device of its weights.
        """
        return self.network.decoder.device

    @memory_errors()
    def to(self, device: str) -> Self:
        """Move the model to a PyTorch device. A loaded model starts on the CPU.

        Parameters
        ----------
        device : str
            The device, such as "cpu", "cuda", "cuda:1" or "mps".

        Returns
        -------
        self
            The same model.
        """
        self.network.to(checked_device(device))
        return self

    def _contents(self) -> Contents:
        arrays = arrays_of(self.network.state_dict())
        config: dict[str, Any] = {"options": plain_settings(self.options.values_for_loading())}
        training = {
            "options": plain_settings(self.options.values_for_training()),
            "summary": self.summary,
        }
        for side, table in self._symbols.items():
            arrays |= table.arrays(side)
            config[f"{side}_level"] = table.level
        return Contents(self._KIND, config, arrays, training)

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        model = cls(**contents.keywords("options", cls._OPTIONS.accepts))
        for side in ("source", "target"):
            if f"{side}_level" in contents.config:
                model._symbols[side] = SymbolTable.from_contents(contents, side)
        model._restore(contents)
        model._network = load_network(model._build_network, contents.arrays)
        model.summary = dict(contents.training.get("summary", {}))
        return model

    @abstractmethod
    def _build_network(self) -> GeneratorNetwork:
        """Return an untrained network that fits the options and the symbol tables."""

    def _restore(self, contents: Contents) -> None:
        """Read what a subclass has added to its file. This comes before `_build_network`."""

    @property
    def _trained(self) -> object:
        """What holds the weights, by which `undone_on_failure` sees whether there are new ones."""
        return self._network

    @property
    def _target(self) -> SymbolTable:
        """The symbol table of the outputs, once the model is fitted."""
        self._require_fitted()
        return self._symbols["target"]

    def _require_fitted(self) -> GeneratorNetwork:
        """Return the trained network, or raise a `NotFittedError`."""
        if self._network is None:
            raise NotFittedError(f"this {type(self).__name__} has not been fitted")
        return self._network

    def _build_decoder(self, bridge_inputs: int | None = None, attention: bool = False) -> Decoder:
        options = self.options
        return Decoder(
            n_tokens=len(self._symbols["target"].tokens),
            embedding=options.embedding,
            hidden=options.hidden,
            cell=options.cell or "lstm",
            layers=options.layers or 1,
            bridge_inputs=bridge_inputs,
            attention=attention,
            **recurrent_keywords(options),
        )

    def _train(
        self,
        task: TrainingTask,
        *,
        data: TrainingInputs,
        data_summary: dict[str, Any],
        progress: ProgressCallback,
        checkpoint_path: FilePath | None,
    ) -> None:
        """Train a new network. However that ends, the model keeps the best weights so far."""

        def report(record: TrainingRecord, share_done: float) -> None:
            progress(progress_of(record, share_done, _as_perplexity))

        with threads(self.n_jobs):
            network = new_network(self._build_network, self.options.seed)
            trainer = NetworkTrainer(network, task, self.options)
            checkpoint = None
            if checkpoint_path is not None:
                checkpoint = Checkpoint(checkpoint_path, self._fingerprint(data))
                checkpoint.resume(trainer)
            for record in trainer.epochs(report):
                self._network = trainer.best
                self.summary = data_summary | summary_of(record)
                if checkpoint is not None:
                    checkpoint.save_if_due(trainer, self._contents)

    def _fingerprint(self, data: TrainingInputs) -> dict[str, str]:
        vocabularies = {
            f"the {side} vocabulary": (table.level, table.tokens)
            for side, table in self._symbols.items()
        }
        return fingerprint(self._KIND, self.options, {**data, **vocabularies})

    def _texts_and_probabilities(self, hypotheses: Iterable[Hypothesis]) -> list[tuple[str, float]]:
        table = self._target
        return [(table.decode(each.tokens), math.exp(each.log_probability)) for each in hypotheses]


def inputs_per_search(beam: int) -> int:
    """Return how many inputs are searched at once with a beam of this width."""
    return max(_HYPOTHESES_AT_ONCE // beam, 1)


def _as_perplexity(dev_score: float) -> str:
    return f"perplexity {math.exp(-dev_score):.2f}"
