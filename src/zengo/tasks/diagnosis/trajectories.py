"""The paths that a network's hidden states take, along their principal components."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError


class Trajectories(NamedTuple):
    #: For each input, (steps, components).
    paths: list[Array]
    #: Each component's share of the variance.
    shares: Array


def trajectories(
    model: Any,
    inputs: Iterable[Any],
    components: int = 2,
    *,
    reference: Iterable[Any] | None = None,
) -> Trajectories:
    """`model` is any of zengo's networks, or a function from one input to its states, (steps,
    units). The components are those of the `reference` inputs, by default of these."""

    def states_of(items: Iterable[Any]) -> list[Array]:
        states = (
            model.hidden_states(items) if hasattr(model, "hidden_states") else map(model, items)
        )
        return [np.asarray(x.tolist() if hasattr(x, "detach") else x, float) for x in states]

    states = states_of(inputs)
    rows = [x for x in (states if reference is None else states_of(reference)) if len(x)]
    if not rows or any(x.ndim != 2 for x in rows) or not 0 < components <= rows[0].shape[1]:
        raise InputError(
            f"there are no states of shape (steps, units) with {components} components"
        )
    cloud = np.concatenate(rows)
    centre = cloud.mean(axis=0)
    variances, axes = np.linalg.eigh((cloud - centre).T @ (cloud - centre))
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1][:, :components]
    axes = axes * np.sign(
        axes[np.abs(axes).argmax(axis=0), np.arange(components)]
    )  # A sign is arbitrary.
    paths = [(x.reshape(-1, len(centre)) - centre) @ axes for x in states]
    return Trajectories(paths, variances[:components] / (variances.sum() or 1))
