"""`NestedPredictor`: a chain for each layer of spans, behind the interface of one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from zengo.base.arrays import Array
from zengo.corpus.layers import LAYER_SCHEME, STACK_NAMES, LayerPlan
from zengo.corpus.table import Table
from zengo.spans.annotation import Annotation
from zengo.spans.label_encoder import LabelEncoder, all_model_labels
from zengo.tasks.description import Description
from zengo.tasks.tagging.nested.predictions import NestedPredictions, unsupported
from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.rules.options import RuleOptions

#: The threshold if neither the user nor dev data chooses one. The best for F1 is about half of the
#: F1 that can be had, and a span that one stack alone is sure of has a probability of 0.5.
_DEFAULT_THRESHOLD = 0.4


@dataclass(frozen=True, kw_only=True)
class NestedPredictor(Predictor):
    """Its `label_encoder` has the types of all the layers, and its `scorer` is the outermost's."""

    plan: LayerPlan
    #: A predictor for each of `plan.layers`. Each reads a table that has any gazetteer's column.
    layers: tuple[Predictor, ...]

    @classmethod
    def of(cls, layers: Sequence[Predictor], plan: LayerPlan, scheme: str) -> Self:
        """Combine the layers' predictors into one that writes its labels in this scheme."""
        chains = tuple(
            Predictor(layer.scorer, LabelEncoder(layer.label_encoder.labels, scheme))
            for layer in layers
        )
        # In sorted order, the types settle ties between spans as they did in training.
        types = sorted({name for chain in chains for name in chain.label_encoder.span_labels.types})
        labels = all_model_labels([f"S-{name}" for name in types], LAYER_SCHEME)
        return cls(chains[0].scorer, LabelEncoder(labels, scheme), plan=plan, layers=chains)

    @property
    def chains(self) -> list[Predictor]:
        return list(self.layers)

    def thresholds_to_try(self, options: TaggerOptions) -> list[float | None]:
        thresholds = super().thresholds_to_try(options)
        if not options.chooses_decoding:
            return thresholds
        # The first of the best is kept, so the default stands unless dev data shows a better.
        return [*sorted(filter(None, thresholds), key=lambda t: abs(t - _DEFAULT_THRESHOLD))]

    def with_skip_chains(self, weights: Array | None) -> Self:
        layers = tuple(layer.with_skip_chains(weights) for layer in self.layers)
        return replace(self, layers=layers, skip_weights=weights)

    def with_rules(self, options: RuleOptions) -> Self:
        if options.has_rules:
            raise unsupported("obey rules")
        return self

    def predict(self, table: Table, fixed: Annotation | None = None) -> NestedPredictions:
        if fixed is not None:
            raise unsupported("keep fixed labels")
        table = self.scorer_input(table)
        chains = [layer.predict(table) for layer in self.layers]
        return NestedPredictions(chains, self.plan, self.label_encoder, self.threshold)

    def predict_sentence(self, columns: Sequence[str]) -> None:
        return None  # The short path scores a single chain.

    def stream(self, tokens: Iterable[Table]) -> Iterator[str]:
        raise unsupported("stream")

    def describe(self, model: str, top: int, label: str | None) -> Description:
        lines = [f"A tagger of nested spans, with {len(self.layers)} chains"]
        tables = []
        having_label = [layer for layer in self.layers if _has_label(layer, label)]
        for (stack, number), layer in zip(self.plan.layers, self.layers, strict=True):
            name = layer_name(stack, number)
            # If no layer has the label, the first says so.
            is_shown = _has_label(layer, label) or not having_label
            part = layer.describe(model, top, label if is_shown else None)
            lines += [f"{name}: {line}" for line in part.lines]
            if is_shown:
                tables += [each._replace(title=f"{each.title} of {name}") for each in part.tables]
        return Description(lines, tables)


def layer_name(stack: int, layer: int) -> str:
    """Return what messages call a layer."""
    return f"layer {layer + 1}, {STACK_NAMES[stack]}"


def _has_label(layer: Predictor, label: str | None) -> bool:
    encoder = layer.label_encoder
    return label is None or label in encoder.labels or label in encoder.span_labels.types
