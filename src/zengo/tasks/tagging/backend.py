"""What a model must provide in order to be a tagger.

A `Backend` declares a family of models, trains one and loads one. A trained one is a `TokenScorer`,
which only scores labels: decoding, probabilities and every other query follow from its scores.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from zengo.tasks.description import Description
from zengo.tasks.tagging.options import TaggerOptions

if TYPE_CHECKING:
    from zengo.base.arrays import Array
    from zengo.base.modelfile import Contents
    from zengo.corpus.table import Table
    from zengo.engine import Transitions
    from zengo.spans.label_encoder import LabelEncoder
    from zengo.tasks.tagging.fit_job import FitJob, TrainedModel

OptionsT = TypeVar("OptionsT", bound=TaggerOptions)


@dataclass(frozen=True)
class Capabilities:
    """What a kind of tagger can do besides training and predicting.

    Attributes
    ----------
    checkpoints : bool
        Training can be saved to a checkpoint as it goes, and resumed from one.
    unlabelled_text : bool
        Training can learn from text that has no labels.
    clusters : bool
        Training can run on a Dask cluster. Prediction always can.
    devices : bool
        It can run on a PyTorch device other than the CPU.
    streaming : bool
        Some of its models can label tokens as they arrive.
    hidden_states : bool
        It has a vector for each token to show.
    own_threads : bool
        It spreads one batch over the cores itself, so batches are not run side by side.

    Examples
    --------
    >>> from zengo import Tagger
    >>> Tagger("hmm").capabilities.unlabelled_text
    True
    """

    checkpoints: bool = False
    unlabelled_text: bool = False
    clusters: bool = False
    devices: bool = False
    streaming: bool = False
    hidden_states: bool = False
    own_threads: bool = False


class Backend(ABC, Generic[OptionsT]):
    """A family of models. It has no state, as the registry makes one instance for all taggers."""

    #: What help and docstrings call its taggers as a group, such as "Neural taggers".
    title: ClassVar[str]
    #: The values of `model` that choose it.
    model_names: ClassVar[tuple[str, ...]]
    #: A sentence or two on what those models are, for the help of `model`.
    help: ClassVar[str]
    options_type: type[OptionsT]
    capabilities: ClassVar[Capabilities] = Capabilities()
    #: Whether it is worth training trial models, to stand in for dev data that is missing.
    trains_quickly: ClassVar[bool] = False

    @abstractmethod
    def fit(self, job: FitJob[OptionsT]) -> Iterator[TrainedModel]:
        """Train a model, and yield it.

        A long training may first yield its best model so far, any number of times. The tagger
        keeps the last that was yielded, even if training then fails or is interrupted.
        """

    @abstractmethod
    def load(
        self, contents: Contents, model: str, options: OptionsT, label_encoder: LabelEncoder
    ) -> TokenScorer:
        """Rebuild a scorer from a model file that holds what its `contents` gave.

        The file may be damaged or hostile, so check whatever a kernel would trust.
        """

    def answers_to(self, model: str) -> bool:
        """Tell whether a model name is one of this backend's."""
        return model in self.model_names

    def name_in_messages(self, model: str) -> str:
        """Return what messages call a tagger of this model."""
        return f"a {model} tagger"

    def checked_options(self, model: str, keywords: Mapping[str, Any]) -> OptionsT:
        """Return the options that a user gave for this model."""
        return self.options_type.from_keywords(keywords, self.name_in_messages(model))

    def options_for_each(self, options: OptionsT, n_models: int) -> OptionsT:
        """Return the options for each of several models that share any budget in these."""
        return options

    def limit_threads(self, n_jobs: int | None) -> AbstractContextManager[object]:
        """Return a context in which a backend with `own_threads` uses only this many."""
        return nullcontext()


class TokenScorer(ABC):
    """A trained model, which scores each label of each token.

    Its labels are those of the tagger's `LabelEncoder`. Threads share it, so scoring must not
    change it.
    """

    @property
    @abstractmethod
    def n_columns(self) -> int:
        """How many columns its tables have: the words, any extra inputs and any gazetteer's."""

    @property
    @abstractmethod
    def transitions(self) -> Transitions:
        """The scores for one label following another, and for the first and the last label.

        A model with none of its own gives its label encoder's `constraints()`.
        """

    @abstractmethod
    def scores(self, table: Table) -> Array:
        """Return each token's score for each label, as a new float64 matrix (tokens, labels).

        The start and end scores are included: see `Transitions.add_ends`. The matrix may have
        spare columns after the last label's.
        """

    @abstractmethod
    def contents(self) -> Contents:
        """Return its part of a model file.

        Its config is merged with the tagger's own, whose keys `model_file.py` has.
        """

    @property
    def whole_sequence(self) -> bool:
        """Whether `scores` has a row for each sequence, in place of one for each token."""
        return False

    @property
    def scores_per_token(self) -> int:
        """How many numbers it makes for each token, which limits the size of a batch."""
        return self.transitions.n_labels

    def sentence_scores(self, columns: Sequence[str], n_tokens: int) -> Array | None:
        """Return `scores` for one sentence, or None if it has no quicker way than by a table.

        There are `n_columns` texts, in which each token's value ends at a NUL. The scores must go
        with the shared `transitions`, and need last only until the thread's next call.
        """
        return None

    def transitions_for(self, table: Table) -> Transitions:
        """Return the transition scores for a table's tokens, which may differ by position."""
        return self.transitions

    def has_seen_as_input(self, labels: list[str]) -> bool:
        """Tell whether its last input column held these in training, as in stacked taggers."""
        return False

    def describe(self, model: str, top: int, label: str | None) -> Description:
        """Return a line on what it is, and any tables of its `top` weights for a label."""
        return Description([f"A {model} tagger"], [])

    def with_temperature(self, temperature: float) -> TokenScorer:
        """Return it with every score divided by the temperature. Only a `Tuner` needs this."""
        raise NotImplementedError

    def move_to(self, device: str) -> None:
        """Move it to a PyTorch device. Only the capability `devices` needs this."""
        raise NotImplementedError

    def stream(self, tokens: Iterable[Table]) -> Iterator[int]:
        """Yield the best path's labels, from a table for each token. This is for `streaming`."""
        raise NotImplementedError

    def hidden_states(self, table: Table) -> list[Array]:
        """Return a matrix (tokens, width) for each sentence. This is for `hidden_states`."""
        raise NotImplementedError
