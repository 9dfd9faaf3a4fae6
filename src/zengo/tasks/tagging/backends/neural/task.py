"""What a tagger's network is trained to do: its batches, its loss and its score on dev data."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.nn.labelling.network import LabellingNetwork
from zengo.tasks.neural.batching import Batching
from zengo.tasks.tagging.backends.neural.encoded import EncodedTable, Padded
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.pieces import Pieces
from zengo.tasks.tagging.data.targets import AllowedLabels


class LabellingTask:
    """The `TrainingTask` of a tagger. Its batches are arrays of the numbers of pieces.

    `targets` has an element for each token, or with `whole_sequence`, for each sequence.
    `dev_score` gives a network's score on dev data, or None if there is none.
    """

    def __init__(
        self,
        encoded: EncodedTable,
        targets: AllowedLabels,
        has_spans: bool,
        options: NetworkOptions,
        device: torch.device,
        dev_score: Callable[[LabellingNetwork], float | None],
    ) -> None:
        self._encoded = encoded
        self._whole_sequence = options.whole_sequence
        self._device = device
        self._dev_score = dev_score

        pieces = Pieces.of(encoded.bounds)
        if options.whole_sequence:
            targets = pieces.with_label_of_sequence(targets)
        elif has_spans:
            targets = pieces.without_labels_at_cuts(targets)
        self._bounds = pieces.bounds
        self._targets = targets
        self._set_has_several = targets.label_sets.sum(axis=1) > 1
        self._first_label_of_set = targets.label_sets.argmax(axis=1)

        self._batching = Batching(np.diff(pieces.bounds), options.batch_size)
        #: The number of labels in a usual batch.
        self.batch_items = len(targets.set_ids) * self._batching.share

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        """Return one epoch's batches."""
        return self._batching.shuffled(rng)

    def loss(
        self, network: LabellingNetwork, batch: Array, rng: np.random.Generator
    ) -> tuple[torch.Tensor, int]:
        """Return a batch's summed cross entropy, and its number of labels."""
        padded = Padded.of(self._bounds, batch)
        tokens = self._encoded.batch(padded, self._device, rng)
        if self._whole_sequence:
            set_ids = self._targets.set_ids[batch[:, None]]
            n_labels = len(batch)
        else:
            set_ids = self._targets.set_ids[padded.tokens.T]
            n_labels = int(padded.lengths.sum())

        # The loss takes either a mask of the allowed labels or, which is quicker, their numbers.
        if self._set_has_several[set_ids].any():
            gold = self._targets.label_sets[set_ids]
        else:
            gold = self._first_label_of_set[set_ids]
        return network.loss(tokens, torch.from_numpy(gold).to(self._device)), n_labels

    def quality(self, network: LabellingNetwork) -> float | None:
        """Return the network's F1 or accuracy on dev data, if there is any."""
        return self._dev_score(network)
