"""The paths that a network's hidden states take, along their principal components."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError


class Trajectories(NamedTuple):
    """Hidden states on their principal components, as `zengo.trajectories` returns them.

    Attributes
    ----------
    paths : list of ndarray of shape (steps, components)
        The coordinates of each input's states.
    shares : ndarray of shape (components,)
        Each component's share of the variance.

    Examples
    --------
    >>> import zengo
    >>> result = zengo.trajectories(lambda _: [[0, 0], [2, 0]], ["an input"], components=1)
    >>> result.paths[0].tolist(), result.shares.tolist()
    ([[-1.0], [1.0]], [1.0])
    """

    paths: list[Array]
    shares: Array


@runtime_checkable
class HasHiddenStates(Protocol):
    """Any of zengo's networks: a neural tagger, a language model, a translator or a captioner."""

    def hidden_states(self, inputs: Any, /) -> list[Array]:
        """Return each input's states, shaped (steps, units)."""


@runtime_checkable
class _Tensor(Protocol):
    """PyTorch's tensors, told apart without importing PyTorch."""

    def detach(self) -> object: ...

    def tolist(self) -> list[Any]: ...


def trajectories(
    model: HasHiddenStates | Callable[[Any], Any],
    inputs: Iterable[Any],
    components: int = 2,
    *,
    reference: Iterable[Any] | None = None,
) -> Trajectories:
    """Project a network's hidden states onto their principal components.

    Parameters
    ----------
    model : network or callable
        Any of zengo's networks, or a function from one input to its states, as an array or a
        tensor of shape (steps, units).
    inputs : iterable
        The inputs whose states are projected, such as sentences.
    components : int, default=2
        How many principal components to keep.
    reference : iterable, default=None
        The inputs whose states define the components. By default they are `inputs`.

    Returns
    -------
    Trajectories
        Each input's path, and each component's share of the variance.
    """
    states = _hidden_states(model, inputs)
    reference_states = states if reference is None else _hidden_states(model, reference)
    points = _stacked(reference_states, components)
    mean = points.mean(axis=0)
    centred = points - mean

    eigenvalues, eigenvectors = np.linalg.eigh(centred.T @ centred)
    # They come in rising order, and rounding can leave a variance just below 0.
    variances = np.maximum(eigenvalues[::-1], 0)
    axes = eigenvectors[:, ::-1][:, :components]
    # An axis could as well point the other way, so its largest entry is made positive.
    largest_entries = axes[np.abs(axes).argmax(axis=0), np.arange(components)]
    axes = axes * np.sign(largest_entries)

    paths = [(each.reshape(-1, len(mean)) - mean) @ axes for each in states]
    return Trajectories(paths=paths, shares=variances[:components] / (variances.sum() or 1))


def _hidden_states(
    model: HasHiddenStates | Callable[[Any], Any], inputs: Iterable[Any]
) -> list[Array]:
    if isinstance(model, HasHiddenStates):
        return [_as_array(states) for states in model.hidden_states(inputs)]
    return [_as_array(model(each)) for each in inputs]


def _as_array(states: Any) -> Array:
    # NumPy cannot read a tensor that tracks gradients or lies on a GPU.
    return np.asarray(states.tolist() if isinstance(states, _Tensor) else states, float)


def _stacked(states: list[Array], components: int) -> Array:
    """Return the states of all inputs as one matrix, if they have enough units."""
    filled = [each for each in states if len(each)]
    are_matrices = bool(filled) and all(each.ndim == 2 for each in filled)
    if not (are_matrices and 0 < components <= filled[0].shape[1]):
        raise InputError(
            f"there are no states of shape (steps, units) with {components} components"
        )
    return np.concatenate(filled)
