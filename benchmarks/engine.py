"""The engine's queries beside nested autograd and torch-struct, and beside each other.

    python benchmarks/engine.py

Each zengo time includes building and checking the `Chain`. Both sides use float64.
"""

import warnings

import numpy as np
import torch
import torch_struct
from harness import duration, heading, row, seconds, versus

import zengo

SHAPES = (1, 200, 9), (32, 50, 9), (32, 128, 17)
rng = np.random.default_rng(0)


def problem(batch, length, labels):
    """Scores, transitions, and a function that builds the chain."""
    scores = rng.normal(size=(batch * length, labels))
    transitions = rng.normal(size=(labels,) * 2)
    return scores, transitions, lambda: zengo.Chain(scores, transitions, [length] * batch)


def autograd_cumulant(scores, transitions, f, batch, order):
    """The order-th derivative of the log partition along f."""
    scores, f = (torch.from_numpy(x).view(batch, -1, len(transitions)) for x in (scores, f))
    tilt = torch.zeros(batch, dtype=torch.float64, requires_grad=True)
    alpha, *rest = (scores + tilt[:, None, None] * f).unbind(1)
    for emissions in rest:
        alpha = (alpha[:, :, None] + torch.from_numpy(transitions)).logsumexp(1) + emissions
    value = alpha.logsumexp(1)
    for level in range(order):
        [value] = torch.autograd.grad(value.sum(), tilt, create_graph=level < order - 1)
    return value.numpy()


def against_autograd(shape):
    scores, transitions, chain = problem(*shape)
    f = rng.normal(size=scores.shape)
    variance = autograd_cumulant(scores, transitions, f, shape[0], 2)
    np.testing.assert_allclose(chain().covariance(f, f), variance)
    for name, order, ours in (
        ("variance", 2, lambda: chain().covariance(f, f)),
        ("order 8", 8, lambda: chain().moments(f, 8, central=True)),
    ):
        if order < 8 or shape != SHAPES[2]:  # Order 8 takes autograd gigabytes.
            theirs = seconds(lambda n=order: autograd_cumulant(scores, transitions, f, shape[0], n))
            row(name, shape, "nested autograd", *versus(theirs, seconds(ours)))


def against_torch_struct(shape):
    scores, transitions, chain = problem(*shape)
    nodes = torch.from_numpy(scores).view(shape)
    edges = nodes[:, 1:, :, None] + torch.from_numpy(transitions).T
    edges[:, 0] += nodes[:, 0, None, :]

    def peer():
        return torch_struct.LinearChainCRF(edges.clone())

    np.testing.assert_allclose(chain().entropy(), peer().entropy.detach())
    for name, theirs, ours in (
        ("entropy", lambda: peer().entropy, lambda: chain().entropy()),
        ("top 5", lambda: peer().topk(5), lambda: chain().top(5)),
        ("5 samples", lambda: peer().sample((5,)), lambda: chain().sample(5)),
    ):
        row(name, shape, "torch-struct", *versus(seconds(theirs), seconds(ours)))


def fft_against_direct(order, on_edges):
    scores, transitions, chain = problem(1, 200, 9)
    f = rng.normal(size=scores.shape) / 20
    f = (f, rng.normal(size=transitions.shape) / 20) if on_edges else f
    times = [
        seconds(lambda m=m: chain().moments(f, order, True, m)) for m in ("direct", "fft", "auto")
    ]
    [direct] = chain().moments(f, order + 1, True, "direct")
    [fft] = chain().moments(f, order, True, "fft")
    scale = direct[:-1].copy()  # An odd absolute moment is near its neighbours' geometric mean.
    scale[1::2] = np.sqrt(direct[:-2:2]) * np.sqrt(direct[2::2])
    error = f"{(np.abs(fft - direct[:-1]) / scale)[2:].max():.0e}"
    row(
        "nodes and edges" if on_edges else "nodes",
        order,
        *versus(*times[:2]),
        duration(times[2]),
        error,
    )


def expected_f_against_a_pass(batch, length, types):
    labels = ["O", *(f"{prefix}-{kind}" for kind in range(types) for prefix in "BI")]
    scores, transitions, chain = problem(batch, length, len(labels))
    transitions[:, 2::2] = np.where(
        np.arange(len(labels))[:, None] + 1 >> 1 == np.arange(1, types + 1), 0, -np.inf
    )
    scores[:, 0] += 3
    scores[::length, 2::2] = -np.inf
    gold = [paths[0] for paths in chain().sample(1, seed=0)]
    gold = np.concatenate([path.steps for path in gold])
    scores[np.arange(len(gold)), gold] += 3
    one = seconds(lambda: chain().log_partition(gradient=True))
    calls = (
        lambda: zengo.expected_label_f(chain(), gold, 0, gradient=True),
        lambda: zengo.expected_span_f(chain(), gold, labels, gradient=True),
        lambda: zengo.expected_span_f(chain(), gold, labels, groups=[batch], gradient=True),
    )
    row((batch, length, len(labels)), duration(one), *(f"{seconds(c) / one:.0f}x" for c in calls))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="torch")
    heading("query", "batch, length, labels", "peer", "its time", "zengo", "ratio")
    for compare in (against_autograd, against_torch_struct):
        for shape in SHAPES:
            compare(shape)
    heading("f on", "order", "direct", "fft", "ratio", "auto", "fft's worst scaled error")
    for on_edges in (False, True):
        for order in (16, 32, 64, 128, 256):
            fft_against_direct(order, on_edges)
    heading("batch, length, labels", "ordinary pass", "labels", "spans", "spans, pooled")
    for shape in (
        (32, 50, 4),
        (1000, 25, 4),
        (1000, 25, 11),
        (1, 1000, 4),
        (1, 10**4, 4),
        (1, 10**5, 4),
    ):
        expected_f_against_a_pass(*shape)
