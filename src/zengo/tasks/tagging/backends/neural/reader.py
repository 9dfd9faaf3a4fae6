"""`Reader`: how a network takes in a table, as words or as frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from torch import nn

from zengo.base.modelfile import Contents
from zengo.corpus.table import Table
from zengo.nn.labelling.embedder import Embedder
from zengo.tasks.tagging.backends.neural.encoded import EncodedTable


class Reader(ABC):
    """What is learnt from the training data, before any weights, to turn tokens into numbers."""

    @property
    @abstractmethod
    def n_columns(self) -> int:
        """How many input columns it reads."""

    @property
    @abstractmethod
    def suits_dropout(self) -> bool:
        """Whether the network can spare some of its inputs in training."""

    @abstractmethod
    def embedder(self) -> Embedder:
        """Return a network's first layer, which takes what `encode` gives, with new weights."""

    @abstractmethod
    def encode(self, table: Table, *, training: bool = False) -> EncodedTable:
        """Return a table's tokens as numbers."""

    @abstractmethod
    def has_seen_as_input(self, labels: list[str]) -> bool:
        """Tell whether its last input column may hold these."""

    @abstractmethod
    def contents(self) -> Contents:
        """Return its part of a model file."""

    def pretrained_inputs(self, network: nn.Module) -> dict[str, Iterable[Any]]:
        """Return what it and an untrained network took from other files than the corpus.

        A checkpoint is resumed only if those are unchanged.
        """
        return {}
