"""The network of a tagger: an embedder, a context and a softmax or CRF output."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zengo.engine import Links
from zengo.nn.contexts import Context
from zengo.nn.embedder import Embedder, Tokens
from zengo.nn.layer import CRF
from zengo.nn.openmp import adapt_to_load
from zengo.nn.parts import Dropout, blanked, live
from zengo.nn.piecewise import LazyFrames

#: Words on each side of a piece that a pretrained encoder also reads: half its widest window.
_ENCODER_MARGIN = 256


class LongSequence(NamedTuple):
    """A sequence that is read in pieces. `tokens(start, stop)` gives one, as a batch of one."""

    length: int
    tokens: Callable[[int, int], Tokens]


class Member(nn.Module):
    """With a `classifier`, the whole sequence gets one label, as if it had one position."""

    def __init__(
        self,
        embedder: Embedder,
        context: Context,
        crf: CRF | None,
        classifier: nn.Linear | None,
        dropouts: tuple[float, float],
    ) -> None:
        super().__init__()
        self.embedder, self.context, self.crf, self.classifier = embedder, context, crf, classifier
        self.below, self.above = (Dropout(rate, axis=1) for rate in dropouts)

    def features(self, tokens: Tokens | LongSequence) -> Tensor:
        if isinstance(tokens, LongSequence):
            return torch.cat(list(self._lazy_features(tokens)), 1)
        frames = blanked(self.below(self.embedder(tokens)), tokens.lengths)
        return self.context.features(frames, tokens.lengths)

    def forward(self, tokens: Tokens | LongSequence) -> Tensor:
        """Scores, (batch, length, labels)."""
        if not isinstance(tokens, LongSequence):
            return self._scores(self.features(tokens), tokens.lengths)
        features = self._lazy_features(tokens)
        pieces = features if self.classifier is None else [features.outline()]
        scores = [self._scores(x, torch.tensor([x.size(1)], device=x.device)) for x in pieces]
        return torch.cat(scores, 1)

    def _scores(self, features: Tensor, lengths: Tensor) -> Tensor:
        if self.classifier is None:
            return self.context.scores(self.above(features)).float()
        summary = self.context.summary(features, lengths)
        return self.classifier.forward(self.above(summary)).float()[:, None]

    def _lazy_features(self, sequence: LongSequence) -> LazyFrames:
        margin = 0 if self.embedder.encoder is None else _ENCODER_MARGIN

        def embed(start: int, stop: int) -> Tensor:
            adapt_to_load()
            first = max(start - margin, 0)
            tokens = sequence.tokens(first, min(stop + margin, sequence.length))
            return self.embedder.forward(tokens)[:, start - first : stop - first]

        return self.context.lazy_features(LazyFrames(sequence.length, embed))

    def loss(self, tokens: Tokens, gold: Tensor) -> Tensor:
        """`gold` has a label for each position, or a row that marks the labels allowed."""
        scores = self.forward(tokens)
        mask = live(tokens.lengths.clamp(min=1), scores.size(1))
        if self.crf is not None:
            return -self.crf.forward(scores, gold, mask)
        chances = scores.log_softmax(-1)
        if gold.dim() == 2:
            return -chances.gather(-1, gold[..., None])[..., 0][mask].sum()
        return -chances.where(gold, -torch.inf)[mask].logsumexp(-1).sum()


class LabellingNetwork(nn.Module):
    """Members share no weight and each has its own loss. Their opinions are merged by the
    geometric mean, which is the mean of their scores."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self._members, self.members = list(members), nn.ModuleList(members)
        self.delay = members[0].context.delay if len(members) == 1 else None

    def forward(self, tokens: Tokens | LongSequence) -> Tensor:
        first, *others = (member.forward(tokens) for member in self._members)
        return sum(others, first) / len(self._members) if others else first

    def loss(self, tokens: Tokens, gold: Tensor) -> Tensor:
        return torch.stack([member.loss(tokens, gold) for member in self._members]).mean()

    def features(self, tokens: Tokens | LongSequence) -> Tensor:
        return torch.cat([member.features(tokens) for member in self._members], -1)

    def prior(self) -> Tensor:
        """The scores of an empty sequence, if whole sequences are labelled."""
        return torch.stack([x.classifier.bias for x in self._members if x.classifier]).mean(0)

    def links(self, constraints: Links) -> Links:
        layers = [member.crf for member in self._members if member.crf is not None]
        if not layers:
            return constraints
        learnt = zip(
            *((x.transitions, x.start_transitions, x.end_transitions) for x in layers), strict=True
        )
        means = (np.mean([x.numpy(force=True) for x in each], axis=0) for each in learnt)
        return Links(*(fixed + mean for fixed, mean in zip(constraints, means, strict=True)))

    def stream(self, tokens: Iterator[Tokens]) -> Iterator[Tensor]:
        """Scores for one sequence, given as batches of one token."""
        [member] = self._members
        frames = (member.embedder.forward(token)[0, 0] for token in tokens)
        return map(member.context.scores, member.context.stream(frames))
