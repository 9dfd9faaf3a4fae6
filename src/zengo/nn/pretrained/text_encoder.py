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
from zengo.nn.pretrained.configuration import Config, EncoderVersionError
from zengo.nn.pretrained.subwords import Subwords
from zengo.optim.batching import bucket_by_length

__all__ = ["Subwords", "TextEncoder"]

#: At about this length, a window's attention weights take as much memory as its other activations.
_ATTENTION_PARITY = 256
#: The activations held at once, counted in subwords of short windows. It is room for an ordinary
#: batch of sentences or for four of the longest windows, and takes BERT-base about 3 GB to train.
_ACTIVATION_BUDGET = 6144


class _Window(NamedTuple):
    ids: Tensor  # Of its subwords, with the special tokens around them.
    places: Array  # In `ids`, of the words that take their vectors from this window.
    rows: Array  # Of those words, in the encoder's output once that is flattened.


class TextEncoder(nn.Module):
    """Gives each word the vector of its first subword.

    A long sentence is read in windows that overlap by half, and a word takes its vector from the
    one where it is most central. Windows are read a few at a time, so memory does not grow with
    their number.

    The buffer `probe` goes into the model file with the weights, and shows on loading whether
    another version of transformers still computes the same. Files from before 0.4.0 have none.
    """

    probe: Tensor

    def __init__(self, config: Config, subwords: Subwords) -> None:
        super().__init__()
        self.pretrained = configuration.bare_model(config)
        self.width: int = self.pretrained.config.hidden_size
        self._config = config
        self._opening = subwords.opening
        self._closing = subwords.closing
        self._longest = subwords.longest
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
        still_to_read = sum(len(group) * costs[group].max() for group in groups)
        vectors = []
        for group in groups:
            chosen = [windows[w] for w in group]
            # Only the last groups keep their activations. The backward pass frees those first, and
            # then computes each earlier group again.
            if torch.is_grad_enabled() and still_to_read > _ACTIVATION_BUDGET:
                vectors.append(checkpoint(self._read, *self._padded(chosen), use_reentrant=False))
            else:
                vectors.append(self._read(*self._padded(chosen)))
            still_to_read -= len(group) * costs[group].max()
        found = torch.cat(vectors)
        rows = np.concatenate([windows[w].rows for w in chain.from_iterable(groups)])
        shape = max(map(len, sentences)), len(sentences)
        output = found.new_zeros(shape[0] * shape[1], self.width)
        output[torch.from_numpy(rows).to(found.device)] = found
        return output.view(*shape, self.width)

    def _windows(self, sentences: list[list[list[int]]]) -> Iterator[_Window]:
        size, stride = self._longest, self._longest // 2
        for s, words in enumerate(sentences):
            ids = list(chain.from_iterable(words))
            firsts = bounds_of([len(word) for word in words])[:-1]
            starts = range(0, max(len(ids) - size, 0) + stride, stride)
            most_central = np.clip((firsts - stride // 2) // stride, 0, len(starts) - 1)
            word_bounds = np.searchsorted(most_central, np.arange(len(starts) + 1))
            for w, start in enumerate(starts):
                own = np.arange(word_bounds[w], word_bounds[w + 1])
                framed = torch.tensor(self._opening + ids[start : start + size] + self._closing)
                places = firsts[own] - start + len(self._opening)
                yield _Window(framed, places, own * len(sentences) + s)

    def _groups(self, costs: Array) -> list[Array]:
        """Return the windows that are read together: of one length, if padding would count."""
        if self._ignores_padding:
            alike = [np.arange(len(costs))]
        else:
            alike = [np.flatnonzero(costs == cost) for cost in np.unique(costs)]
        return [
            windows[group]
            for windows in alike
            for group in bucket_by_length(costs[windows], len(windows), _ACTIVATION_BUDGET)
        ]

    @lazy
    def _ignores_padding(self) -> bool:
        return probes.ignores_padding(self.pretrained, self._config)

    @lazy
    def _shortest(self) -> int:
        return 1 if self._ignores_padding else probes.shortest_input(self.pretrained, self._config)

    @lazy
    def _allows_bfloat16(self) -> bool:
        return probes.allows_bfloat16(self.pretrained, self._config)

    def _padded(self, windows: list[_Window]) -> tuple[Tensor, Tensor]:
        """Return the windows padded with -1, and the places of their words in that, flattened."""
        ids = pad_sequence([x.ids for x in windows], batch_first=True, padding_value=-1)
        ids = pad(ids, (0, max(self._shortest - ids.size(1), 0)), value=-1)
        places = np.concatenate([w * ids.size(1) + x.places for w, x in enumerate(windows)])
        device = self.pretrained.device
        return ids.to(device), torch.from_numpy(places).to(device)

    def _read(self, ids: Tensor, places: Tensor) -> Tensor:
        device = ids.device.type
        needs_float32 = torch.is_autocast_enabled(device) and not self._allows_bfloat16
        with torch.autocast(device, enabled=False) if needs_float32 else nullcontext():
            hidden = probes.hidden_states(self.pretrained, ids.clamp(min=0), ids >= 0)
        return hidden.flatten(0, 1).index_select(0, places)

    def _require_same_weights(self) -> None:
        has_changed = (
            configuration.weights_digest(self.pretrained) != self._config["weights_digest"]
        )
        if has_changed and configuration.is_from_another_version(self._config):
            raise EncoderVersionError.of(self._config, "lays its weights out otherwise")

    def _record_probe(self, *_: Any) -> None:
        if not self.training:  # Only a network that is ready for use is ever saved as a model.
            self.probe.copy_(probes.probe(self.pretrained, self._config))

    def _check_probe(self, *_: Any) -> None:
        probes.require_same_answers(self.pretrained, self._config, self.probe.cpu())
