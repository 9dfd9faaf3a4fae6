"""What every task's model does with its file."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

from zengo.base import modelfile
from zengo.base.errors import NotFittedError
from zengo.base.modelfile import Contents, FilePath

Fit = TypeVar("Fit", bound=Callable[..., Any])


class Saved(ABC):
    """A pickle holds the model file's bytes, so it lasts as long as model files do."""

    #: The constructor's arguments that are fixed as the options are, though not among them.
    _FIXED_ARGUMENTS: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def contents(self) -> Contents: ...

    @classmethod
    @abstractmethod
    def from_contents(cls, contents: Contents) -> Self: ...

    def save(self, path: FilePath) -> None:
        """Write one file that `zengo.load` reopens."""
        modelfile.write(path, self.contents())

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse to take an option as an attribute, where it would have no effect."""
        options = vars(self).get("options")
        if options is not None:  # Until then the constructor is at work.
            is_option = name in vars(options) and not hasattr(self, name)
            if is_option or name in self._FIXED_ARGUMENTS:
                kind = type(self).__name__
                raise AttributeError(f"{name} cannot be changed; make a new {kind}({name}=...)")
        super().__setattr__(name, value)

    def _unsaved(self) -> dict[str, Any]:
        """The attributes that a pickle keeps and a file does not."""
        return {"n_jobs": getattr(self, "n_jobs", None)}

    def __reduce_ex__(self, protocol: Any) -> Any:
        try:
            data = modelfile.to_bytes(self.contents())
        except NotFittedError:
            return super().__reduce_ex__(protocol)
        return _unpickle, (type(self), data), (None, self._unsaved())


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


def _unpickle(kind: type[Saved], data: bytes) -> Saved:
    return kind.from_contents(modelfile.from_bytes(data, "pickle"))
