"""A decoder on running text: reading any length of it, and learning from it."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.nn.decoding.decoder import Decoder, DecoderOutput
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.nn.layers.recurrent import RecurrentState
from zengo.nn.runtime.threads import adapt_to_load
from zengo.tasks.generation.options import LONGEST_TRUNCATION

_POSITIONS_AT_ONCE = 2048

#: A text of this many tokens or fewer is too short to spare any.
_LONGEST_UNSPLIT = 20_000
#: One token in this many is held out, up to a number that is enough to choose an epoch by.
_TOKENS_PER_HELD_OUT = 40
_MOST_HELD_OUT = 100_000
_HELD_OUT_BLOCKS = 10

#: The number of steps in a typical batch.
_TYPICAL_STEPS = 64
#: A short text gets fewer lanes, so that an epoch still has this many batches.
_FEWEST_BATCHES = 4
#: The chance that training forgets a lane's state before a typical batch. A prompt starts with no
#: state, so the network must learn to do without one.
_RESET_PROBABILITY = 0.05
#: Dev text is also read in lanes, which are long enough that their starts hardly count.
_DEV_LANE_LENGTH = 2000
_MOST_DEV_LANES = 32


def read_in_pieces(decoder: Decoder, tokens: Tensor) -> Iterator[DecoderOutput]:
    """Yield the decoder's outputs for tokens shaped (batch, length), in constant memory."""
    batch_size, length = tokens.shape
    piece_length = max(_POSITIONS_AT_ONCE // batch_size, 1)
    state = decoder.initial_state(batch_size)
    for start in range(0, length, piece_length):
        adapt_to_load()
        output = decoder.forward(tokens[:, start : start + piece_length], state)
        state = output.state
        yield output


@torch.no_grad()
def surprisals(decoder: Decoder, tokens: Tensor) -> Array:
    """Return minus the log probability of each token but the first, shaped (batch, length - 1)."""
    targets = tokens[:, 1:]
    nats = np.empty(targets.shape)
    start = 0
    for output in read_in_pieces(decoder, tokens[:, :-1]):
        stop = start + output.features.size(1)
        log_probabilities = decoder.scores(output.features).log_softmax(-1)
        of_targets = log_probabilities.gather(2, targets[:, start:stop, None])[..., 0]
        nats[:, start:stop] = -of_targets.numpy(force=True)
        start = stop
    return nats


def held_out_tokens(n_tokens: int) -> Array:
    """Return which tokens of a text stand in for dev data. In a short text, none does.

    The text is divided into equal parts, and a block is held out from the middle of each.
    """
    if n_tokens <= _LONGEST_UNSPLIT:
        return np.zeros(n_tokens, bool)
    part_length = n_tokens // _HELD_OUT_BLOCKS
    block_length = min(n_tokens // _TOKENS_PER_HELD_OUT, _MOST_HELD_OUT) // _HELD_OUT_BLOCKS
    past_the_middle = (np.arange(n_tokens) + part_length // 2) % part_length
    return past_the_middle < block_length


class TextStreamTask:
    """The `TrainingTask` of a language model: truncated backpropagation through time.

    The text is cut into lanes, which are read side by side, a few steps in each batch. Each batch
    starts from the state that the one before it left, but no gradient goes back there.
    """

    def __init__(self, ids: Array, dev_ids: Array, batch_size: int, truncation: int | None) -> None:
        self._ids = ids
        self._dev_ids = dev_ids
        shortest_lane = _FEWEST_BATCHES * (truncation or _TYPICAL_STEPS)
        self._n_lanes = min(batch_size, max(len(ids) // shortest_lane, 1))
        self._lane_length = (len(ids) - 1) // self._n_lanes
        self._steps = min(truncation or LONGEST_TRUNCATION, self._lane_length)
        self._reset_probability = _RESET_PROBABILITY * min(self._steps / _TYPICAL_STEPS, 1)
        self.batch_items = float(self._n_lanes * self._steps)
        self._state: RecurrentState | None = None

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        """Return an epoch's batches, each shaped (lanes, steps + 1), to be read in order."""
        # The text begins and ends with END, so it joins into a ring. Each epoch cuts that anew.
        ring = self._ids[:-1]
        ring = np.roll(ring, -rng.integers(len(ring)))
        text = np.append(ring, ring[0])
        # A lane has one token more than its length, since each token is the last one's target.
        lane_starts = np.arange(self._n_lanes) * self._lane_length
        lanes = text[lane_starts[:, None] + np.arange(self._lane_length + 1)]
        self._state = None
        starts = range(0, self._lane_length, self._steps)
        return [lanes[:, start : start + self._steps + 1] for start in starts]

    def loss(
        self, network: GeneratorNetwork, batch: Array, rng: np.random.Generator
    ) -> tuple[Tensor, int]:
        """Return the summed cross entropy of a batch's tokens, and their number."""
        decoder = network.decoder
        tokens = torch.from_numpy(batch).to(decoder.device)
        is_reset = rng.random((len(batch), 1)) < self._reset_probability
        is_kept = torch.from_numpy(~is_reset).to(decoder.device)
        last_state = self._state or decoder.initial_state(len(batch))
        state = tuple(vector.detach().float() * is_kept for vector in last_state)
        output = decoder(tokens[:, :-1], state)
        self._state = output.state
        targets = tokens[:, 1:]
        return decoder.loss(output.features, targets), targets.numel()

    def quality(self, network: GeneratorNetwork) -> float | None:
        """Return minus the nats for each token of the dev text, or None if there is none."""
        n_tokens = len(self._dev_ids)
        if n_tokens < 2:  # The first token is only read, and never predicted.
            return None
        n_lanes = min(n_tokens // _DEV_LANE_LENGTH + 1, _MOST_DEV_LANES)
        lane_length = n_tokens // n_lanes
        lanes = self._dev_ids[: n_lanes * lane_length].reshape(n_lanes, lane_length)
        tokens = torch.from_numpy(lanes).to(network.decoder.device)
        return -float(surprisals(network.decoder, tokens).mean())
