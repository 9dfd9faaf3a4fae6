"""The part of a model file that only a tagger of nested spans has.

The outermost layer is stored as any tagger's one chain is. Each later layer has a config of its
own, and its number before the names of its arrays.
"""

from collections.abc import Sequence

from zengo.base.modelfile import Contents, require
from zengo.corpus.layers import LAYER_SCHEME, MOST_LAYERS, STACK_ORDERS, LayerPlan
from zengo.spans.label_encoder import all_model_labels
from zengo.spans.scheme import SCHEMES
from zengo.tasks.tagging.nested.predictor import NestedPredictor
from zengo.tasks.tagging.predictor import Predictor

LAYERS_KEY = "layers"


def with_layers(contents: Contents, predictor: NestedPredictor) -> Contents:
    """Add the plan and the later layers to the contents of the outermost."""
    arrays = dict(contents.arrays)
    configs = []
    for number, layer in enumerate(predictor.layers[1:], start=1):
        own = layer.scorer.contents()
        configs.append(own.config | {"labels": layer.label_encoder.labels})
        arrays |= {_prefix(number) + name: array for name, array in own.arrays.items()}
    entry = {
        "depths": list(predictor.plan.depths),
        "crossing": predictor.plan.has_crossing,
        "coinciding": predictor.plan.has_coinciding,
        "configs": configs,
    }
    return contents._replace(config=contents.config | {LAYERS_KEY: entry}, arrays=arrays)


def later_layers(contents: Contents) -> list[Contents]:
    """Return each layer after the first as if it had a file of its own."""
    configs = contents.config[LAYERS_KEY]["configs"]
    require(len(configs) + 1 == sum(_saved_plan(contents).depths), LAYERS_KEY)
    shared = {"scheme": contents.config["scheme"], "opens_outside": False}
    layers = []
    for number, config in enumerate(configs, start=1):
        prefix = _prefix(number)
        arrays = {
            name.removeprefix(prefix): array
            for name, array in contents.arrays.items()
            if name.startswith(prefix)
        }
        layers.append(Contents(contents.kind, dict(config) | shared, arrays))
    return layers


def saved_nested_predictor(contents: Contents, layers: Sequence[Predictor]) -> NestedPredictor:
    """Combine the layers that were loaded from a file, if they fit together."""
    scheme = contents.config["scheme"]
    require(scheme in SCHEMES, "scheme")
    for layer in layers:
        labels = layer.label_encoder.labels
        require(set(labels) <= set(all_model_labels(labels, LAYER_SCHEME)), "labels")
        require(layer.scorer.transitions.n_labels == len(labels), "labels")
        require(layer.n_columns == layers[0].n_columns, "columns")
        require(not layer.scorer.whole_sequence, LAYERS_KEY)
    return NestedPredictor.of(layers, _saved_plan(contents), scheme)


def _saved_plan(contents: Contents) -> LayerPlan:
    entry = contents.config[LAYERS_KEY]
    depths = tuple(entry["depths"])
    are_possible = all(type(depth) is int and 0 < depth <= MOST_LAYERS for depth in depths)
    require(are_possible and 0 < len(depths) <= len(STACK_ORDERS), LAYERS_KEY)
    return LayerPlan(depths, bool(entry["crossing"]), bool(entry["coinciding"]))


def _prefix(number: int) -> str:
    return f"layer{number}/"
