"""A fitted CRF: its weights, the scores that they give to features, and how they are saved."""

from typing import Any, Self

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, segment_ids
from zengo.base.errors import InputError
from zengo.base.labels import Label
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.parts import PartWeights
from zengo.crf.state_weights import StateScorer, StateWeights
from zengo.engine import Transitions, make_transitions


class CRFModel:
    """The labels, attributes and weights of a CRF, with those of any parts that its labels have.

    To decode, or to get probabilities, hand what `scores` returns to `transitions`.
    """

    def __init__(
        self,
        labels: list[Label],
        attributes: Vocabulary | Strings,
        weights: StateWeights,
        transitions: Transitions,
        parts: PartWeights | None = None,
    ) -> None:
        self.labels = labels
        if isinstance(attributes, Vocabulary):
            self.attributes = attributes
            attributes = attributes.strings
        self.attribute_names = attributes
        self.weights = weights
        self.transitions = transitions
        self.parts = parts

    @lazy
    def attributes(self) -> Vocabulary:
        """The attributes' numbers by name. Tagging finds them by hashes, and starts sooner so."""
        attributes = Vocabulary(self.attribute_names)
        if attributes.size != self.attribute_names.size:
            raise InputError("the model is damaged: it has an attribute twice")
        return attributes

    def scores(self, features: FeatureMatrix) -> Array:
        """Return each token's score for each label, shaped (tokens, padded labels).

        The scores of starting and of ending with a label are included.
        """
        scores = self.state_scorer.scores(features)
        if self.parts is not None:
            self.parts.add_scores(features, scores)
        if self.transitions.has_ends:
            self.transitions.add_ends(scores, features.bounds)
        return scores

    def with_temperature(self, temperature: float) -> "CRFModel":
        """Return a model with every score divided by the temperature, which ranks paths alike."""
        return CRFModel(
            self.labels,
            self.attribute_names,
            self.weights.divided_by(temperature),
            self.transitions.with_temperature(temperature),
            None if self.parts is None else self.parts.divided_by(temperature),
        )

    def state_features(self) -> dict[tuple[str, Label], float]:
        """Return the weights of whole labels, by (attribute, label)."""
        names = self.attribute_names.take(segment_ids(self.weights.bounds)).tolist()
        labels = map(self.labels.__getitem__, self.weights.labels.tolist())
        features = zip(names, labels, strict=True)
        return dict(zip(features, self.weights.values.tolist(), strict=True))

    def transition_features(self) -> dict[tuple[Label, Label], float]:
        """Return the weights by (label, next label), without those that are 0 or that forbid."""
        matrix = self.transitions.matrix
        has_weight = np.isfinite(matrix) & (matrix != 0)
        return {
            (self.labels[previous], self.labels[label]): float(matrix[previous, label])
            for previous, label in np.argwhere(has_weight)
        }

    def contents(self, kind: str, config: dict[str, Any]) -> Contents:
        """Return what a model file of this kind holds, with more entries for its config."""
        arrays = {
            **string_arrays("attribute", self.attribute_names),
            **self.weights.arrays("weight"),
            "transitions": self.transitions.matrix,
            "start": self.transitions.start,
            "end": self.transitions.end,
        }
        if self.parts is not None:
            config = {"parts": self.parts.names, **config}
            arrays |= self.parts.arrays()
        return Contents(kind, {"labels": self.labels, **config}, arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a model from a file's contents, checking all that the kernels take on trust."""
        labels = contents.config["labels"]
        require(0 < len(set(labels)) == len(labels), "labels")
        require(set(map(type, labels)) <= {str, int}, "labels")
        attributes = contents.strings("attribute")
        weights = StateWeights.from_contents(contents, "weight", attributes.size, len(labels))
        transitions = _read_transitions(contents, len(labels))
        parts = None
        if "parts" in contents.config:
            parts = PartWeights.from_contents(contents, attributes.size, len(labels))
        return cls(list(labels), attributes, weights, transitions, parts)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles hold the model file's bytes, so they last as long as model files do.
        return _unpickle, (modelfile.to_bytes(self.contents("crf", {})),)

    @lazy
    def state_scorer(self) -> StateScorer:
        """The weights of the whole labels, laid out for scoring."""
        return StateScorer(self.weights, len(self.labels))


def _unpickle(data: bytes) -> CRFModel:
    # Released pickles use this name.
    return CRFModel.from_contents(modelfile.from_bytes(data, "pickle"))


def _read_transitions(contents: Contents, n_labels: int) -> Transitions:
    matrix = contents.array("transitions", "f", n_labels, n_labels).astype(np.float64)
    start = contents.array("start", "f", n_labels).astype(np.float64)
    end = contents.array("end", "f", n_labels).astype(np.float64)
    require(all((scores < np.inf).all() for scores in (matrix, start, end)), "transitions")
    transitions = make_transitions(matrix, start, end)
    require(transitions.allows_every_length(), "transitions")
    return transitions
