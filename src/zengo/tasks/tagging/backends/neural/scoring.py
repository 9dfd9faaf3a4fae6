"""Scores from a network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from zengo.base.arrays import Array, ranges
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require
from zengo.corpus.table import Table
from zengo.engine import Links
from zengo.nn.embedder import Tokens
from zengo.nn.labelling import LabellingNetwork, LongSequence
from zengo.nn.openmp import adapt_to_load
from zengo.nn.weights import arrays_of, checked_device, memory_errors, require_finite, restored
from zengo.optim.schedule import like_lengths
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.backends.neural.architecture import labelling_network
from zengo.tasks.tagging.backends.neural.encoded import Encoded, padded_places
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.readers import FrameReader, Reader, WordReader

_BATCH_SEQUENCES, _BATCH_POSITIONS = 512, 4096
#: A longer sequence is read in pieces, which takes a bidirectional layer twice the time.
_LONGEST_READ_WHOLE = 16_384


@dataclass(frozen=True)
class NetworkScoring:
    reader: Reader
    network: LabellingNetwork
    constraints: Links
    options: NetworkOptions
    temperature: float = 1.0

    @property
    def columns(self) -> int:
        return self.reader.columns

    @property
    def links(self) -> Links:
        return self.network.links(self.constraints).with_temperature(self.temperature)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @memory_errors()
    def move(self, device: str) -> None:
        self.network.to(checked_device(device))

    @torch.no_grad()
    def scores(self, table: Table) -> Array:
        whole, lengths = self.options.whole_sequence, np.diff(table.bounds)
        targets = table.targets(whole)
        scores = np.empty((targets.tokens, len(self.constraints.start)))
        if not len(scores):
            return scores
        if not table.tokens:  # Empty sequences read nothing, so any network's answer is its bias.
            scores[:] = self.network.prior().numpy(force=True)
            return self._checked(scores, targets)
        for chosen, batch in self._batches(table):
            found = self.network(batch).numpy(force=True)
            if whole:
                scores[chosen] = found[:, 0]
            else:
                live = np.arange(found.shape[1]) < lengths[chosen, None]
                scores[ranges(table.bounds[chosen], lengths[chosen])] = found[live]
        return self.links.add_ends(self._checked(scores, targets), targets.bounds)

    def _batches(self, table: Table) -> Iterator[tuple[Array, Tokens | LongSequence]]:
        """Yield the numbers of some sequences of like length, and their tokens."""
        encoded, device = self.reader.encode(table), self.device
        lengths = np.diff(table.bounds)
        for chosen in like_lengths(lengths, _BATCH_SEQUENCES, _BATCH_POSITIONS):
            adapt_to_load()
            if lengths[chosen[0]] > _LONGEST_READ_WHOLE:
                yield chosen, _long_sequence(encoded, chosen.item(), device)
            else:
                yield chosen, encoded.batch(*padded_places(table.bounds, chosen), device, None)

    def _checked(self, scores: Array, table: Table) -> Array:
        if not np.isfinite(scores).all():
            token = int(np.argmin(np.isfinite(scores).all(axis=1)))
            raise InputError(f"{table.place(token)}: the network's activity overflowed here")
        scores /= self.temperature
        return scores

    @torch.no_grad()
    @memory_errors()
    def hidden_states(self, table: Table) -> list[Array]:
        states, lengths = [np.empty((0, 0))] * (len(table.bounds) - 1), np.diff(table.bounds)
        if not table.tokens:
            return states
        for chosen, batch in self._batches(table):
            for s, rows in zip(chosen, self.network.features(batch).numpy(force=True), strict=True):
                states[s] = require_finite(rows[: lengths[s]]).copy()
        return states

    def stream(self, tokens: Iterable[Table]) -> Iterator[int]:
        """The best path's labels, from a table for each token."""
        if self.network.delay is None or self.options.whole_sequence or self.options.encoder:
            raise InputError("this network needs whole sequences, so it cannot stream")
        first, one, device = np.zeros((1, 1), np.int64), np.ones(1, np.int64), self.device
        batches = (self.reader.encode(x).batch(first, one, device, None) for x in tokens)

        @torch.no_grad()
        def rows() -> Iterator[Array]:
            with memory_errors():
                for t, row in enumerate(self.network.stream(batches)):
                    if not row.isfinite().all():
                        raise InputError(f"token {t}: the network's activity overflowed here")
                    yield row.numpy(force=True).astype(np.float64) / self.temperature

        return self.links.settled(rows())

    def with_temperature(self, temperature: float) -> Self:
        return replace(self, temperature=self.temperature * temperature)

    def reads_as_input(self, labels: list[str]) -> bool:
        return self.reader.reads_as_input(labels)

    def contents(self) -> Contents:
        config, arrays = self.reader.parts()
        config["temperature"] = self.temperature
        return Contents("tagger", config, arrays | arrays_of(self.network.state_dict()))

    @classmethod
    def from_contents(
        cls, contents: Contents, model: str, options: NetworkOptions, coding: LabelEncoder
    ) -> Self:
        temperature = float(contents.config["temperature"])
        require(0.01 < temperature < 100, "temperature")
        reader: Reader = (
            FrameReader.from_contents(contents)
            if contents.config["frames"]
            else WordReader.from_contents(contents, options)
        )
        network = restored(
            lambda: labelling_network(model, options, reader, coding), contents.arrays
        )
        return cls(reader, network, coding.constraints(), options, temperature)


def _long_sequence(encoded: Encoded, number: int, device: torch.device) -> LongSequence:
    first, end = encoded.bounds[number : number + 2].tolist()

    def tokens(start: int, stop: int) -> Tokens:
        places = np.arange(first + start, first + stop)[:, None]
        return encoded.batch(places, np.array([stop - start]), device, None)

    return LongSequence(end - first, tokens)
