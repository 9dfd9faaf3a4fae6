"""Reading tokens that are words: their forms, spellings, extra columns and pretrained vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from torch import nn

from zengo.base.arrays import Array
from zengo.base.imports import require_extra
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary, as_bytes
from zengo.corpus.io.files import Encoding
from zengo.corpus.resources.vectors import read_vectors
from zengo.corpus.table import Table
from zengo.corpus.text.views import View, WordViews
from zengo.nn.labelling.embedder import Embedder
from zengo.nn.runtime.weights import arrays_of, is_pretrained
from zengo.tasks.tagging.backends.neural.encoded import EncodedTable
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.reader import Reader
from zengo.tasks.tagging.backends.neural.spelling import Alphabet

if TYPE_CHECKING:
    from zengo.nn.pretrained.subwords import Subwords

#: The width of the embedding of a word's shape, and of each extra column.
_SMALL_EMBEDDING = 32
#: Training hides what it sees n times with probability a / (a + n), where a is this.
_HIDING_COUNT = 1.0
#: Pretrained vectors are scaled so that their numbers have a root mean square of 1 over this.
_VECTOR_SHRINKAGE = 2
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


class WordVectors(NamedTuple):
    """Fixed vectors, for every word of their file."""

    words: Vocabulary
    #: It has one more row, of zeros, which `ABSENT` indexes as the last.
    rows: Array

    @classmethod
    def read(cls, path: str, encoding: Encoding) -> Self:
        """Read a text file of vectors, and bring them to the scale of the learnt inputs."""
        words, rows = read_vectors(path, encoding)
        root_mean_square = np.sqrt(np.mean(np.square(rows, dtype=float)))
        if root_mean_square:
            rows /= _VECTOR_SHRINKAGE * root_mean_square
        with_zeros = np.concatenate([rows, 0 * rows[:1]], dtype=np.float16)
        return cls(Vocabulary(Strings.of(words)), with_zeros)

    def look_up(self, views: WordViews) -> Array:
        """Return a vector for each different word: its own, or else that of its lower case."""
        exact = self.words.find(views.view("word").values)
        lower = self.words.find(views.view("lower").values)
        return np.asarray(self.rows[np.where(exact == ABSENT, lower, exact)], np.float32)


class PretrainedEncoder(NamedTuple):
    """All of a Hugging Face encoder except its weights, which are the network's."""

    config: dict[str, Any]
    subwords: "Subwords"


@dataclass(frozen=True)
class WordReader(Reader):
    """The vocabularies and the pretrained parts through which a network reads words."""

    options: NetworkOptions
    #: How many input columns there are, the words included.
    width: int
    #: There is one for each of `_category_views`.
    vocabularies: list[Vocabulary]
    alphabet: Alphabet
    vectors: WordVectors | None
    encoder: PretrainedEncoder | None

    @classmethod
    def learn(
        cls, table: Table, options: NetworkOptions, encoder_config: dict[str, Any] | None
    ) -> Self:
        """Take the training data's vocabularies, and read any pretrained files."""
        views = WordViews(table.columns[0])
        categories = _category_views(views, table.columns, options)
        vectors = None
        if options.vectors is not None:
            vectors = WordVectors.read(options.vectors, options.encoding)
        encoder = None
        if encoder_config is not None:
            from zengo.nn.pretrained.subwords import Subwords

            subwords = Subwords.download(str(options.encoder), encoder_config)
            encoder = PretrainedEncoder(encoder_config, subwords)
        return cls(
            options,
            width=table.width,
            vocabularies=[Vocabulary(view.values) for view in categories],
            alphabet=Alphabet.learn(views.view("word").values),
            vectors=vectors,
            encoder=encoder,
        )

    @property
    def n_columns(self) -> int:
        return self.width

    @property
    def suits_dropout(self) -> bool:
        return True

    def embedder(self) -> Embedder:
        # Each table has a row more than its vocabulary, for what is unknown.
        tables = [(vocabulary.size + 1, _SMALL_EMBEDDING) for vocabulary in self.vocabularies]
        encoder = None
        if self.encoder is None:
            tables[0] = self.vocabularies[0].size + 1, self.options.embedding
        else:
            from zengo.nn.pretrained.text_encoder import TextEncoder

            encoder = TextEncoder(self.encoder.config, self.encoder.subwords)
        vector_width = 0 if self.vectors is None else self.vectors.rows.shape[1]
        spelling_shape = self.alphabet.size, self.options.characters
        return Embedder(tables, vector_width, spelling_shape, encoder)

    def encode(self, table: Table, *, training: bool = False) -> EncodedTable:
        columns = table.word_columns(self.width)
        views = WordViews(columns[0])
        categories = np.empty((table.tokens, len(self.vocabularies)), np.int32)
        hiding_rates = np.empty(categories.shape, np.float32) if training else None
        for number, view in enumerate(_category_views(views, columns, self.options)):
            # Adding 1 turns `ABSENT` into `UNKNOWN`.
            ids = (self.vocabularies[number].find(view.values) + 1)[view.ids]
            categories[:, number] = ids
            if hiding_rates is not None:
                hiding_rates[:, number] = (_HIDING_COUNT / (_HIDING_COUNT + np.bincount(ids)))[ids]

        words = views.view("word").values
        no_values = np.empty((views.count, 0), np.float32)
        return EncodedTable(
            table.bounds,
            word_ids=views.ids,
            values=no_values if self.vectors is None else self.vectors.look_up(views),
            categories=categories,
            hiding_rates=hiding_rates,
            spellings=self.alphabet.spell(words) if self.options.characters else None,
            subwords=None if self.encoder is None else self.encoder.subwords.split(words.tolist()),
        )

    def has_seen_as_input(self, labels: list[str]) -> bool:
        if self.width == 1:
            return False
        return bool((self.vocabularies[-1].find(Strings.of(labels)) != ABSENT).any())

    def pretrained_inputs(self, network: nn.Module) -> dict[str, Iterable[Any]]:
        inputs: dict[str, Iterable[Any]] = {}
        if self.vectors is not None:
            inputs["the word vectors"] = *self.vectors.words.strings.pack(), self.vectors.rows
        if self.encoder is not None:
            contents = self.contents()
            weights = arrays_of(network.state_dict())
            pretrained = [weight for name, weight in weights.items() if is_pretrained(name)]
            inputs["the encoder"] = contents.config, contents.arrays["tokenizer"], *pretrained
        return inputs

    def contents(self) -> Contents:
        config: dict[str, Any] = {"frames": False, "columns": self.width}
        arrays = {"characters": self.alphabet.points}
        for number, vocabulary in enumerate(self.vocabularies):
            arrays |= string_arrays(f"category{number}", vocabulary.strings)
        if self.vectors is not None:
            arrays |= string_arrays("vector", self.vectors.words.strings)
            arrays["vectors"] = self.vectors.rows
        if self.encoder is not None:
            tokenizer, *framing = self.encoder.subwords
            config["encoder"] = self.encoder.config
            config["framing"] = framing
            arrays["tokenizer"] = as_bytes(tokenizer.to_str().encode())
        return Contents("tagger", config, arrays)

    @classmethod
    def from_contents(cls, contents: Contents, options: NetworkOptions) -> Self:
        """Rebuild a reader from what `contents` gave."""
        config = contents.config
        width = config["columns"]
        require(width > 0, "columns")
        n_categories = len(_word_categories(options)) + width - 1
        vocabularies = [contents.vocabulary(f"category{number}") for number in range(n_categories)]

        vectors = None
        if options.vectors is not None:
            words = contents.vocabulary("vector")
            vectors = WordVectors(words, contents.array("vectors", "f", words.size + 1, None))
        encoder = None
        if options.encoder is not None:
            require_extra("transformers", "transformers", "a pretrained encoder")
            from zengo.nn.pretrained.subwords import Subwords

            subwords = Subwords.restore(
                contents.text("tokenizer"), config["framing"], config["encoder"]
            )
            encoder = PretrainedEncoder(config["encoder"], subwords)
        alphabet = Alphabet(contents.array("characters", "u", None))
        return cls(options, width, vocabularies, alphabet, vectors, encoder)


def _word_categories(options: NetworkOptions) -> list[str]:
    """Return the ways in which a word is looked up, each in an embedding table of its own."""
    # Filters over the characters see case and digits, so the word's own embedding need not.
    form = "normalised" if options.characters else "exact"
    categories = [form] if options.encoder is None else []  # An encoder knows the word better.
    if options.characters:
        categories.append("shape")
    return categories


def _category_views(
    views: WordViews, columns: list[Strings], options: NetworkOptions
) -> list[View]:
    """Return each token's value for each embedding table: the word's, and then its columns'."""
    of_words = [_word_view(views, category) for category in _word_categories(options)]
    return of_words + [View(*column.distinct()) for column in columns[1:]]


def _word_view(views: WordViews, category: str) -> View:
    if category == "exact":
        return View(views.view("word").values, views.ids)
    if category == "normalised":
        lower = views.view("lower").values
        return View(Strings.split(lower.joined().translate(_DIGITS_TO_ZERO)), views.ids)
    shapes = views.view("shape")
    return View(shapes.values, shapes.ids[views.ids])
