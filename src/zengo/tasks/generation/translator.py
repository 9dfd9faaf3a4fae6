"""`Translator`: a decoder that is conditioned on a sentence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.sequences import checked_texts
from zengo.base.writing import FilePath
from zengo.nn.decoding.decoder import END, EncodedInputs
from zengo.nn.decoding.input_encoders import SentenceEncoder
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.tasks.generation.bleu import BleuReport, bleu_report
from zengo.tasks.generation.conditional import Attention, ConditionalGenerator
from zengo.tasks.generation.generator import FIT_ENTRIES, N_JOBS_ENTRY, SUMMARY_ENTRY
from zengo.tasks.generation.options import TranslatorOptions
from zengo.tasks.generation.pairs import LONGEST_SENTENCE, Example, checked_ids, checked_pairs
from zengo.tasks.generation.symbol_table import SymbolTable
from zengo.tasks.neural.batching import padded
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.progress import ProgressCallback, ignore_progress
from zengo.tasks.saving import undone_on_failure

#: By default an output may be this many times its expected length, and this many tokens more.
_LENGTH_MARGIN = 2
_SPARE_TOKENS = 10


class _SentencePair(NamedTuple):
    """A sentence and its translation, each on one line."""

    source: str
    target: str


@with_docstring_entries(
    n_jobs=N_JOBS_ENTRY, options=docstring_entries(TranslatorOptions), summary=SUMMARY_ENTRY
)
class Translator(ConditionalGenerator[str]):
    """An encoder and a decoder that turn one sequence of tokens into another.

    By default the encoder is bidirectional, and the decoder attends to it. Without attention, the
    encoder reads backwards and only its last state reaches the decoder.

    Unless `max_length` says otherwise, an output stops at twice the length that the training pairs
    would suggest for its input, plus 10 tokens. A sentence has at most 2,048 tokens.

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
    >>> pairs = [(f"{a} {b}", f"{b} {a}".upper()) for a in "abc" for b in "xyz"]
    >>> translator = zengo.Translator(
    ...     hidden=32, embedding=32, dropout=0, epochs=60, learning_rate=0.02, n_jobs=1
    ... )
    >>> translator.fit(pairs).generate(["b x", "c z"])
    ['X B', 'Z C']
    """

    _KIND = "seq2seq"
    _OPTIONS = TranslatorOptions

    #: The number of target tokens for each source token in the training pairs.
    _length_ratio: float

    @undone_on_failure
    @with_docstring_entries(fit=FIT_ENTRIES)
    def fit(
        self,
        pairs: Iterable[tuple[str, str]] | Iterable[str],
        targets: Iterable[str] | None = None,
        *,
        dev: Iterable[tuple[str, str]] | None = None,
        progress: ProgressCallback = ignore_progress,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train the model on sentences and their translations.

        Parameters
        ----------
        pairs : iterable of (str, str), or iterable of str
            Pairs of a source and its target, as `zengo.read_pairs` gives them. With `targets`,
            the sources alone.
        targets : iterable of str, default=None
            The target of each source.
        dev : iterable of (str, str), default=None
            Held-out pairs, used to choose the best epoch. Without them, a twentieth of a large
            corpus is held out for that.
        {fit}

        Returns
        -------
        self
            The trained model.
        """
        sentences = _without_blanks(_checked_sentence_pairs(pairs, targets))
        if not sentences:
            raise InputError("there is nothing to train on: there are no pairs")
        self._network = None
        self._symbols = {
            "source": self._learn_table([pair.source for pair in sentences]),
            "target": self._learn_table([pair.target for pair in sentences]),
        }
        examples = self._examples(sentences)
        dev_examples = None
        if dev is not None:
            dev_examples = self._examples(_without_blanks(_checked_sentence_pairs(dev)))

        n_target_tokens = sum(len(example.targets[0]) for example in examples)
        n_source_tokens = sum(_n_tokens(example.source) for example in examples)
        self._length_ratio = n_target_tokens / n_source_tokens
        self._train_on_examples(examples, dev_examples, progress, checkpoint)
        return self

    def score(
        self,
        pairs: Iterable[tuple[str, str]] | Iterable[str],
        targets: Iterable[str] | None = None,
        **search: Any,
    ) -> BleuReport:
        """Translate some sources, and measure sacrebleu's BLEU on the model's own tokens.

        Parameters
        ----------
        pairs : iterable of (str, str), or iterable of str
            Pairs of a source and its reference translation. With `targets`, the sources alone.
        targets : iterable of str, default=None
            The reference translation of each source.
        **search
            The keywords `beam`, `max_length` and `length_penalty` of `generate`.

        Returns
        -------
        dict
            The number of "inputs", the "bleu" from 0 to 100, its "brevity_penalty", and
            sacrebleu's "signature".
        """
        sentences = _checked_sentence_pairs(pairs, targets)
        outputs = self.generate([pair.source for pair in sentences], **search)
        references = [[pair.target] for pair in sentences]
        return bleu_report(outputs, references, self._target.level)

    def _contents(self) -> Contents:
        contents = super()._contents()
        return contents._replace(config=contents.config | {"ratio": self._length_ratio})

    def _restore(self, contents: Contents) -> None:
        self._length_ratio = float(contents.config["ratio"])
        require(0 <= self._length_ratio <= LONGEST_SENTENCE, "ratio")

    def _build_network(self) -> GeneratorNetwork:
        options = self.options
        encoder = SentenceEncoder(
            n_tokens=len(self._symbols["source"].tokens),
            embedding=options.embedding,
            hidden=options.hidden,
            cell=options.cell or "lstm",
            layers=options.layers or 1,
            attention=options.attention,
            **recurrent_keywords(options),
        )
        # A bridge saturates early in training, and without attention nothing would then pass.
        bridge_inputs = encoder.width if options.attention else None
        return GeneratorNetwork(self._build_decoder(bridge_inputs, options.attention), encoder)

    def _learn_table(self, sentences: list[str]) -> SymbolTable:
        return SymbolTable.learn(sentences, self.options.level, self.options.min_count)

    def _examples(self, pairs: list[_SentencePair]) -> list[Example]:
        examples = []
        for number, pair in enumerate(pairs):
            place = f"pair {number}"
            source = self._source(pair.source, place)
            target = checked_ids(self._symbols["target"], pair.target, place)
            examples.append(Example(source, [target]))
        return examples

    def _source(self, sentence: str, place: str) -> Array:
        """Return a sentence's ids followed by END, or none at all if it is blank."""
        ids = checked_ids(self._symbols["source"], _one_line(sentence), place)
        if ids:
            ids.append(END)
        return np.array(ids, np.int64)

    def _sources(self, inputs: Iterable[str]) -> Iterator[list[Array]]:
        sentences = checked_texts(inputs)
        yield [self._source(text, f"input {number}") for number, text in enumerate(sentences)]

    def _encode(self, network: GeneratorNetwork, sources: Sequence[Array]) -> EncodedInputs:
        device = network.decoder.device
        lengths = torch.tensor([len(source) for source in sources])
        return network.encode(padded(sources, END).to(device), lengths.to(device))

    def _default_max_length(self, source: Array) -> int:
        with_margin = int(_LENGTH_MARGIN * self._length_ratio * _n_tokens(source))
        return min(with_margin + _SPARE_TOKENS, _LENGTH_MARGIN * LONGEST_SENTENCE)

    def _attention_over(self, item: str, tokens: list[str], weights: Array) -> Attention:
        source_tokens = self._symbols["source"].split(_one_line(item))
        return Attention(tokens, weights, source=[*source_tokens, "\n"])


def _checked_sentence_pairs(
    pairs: Iterable[Any], targets: Iterable[str] | None = None
) -> list[_SentencePair]:
    """Return a user's pairs. Both sides of one may be blank, but not its source alone."""
    raw_pairs = checked_pairs(pairs, targets, file_reader="zengo.read_pairs")
    checked_texts([source for source, _ in raw_pairs])
    sentences = [
        _SentencePair(_one_line(source), _one_line(target)) for source, target in raw_pairs
    ]
    for number, pair in enumerate(sentences):
        if pair.target and not pair.source:
            raise InputError(f"pair {number} has a target but no source")
    return sentences


def _without_blanks(pairs: list[_SentencePair]) -> list[_SentencePair]:
    return [pair for pair in pairs if pair.source]


def _one_line(text: str) -> str:
    """Return a text with single spaces in place of all its white space, line feeds included."""
    return " ".join(text.split())


def _n_tokens(source: Array) -> int:
    """Return the number of tokens in a source, not counting its END."""
    return len(source) - 1
