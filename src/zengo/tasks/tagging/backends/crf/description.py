"""A CRF's heaviest weights, for people to read."""

import numpy as np

from zengo.base.errors import InputError
from zengo.crf.model import CRFModel
from zengo.tasks.description import Description, DescriptionTable

#: The length of a span label's prefix, such as "B-".
_PREFIX_LENGTH = 2


def describe_crf(model: CRFModel, top: int, label: str | None) -> Description:
    """Return a CRF's size, and its `top` features and transitions by absolute weight.

    With a `label`, which may be a type of span, only the weights that involve it are listed.
    """
    names = [str(name) for name in model.labels]
    shown = {name for name in names if label in (None, name, name[_PREFIX_LENGTH:])}
    if not shown:
        raise InputError(f"the model has no label {label!r}; it has {', '.join(names)}")
    sizes = f"{model.attributes.size:,} attributes and {len(model.weights.values):,} weights"
    tables = [_heaviest_features(model, shown, top), _heaviest_transitions(model, shown, top)]
    return Description([f"A CRF with {sizes}"], tables)


def _heaviest_features(model: CRFModel, shown: set[str], top: int) -> DescriptionTable:
    is_shown = np.array([str(label) in shown for label in model.labels])
    candidates = np.flatnonzero(is_shown[model.weights.labels])
    order = np.argsort(-np.abs(model.weights.values[candidates]), kind="stable")
    features = model.state_features(candidates[order[:top]])
    return DescriptionTable(
        "Heaviest features",
        ("weight", "label", "attribute"),
        [(weight, str(label), attribute) for (attribute, label), weight in features.items()],
    )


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
