"""What the models of all tasks share: saving, pickling, and surviving a fit that fails."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

from zengo.base import modelfile
from zengo.base.errors import NotFittedError
from zengo.base.modelfile import Contents
from zengo.base.writing import FilePath

Model = TypeVar("Model", bound="Saved")
Fit = TypeVar("Fit", bound=Callable[..., Any])


class Saved(ABC):
    """A model that can be saved to one file, and whose options are fixed once it is made.

    The pickle of a trained one holds that file's bytes, so it lasts as long as model files do.
    """

    #: The constructor's arguments that are fixed as the options are, though not among them.
    _FIXED_ARGUMENTS: ClassVar[tuple[str, ...]] = ()

    n_jobs: int | None

    @abstractmethod
    def _contents(self) -> Contents:
        """Return what this model's file holds, or raise a `NotFittedError`."""

    @classmethod
    @abstractmethod
    def _from_contents(cls, contents: Contents) -> Self:
        """Rebuild a model from what `_contents` gave."""

    def save(self, path: FilePath) -> None:
        """Write the trained model to one file, which `zengo.load` opens.

        Parameters
        ----------
        path : str or Path
            The file to write. Any old one stays whole until the new one is.
        """
        modelfile.write(path, self._contents())

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse to take an option as an attribute, where it would have no effect."""
        if self._is_fixed(name):
            class_name = type(self).__name__
            raise AttributeError(f"{name} cannot be changed; make a new {class_name}({name}=...)")
        super().__setattr__(name, value)

    def _is_fixed(self, name: str) -> bool:
        options = vars(self).get("options")
        if options is None:  # The constructor is still at work.
            return False
        # An option that can be changed, such as a tagger's `decoding`, has a setter for that.
        member = getattr(type(self), name, None)
        has_setter = isinstance(member, property) and member.fset is not None
        return (name in options.names() and not has_setter) or name in self._FIXED_ARGUMENTS

    def _unsaved(self) -> dict[str, Any]:
        """Return the attributes that a pickle keeps and a file does not."""
        return {"n_jobs": self.n_jobs}

    def __reduce_ex__(self, protocol: Any) -> Any:
        try:
            data = modelfile.to_bytes(self._contents())
        except NotFittedError:
            return super().__reduce_ex__(protocol)
        # Pickle sets the second half of such a pair with `setattr`, which respects properties.
        state = None, self._unsaved()
        return _unpickle, (type(self), data), state


def contents_of(model: Saved) -> Contents:
    """Return what a trained model's file holds."""
    return model._contents()


def model_from_contents(model_class: type[Model], contents: Contents) -> Model:
    """Rebuild a model of this class from what its file holds."""
    return model_class._from_contents(contents)


def undone_on_failure(fit: Fit) -> Fit:
    """Make a `fit` that fails before it has new weights leave the model as it was.

    Otherwise the old weights would be left with a new vocabulary. The model's `_trained` is
    whatever holds its weights, or None.
    """

    @wraps(fit)
    def guarded(model: Any, *arguments: Any, **keywords: Any) -> Any:
        attributes = dict(vars(model))
        old_weights = model._trained
        try:
            return fit(model, *arguments, **keywords)
        except BaseException:
            if model._trained is None or model._trained is old_weights:
                vars(model).update(attributes)
            raise

    return cast(Fit, guarded)


def _unpickle(model_class: type[Saved], data: bytes) -> Saved:  # Released pickles use this name.
    return model_class._from_contents(modelfile.from_bytes(data, "pickle"))
