# SHIM: the whole file.
# mypy: ignore-errors
from typing import Any, NamedTuple

import numpy as np

from zengo.engine.functions import AdditiveFunction
from zengo.engine.trellis.choice import make_transitions
from zengo.engine.trellis.kernels.forward_backward import forward_backward
from zengo.engine.trellis.kernels.trellis import (
    TransitionFactors,
    TrellisTables,
    longest_length,
    make_tables,
)
from zengo.engine.trellis.kernels.vectors import add_outer_products
from zengo.engine.trellis.kernels.vectors import row_maximum as row_maximum
from zengo.engine.trellis.kernels.viterbi import viterbi
from zengo.engine.trellis.transitions import _add_ends

Function, Factors, Tables = AdditiveFunction, TransitionFactors, TrellisTables
sweep, add_pairs, best_path, add_ends = forward_backward, add_outer_products, viterbi, _add_ends


class Links(NamedTuple):
    transitions: Any
    start: Any
    end: Any

    @classmethod
    def free(cls, labels):
        return cls(np.zeros((labels, labels)), np.zeros(labels), np.zeros(labels))

    def with_temperature(self, temperature):
        return Links(*(scores / temperature for scores in self))

    def add_ends(self, scores, bounds):
        return make_transitions(*self).add_ends(scores, bounds)

    def spans_every_length(self):
        return make_transitions(*self).allows_every_length()

    def settled(self, rows):
        return make_transitions(*self).stream_best_path(rows)


class Trellis:
    def __init__(self, transitions, dtype=np.float64):
        self.transitions, self.dtype, self.labels = transitions, dtype, len(transitions)
        self.new = make_transitions(transitions)
        self.log_partitions = self.new.log_partitions

    def tables(self, bounds):
        return make_tables(longest_length(bounds), self.labels, self.dtype)

    def viterbi(self, scores, bounds, steps):
        return self.new.best_paths(scores, bounds, steps).scores

    def forward_backward(self, *arguments):
        return self.new.forward_backward(*arguments)[::2]


def path_losses(trellis, *arguments):
    return trellis.new.path_losses(*arguments)


def partial_losses(trellis, *arguments):
    return trellis.new.partial_losses(*arguments)


def filter_forward(scores, transitions, expected):
    return make_transitions(transitions).filter(scores, expected)
