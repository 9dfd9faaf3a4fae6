"""A pretrained text encoder under a tagger."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from zengo.base.arrays import Array, bounds_of
from zengo.base.lazy import lazy
from zengo.nn.pretrained import configuration, probes
from zengo.nn.pretrained.configuration import EncoderConfig, EncoderVersionError
from zengo.nn.pretrained.subwords import Subwords
from zengo.optim.batching import bucket_by_length

#: At about this length, a window's attention weights take as much memory as its other activations.
_ATTENTION_PARITY = 256
#: The activations held at once, counted in subwords of short windows. It is room for an ordinary
#: batch of sentences or for four of the longest windows, and takes BERT-base about 3 GB to train.
_ACTIVATION_BUDGET = 6144
#: What fills the padding of a batch of windows. It is no subword's id.
_PADDING = -1


class _Window(NamedTuple):
    """A stretch of a sentence that the encoder reads at once."""

    #: The ids of its subwords, with the special tokens around them.
    ids: Tensor
    #: For each word that takes its vector from this window, the place of its first subword.
    places: Array
    #: For each of those words, its row in the output once that is flattened.
    output_rows: Array


class TextEncoder(nn.Module):
    """Gives each word the vector of its first subword.

    A long sentence is read in windows that overlap by half, and a word takes its vector from the
    one where it is most central. Windows are read a few at a time, so memory does not grow with
    their number.

    The buffer `probe` goes into the model file with the weights, and shows on loading whether
    another version of transformers still computes the same. Files from before 0.4.0 have none.
    """

    probe: Tensor

    def __init__(self, config: EncoderConfig, subwords: Subwords) -> None:
        super().__init__()
        self.pretrained = configuration.untrained_model(config)
        self.width: int = self.pretrained.config.hidden_size
        self._config = config
        self._opening = subwords.opening
        self._closing = subwords.closing
        self._window_size = subwords.window_size
        if "weights_digest" in config:
            self._require_same_weights()
            self.register_buffer("probe", torch.zeros(probes.PROBE_SIZE))
            self.register_state_dict_pre_hook(TextEncoder._record_probe)  # type: ignore[no-untyped-call]
            self.register_load_state_dict_post_hook(TextEncoder._check_probe)  # type: ignore[no-untyped-call]

    def forward(self, sentences: list[list[list[int]]]) -> Tensor:
        """Return vectors shaped (length, batch, width), from the subwords of each word."""
        windows = list(self._windows(sentences))
        lengths = np.array([len(window.ids) for window in windows])
        costs = lengths + lengths**2 // _ATTENTION_PARITY
        groups = self._groups(costs)
        group_costs = [len(group) * costs[group].max() for group in groups]

        remaining_cost = sum(group_costs)
        group_vectors = []
        for group, cost in zip(groups, group_costs, strict=True):
            ids, places = self._padded([windows[number] for number in group])
            # Only the last groups keep their activations. The backward pass frees those first, and
            # then computes each earlier group again.
            if torch.is_grad_enabled() and remaining_cost > _ACTIVATION_BUDGET:
                group_vectors.append(checkpoint(self._read, ids, places, use_reentrant=False))
            else:
                group_vectors.append(self._read(ids, places))
            remaining_cost -= cost

        vectors = torch.cat(group_vectors)
        rows = np.concatenate([windows[number].output_rows for number in np.concatenate(groups)])
        length = max(map(len, sentences))
        output = vectors.new_zeros(length * len(sentences), self.width)
        output[torch.from_numpy(rows).to(vectors.device)] = vectors
        return output.view(length, len(sentences), self.width)

    def _windows(self, sentences: list[list[list[int]]]) -> Iterator[_Window]:
        """Yield the windows of each sentence, each with the words that are most central in it."""
        size = self._window_size
        stride = size // 2
        for sentence, words in enumerate(sentences):
            ids = list(chain.from_iterable(words))
            first_subwords = bounds_of([len(word) for word in words])[:-1]
            starts = range(0, max(len(ids) - size, 0) + stride, stride)
            # A window has the words of its middle half. The outer windows have the ends too.
            window_of_word = np.clip((first_subwords - stride // 2) // stride, 0, len(starts) - 1)
            word_bounds = np.searchsorted(window_of_word, np.arange(len(starts) + 1))
            for window, start in enumerate(starts):
                positions = np.arange(word_bounds[window], word_bounds[window + 1])
                yield _Window(
                    ids=torch.tensor(self._opening + ids[start : start + size] + self._closing),
                    places=first_subwords[positions] - start + len(self._opening),
                    output_rows=positions * len(sentences) + sentence,
                )

    def _groups(self, costs: Array) -> list[Array]:
        """Return the numbers of the windows that are read together, within the memory budget.

        If padding would change the encoder's answers, each group's windows are of one length.
        """
        if self._ignores_padding:
            compatible_sets = [np.arange(len(costs))]
        else:
            compatible_sets = [np.flatnonzero(costs == cost) for cost in np.unique(costs)]
        return [
            windows[bucket]
            for windows in compatible_sets
            for bucket in bucket_by_length(costs[windows], len(windows), _ACTIVATION_BUDGET)
        ]

    @lazy
    def _ignores_padding(self) -> bool:
        return probes.ignores_padding(self.pretrained, self._config)

    @lazy
    def _shortest_input(self) -> int:
        return 1 if self._ignores_padding else probes.shortest_input(self.pretrained, self._config)

    @lazy
    def _allows_bfloat16(self) -> bool:
        return probes.allows_bfloat16(self.pretrained, self._config)

    def _padded(self, windows: list[_Window]) -> tuple[Tensor, Tensor]:
        """Return the windows as one batch, and their words' places in it once it is flattened."""
        window_ids = [window.ids for window in windows]
        ids = pad_sequence(window_ids, batch_first=True, padding_value=_PADDING)
        shortfall = max(self._shortest_input - ids.size(1), 0)
        ids = pad(ids, (0, shortfall), value=_PADDING)
        length = ids.size(1)
        places = np.concatenate([row * length + each.places for row, each in enumerate(windows)])
        device = self.pretrained.device
        return ids.to(device), torch.from_numpy(places).to(device)

    def _read(self, ids: Tensor, places: Tensor) -> Tensor:
        """Run the encoder on a batch of windows, and return its vectors at these places."""
        device = ids.device.type
        needs_float32 = torch.is_autocast_enabled(device) and not self._allows_bfloat16
        with torch.autocast(device, enabled=False) if needs_float32 else nullcontext():
            hidden = probes.hidden_states(self.pretrained, ids.clamp(min=0), mask=ids != _PADDING)
        return hidden.flatten(0, 1).index_select(0, places)

    def _require_same_weights(self) -> None:
        """Refuse a saved encoder whose weights have other names or shapes in this version."""
        digest = configuration.weights_digest(self.pretrained)
        has_changed = digest != self._config["weights_digest"]
        if has_changed and configuration.is_from_another_version(self._config):
            raise EncoderVersionError.of(self._config, "lays its weights out otherwise")

    def _record_probe(self, *_: Any) -> None:
        """Put the present answers into `probe`, before the weights are saved."""
        if not self.training:  # Only a network that is ready for use is ever saved as a model.
            self.probe.copy_(probes.probe(self.pretrained, self._config))

    def _check_probe(self, *_: Any) -> None:
        """Compare the present answers with `probe`, after the weights are loaded."""
        probes.require_same_answers(self.pretrained, self._config, self.probe.cpu())
