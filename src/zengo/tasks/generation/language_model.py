"""`LanguageModel`: a decoder that is conditioned on nothing."""

import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self, TypedDict

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.sequences import checked_texts
from zengo.base.writing import FilePath
from zengo.nn.decoding.decoder import END, UNKNOWN, DecoderOutput
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.nn.decoding.search import BeamSettings, Hypothesis, Sampler
from zengo.nn.runtime.devices import require_finite
from zengo.nn.runtime.threads import threads
from zengo.optim.batching import bucket_by_length
from zengo.tasks.generation.generator import (
    FIT_ENTRIES,
    N_JOBS_ENTRY,
    SUMMARY_ENTRY,
    NeuralGenerator,
)
from zengo.tasks.generation.options import (
    LanguageModelOptions,
    PromptSearchOptions,
    SamplingOptions,
)
from zengo.tasks.generation.prompts import continuations, decoder_inputs, sampler_for
from zengo.tasks.generation.symbol_table import RESERVED_TOKENS, SymbolTable
from zengo.tasks.generation.text_stream import (
    TextStreamTask,
    held_out_tokens,
    read_in_pieces,
    surprisals,
)
from zengo.tasks.progress import ProgressCallback, ignore_progress
from zengo.tasks.saving import undone_on_failure

#: These limit a batch of texts that is scored.
_TEXTS_AT_ONCE = 256
_TOKENS_AT_ONCE = 1 << 20
#: No float holds the perplexity of more nats a token than this.
_MOST_NATS = math.log(sys.float_info.max)


class PerplexityReport(TypedDict):
    """How well a language model predicts some text."""

    tokens: int
    unknown: int
    nats: float
    perplexity: float


@with_docstring_entries(
    n_jobs=N_JOBS_ENTRY, options=docstring_entries(LanguageModelOptions), summary=SUMMARY_ENTRY
)
class LanguageModel(NeuralGenerator):
    """A recurrent network that predicts the next word or character.

    A line feed is a token, and every text is read as if it followed one. Methods that take many
    texts read each by itself. Logarithms are natural.

    Parameters
    ----------
    {n_jobs}
    **options
        Any of the other parameters below.

    Other Parameters
    ----------------
    {options}

    Attributes
    ----------
    {summary}

    Examples
    --------
    >>> import zengo
    >>> lines = ["the cat sleeps", "a dog barks"] * 50
    >>> model = zengo.LanguageModel(hidden=32, layers=1, epochs=20, learning_rate=0.02, n_jobs=1)
    >>> model.fit(lines).generate(["the", "a dog"], temperature=0)
    ['cat sleeps', 'barks']
    >>> model.perplexity("the cat sleeps") < model.perplexity("the dog sleeps")
    True
    """

    _KIND = "lm"
    _OPTIONS = LanguageModelOptions

    @undone_on_failure
    @with_docstring_entries(fit=FIT_ENTRIES)
    def fit(
        self,
        texts: str | Iterable[str],
        *,
        dev: str | Iterable[str] | None = None,
        progress: ProgressCallback = ignore_progress,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train the model on a text.

        Parameters
        ----------
        texts : str or iterable of str
            The text, or many texts that are read as the lines of one.
        dev : str or iterable of str, default=None
            Held-out text, used to choose the best epoch. Without it, a fortieth of a long text is
            held out for that.
        {fit}

        Returns
        -------
        self
            The trained model.
        """
        lines = _as_lines(texts)
        table = SymbolTable.learn(lines, self.options.level, self.options.min_count)
        if len(table.tokens) == len(RESERVED_TOKENS):
            raise InputError("there is nothing to train on: the text has no tokens")
        self._network = None
        self._symbols = {"target": table}

        ids = _running_ids(lines, table)
        dev_ids = _running_ids(_as_lines(dev or ()), table)
        if dev is None:
            is_held_out = held_out_tokens(len(ids))
            if is_held_out.any():
                dev_ids = ids[is_held_out]
                ids = ids[~is_held_out]
        self._train(
            TextStreamTask(ids, dev_ids, self.options.batch_size, self.options.truncation),
            data={"the training data": [ids], "the dev data": [dev_ids]},
            data_summary={"tokens": len(ids) - 1},
            progress=progress,
            checkpoint_path=checkpoint,
        )
        return self

    def surprisal(self, texts: Iterable[str]) -> list[list[tuple[str, float]]]:
        """Return each token of each text, with minus the log of its probability.

        Parameters
        ----------
        texts : iterable of str
            The texts. No line feed is added to their ends.

        Returns
        -------
        list of list of (str, float)
            For each text, its tokens and their surprisals in nats. An unknown token gets the
            probability of all unknown tokens together.
        """
        texts = checked_texts(texts)
        table = self._target
        return [
            list(zip(table.split(text), nats.tolist(), strict=True))
            for text, nats in zip(texts, self._surprisals(texts), strict=True)
        ]

    def score(self, texts: str | Iterable[str]) -> PerplexityReport:
        """Measure how well the model predicts some text, the ends of its lines included.

        Parameters
        ----------
        texts : str or iterable of str
            A text, or many.

        Returns
        -------
        dict
            The number of "tokens", the number of those that are "unknown", the mean surprisal in
            "nats", and its exponential, the "perplexity".
        """
        lines = _as_lines(texts)
        if not lines:
            raise InputError("there is nothing to score: the text has no tokens")
        nats = np.concatenate(self._surprisals(lines))
        mean_nats = float(nats.mean())
        if mean_nats > _MOST_NATS:
            raise InputError(
                f"the perplexity overflowed: the text costs {mean_nats:.3g} nats a token"
            )
        return {
            "tokens": len(nats),
            "unknown": sum(self._target.encode(line).count(UNKNOWN) for line in lines),
            "nats": mean_nats,
            "perplexity": math.exp(mean_nats),
        }

    def perplexity(self, texts: str | Iterable[str]) -> float:
        """Return the perplexity of some text, the ends of its lines included.

        Parameters
        ----------
        texts : str or iterable of str
            A text, or many.

        Returns
        -------
        float
            The perplexity, which is at least 1. Lower is better.
        """
        return self.score(texts)["perplexity"]

    @torch.no_grad()
    def next_probabilities(self, prompt: str = "") -> dict[str, float]:
        """Return the probability of each token as the next one.

        Parameters
        ----------
        prompt : str, default=""
            The text so far.

        Returns
        -------
        dict of str to float
            Every token of the vocabulary with its probability, the likeliest first.
        """
        [prompt] = checked_texts([prompt])
        with threads(self.n_jobs):
            [last_piece] = deque(self._read(prompt), maxlen=1)
            scores = self.network.decoder.scores(last_piece.features[0, -1])
            probabilities = require_finite(scores.cpu().double().softmax(0).numpy())
        pairs = zip(self.vocabulary, probabilities.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: pair[1], reverse=True))

    @torch.no_grad()
    def hidden_states(self, texts: Iterable[str]) -> list[Array]:
        """Return the top recurrent layer after each token of each text.

        Parameters
        ----------
        texts : iterable of str
            The texts.

        Returns
        -------
        list of ndarray of shape (n_tokens, hidden)
            The states of each text.
        """
        states = []
        with threads(self.n_jobs):
            for text in checked_texts(texts):
                hidden = torch.cat([piece.hidden[0] for piece in self._read(text)])
                # The first state follows the line feed that is read before the text.
                states.append(require_finite(hidden[1:].numpy(force=True)))
        return states

    @with_docstring_entries(sampling=docstring_entries(SamplingOptions))
    def generate(
        self,
        prompts: Iterable[str] = ("",),
        *,
        temperature: float = SamplingOptions.temperature,
        seed: int | None = SamplingOptions.seed,
        max_length: int = SamplingOptions.max_length,
        lines: int = SamplingOptions.lines,
    ) -> list[str]:
        """Continue each prompt by drawing tokens at random.

        With a seed, what follows a prompt does not depend on the other prompts.

        Parameters
        ----------
        prompts : iterable of str, default=("",)
            The texts to continue.
        {sampling}

        Returns
        -------
        list of str
            What follows each prompt, without the prompt or the last line feed.
        """
        options = SamplingOptions(
            temperature=temperature, seed=seed, max_length=max_length, lines=lines
        )
        prompts = checked_texts(prompts)
        sampler = sampler_for(prompts, options.temperature, seed) if options.temperature else None
        settings = BeamSettings(lines=options.lines)
        results = self._continuations(prompts, options.max_length, settings, sampler)
        return [self._target.decode(hypothesis.tokens) for [hypothesis] in results]

    @with_docstring_entries(search=docstring_entries(PromptSearchOptions))
    def top(
        self,
        prompts: Iterable[str],
        k: int,
        *,
        beam: int = PromptSearchOptions.beam,
        max_length: int = PromptSearchOptions.max_length,
        length_penalty: float = PromptSearchOptions.length_penalty,
    ) -> list[list[tuple[str, float]]]:
        """Return the likeliest ends of each prompt's line that a beam search finds.

        Parameters
        ----------
        prompts : iterable of str
            The texts to continue.
        k : int
            The most outputs to give for each prompt. The beam is widened to hold them.
        {search}

        Returns
        -------
        list of list of (str, float)
            For each prompt, its outputs and their probabilities, best first.
        """
        width = max(beam, checked_count("k", k))
        options = PromptSearchOptions(
            beam=width, max_length=max_length, length_penalty=length_penalty
        )
        settings = BeamSettings(options.beam, options.length_penalty)
        results = self._continuations(checked_texts(prompts), options.max_length, settings)
        return [self._texts_and_probabilities(hypotheses[:k]) for hypotheses in results]

    def _build_network(self) -> GeneratorNetwork:
        return GeneratorNetwork(self._build_decoder())

    def _read(self, text: str) -> Iterator[DecoderOutput]:
        """Yield the decoder's outputs for one text, a piece at a time."""
        tokens = decoder_inputs([self._target.encode(text)], self.device)
        return read_in_pieces(self.network.decoder, tokens)

    def _surprisals(self, texts: list[str]) -> list[Array]:
        """Return the surprisal of each token of each text."""
        encoded = [self._target.encode(text) for text in texts]
        lengths = np.array([len(ids) for ids in encoded])
        results = [np.empty(0)] * len(texts)
        with threads(self.n_jobs):
            for batch in bucket_by_length(lengths, _TEXTS_AT_ONCE, _TOKENS_AT_ONCE):
                tokens = decoder_inputs([encoded[number] for number in batch], self.device)
                rows = surprisals(self.network.decoder, tokens)
                for number, row in zip(batch, rows, strict=True):
                    results[number] = require_finite(row[: lengths[number]])
        return results

    def _continuations(
        self,
        prompts: list[str],
        max_length: int | None,
        settings: BeamSettings,
        sampler: Sampler | None = None,
    ) -> list[list[Hypothesis]]:
        decoder = self.network.decoder
        encoded = [self._target.encode(prompt) for prompt in prompts]
        with threads(self.n_jobs):
            return continuations(decoder, encoded, max_length or 0, settings, sampler)


def _as_lines(texts: str | Iterable[str]) -> list[str]:
    """Return one text or many as a list in which each ends with a line feed."""
    lines = checked_texts([texts] if isinstance(texts, str) else texts)
    return [line if line.endswith("\n") else line + "\n" for line in lines]


def _running_ids(lines: list[str], table: SymbolTable) -> Array:
    """Return the ids of some lines as one text, which follows the end of a line."""
    return np.array([END, *table.encode("".join(lines))])
