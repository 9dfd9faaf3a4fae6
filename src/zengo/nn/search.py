"""The one search: a beam over many inputs at once, or a random draw for each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.nn.decoder import END, UNKNOWN, Decoder, Source
from zengo.nn.openmp import adapt_to_load
from zengo.nn.recurrent import State
from zengo.nn.weights import require_finite


class Output(NamedTuple):
    tokens: list[int]  # Without the closing END.
    log_probability: float  # The model's own, of these tokens and then END.


class Sampling(NamedTuple):
    temperature: float
    generators: Sequence[np.random.Generator]  # One for each input, so its mates do not matter.


@torch.no_grad()
def search(
    decoder: Decoder,
    state: State,
    last: Tensor,
    source: Source | None,
    limits: Sequence[int],
    width: int = 1,
    length_penalty: float = 1.0,
    sampling: Sampling | None = None,
    lines: int = 1,
) -> list[list[Output]]:
    """For each input, up to `width` outputs that go on from its state and its `last` token.

    They are ranked by log probability / length^length_penalty. An input's search ends when it has
    `width` outputs and no open one is ahead of the worst of them, or after its limit of tokens.
    UNKNOWN is never written. A sample runs on through `lines` - 1 ENDs.
    """
    inputs, device = np.arange(len(limits)), last.device
    done: list[list[tuple[float, Output]]] = [[] for _ in inputs]
    bars = np.full(len(inputs), -np.inf)  # The score of the worst output in a full list.
    totals: Array = np.zeros((len(inputs), 1))
    written: Array = np.zeros((len(inputs), 1, 0), np.int64)
    while len(inputs):
        adapt_to_load()
        step, length = decoder(last[:, None], state, source), written.shape[2] + 1
        chances = decoder.scores(step.features[:, 0]).log_softmax(-1)
        closing = totals + chances[:, END].numpy(force=True).reshape(totals.shape)
        require_finite(closing[totals > -np.inf])
        chances[:, UNKNOWN] = -math.inf
        if sampling is None:
            gains, tokens = chances.topk(min(width + 1, chances.size(1)))
        else:
            tokens = _draw(chances, sampling, inputs)
            gains = chances.gather(1, tokens)

        # Candidates by input, best first. Of each beam's, at most one is END.
        each = gains.size(1)
        sums = (totals[..., None] + gains.numpy(force=True).reshape(*totals.shape, each)).reshape(
            len(inputs), -1
        )
        order = np.argsort(-sums, axis=1, kind="stable")
        sums, parents = np.take_along_axis(sums, order, 1), order // each
        words = np.take_along_axis(tokens.numpy(force=True).reshape(sums.shape), order, 1)
        ends = (words == END) & ((written[:, :1] == END).sum(axis=2) >= lines - 1)
        out_of_room = np.asarray(limits)[inputs] < length

        finishing = np.zeros(totals.shape, bool)
        rows, ranks = np.nonzero(ends[:, :width])
        finishing[rows, parents[rows, ranks]], finishing[out_of_room] = True, True
        for row, beam in np.argwhere(finishing & (closing > -np.inf)).tolist():
            total, kept = float(closing[row, beam]), done[inputs[row]]
            kept.append(
                (total / length**length_penalty, Output(written[row, beam].tolist(), total))
            )
            kept[:] = sorted(kept, key=lambda pair: -pair[0])[:width]
            bars[inputs[row]] = kept[-1][0] if len(kept) == width else -np.inf

        sums[ends] = -np.inf
        best = np.argsort(-sums, axis=1, kind="stable")[:, :width]
        sums, parents, words = (np.take_along_axis(x, best, 1) for x in (sums, parents, words))
        going = np.flatnonzero((sums[:, 0] / length**length_penalty > bars[inputs]) & ~out_of_room)
        beams = torch.from_numpy((going[:, None] * totals.shape[1] + parents[going]).ravel()).to(
            device
        )
        state = tuple(part.index_select(0, beams) for part in step.state)
        if source is not None and len(going) < len(inputs):
            source = source.take(torch.from_numpy(going).to(device))
        written = np.concatenate(
            [written[going[:, None], parents[going]], words[going, :, None]], 2
        )
        inputs = inputs[going]
        totals = sums[going]
        last = torch.from_numpy(words[going].ravel()).to(device)
    return [[output for _, output in kept] for kept in done]


def _draw(chances: Tensor, sampling: Sampling, inputs: Array) -> Tensor:
    centred = (chances - chances.amax(1, keepdim=True)).cpu().double()
    cumulative = (centred / sampling.temperature).exp().cumsum(1)
    draws = torch.tensor([[sampling.generators[n].random()] for n in inputs], dtype=torch.float64)
    return torch.searchsorted(cumulative, draws * cumulative[:, -1:], right=True).to(chances.device)
