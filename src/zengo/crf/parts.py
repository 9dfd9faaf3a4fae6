"""Labels that are made of parts, such as a case and a number, and share those parts' weights.

An attribute has weights for parts as it does for whole labels, and::

    score[t, label] = (the label's own score) + Σ (the score of each of the label's parts)

What is learnt of the dative then holds for every tag that has it, however rare the tag is.
"""

from typing import Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.interleaving import (
    SparseRows,
    empty_steps,
    place_of_labels,
    row_product,
    store_cell,
    tokens_in,
    transpose,
)
from zengo.base.jit import kernel
from zengo.base.labels import MOST_LABELS
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require
from zengo.base.simd import accumulate, lanes, load, store
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.state_weights import StateScorer, StateWeights


class LabelParts:
    """Which parts each label has. Scores and gradients come in rows of whole vectors.

    Attributes
    ----------
    names : list of str
        The parts, each of which belongs to more than one label.
    incidence : ndarray of bool of shape (n_labels, n_parts)
        Whether each label has each part.
    """

    def __init__(self, names: list[str], incidence: Array) -> None:
        self.names = names
        self.incidence = incidence
        self._by_label = _rows_of(incidence)
        self._by_part = _rows_of(incidence.T)

    def add_scores(self, part_scores: Array, scores: Array) -> None:
        """Add each part's score to that of every label that has it."""
        _add_products(self._by_label, part_scores, scores)

    def add_gradient(self, score_gradient: Array, part_gradient: Array) -> None:
        """Add the gradient by each label's score to that by each of its parts' scores."""
        _add_products(self._by_part, score_gradient, part_gradient)


class PartWeights:
    """A fitted model's parts, and the weights that its attributes have for them."""

    def __init__(self, parts: LabelParts, weights: StateWeights) -> None:
        self.label_parts = parts
        self.names = parts.names
        self.weights = weights

    def add_scores(self, features: FeatureMatrix, scores: Array) -> None:
        """Add what the parts give to each token's score for each label."""
        self.label_parts.add_scores(self._scorer.scores(features), scores)

    def divided_by(self, divisor: float) -> "PartWeights":
        """Return these with every weight divided by a number."""
        return PartWeights(self.label_parts, self.weights.divided_by(divisor))

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that a model file holds. Its config has the parts' names."""
        incidence = self.label_parts.incidence.astype(np.int8)
        return {"label_parts": incidence, **self.weights.arrays("part_weight")}

    @classmethod
    def from_contents(cls, contents: Contents, n_attributes: int, n_labels: int) -> Self:
        """Rebuild them from a model file's contents."""
        names = contents.config["parts"]
        require(set(map(type, names)) == {str} and len(names) <= MOST_LABELS, "parts")
        incidence = contents.array("label_parts", "i", n_labels, len(names)) != 0
        weights = StateWeights.from_contents(contents, "part_weight", n_attributes, len(names))
        return cls(LabelParts(list(names), incidence), weights)

    @lazy
    def _scorer(self) -> StateScorer:
        return StateScorer(self.weights, len(self.names))


def _rows_of(incidence: Array) -> SparseRows:
    rows, columns = np.nonzero(incidence)
    return SparseRows.of(rows, columns, np.ones(len(rows), np.float32), len(incidence))


def _add_products(matrix: SparseRows, inputs: Array, outputs: Array) -> None:
    """Add `matrix @ inputs[t]` to `outputs[t]`, for each token t."""
    [input_step] = empty_steps(1, inputs.shape[1], inputs.dtype, is_single=False)
    [output_step] = empty_steps(1, outputs.shape[1], inputs.dtype, is_single=False)
    _add_interleaved_products(*matrix, inputs, outputs, input_step, output_step)


@kernel
def _add_interleaved_products(
    bounds: Array,
    columns: Array,
    values: Array,
    inputs: Array,
    outputs: Array,
    input_step: Array,
    output_step: Array,
) -> None:
    matrix = SparseRows(bounds, columns, values)
    n_rows = len(bounds) - 1
    flat_inputs = input_step.reshape(1, input_step.size)
    flat_outputs = output_step.reshape(1, output_step.size)
    input_step[:] = 0
    for first in range(0, len(inputs), tokens_in(input_step)):
        n_tokens = min(tokens_in(input_step), len(inputs) - first)
        for lane in range(n_tokens):
            for j in range(0, inputs.shape[1], lanes(inputs)):
                place = place_of_labels(input_step, lane, j)
                store(flat_inputs, 0, place, load(inputs, first + lane, j))
        transpose(input_step)

        for row in range(n_rows):
            store_cell(output_step, row, row_product(matrix, row, input_step))
        output_step[n_rows:] = 0

        transpose(output_step)
        for lane in range(n_tokens):
            for j in range(0, outputs.shape[1], lanes(outputs)):
                place = place_of_labels(output_step, lane, j)
                accumulate(outputs, first + lane, j, load(flat_outputs, 0, place))
