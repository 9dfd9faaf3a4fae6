"""Scores from a network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from zengo.base.arrays import Array, joined_ranges
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents
from zengo.corpus.table import Table
from zengo.engine import Transitions
from zengo.nn.labelling.embedder import TokenBatch
from zengo.nn.labelling.network import LabellingNetwork, LongSequence
from zengo.nn.runtime.devices import checked_device, memory_errors, require_finite
from zengo.nn.runtime.threads import adapt_to_load
from zengo.nn.runtime.weights import arrays_of, load_network
from zengo.optim.batching import bucket_by_length
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.description import Description
from zengo.tasks.tagging.backend import TokenScorer
from zengo.tasks.tagging.backends.neural.architecture import labelling_network
from zengo.tasks.tagging.backends.neural.encoded import EncodedTable, Padded
from zengo.tasks.tagging.backends.neural.frame_reader import FrameReader
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.reader import Reader
from zengo.tasks.tagging.backends.neural.word_reader import WordReader
from zengo.tasks.tagging.predictor import saved_temperature

#: A batch has at most so many sequences, and once it is padded, so many positions.
_BATCH_SEQUENCES = 512
_BATCH_POSITIONS = 4096
#: A longer sequence is read in pieces, which takes a bidirectional layer twice the time.
_LONGEST_READ_WHOLE = 16_384


@dataclass(frozen=True)
class NetworkScorer(TokenScorer):
    """A network, with the reader that makes its inputs."""

    reader: Reader
    network: LabellingNetwork
    constraints: Transitions
    options: NetworkOptions
    temperature: float = 1.0

    @property
    def n_columns(self) -> int:
        return self.reader.n_columns

    @property
    def whole_sequence(self) -> bool:
        return self.options.whole_sequence

    @lazy
    def transitions(self) -> Transitions:
        # They are copied from the network only once, so training makes a new scorer for each use.
        return self.network.transitions(self.constraints).with_temperature(self.temperature)

    @torch.no_grad()
    def scores(self, table: Table) -> Array:
        targets = table.labelled_units(self.whole_sequence)
        scores = np.empty((targets.tokens, self.constraints.n_labels))
        if not len(scores):
            return scores
        if not table.tokens:  # Every sequence is empty, and each still needs its one label.
            scores[:] = self.network.empty_sequence_scores().numpy(force=True)
            return self._finished(scores, targets)

        lengths = np.diff(table.bounds)
        for sequences, batch in self._batches(table):
            padded_scores = self.network(batch).numpy(force=True)
            if self.whole_sequence:
                scores[sequences] = padded_scores[:, 0]
            else:
                is_token = np.arange(padded_scores.shape[1]) < lengths[sequences, None]
                tokens = joined_ranges(table.bounds[sequences], lengths[sequences])
                scores[tokens] = padded_scores[is_token]
        return self.transitions.add_ends(self._finished(scores, targets), targets.bounds)

    @torch.no_grad()
    @memory_errors()
    def hidden_states(self, table: Table) -> list[Array]:
        lengths = np.diff(table.bounds)
        states = [np.empty((0, 0))] * len(lengths)
        if not table.tokens:
            return states
        for sequences, batch in self._batches(table):
            padded_states = self.network.features(batch).numpy(force=True)
            for sequence, rows in zip(sequences, padded_states, strict=True):
                states[sequence] = require_finite(rows[: lengths[sequence]]).copy()
        return states

    def stream(self, tokens: Iterable[Table]) -> Iterator[int]:
        if self.network.delay is None or self.whole_sequence or self.options.encoder:
            raise InputError("this network needs whole sequences, so it cannot stream")
        return self.transitions.stream_best_path(self._streamed_scores(tokens))

    @memory_errors()
    def move_to(self, device: str) -> None:
        self.network.to(checked_device(device))

    def with_temperature(self, temperature: float) -> Self:
        return replace(self, temperature=self.temperature * temperature)

    def has_seen_as_input(self, labels: list[str]) -> bool:
        return self.reader.has_seen_as_input(labels)

    def describe(self, model: str, top: int, label: str | None) -> Description:
        n_weights = sum(array.size for array in arrays_of(self.network.state_dict()).values())
        return Description([f"A {model} tagger with {n_weights:,} weights"], [])

    def contents(self) -> Contents:
        reader = self.reader.contents()
        config = reader.config | {"temperature": self.temperature}
        return Contents("tagger", config, reader.arrays | arrays_of(self.network.state_dict()))

    @classmethod
    def from_contents(
        cls, contents: Contents, model: str, options: NetworkOptions, label_encoder: LabelEncoder
    ) -> Self:
        """Rebuild a scorer from what `contents` gave."""
        temperature = saved_temperature(contents)
        reader: Reader
        if contents.config["frames"]:
            reader = FrameReader.from_contents(contents)
        else:
            reader = WordReader.from_contents(contents, options)
        network = load_network(
            lambda: labelling_network(model, options, reader, label_encoder), contents.arrays
        )
        return cls(reader, network, label_encoder.constraints(), options, temperature)

    @property
    def _device(self) -> torch.device:
        return next(self.network.parameters()).device

    def _batches(self, table: Table) -> Iterator[tuple[Array, TokenBatch | LongSequence]]:
        """Yield the numbers of some sequences of like length, and their tokens."""
        encoded = self.reader.encode(table)
        device = self._device
        lengths = np.diff(table.bounds)
        for sequences in bucket_by_length(lengths, _BATCH_SEQUENCES, _BATCH_POSITIONS):
            adapt_to_load()
            if lengths[sequences[0]] > _LONGEST_READ_WHOLE:
                yield sequences, _long_sequence(encoded, sequences.item(), device)
            else:
                yield sequences, encoded.batch(Padded.of(table.bounds, sequences), device)

    def _finished(self, scores: Array, targets: Table) -> Array:
        """Check the network's outputs, and divide them by the temperature in place."""
        if not np.isfinite(scores).all():
            token = int(np.argmin(np.isfinite(scores).all(axis=1)))
            raise InputError(f"{targets.place(token)}: the network's activity overflowed here")
        scores /= self.temperature
        return scores

    @torch.no_grad()
    def _streamed_scores(self, tokens: Iterable[Table]) -> Iterator[Array]:
        """Yield each token's scores, as soon as the network has read far enough ahead."""
        one_token = Padded.of_range(0, 1)
        device = self._device
        batches = (self.reader.encode(table).batch(one_token, device) for table in tokens)
        with memory_errors():
            for number, row in enumerate(self.network.stream(batches)):
                if not row.isfinite().all():
                    raise InputError(f"token {number}: the network's activity overflowed here")
                yield row.numpy(force=True).astype(np.float64) / self.temperature


def _long_sequence(encoded: EncodedTable, number: int, device: torch.device) -> LongSequence:
    """Return one sequence of a table, whose tensors are made only a stretch at a time."""
    first, end = encoded.bounds[number : number + 2].tolist()

    def stretch(start: int, stop: int) -> TokenBatch:
        return encoded.batch(Padded.of_range(first + start, first + stop), device)

    return LongSequence(end - first, stretch)
