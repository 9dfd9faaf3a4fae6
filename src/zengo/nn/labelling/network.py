"""The network of a tagger: an embedder, a context, and a softmax or CRF output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.arrays import Array
from zengo.engine import Transitions, make_transitions
from zengo.nn.crf.layer import CRF
from zengo.nn.labelling.embedder import Embedder, TokenBatch
from zengo.nn.layers.context import Context
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.layers.lazy_frames import LazyFrames
from zengo.nn.layers.padding import length_mask, zero_padding
from zengo.nn.runtime.threads import adapt_to_load

#: Words on each side of a piece that a pretrained encoder also reads: half its widest window.
_ENCODER_MARGIN = 256


class LongSequence(NamedTuple):
    """A sequence that is too long to hold at once, and is read in pieces."""

    length: int
    #: Given a start and a stop, it returns that stretch of the tokens as a batch of one.
    tokens: Callable[[int, int], TokenBatch]


class EnsembleMember(nn.Module):
    """One complete network from tokens to scores. Most taggers have only one.

    Without a `crf`, its loss is that of a softmax at each position. With a `classifier`, the whole
    sequence gets one label, as if it had one position.
    """

    def __init__(
        self,
        embedder: Embedder,
        context: Context,
        *,
        crf: CRF | None,
        classifier: nn.Linear | None,
        input_dropout: float,
        output_dropout: float,
    ) -> None:
        super().__init__()
        self.embedder = embedder
        self.context = context
        self.crf = crf
        self.classifier = classifier
        self.input_dropout = LockedDropout(input_dropout, axis=1)
        self.output_dropout = LockedDropout(output_dropout, axis=1)

    def forward(self, tokens: TokenBatch | LongSequence) -> Tensor:
        """Return each label's score at each position, shaped (batch, length, labels)."""
        if not isinstance(tokens, LongSequence):
            return self._scores(self.features(tokens), tokens.lengths)
        features = self._lazy_features(tokens)
        pieces = features if self.classifier is None else [features.condensed()]
        scores = []
        for piece in pieces:
            lengths = torch.tensor([piece.size(1)], device=piece.device)
            scores.append(self._scores(piece, lengths))
        return torch.cat(scores, 1)

    def features(self, tokens: TokenBatch | LongSequence) -> Tensor:
        """Return the top hidden layer, shaped (batch, length, width)."""
        if isinstance(tokens, LongSequence):
            return torch.cat(list(self._lazy_features(tokens)), 1)
        frames = self.input_dropout(self.embedder(tokens))
        return self.context.features(zero_padding(frames, tokens.lengths), tokens.lengths)

    def loss(self, tokens: TokenBatch, gold: Tensor) -> Tensor:
        """Return minus the log likelihood of the gold labels, summed over the batch.

        `gold` is shaped (batch, length). For partial labels it is boolean and shaped like the
        scores, and marks the labels that are allowed.
        """
        scores = self.forward(tokens)
        mask = length_mask(tokens.lengths.clamp(min=1), scores.size(1))
        if self.crf is not None:
            return -self.crf.forward(scores, gold, mask)
        log_probabilities = scores.log_softmax(-1)
        is_partial = gold.dim() == 3
        if is_partial:
            log_likelihoods = log_probabilities.where(gold, -torch.inf)[mask].logsumexp(-1)
        else:
            log_likelihoods = log_probabilities.gather(-1, gold[..., None])[..., 0][mask]
        return -log_likelihoods.sum()

    def _scores(self, features: Tensor, lengths: Tensor) -> Tensor:
        if self.classifier is None:
            return self.context.scores(self.output_dropout(features)).float()
        summary = self.context.summary(features, lengths)
        return self.classifier.forward(self.output_dropout(summary)).float()[:, None]

    def _lazy_features(self, sequence: LongSequence) -> LazyFrames:
        margin = 0 if self.embedder.encoder is None else _ENCODER_MARGIN

        def embed(start: int, stop: int) -> Tensor:
            adapt_to_load()
            first = max(start - margin, 0)
            tokens = sequence.tokens(first, min(stop + margin, sequence.length))
            return self.embedder.forward(tokens)[:, start - first : stop - first]

        return self.context.lazy_features(LazyFrames(sequence.length, embed))


class LabellingNetwork(nn.Module):
    """A tagger's network, which is an ensemble of one or more members.

    Members share no weight, and each has its own loss. Their distributions are merged by the
    geometric mean, which is the mean of their scores.
    """

    def __init__(self, members: Sequence[EnsembleMember]) -> None:
        super().__init__()
        # The same members as `self.members`, in a list that has their type.
        self._members = list(members)
        self.members = nn.ModuleList(members)
        #: How many later tokens `stream` waits for, or None if the network cannot read a stream.
        self.delay = members[0].context.delay if len(members) == 1 else None

    def forward(self, tokens: TokenBatch | LongSequence) -> Tensor:
        """Return each label's score at each position, shaped (batch, length, labels)."""
        first, *others = (member.forward(tokens) for member in self._members)
        if not others:
            return first
        return sum(others, first) / len(self._members)

    def loss(self, tokens: TokenBatch, gold: Tensor) -> Tensor:
        """Return the mean of the members' losses."""
        return torch.stack([member.loss(tokens, gold) for member in self._members]).mean()

    def features(self, tokens: TokenBatch | LongSequence) -> Tensor:
        """Return the members' top hidden layers side by side, shaped (batch, length, width)."""
        return torch.cat([member.features(tokens) for member in self._members], -1)

    def empty_sequence_scores(self) -> Tensor:
        """Return the scores of an empty sequence, for a network that labels whole sequences."""
        classifiers = [member.classifier for member in self._members if member.classifier]
        return torch.stack([classifier.bias for classifier in classifiers]).mean(0)

    def transitions(self, constraints: Transitions) -> Transitions:
        """Return the constraints plus the mean scores of the members' CRF layers, if any."""
        layers = [member.crf for member in self._members if member.crf is not None]
        if not layers:
            return constraints
        return make_transitions(
            constraints.matrix + _mean(layer.transitions for layer in layers),
            start=constraints.start + _mean(layer.start_transitions for layer in layers),
            end=constraints.end + _mean(layer.end_transitions for layer in layers),
        )

    def stream(self, tokens: Iterator[TokenBatch]) -> Iterator[Tensor]:
        """Yield the scores of each token of one sequence, which comes as batches of one token."""
        [member] = self._members
        frames = (member.embedder.forward(token)[0, 0] for token in tokens)
        return map(member.context.scores, member.context.stream(frames))


def _mean(parameters: Iterable[Tensor]) -> Array:
    mean: Array = np.mean([parameter.numpy(force=True) for parameter in parameters], axis=0)
    return mean
