"""The scopes of some factor graphs whose treewidths are known."""

import itertools

import numpy as np

from zengo import FactorGraph


def ring(n_variables):
    return [(i, (i + 1) % n_variables) for i in range(n_variables)]


def grid(n_rows, n_columns):
    cells = np.arange(n_rows * n_columns).reshape(n_rows, n_columns)
    return [pair for line in (*cells, *cells.T) for pair in itertools.pairwise(line.tolist())]


def ladder(n_rungs):
    return grid(2, n_rungs)


def binary_tree(n_variables):
    return [((i - 1) // 2, i) for i in range(1, n_variables)]


def random_graph(scopes, size, scale=0.5):
    """Return a graph of pairs, whose variables all have one size."""
    tables = np.random.default_rng(0).normal(scale=scale, size=(len(scopes), size, size))
    return FactorGraph([size] * (np.max(scopes) + 1), zip(scopes, tables, strict=True))
