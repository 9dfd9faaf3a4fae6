"""The decoder of every generator. It is conditioned on nothing, on a sentence or on an image."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.utils.checkpoint import checkpoint

from zengo.nn.decoding.cross_entropy import cross_entropy
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.layers.embedding import new_embedding
from zengo.nn.layers.recurrent import Recurrent, RecurrentState

#: The id of the token that closes an output. It is also what the decoder reads first.
END = 0
#: The id that stands for every token outside the vocabulary.
UNKNOWN = 1
#: What fills the padding of a batch of targets.
NO_TARGET = -1

#: A batch with more scores than this, a gigabyte's worth, has them computed in parts, each twice.
_MOST_SCORES = 1 << 28
_SCORES_IN_A_PART = 1 << 24


class EncodedInputs(NamedTuple):
    """What an encoder made of a batch of inputs, on which the decoder is conditioned."""

    #: A vector for each whole input, shaped (batch, width). It sets the decoder's first state.
    summary: Tensor
    #: With attention, a vector for each part of each input, shaped (batch, parts, hidden).
    annotations: Tensor | None = None
    #: Which of those parts are not padding, shaped (batch, parts). None means all.
    mask: Tensor | None = None

    def take(self, rows: Tensor) -> "EncodedInputs":
        """Return the batch of these rows."""
        fields = (None if field is None else field.index_select(0, rows) for field in self)
        return EncodedInputs._make(fields)


class DecoderOutput(NamedTuple):
    """What the decoder computed after each token that it read."""

    #: The input of `Decoder.scores`, shaped (batch, length, embedding).
    features: Tensor
    #: The top recurrent layer, shaped (batch, length, hidden).
    hidden: Tensor
    #: The state after the last token.
    state: RecurrentState
    #: The weights of attention, shaped (batch, length, parts), if the decoder has any.
    attention: Tensor | None = None


class Decoder(nn.Module):
    """A recurrent network that predicts each token from those before it.

    Its input and its output share one embedding. With attention, the `lower` recurrent layers ask
    where to look, and an `upper` one reads what they find. Neither waits for the other step by
    step, so both can run fused.

    Parameters
    ----------
    n_tokens, embedding, hidden
        The sizes of the vocabulary, of a token's vector and of a recurrent layer.
    cell, layers, **recurrent
        As for `Recurrent`.
    bridge_inputs
        The width of an input's summary, if a learnt layer is to turn that into the first state.
        Without it, the summary itself is the first state.
    attention
        Whether it attends to the annotations of its input.
    """

    def __init__(
        self,
        n_tokens: int,
        embedding: int,
        hidden: int,
        cell: str,
        *,
        layers: int = 1,
        bridge_inputs: int | None = None,
        attention: bool = False,
        **recurrent: Any,
    ) -> None:
        super().__init__()
        self.embedding = new_embedding(n_tokens, embedding, deviation=embedding**-0.5)
        self.bias = nn.Parameter(torch.zeros(n_tokens))
        self.dropout = LockedDropout(recurrent.get("dropout", 0), axis=1)
        # With attention the output is not known step by step, so no cell can see it.
        outputs = None if attention else n_tokens
        self.lower = Recurrent(embedding, hidden, cell, layers=layers, outputs=outputs, **recurrent)
        self.query = nn.Linear(hidden, hidden, bias=False) if attention else None
        self.upper = Recurrent(2 * hidden, hidden, cell, **recurrent) if attention else None
        self.projection = nn.Linear(2 * hidden if attention else hidden, embedding)
        self._state_sizes = list(self.lower.sizes)
        if self.upper is not None:
            self._state_sizes += self.upper.sizes
        self.bridge = nn.Linear(bridge_inputs, sum(self._state_sizes)) if bridge_inputs else None

    @property
    def device(self) -> torch.device:
        """The device of the weights."""
        return self.bias.device

    def initial_state(
        self, batch_size: int, encoded: EncodedInputs | None = None
    ) -> RecurrentState:
        """Return the state before the first token, which is zeros if there are no inputs."""
        if encoded is None:
            return tuple(self.bias.new_zeros(batch_size, size) for size in self._state_sizes)
        if self.bridge is None:
            # The summary is repeated as often as it takes to fill the state.
            units = torch.arange(sum(self._state_sizes), device=self.device)
            joined = encoded.summary[:, units % encoded.summary.size(1)]
        else:
            joined = self.bridge(encoded.summary).tanh()
        return tuple(joined.float().split(self._state_sizes, -1))

    def forward(
        self, tokens: Tensor, state: RecurrentState, encoded: EncodedInputs | None = None
    ) -> DecoderOutput:
        """Read tokens shaped (batch, length), going on from a state.

        The batch may have several rows for each encoded input, as a beam has. Each input then has
        the same number of them, one after another.
        """
        embedded = self.dropout(self.embedding(tokens) * math.sqrt(self.embedding.embedding_dim))
        n_lower = len(self.lower.sizes)
        lower, lower_state = self.lower(embedded, state[:n_lower], self._next_probabilities)
        if self.upper is None or encoded is None:
            features = self.projection(self.dropout(lower))
            return DecoderOutput(features, hidden=lower, state=lower_state)

        attended, weights = self._attend(lower, encoded)
        upper_inputs = self.dropout(torch.cat([lower, attended], -1))
        upper, upper_state = self.upper(upper_inputs, state[n_lower:])
        features = self.projection(self.dropout(torch.cat([upper + lower, attended], -1)))
        return DecoderOutput(
            features, hidden=upper, state=lower_state + upper_state, attention=weights
        )

    def scores(self, features: Tensor) -> Tensor:
        """Return the score of each token of the vocabulary as the next one."""
        return linear(features, self.embedding.weight, self.bias)

    def loss(self, features: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """Return the summed cross entropy of the targets, which are padded with `NO_TARGET`."""
        is_target = targets != NO_TARGET
        features = features[is_target]
        targets = targets[is_target]
        n_tokens = len(self.bias)
        if len(targets) * n_tokens <= _MOST_SCORES:
            return self._cross_entropy(features, targets, smoothing)
        rows_in_a_part = max(_SCORES_IN_A_PART // n_tokens, 1)
        parts = zip(features.split(rows_in_a_part), targets.split(rows_in_a_part), strict=True)
        losses = [
            checkpoint(self._cross_entropy, *part, smoothing, use_reentrant=False) for part in parts
        ]
        return torch.stack(losses).sum()

    def _attend(self, hidden: Tensor, encoded: EncodedInputs) -> tuple[Tensor, Tensor]:
        """Return what scaled dot-product attention finds after each token, and its weights."""
        annotations = encoded.annotations
        assert self.query is not None
        assert annotations is not None
        batch_size, length, width = hidden.shape
        # All the rows of one input ask together, so that its annotations need not be copied.
        queries = self.query(hidden).reshape(len(annotations), -1, width)
        similarities = queries @ annotations.transpose(1, 2) / math.sqrt(width)
        if encoded.mask is not None:
            similarities = similarities.masked_fill(~encoded.mask[:, None], -math.inf)
        weights = similarities.softmax(-1)
        attended = (weights @ annotations).view(hidden.shape)
        return attended, weights.view(batch_size, length, -1)

    def _cross_entropy(self, features: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        return cross_entropy(self.scores(features), targets, smoothing)

    def _next_probabilities(self, hidden: Tensor) -> Tensor:
        """Return the network's output, which Jordan and peephole cells see at the next step."""
        return self.scores(self.projection(hidden)).softmax(-1)
