"""Telling what an earlier fit left from what a user has set.

`fit` starts from the parameters that a user has set, and guesses the others again. Users often
sort a fitted model's states, by their means for example, and that does not count as setting them.
"""

from collections.abc import Mapping

import numpy as np

from zengo.base.arrays import Array

#: Dividing reordered rows by their sums changes them by less than this share.
_RENORMALISING_ERROR = 1e-9


def is_as_fitted(
    name: str, present: Mapping[str, Array], fitted: Mapping[str, Array], emission_name: str
) -> bool:
    """Tell whether a parameter is as a fit left it, but for the order of the states.

    `present` and `fitted` hold parameters by name. The one named `emission_name` shows the order,
    since no two states have the same row of it.
    """
    if present[name].shape != fitted[name].shape:
        return False
    if _are_equal(present[name], fitted[name]):
        return True
    if emission_name not in fitted:
        return False
    order = _order_of_states(present[emission_name], fitted[emission_name])
    return order is not None and _are_equal(present[name], _reordered(name, fitted[name], order))


def _order_of_states(present: Array, fitted: Array) -> Array | None:
    """Return the order that takes the rows of `fitted` to those of `present`, if one does."""
    if present.shape != fitted.shape or not present.size:
        return None
    order = np.empty(len(present), np.int64)
    order[_sorting_order(present)] = _sorting_order(fitted)
    return order if _are_equal(present, fitted[order]) else None


def _sorting_order(rows: Array) -> Array:
    # Single precision hides the rounding, which would otherwise decide between equal entries.
    columns = rows.reshape(len(rows), -1).T.astype(np.float32)
    return np.asarray(np.lexsort(columns))


def _reordered(name: str, fitted: Array, order: Array) -> Array:
    """Return a parameter with its states in this order."""
    if len(fitted) != len(order):  # It is a covariance matrix that the states share.
        return fitted
    return fitted[np.ix_(order, order)] if name == "transmat_" else fitted[order]


def _are_equal(first: Array, second: Array) -> bool:
    """Tell whether two arrays of one shape are equal but for rounding."""
    return np.allclose(first, second, rtol=_RENORMALISING_ERROR, atol=0)
