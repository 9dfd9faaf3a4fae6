"""What translators and captioners share: writing an output for each input, and learning to."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.writing import FilePath
from zengo.nn.decoding.decoder import END, DecoderOutput, EncodedInputs
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.nn.decoding.search import BeamSettings, Hypothesis, SearchStart, beam_search
from zengo.nn.runtime.devices import require_finite
from zengo.nn.runtime.threads import threads
from zengo.optim.batching import bucket_by_length
from zengo.tasks.generation.generator import NeuralGenerator, inputs_per_search
from zengo.tasks.generation.options import BeamSearchOptions, TranslatorOptions
from zengo.tasks.generation.pairs import (
    POSITIONS_AT_ONCE,
    Example,
    PairsTask,
    all_targets,
    example_values,
    teacher_forced,
)
from zengo.tasks.neural.batching import held_out_mask
from zengo.tasks.progress import ProgressCallback

#: What a user gives as one input: a sentence, or an image.
Input = TypeVar("Input")

_with_search_entries = with_docstring_entries(search=docstring_entries(BeamSearchOptions))


class Attention(NamedTuple):
    """Where a decoder looked while it wrote each token. `zengo.plot.attention` draws it.

    Attributes
    ----------
    tokens : list of str
        The tokens of the output.
    weights : ndarray of shape (n_tokens, n_source_tokens) or (n_tokens, side, side)
        For each of those tokens, weights that add up to 1: over the tokens of `source`, or over
        the cells of an image's grid.
    source : list of str, PIL.Image.Image or None
        A sentence's tokens followed by a line feed for its end, or an image. It is None for an
        image that was given only by its features.

    Examples
    --------
    >>> import zengo
    >>> translator = zengo.Translator(hidden=8, embedding=8, epochs=1).fit([("a b", "B A")])
    >>> attention = translator.attention("a b")
    >>> attention.source
    ['a', 'b', '\\n']
    >>> attention.weights.shape == (len(attention.tokens), 3)
    True
    """

    tokens: list[str]
    weights: Array
    source: Any


class ConditionalGenerator(NeuralGenerator, Generic[Input]):
    """A generator whose decoder is conditioned on an input.

    An input becomes a source, which is an array that the network's encoder can read. An empty
    source has an empty output. A subclass says how to make sources, and how to encode them.
    """

    options: TranslatorOptions

    @_with_search_entries
    def generate(
        self,
        inputs: Iterable[Input],
        *,
        beam: int = BeamSearchOptions.beam,
        max_length: int | None = BeamSearchOptions.max_length,
        length_penalty: float = BeamSearchOptions.length_penalty,
    ) -> list[str]:
        """Return the best output that a beam search finds for each input.

        Parameters
        ----------
        inputs : iterable
            The sentences to translate, or the images to caption.
        {search}

        Returns
        -------
        list of str
            An output for each input. That of an empty string is empty.
        """
        tops = self.top(inputs, 1, beam=beam, max_length=max_length, length_penalty=length_penalty)
        return [text for [(text, _)] in tops]

    @_with_search_entries
    def top(
        self,
        inputs: Iterable[Input],
        k: int,
        *,
        beam: int = BeamSearchOptions.beam,
        max_length: int | None = BeamSearchOptions.max_length,
        length_penalty: float = BeamSearchOptions.length_penalty,
    ) -> list[list[tuple[str, float]]]:
        """Return the best outputs that a beam search finds for each input.

        Parameters
        ----------
        inputs : iterable
            The sentences to translate, or the images to caption.
        k : int
            The most outputs to give for each input. The beam is widened to hold them.
        {search}

        Returns
        -------
        list of list of (str, float)
            For each input, its outputs and their probabilities, best first.
        """
        width = max(beam, checked_count("k", k))
        options = BeamSearchOptions(
            beam=width, max_length=max_length, length_penalty=length_penalty
        )
        self._require_fitted()
        return [
            self._texts_and_probabilities(hypotheses[:k])
            for sources in self._sources(inputs)
            for hypotheses in self._search(sources, options)
        ]

    @torch.no_grad()
    def attention(self, item: Input, **search: Any) -> Attention:
        """Return where the decoder looks for each token of one input's best output.

        Parameters
        ----------
        item : str or image
            The sentence to translate, or the image to caption.
        **search
            The keywords `beam`, `max_length` and `length_penalty` of `generate`.

        Returns
        -------
        Attention
            The output's tokens, the weights for each, and what those are over.
        """
        if not self.options.attention:
            raise InputError("this model was trained without attention")
        self._require_fitted()
        options = BeamSearchOptions.from_keywords(search, "the search")
        [[source]] = self._sources([item])
        if not len(source):
            raise InputError("an empty input has nothing to attend to")
        [[best, *_]] = self._search([source], options)
        weights = self._read_back(source, best).attention
        assert weights is not None
        # The last weights are those with which the decoder wrote END.
        token_weights = require_finite(weights[0, :-1].numpy(force=True))
        tokens = [self._target.tokens[token_id] for token_id in best.tokens]
        return self._attention_over(item, tokens, token_weights)

    @torch.no_grad()
    def hidden_states(self, inputs: Iterable[Input]) -> list[Array]:
        """Return the decoder's top layer after each token of each input's best output.

        Parameters
        ----------
        inputs : iterable
            The sentences to translate, or the images to caption.

        Returns
        -------
        list of ndarray of shape (n_output_tokens, hidden)
            The states for each input.
        """
        self._require_fitted()
        states = []
        for sources in self._sources(inputs):
            if not all(map(len, sources)):
                raise InputError("an empty input has no hidden states")
            results = self._search(sources, BeamSearchOptions())
            for source, (best, *_) in zip(sources, results, strict=True):
                hidden = self._read_back(source, best).hidden
                # The first state follows the END that is read before the output.
                states.append(require_finite(hidden[0, 1:].numpy(force=True)))
        return states

    @abstractmethod
    def _sources(self, inputs: Iterable[Input]) -> Iterator[list[Array]]:
        """Yield the source of each input, as many at a time as memory allows."""

    @abstractmethod
    def _encode(self, network: GeneratorNetwork, sources: Sequence[Array]) -> EncodedInputs:
        """Run a network's encoder on a batch of sources, none of which is empty."""

    @abstractmethod
    def _default_max_length(self, source: Array) -> int:
        """Return the most tokens in a source's output, if the user sets no limit."""

    @abstractmethod
    def _attention_over(self, item: Input, tokens: list[str], weights: Array) -> Attention:
        """Return weights that are shaped (tokens, parts), laid out over the input's own parts."""

    def _train_on_examples(
        self,
        examples: list[Example],
        dev_examples: list[Example] | None,
        progress: ProgressCallback,
        checkpoint_path: FilePath | None,
    ) -> None:
        """Train a new network. Without dev examples, some of a large corpus's are held out."""
        if dev_examples is None:
            is_held_out = held_out_mask(len(examples))
            dev_examples = list(compress(examples, is_held_out))
            examples = list(compress(examples, ~is_held_out))
        self._train(
            PairsTask(examples, dev_examples, self._encode, self.options),
            data={
                "the training data": example_values(examples),
                "the dev data": example_values(dev_examples),
            },
            data_summary={"inputs": len(examples), "tokens": sum(map(len, all_targets(examples)))},
            progress=progress,
            checkpoint_path=checkpoint_path,
        )

    @torch.no_grad()
    def _search(self, sources: list[Array], options: BeamSearchOptions) -> list[list[Hypothesis]]:
        """Return the best hypotheses for each source. Sources of like length go together."""
        empty_output = Hypothesis(tokens=[], log_probability=0.0)
        results = [[empty_output] for _ in sources]
        lengths = np.array([len(source) for source in sources])
        not_empty = np.flatnonzero(lengths)
        batch_size = inputs_per_search(options.beam)
        with threads(self.n_jobs):
            for bucket in bucket_by_length(lengths[not_empty], batch_size, POSITIONS_AT_ONCE):
                batch = not_empty[bucket]
                hypotheses = self._search_batch([sources[number] for number in batch], options)
                for number, source_hypotheses in zip(batch, hypotheses, strict=True):
                    results[number] = source_hypotheses
        return results

    def _search_batch(
        self, sources: list[Array], options: BeamSearchOptions
    ) -> list[list[Hypothesis]]:
        decoder = self.network.decoder
        encoded = self._encode(self.network, sources)
        if options.max_length is None:
            max_lengths = [self._default_max_length(source) for source in sources]
        else:
            max_lengths = [options.max_length] * len(sources)
        start = SearchStart(
            state=decoder.initial_state(len(sources), encoded),
            tokens=torch.full((len(sources),), END, device=decoder.device),
            encoded=encoded,
            max_lengths=max_lengths,
        )
        return beam_search(decoder, start, BeamSettings(options.beam, options.length_penalty))

    def _read_back(self, source: Array, output: Hypothesis) -> DecoderOutput:
        """Return what the decoder computed as it wrote this output, as a batch of one."""
        with threads(self.n_jobs):
            return teacher_forced(self.network, self._encode, [Example(source, [output.tokens])])
