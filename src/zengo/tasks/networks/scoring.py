"""Scores from a network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require
from zengo.corpus.table import Table
from zengo.engine.links import Links
from zengo.nn.labelling import LabellingNetwork
from zengo.nn.weights import arrays_of, checked_device, restored
from zengo.optim.schedule import like_lengths
from zengo.spans.coding import Coding
from zengo.tasks.networks.architecture import labelling_network
from zengo.tasks.networks.encoded import padded_places
from zengo.tasks.networks.options import NetworkOptions
from zengo.tasks.networks.readers import FrameReader, Reader, WordReader

_BATCH_SEQUENCES, _BATCH_POSITIONS = 512, 4096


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
        return self.network.links(self.constraints).cooled(self.temperature)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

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
        encoded, device = self.reader.encode(table), self.device
        for chosen in like_lengths(lengths, _BATCH_SEQUENCES, _BATCH_POSITIONS):
            places, own = padded_places(table.bounds, chosen)
            found = self.network(encoded.batch(places, own, device, None)).numpy(force=True)
            if whole:
                scores[chosen] = found[:, 0]
            else:
                live = np.arange(len(places)) < own[:, None]
                scores[places.T[live]] = found[live]
        return self.links.add_ends(self._checked(scores, targets), targets.bounds)

    def _checked(self, scores: Array, table: Table) -> Array:
        if not np.isfinite(scores).all():
            token = int(np.argmin(np.isfinite(scores).all(axis=1)))
            raise InputError(f"{table.place(token)}: the network's activity overflowed here")
        scores /= self.temperature
        return scores

    @torch.no_grad()
    def hidden_states(self, table: Table) -> list[Array]:
        states, lengths = [np.empty((0, 0))] * (len(table.bounds) - 1), np.diff(table.bounds)
        if not table.tokens:
            return states
        encoded = self.reader.encode(table)
        for chosen in like_lengths(lengths, _BATCH_SEQUENCES, _BATCH_POSITIONS):
            batch = encoded.batch(*padded_places(table.bounds, chosen), self.device, None)
            for s, rows in zip(chosen, self.network.features(batch).numpy(force=True), strict=True):
                states[s] = rows[: lengths[s]].copy()
        return states

    def stream(self, tokens: Iterable[Table]) -> Iterator[int]:
        """The best path's labels, from a table for each token."""
        if self.network.delay is None or self.options.whole_sequence or self.options.encoder:
            raise InputError("this network needs whole sequences, so it cannot stream")
        first, one, device = np.zeros((1, 1), np.int64), np.ones(1, np.int64), self.device
        batches = (self.reader.encode(x).batch(first, one, device, None) for x in tokens)

        @torch.no_grad()
        def rows() -> Iterator[Array]:
            for t, row in enumerate(self.network.stream(batches)):
                if not row.isfinite().all():
                    raise InputError(f"token {t}: the network's activity overflowed here")
                yield row.double().numpy(force=True) / self.temperature

        return self.links.settled(rows())

    def cooled(self, temperature: float) -> Self:
        return replace(self, temperature=self.temperature * temperature)

    def reads_as_input(self, labels: list[str]) -> bool:
        return self.reader.reads_as_input(labels)

    def contents(self) -> Contents:
        config, arrays = self.reader.parts()
        config["temperature"] = self.temperature
        return Contents("tagger", config, arrays | arrays_of(self.network.state_dict()))

    @classmethod
    def from_contents(
        cls, contents: Contents, model: str, options: NetworkOptions, coding: Coding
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
