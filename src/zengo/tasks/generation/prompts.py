"""Continuing a language model's prompts: batches of them, and the random numbers of each."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from zengo.nn.decoding.decoder import END, Decoder
from zengo.nn.decoding.search import BeamSettings, Hypothesis, Sampler, SearchStart, beam_search
from zengo.tasks.generation.generator import inputs_per_search
from zengo.tasks.generation.text_stream import read_in_pieces
from zengo.tasks.neural.batching import padded


def decoder_inputs(texts: Sequence[list[int]], device: torch.device) -> Tensor:
    """Return texts' ids as a padded batch, in which each follows the end of a line."""
    return padded([[END, *ids] for ids in texts], END).to(device)


def sampler_for(prompts: list[str], temperature: float, seed: int | None) -> Sampler:
    """Return a sampler whose draws for a prompt depend only on it, and on how often it has come."""
    entropy = np.random.SeedSequence(seed).entropy
    occurrences = Counter[str]()
    rngs = []
    for prompt in prompts:
        occurrences[prompt] += 1
        checksum = zlib.crc32(prompt.encode("utf-8", "surrogatepass"))
        seeds = np.random.SeedSequence(entropy, spawn_key=(checksum, occurrences[prompt]))
        rngs.append(np.random.default_rng(seeds))
    return Sampler(temperature, rngs)


@torch.no_grad()
def continuations(
    decoder: Decoder,
    prompts: list[list[int]],
    max_length: int,
    settings: BeamSettings,
    sampler: Sampler | None = None,
) -> list[list[Hypothesis]]:
    """Return the hypotheses that continue each prompt, which is given as its tokens' ids."""
    results: list[list[Hypothesis]] = [[] for _ in prompts]
    for batch in _batches_of_equal_length(prompts, inputs_per_search(settings.width)):
        tokens = decoder_inputs([prompts[number] for number in batch], decoder.device)
        state = decoder.initial_state(len(batch))
        for output in read_in_pieces(decoder, tokens[:, :-1]):
            state = output.state
        start = SearchStart(state, tokens[:, -1], None, max_lengths=[max_length] * len(batch))
        batch_sampler = None if sampler is None else sampler.take(batch)
        hypotheses = beam_search(decoder, start, settings, batch_sampler)
        for number, prompt_hypotheses in zip(batch, hypotheses, strict=True):
            results[number] = prompt_hypotheses
    return results


def _batches_of_equal_length(prompts: list[list[int]], batch_size: int) -> Iterator[list[int]]:
    """Yield the numbers of some prompts that need no padding, which would change their states."""
    by_length = defaultdict[int, list[int]](list)
    for number, prompt in enumerate(prompts):
        by_length[len(prompt)].append(number)
    for numbers in by_length.values():
        for first in range(0, len(numbers), batch_size):
            yield numbers[first : first + batch_size]
