"""The one decoder: it writes tokens, conditioned on nothing, a sentence or an image."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.utils.checkpoint import checkpoint

from zengo.nn.parts import Dropout, embedding
from zengo.nn.recurrent import Recurrent, State

#: Token numbers. END closes an output and is what the decoder reads first.
END, UNKNOWN = 0, 1
#: A batch with more scores than this, a gigabyte's worth, has them computed in parts, each twice.
_MOST_SCORES = 1 << 28
_SCORES_IN_A_PART = 1 << 24


class Source(NamedTuple):
    """What a batch of outputs is conditioned on. With attention, the decoder reads `places`,
    (batch, places, hidden), wherever `live` marks them."""

    summary: Tensor
    places: Tensor | None = None
    live: Tensor | None = None

    def take(self, rows: Tensor) -> "Source":
        return Source._make(None if x is None else x.index_select(0, rows) for x in self)


class Step(NamedTuple):
    features: Tensor  # (batch, length, embedding), for `scores`.
    state: State
    attention: Tensor | None  # (batch, length, places)
    hidden: Tensor  # (batch, length, hidden): the top recurrent layer.


class Decoder(nn.Module):
    """A source's summary is the first state, or given its size as `summary`, sets that through a
    layer. With `attention`, one recurrent stack asks where to look and a further layer reads what
    it finds; neither waits for the other step by step, so both can run fused. Input and output
    share one embedding."""

    def __init__(
        self,
        tokens: int,
        size: int,
        hidden: int,
        cell: str,
        *,
        layers: int = 1,
        summary: int = 0,
        attention: bool = False,
        **recurrent: Any,
    ) -> None:
        super().__init__()
        self.embedding = embedding(tokens, size, spread=size**-0.5)
        self.bias = nn.Parameter(torch.zeros(tokens))
        self.dropout = Dropout(recurrent.get("dropout", 0), axis=1)
        outputs = None if attention else tokens
        self.lower = Recurrent(size, hidden, cell, layers=layers, outputs=outputs, **recurrent)
        self.query = nn.Linear(hidden, hidden, bias=False) if attention else None
        self.upper = Recurrent(2 * hidden, hidden, cell, **recurrent) if attention else None
        self.projection = nn.Linear((1 + attention) * hidden, size)
        self._sizes = [*self.lower.sizes, *(self.upper.sizes if self.upper else ())]
        self.bridge = nn.Linear(summary, sum(self._sizes)) if summary else None

    def start(self, batch: int, source: Source | None) -> State:
        if source is None:
            return tuple(self.bias.new_zeros(batch, size) for size in self._sizes)
        if self.bridge is None:
            units = torch.arange(sum(self._sizes), device=self.bias.device) % source.summary.size(1)
            return tuple(source.summary[:, units].float().split(self._sizes, -1))
        return tuple(self.bridge(source.summary).tanh().float().split(self._sizes, -1))

    def forward(self, tokens: Tensor, state: State, source: Source | None = None) -> Step:
        """`tokens` is (batch, length). Each source may serve an equal run of the batch's rows."""
        read = self.dropout(self.embedding(tokens) * math.sqrt(self.embedding.embedding_dim))
        cut = len(self.lower.sizes)
        hidden, lower = self.lower(read, state[:cut], self._next_tokens)
        if self.upper is None or self.query is None or source is None:
            return Step(self.projection(self.dropout(hidden)), lower, None, hidden)
        assert source.places is not None
        queries = self.query(hidden).reshape(len(source.places), -1, hidden.size(2))
        likeness = queries @ source.places.transpose(1, 2) / math.sqrt(hidden.size(2))
        if source.live is not None:
            likeness = likeness.masked_fill(~source.live[:, None], -math.inf)
        attention = likeness.softmax(-1)
        found = (attention @ source.places).view(hidden.shape)
        above, upper = self.upper(self.dropout(torch.cat([hidden, found], -1)), state[cut:])
        features = self.projection(self.dropout(torch.cat([above + hidden, found], -1)))
        return Step(features, lower + upper, attention.view(*tokens.shape, -1), above)

    def scores(self, features: Tensor) -> Tensor:
        return linear(features, self.embedding.weight, self.bias)

    def loss(self, features: Tensor, tokens: Tensor, smoothing: float = 0.0) -> Tensor:
        """The summed cross entropy of the next `tokens`; those below 0 are padding."""
        real = tokens >= 0
        features, tokens = features[real], tokens[real]
        if len(tokens) * len(self.bias) <= _MOST_SCORES:
            return self._cross_entropy(features, tokens, smoothing)
        rows = max(_SCORES_IN_A_PART // len(self.bias), 1)
        losses = [
            checkpoint(self._cross_entropy, *part, smoothing, use_reentrant=False)
            for part in zip(features.split(rows), tokens.split(rows), strict=True)
        ]
        return torch.stack(losses).sum()

    def _cross_entropy(self, features: Tensor, tokens: Tensor, smoothing: float) -> Tensor:
        return _CrossEntropy.apply(self.scores(features), tokens, smoothing)  # type: ignore[no-any-return,no-untyped-call]

    def _next_tokens(self, hidden: Tensor) -> Tensor:
        return self.scores(self.projection(hidden)).softmax(-1)


class _CrossEntropy(torch.autograd.Function):
    """PyTorch's own makes several float32 tables the size of the scores, which on a CPU costs
    more than the product that made them. Here the softmax becomes the gradient in place."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, tokens: Tensor, smoothing: float) -> Tensor:
        with torch.autocast(scores.device.type, enabled=False):
            rows, logs = torch.arange(len(tokens), device=tokens.device), scores.log_softmax(-1)
            loss = -logs[rows, tokens].float().sum()
            gradient = logs.exp_()
            if smoothing:
                gradient -= smoothing / scores.size(1)
            gradient[rows, tokens] -= 1 - smoothing
        ctx.save_for_backward(gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        return ctx.saved_tensors[0].mul_(upstream[0].item()), None, None
