"""Pairs of an input and its target, from which translators and captioners learn."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import checked_list
from zengo.nn.decoding.decoder import END, NO_TARGET, DecoderOutput, EncodedInputs
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.optim.batching import bucket_by_length
from zengo.tasks.generation.options import TranslatorOptions
from zengo.tasks.generation.symbol_table import SymbolTable
from zengo.tasks.neural.batching import Batching, padded

#: The most tokens in a sentence or a caption.
LONGEST_SENTENCE = 2048
#: The most positions in a batch that is only read, and not trained on.
POSITIONS_AT_ONCE = 8192
#: Padding one position of a target costs about as much as this many of a source.
_SOURCE_POSITIONS_PER_TARGET = 4

#: A function that runs a network's encoder on a batch of sources.
SourceEncoder = Callable[[GeneratorNetwork, Sequence[Array]], EncodedInputs]


class Example(NamedTuple):
    """An input and all its targets, in numbers."""

    #: A sentence's ids, or an image's grid of features.
    source: Array
    #: The ids of each target, without the closing END.
    targets: list[list[int]]


def checked_pairs(
    pairs: Iterable[Any], targets: Iterable[str] | None, file_reader: str
) -> list[tuple[Any, str]]:
    """Return (input, target) pairs, from such pairs or from the inputs and their `targets`.

    `file_reader` names the function that reads them from a file, for whoever passed a path.
    """
    if isinstance(pairs, str | os.PathLike) or isinstance(targets, str | os.PathLike):
        raise InputError(
            f"pairs must be in lists, not a path or a string; read a file with {file_reader}"
        )
    items = checked_list("pairs", pairs)
    if targets is not None:
        texts = checked_list("targets", targets)
        if len(items) != len(texts):
            raise InputError(f"there are {len(items):,} inputs but {len(texts):,} targets")
        items = list(zip(items, texts, strict=True))
    for number, pair in enumerate(items):
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], str)):
            raise InputError(f"pair {number} is not an input and a text")
    return items


def checked_ids(table: SymbolTable, sentence: str, place: str) -> list[int]:
    """Return the ids of a sentence that is not too long. `place` names it in messages."""
    ids = table.encode(sentence)
    if len(ids) > LONGEST_SENTENCE:
        raise InputError(f"{place} has {len(ids):,} tokens; the limit is {LONGEST_SENTENCE:,}")
    return ids


def example_values(examples: list[Example]) -> Iterator[Any]:
    """Yield all that some examples hold, for a checkpoint's fingerprint."""
    for example in examples:
        yield example.source
        yield example.targets


def all_targets(examples: Sequence[Example]) -> list[list[int]]:
    """Return the targets of all the examples, in order."""
    return [target for example in examples for target in example.targets]


def teacher_forced(
    network: GeneratorNetwork, encode: SourceEncoder, examples: Sequence[Example]
) -> DecoderOutput:
    """Return the decoder's outputs as it reads END and then each target. Each target has a row."""
    decoder = network.decoder
    targets = all_targets(examples)
    encoded = encode(network, [example.source for example in examples])
    if len(targets) > len(examples):  # Each source is encoded once, and serves all its targets.
        counts = torch.tensor([len(example.targets) for example in examples], device=decoder.device)
        encoded = encoded.take(torch.repeat_interleave(counts))
    tokens = padded([[END, *target] for target in targets], END).to(decoder.device)
    output: DecoderOutput = decoder(tokens, decoder.initial_state(len(targets), encoded), encoded)
    return output


class PairsTask:
    """The `TrainingTask` of a translator or a captioner: to write each example's targets."""

    def __init__(
        self,
        examples: list[Example],
        dev_examples: list[Example],
        encode: SourceEncoder,
        options: TranslatorOptions,
    ) -> None:
        self._examples = examples
        self._dev_examples = dev_examples
        self._encode = encode
        self._options = options
        self._batching = Batching(_padding_lengths(examples), options.batch_size)
        n_predictions = sum(len(target) + 1 for target in all_targets(examples))
        self.batch_items = n_predictions * self._batching.share

    def batches(self, rng: np.random.Generator) -> Sequence[Array]:
        """Return the numbers of each batch's examples, for one epoch."""
        return self._batching.shuffled(rng)

    def loss(
        self, network: GeneratorNetwork, batch: Array, rng: np.random.Generator
    ) -> tuple[Tensor, int]:
        """Return the summed cross entropy of a batch's tokens, and their number."""
        examples = [self._examples[number] for number in batch]
        return self._cross_entropy(network, examples, self._options.smoothing)

    @torch.no_grad()
    def quality(self, network: GeneratorNetwork) -> float | None:
        """Return minus the nats for each token of the dev targets, or None if there are none."""
        if not self._dev_examples:
            return None
        lengths = _padding_lengths(self._dev_examples)
        nats = []
        total_tokens = 0
        for batch in bucket_by_length(lengths, self._options.batch_size, POSITIONS_AT_ONCE):
            examples = [self._dev_examples[number] for number in batch]
            loss, n_tokens = self._cross_entropy(network, examples, smoothing=0)
            nats.append(loss.item())
            total_tokens += n_tokens
        return -sum(nats) / total_tokens

    def _cross_entropy(
        self, network: GeneratorNetwork, examples: list[Example], smoothing: float
    ) -> tuple[Tensor, int]:
        output = teacher_forced(network, self._encode, examples)
        targets = [[*target, END] for target in all_targets(examples)]
        padded_targets = padded(targets, NO_TARGET).to(network.decoder.device)
        loss = network.decoder.loss(output.features, padded_targets, smoothing)
        return loss, sum(map(len, targets))


def _padding_lengths(examples: list[Example]) -> Array:
    """Return the length by which each example is batched: mostly that of its longest target."""
    target_lengths = np.array([max(map(len, example.targets)) + 1 for example in examples], int)
    source_lengths = np.array([len(example.source) for example in examples], int)
    lengths: Array = target_lengths + source_lengths // _SOURCE_POSITIONS_PER_TARGET
    return lengths
