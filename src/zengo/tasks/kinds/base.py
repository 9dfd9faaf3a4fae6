"""`ModelHandler`: all that the commands and `zengo.load` need to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.options import Declaration, Options
from zengo.base.writing import FilePath
from zengo.tasks.description import Description
from zengo.tasks.kinds.jobs import CountingJob, EvaluationJob, GenerationJob, TaggingJob, flag_of

if TYPE_CHECKING:
    from zengo.spans.counts import Counts
    from zengo.tasks.kinds.training_job import TrainingJob

Model = TypeVar("Model")


class ModelChoice(NamedTuple):
    """Some values of `zengo train --model`, and what its help says of them in whole sentences."""

    names: Sequence[str]
    help: str


class ModelOptions(NamedTuple):
    """The options that some models take, from which a command makes its flags and its help."""

    #: What the help calls these models, as in "Options for neural taggers".
    models: str
    declarations: list[Declaration]

    @classmethod
    def of(cls, models: str, *groups: type[Options]) -> Self:
        """Return the options of all these groups."""
        return cls(models, [each for group in groups for each in group.declarations()])


class ModelHandler(ABC, Generic[Model]):
    """A model, with what each command does with a model of its kind.

    The class methods make models, and the others use one. A subclass overrides those that its kind
    supports. The rest refuse, and say what to do instead.

    `zengo train` imports every handler to list its options. So a handler's module reaches its
    model's class as `zengo.Name`, which imports it only on first use.
    """

    #: How "this model ..." goes on, when it is given files to tag and cannot.
    why_it_cannot_tag: ClassVar[str] = "reads Python features or arrays, not files; use zengo.load"

    def __init__(self, model: Model, path: FilePath | None = None) -> None:
        self.model = model
        #: Where the model was loaded from, unless the user passed the model itself.
        self.path = path

    @classmethod
    @abstractmethod
    def from_contents(cls, contents: Contents) -> Model:
        """Rebuild a model from what its file holds."""

    @classmethod
    def model_choices(cls) -> list[ModelChoice]:
        """Return the values of `zengo train --model` that this kind adds."""
        return []

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        """Return the options of `zengo train` that this kind takes."""
        return []

    @classmethod
    def generation_options(cls) -> list[ModelOptions]:
        """Return the options of `zengo generate` that control this kind's search."""
        return []

    @classmethod
    def can_train(cls, job: "TrainingJob") -> bool:
        """Tell whether the job asks for a model of this kind."""
        return any(job.model_name in choice.names for choice in cls.model_choices())

    @classmethod
    def train(cls, job: "TrainingJob") -> Model:
        """Check the job's output, train and save a model, log how it went, and return it."""
        raise NotImplementedError(f"{cls.__name__} accepted a job that it cannot train")

    def set_threads(self, n_jobs: int) -> None:
        """Have the model use so many threads, if any command gives it work for them."""

    def set_device(self, device: str) -> None:
        """Move the model to a PyTorch device, if its kind can use one."""

    def with_rules(self, rules: Mapping[str, Any]) -> Self:
        """Return a handler whose model obeys these keywords of `Tagger.with_rules`."""
        if rules:
            raise InputError(f"{flag_of(next(iter(rules)))} is for taggers of words")
        return self

    def tag(self, job: TaggingJob) -> None:
        """Label the job's files, and write the result to its stream."""
        raise self._cannot_tag()

    def count(self, job: CountingJob) -> "dict[str, Counts]":
        """Return the distribution of the number of spans of each type in the job's files."""
        raise self._cannot_tag()

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        """Return the model's scores on the job's gold data."""
        raise self._cannot_tag()

    def generate(self, job: GenerationJob) -> None:
        """Write a line to the job's stream for each line of its file."""
        raise InputError("this model does not generate; use zengo tag, or zengo analyze")

    @abstractmethod
    def describe(self, top: int, label: str | None) -> Description:
        """Return the model's settings, and any tables of its `top` weights for one label or all."""

    def _cannot_tag(self) -> InputError:
        message = f"this model {self.why_it_cannot_tag}"
        return InputError(message if self.path is None else f"{self.path}: {message}")
