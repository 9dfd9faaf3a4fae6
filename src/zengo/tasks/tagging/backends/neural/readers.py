"""What a network reads of a table: words with their spelling and columns, or frames."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.extras import require_extra
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import ABSENT, Strings, Vocabulary, as_bytes, code_points
from zengo.corpus.files import Encoding
from zengo.corpus.formats.vectors import read_vectors
from zengo.corpus.frames import frames_in, look_like_frames
from zengo.corpus.table import Table
from zengo.corpus.views import View, WordViews
from zengo.nn.embedder import SPELLING_REACH, Embedder
from zengo.tasks.tagging.backends.neural.encoded import UNKNOWN, Encoded
from zengo.tasks.tagging.backends.neural.options import NetworkOptions

if TYPE_CHECKING:
    from zengo.nn.pretrained import Subwords

_SMALL_EMBEDDING = 32
_HIDDEN_COUNT = 1.0  # What was seen n times is hidden in training with chance 1 / (1 + n).
_ZEROED_DIGITS = str.maketrans("123456789", "0" * 9)
_OUTSIDE_WORD = 1  # A character's number; 0 is UNKNOWN.
_WIDEST_FRAME = 100_000
#: The characters read at each end of a word. Nothing in a language is longer than both together.
_CHARACTERS_AT_AN_END = 512


@dataclass(frozen=True)
class FrameReader:
    """Each dimension is brought to mean 0 and variance 1, so its units do not matter."""

    mean: Array
    spread: Array

    @classmethod
    def learn(cls, table: Table) -> Self:
        frames = _frames(table)
        if frames.shape[1] > _WIDEST_FRAME:
            raise InputError(
                f"frames have {frames.shape[1]:,} values; the limit is {_WIDEST_FRAME:,}"
            )
        size = np.abs(frames).max(axis=0) + np.finfo(float).tiny  # Squares must not overflow.
        scaled = frames / size
        spread = np.where(np.ptp(scaled, axis=0) > 0, scaled.std(axis=0) * size, np.inf)
        return cls(scaled.mean(axis=0) * size, spread)

    @property
    def columns(self) -> int:
        return len(self.mean)

    @property
    def can_spare_inputs(self) -> bool:
        """Whether dropout suits the input: among few dimensions each may be vital."""
        return self.columns >= 64

    def embedder(self) -> Embedder:
        return Embedder([], self.columns, (0, 0), None)

    def encode(self, table: Table, training: bool = False) -> Encoded:
        frames = _frames(table)
        if frames.shape[1] != self.columns:
            found = f"frames of width {frames.shape[1]}"
            raise InputError(f"{table.place(0)}: {found}, but the model reads {self.columns}")
        values = (frames - self.mean) / self.spread
        for token in np.flatnonzero((np.abs(values) > 1e15).any(axis=1)).tolist():
            raise InputError(f"{table.place(token)}: this frame is far outside the training data")
        tokens = np.arange(table.tokens)
        return Encoded(table.bounds, tokens, values.astype(np.float32), tokens[:, None][:, :0])

    def reads_as_input(self, labels: list[str]) -> bool:
        return True  # A label that is no number is refused as a value anyway.

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"frames": True}, {"frame_mean": self.mean, "frame_spread": self.spread}

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        mean = contents.array("frame_mean", "f", None)
        spread = contents.array("frame_spread", "f", len(mean))
        require(len(mean) and np.isfinite(mean).all() and (spread > 0).all(), "frame_spread")
        return cls(mean, spread)


def _frames(table: Table) -> Array:
    return frames_in(table.columns, table.place) if table.frames is None else table.frames


class WordVectors(NamedTuple):
    """Fixed vectors, for every word of their file. The last row, of zeros, is for other words."""

    words: Vocabulary
    rows: Array

    @classmethod
    def read(cls, path: str, encoding: Encoding) -> Self:
        words, rows = read_vectors(path, encoding)
        rows /= 2 * np.sqrt(np.mean(np.square(rows, dtype=float))) or 1
        padded = np.concatenate([rows, 0 * rows[:1]], dtype=np.float16)
        return cls(Vocabulary(Strings.of(words)), padded)

    def of(self, views: WordViews) -> Array:
        exact, lower = (self.words.find(views.view(name).values) for name in ("word", "lower"))
        return np.asarray(self.rows[np.where(exact == ABSENT, lower, exact)], np.float32)


@dataclass(frozen=True)
class WordReader:
    options: NetworkOptions
    columns: int
    vocabularies: list[Vocabulary]  # One for each of `_views`.
    characters: Array  # Code points, sorted.
    vectors: WordVectors | None
    encoder: tuple[dict[str, Any], "Subwords"] | None

    can_spare_inputs = True

    @classmethod
    def learn(cls, table: Table, options: NetworkOptions, encoder: dict[str, Any] | None) -> Self:
        views, subwords = WordViews(table.columns[0]), None
        vocabularies = [Vocabulary(x.values) for x in _views(views, table.columns, options)]
        spelt = code_points(_spelt(views.view("word").values))
        points, counts = np.unique(spelt, return_counts=True)
        # Characters of one word only stand for unknown ones, unless that word is all there is.
        usual = (counts > 1) | (len(points) >= views.count)
        vectors = (
            None if options.vectors is None else WordVectors.read(options.vectors, options.encoding)
        )
        if encoder is not None:
            from zengo.nn.pretrained import Subwords

            subwords = encoder, Subwords.download(str(options.encoder), encoder)
        return cls(options, len(table.columns), vocabularies, points[usual], vectors, subwords)

    def embedder(self) -> Embedder:
        options, encoder = self.options, None
        sizes = [options.embedding] * (self.encoder is None) + [_SMALL_EMBEDDING] * (
            self.columns + 1
        )
        tables = [
            (known.size + 1, size) for known, size in zip(self.vocabularies, sizes, strict=False)
        ]
        if self.encoder is not None:
            from zengo.nn.pretrained import TextEncoder

            encoder = TextEncoder(*self.encoder)
        values = 0 if self.vectors is None else self.vectors.rows.shape[1]
        return Embedder(tables, values, (len(self.characters) + 2, options.characters), encoder)

    def encode(self, table: Table, training: bool = False) -> Encoded:
        columns = table.word_columns(self.columns)
        views = WordViews(columns[0])
        categories = np.empty((table.tokens, len(self.vocabularies)), np.int32)
        rarity = np.empty(categories.shape, np.float32) if training else None
        for c, view in enumerate(_views(views, columns, self.options)):
            ids = categories[:, c] = (self.vocabularies[c].find(view.values) + 1)[view.ids]
            if rarity is not None:
                rarity[:, c] = (_HIDDEN_COUNT / (_HIDDEN_COUNT + np.bincount(ids)))[ids]
        words = views.view("word").values
        values = np.empty((views.count, 0), np.float32)
        return Encoded(
            table.bounds,
            views.ids,
            values if self.vectors is None else self.vectors.of(views),
            categories,
            rarity,
            self._spellings(words) if self.options.characters else None,
            None if self.encoder is None else self.encoder[1].split(words.tolist()),
        )

    def _spellings(self, words: Strings) -> tuple[Array, Array]:
        """The window around each character, and each word's bounds among them."""
        # With a gap as wide as the reach around each word, no window sees into another word.
        gap = "\0" * SPELLING_REACH
        points = code_points(gap + _spelt(words).replace("\0", gap))
        at = np.searchsorted(self.characters, points).astype(np.int32)
        known = np.append(self.characters, np.uint32(0))[at] == points
        ids = np.where(known, at + 2, UNKNOWN)
        ids[points == 0] = _OUTSIDE_WORD
        padded = np.concatenate([ids[:SPELLING_REACH], ids, ids[:SPELLING_REACH]])
        windows = sliding_window_view(padded, 2 * SPELLING_REACH + 1)[points != 0]
        gap_starts = np.flatnonzero(points == 0)[::SPELLING_REACH]
        return windows, bounds_of(np.diff(gap_starts) - SPELLING_REACH)

    def reads_as_input(self, labels: list[str]) -> bool:
        return self.columns > 1 and bool(
            (self.vocabularies[-1].find(Strings.of(labels)) >= 0).any()
        )

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config: dict[str, Any] = {"frames": False, "columns": self.columns}
        arrays = {"characters": self.characters}
        for c, known in enumerate(self.vocabularies):
            arrays |= string_arrays(f"category{c}", known.strings)
        if self.vectors is not None:
            arrays |= string_arrays("vector", self.vectors.words.strings)
            arrays["vectors"] = self.vectors.rows
        if self.encoder is not None:
            config["encoder"], (tokenizer, *config["framing"]) = self.encoder
            arrays["tokenizer"] = as_bytes(tokenizer.to_str().encode())
        return config, arrays

    @classmethod
    def from_contents(cls, contents: Contents, options: NetworkOptions) -> Self:
        config, vectors, encoder = contents.config, None, None
        count = config["columns"] - 1 + (options.encoder is None) + bool(options.characters)
        require(config["columns"] > 0, "columns")
        vocabularies = [contents.vocabulary(f"category{c}") for c in range(count)]
        if options.vectors is not None:
            words = contents.vocabulary("vector")
            vectors = WordVectors(words, contents.array("vectors", "f", words.size + 1, None))
        if options.encoder is not None:
            require_extra("transformers", "transformers", "a pretrained encoder")
            from zengo.nn.pretrained import Subwords

            facts = config["encoder"]
            encoder = facts, Subwords.restore(contents.text("tokenizer"), config["framing"], facts)
        characters = contents.array("characters", "u", None)
        return cls(options, config["columns"], vocabularies, characters, vectors, encoder)


def _views(views: WordViews, columns: list[Strings], options: NetworkOptions) -> list[View]:
    """By token: the word, unless an encoder knows it better; its shape; each extra column."""
    found = []
    if options.encoder is None:
        words = views.view("lower" if options.characters else "word").values
        if options.characters:
            words = Strings.split(words.joined().translate(_ZEROED_DIGITS))
        found.append(View(words, views.ids))
    if options.characters:
        shapes = views.view("shape")
        found.append(View(shapes.values, shapes.ids[views.ids]))
    return found + [View(*column.distinct()) for column in columns[1:]]


def _spelt(words: Strings) -> str:
    """Return the words with a NUL after each, and without the middle of any that is very long."""
    text, end = words.joined(), _CHARACTERS_AT_AN_END
    if (words.ends - words.starts).max(initial=0) <= 2 * end:
        return text
    return "\0".join(x if len(x) <= 2 * end else x[:end] + x[-end:] for x in text.split("\0"))


Reader = FrameReader | WordReader


def reads_frames(table: Table, options: NetworkOptions) -> bool:
    for_words = options.vectors or options.encoder
    if options.inputs == "frames" and for_words:
        raise InputError("word vectors and encoders need words, not frames")
    if options.inputs == "words" or for_words:
        table.require_words()
        return False
    return options.inputs == "frames" or table.frames is not None or look_like_frames(table.columns)
