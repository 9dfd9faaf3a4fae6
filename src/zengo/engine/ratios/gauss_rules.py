"""Gauss rules that write 1/D as a short sum of exponentials.

Choose an anchor a and a step h, and let p = a/h. Substituting t = exp(-s·h) in 1/D = ∫ exp(-sD) ds
gives::

    1/D = (1/a) · ∫_0^1 p·t^(p-1) · t^((D - a)/h) dt

This is a mean under the density p·t^(p-1), for which Gauss-Jacobi quadrature gives nodes t and
weights. A rule of n nodes is exact for polynomials of degree below 2n.

- If G is a whole number, h = 1 and the rule is exact for D = a, a + 1, ..., a + 2n - 1. The anchor
  is a value that D can take, placed so that this range is centred on the mean.
- Otherwise h is tiny. The rule is then its limit, Gauss-Laguerre, which is most accurate at D = a.

A Gauss rule's error has the sign of the integrand's derivative of order 2n. That is at least 0 for
any whole power of t, and for any exponential in s. So neither rule ever overestimates 1/D.
"""

import functools
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array

_TINY_STEP = 2.0**-40  # As a share of the anchor. The rule is then Gauss-Laguerre to rounding.
_LONGEST_RULE_AT_MEAN = 16
_FARTHEST_FROM_MEAN = 4  # A longer rule aims at denominators of up to this many times the mean.
_RULES_KEPT = 4096


class Denominators(NamedTuple):
    """What is known of D, for each of several ratios."""

    offsets: Array
    lowest: Array
    highest: Array
    mean: Array
    is_whole: bool  # Whether G is a whole number on every path.

    def take(self, chosen: Array) -> "Denominators":
        """Return what is known for some of the ratios."""
        return Denominators(
            offsets=self.offsets[chosen],
            lowest=self.lowest[chosen],
            highest=self.highest[chosen],
            mean=self.mean[chosen],
            is_whole=self.is_whole,
        )


class GaussRules(NamedTuple):
    """For each ratio, a row with 1/D ≈ Σ exp(log_weights - tilts · G)."""

    tilts: Array
    log_weights: Array


def gauss_rules(n_nodes: int, denominators: Denominators) -> GaussRules:
    """Return a rule of this many nodes for each denominator."""
    if denominators.is_whole:
        anchors = _whole_anchors(n_nodes, denominators)
        steps = np.ones(len(anchors))
    else:
        anchors = _real_anchors(n_nodes, denominators)
        steps = anchors * _TINY_STEP
    powers, rule_of_ratio = np.unique(anchors / steps, return_inverse=True)
    rules = np.array([_gauss_jacobi(n_nodes, power) for power in powers.tolist()])
    nodes, log_weights = rules[rule_of_ratio].transpose(1, 2, 0)  # Each is (nodes, ratios).
    tilts = -np.log1p(-nodes) / steps
    # The integrand is exp(-s·(D - a)), whose part that does not depend on G joins the weight.
    log_weights = log_weights - np.log(anchors) + tilts * (anchors - denominators.offsets)
    return GaussRules(tilts.T, log_weights.T)


def _whole_anchors(n_nodes: int, denominators: Denominators) -> Array:
    lowest = denominators.lowest
    values_left_out = np.maximum(denominators.highest - lowest - 2 * n_nodes + 1, 0)
    centred_distance = np.round(denominators.mean - lowest - n_nodes + 0.5)
    return np.asarray(lowest + np.clip(centred_distance, 0, values_left_out))


def _real_anchors(n_nodes: int, denominators: Denominators) -> Array:
    if n_nodes <= _LONGEST_RULE_AT_MEAN:
        return denominators.mean
    # A long rule is here to cover the whole range, which it does best from its geometric middle.
    highest = np.minimum(denominators.highest, _FARTHEST_FROM_MEAN * denominators.mean)
    return np.asarray(np.sqrt(denominators.lowest * highest))


@functools.lru_cache(_RULES_KEPT)
def _gauss_jacobi(n_nodes: int, power: float) -> tuple[Array, Array]:
    """Return the nodes and log weights for the density power · (1 - u)^(power - 1) on [0, 1].

    The variable is u = 1 - t, which keeps its digits when the nodes crowd towards t = 1.
    """
    # The three-term recurrence of the orthonormal polynomials comes from the Beta distribution's
    # canonical moments p[m], by way of zeta[m] = p[m] · (1 - p[m-1]).
    m = np.arange(1, 2 * n_nodes + 1)
    canonical_moments = ((m + 1) // 2) / (m + power)
    complements = (m // 2 + power) / (m + power)
    zeta = np.append(0, canonical_moments * np.append(1, complements[:-1]))
    diagonal = zeta[0:-1:2] + zeta[1::2]
    off_diagonal = np.sqrt(zeta[1:-2:2] * zeta[2:-1:2])
    # The nodes are the eigenvalues of that recurrence's matrix (Golub and Welsch, 1969).
    nodes = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(off_diagonal, -1))

    # A weight is 1 / Σ_k polynomial_k(node)². To stop overflow, each step rescales the polynomials
    # so that this sum so far is 1.
    previous = np.zeros(n_nodes)
    current = np.ones(n_nodes)
    log_sums = np.zeros(n_nodes)
    for k in range(n_nodes - 1):
        following = (nodes - diagonal[k]) * current
        if k > 0:
            following -= off_diagonal[k - 1] * previous
        following /= off_diagonal[k]
        norm = np.sqrt(1 + following**2)
        previous = current / norm
        current = following / norm
        log_sums += 2 * np.log(norm)
    return nodes, -log_sums
