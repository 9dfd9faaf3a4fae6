"""A CRF's heaviest weights, for people to read."""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.errors import InputError
from zengo.base.labels import Label
from zengo.crf.model import CRFModel
from zengo.crf.parts import PartWeights
from zengo.crf.state_weights import StateWeights
from zengo.spans.scheme import TYPE_START
from zengo.tasks.description import Description, DescriptionTable


def describe_crf(model: CRFModel, top: int, label: str | None) -> Description:
    """Return a CRF's size, and its `top` features and transitions by absolute weight.

    With a `label`, which may be a type of span, only the weights that involve it are listed.
    """
    names = [str(name) for name in model.labels]
    shown = {name for name in names if label in (None, name, name[TYPE_START:])}
    if not shown:
        raise InputError(f"the model has no label {label!r}; it has {', '.join(names)}")
    n_weights = len(model.weights.values)
    tables = [_heaviest_features(model, shown, top), _heaviest_transitions(model, shown, top)]
    if model.parts is not None:
        n_weights += len(model.parts.weights.values)
        tables.insert(1, _heaviest_of_parts(model, model.parts, shown, top))
    sizes = f"{model.attribute_names.size:,} attributes and {n_weights:,} weights"
    return Description([f"A CRF with {sizes}"], tables)


def _heaviest_features(model: CRFModel, shown: set[str], top: int) -> DescriptionTable:
    rows = _heaviest_rows(model, model.weights, model.labels, _are_shown(model, shown), top)
    return DescriptionTable("Heaviest features", ("weight", "label", "attribute"), rows)


def _heaviest_of_parts(
    model: CRFModel, of_parts: PartWeights, shown: set[str], top: int
) -> DescriptionTable:
    is_shown = np.asarray(of_parts.label_parts.incidence[_are_shown(model, shown)].any(axis=0))
    rows = _heaviest_rows(model, of_parts.weights, of_parts.names, is_shown, top)
    return DescriptionTable("Heaviest features of parts", ("weight", "part", "attribute"), rows)


def _are_shown(model: CRFModel, shown: set[str]) -> Array:
    return np.array([str(label) in shown for label in model.labels])


def _heaviest_rows(
    model: CRFModel, weights: StateWeights, names: Sequence[Label], is_shown: Array, top: int
) -> list[tuple[float | str, ...]]:
    candidates = np.flatnonzero(is_shown[weights.labels])
    chosen = candidates[np.argsort(-np.abs(weights.values[candidates]), kind="stable")[:top]]
    attributes = model.attribute_names.take(locate_all(weights.bounds, chosen)).tolist()
    shown_names = [str(names[label]) for label in weights.labels[chosen]]
    return list(zip(weights.values[chosen].tolist(), shown_names, attributes, strict=True))


def _heaviest_transitions(model: CRFModel, shown: set[str], top: int) -> DescriptionTable:
    weights = {
        (str(source), str(target)): weight
        for (source, target), weight in model.transition_features().items()
    }
    pairs = [pair for pair in weights if not shown.isdisjoint(pair)]
    pairs.sort(key=lambda pair: -abs(weights[pair]))
    return DescriptionTable(
        "Heaviest transitions",
        ("weight", "from", "to"),
        [(weights[pair], *pair) for pair in pairs[:top]],
    )
