"""Telling what an earlier fit left, with its states in any order, from what a user has set."""

import numpy as np

from zengo.base.arrays import Array

_RENORMALISING_ERROR = 1e-9  # Dividing reordered rows by their sums moves them less than this.


def order_of_states(present: Array, fitted: Array) -> Array | None:
    """Return the order that takes the rows of `fitted` to those of `present`, if one does."""
    if present.shape != fitted.shape or not present.size:
        return None
    present_ranking = np.lexsort(_columns(present))
    order = np.empty(len(present), np.int64)
    order[present_ranking] = np.lexsort(_columns(fitted))
    return order if same_values(present, fitted[order]) else None


def reordered(name: str, fitted: Array, order: Array) -> Array:
    """Return a parameter with its states in this order."""
    if len(fitted) != len(order):  # It is a covariance matrix that the states share.
        return fitted
    return fitted[np.ix_(order, order)] if name == "transmat_" else fitted[order]


def same_values(first: Array, second: Array) -> bool:
    """Tell whether two arrays are equal but for rounding."""
    return first.shape == second.shape and np.allclose(first, second, _RENORMALISING_ERROR, atol=0)


def _columns(rows: Array) -> Array:
    # Single precision hides the rounding, which would otherwise decide between equal entries.
    return rows.reshape(len(rows), -1).T.astype(np.float32)
