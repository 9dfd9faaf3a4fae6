"""Reading tokens that are frames: rows of real numbers, such as a sound's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, require
from zengo.corpus.frames import frames_in, look_like_frames
from zengo.corpus.table import Table
from zengo.nn.labelling.embedder import Embedder
from zengo.tasks.tagging.backends.neural.encoded import EncodedTable
from zengo.tasks.tagging.backends.neural.options import NetworkOptions
from zengo.tasks.tagging.backends.neural.reader import Reader

_WIDEST_FRAME = 100_000
#: Among fewer dimensions than this each may be vital, so none is dropped.
_NARROWEST_FOR_DROPOUT = 64
#: So many standard deviations, squared, are near the largest float32.
_FARTHEST_VALUE = 1e15


def reads_frames(table: Table, options: NetworkOptions) -> bool:
    """Tell whether a network is to read this training data as frames, and not as words."""
    needs_words = options.vectors or options.encoder
    if options.inputs == "frames" and needs_words:
        raise InputError("word vectors and encoders need words, not frames")
    if options.inputs == "words" or needs_words:
        table.require_words()
        return False
    return options.inputs == "frames" or table.frames is not None or look_like_frames(table.columns)


@dataclass(frozen=True)
class FrameReader(Reader):
    """It brings each dimension to mean 0 and variance 1, so that its units do not matter."""

    mean: Array
    #: It is infinite for a dimension that never varied, which is then always read as 0.
    standard_deviation: Array

    @classmethod
    def learn(cls, table: Table) -> Self:
        """Measure each dimension of the training frames."""
        frames = _frames(table)
        width = frames.shape[1]
        if width > _WIDEST_FRAME:
            raise InputError(f"frames have {width:,} values; the limit is {_WIDEST_FRAME:,}")
        # They are scaled first, so that their squares cannot overflow.
        magnitude = np.abs(frames).max(axis=0) + np.finfo(float).tiny
        scaled = frames / magnitude
        varies = np.ptp(scaled, axis=0) > 0
        standard_deviation = np.where(varies, scaled.std(axis=0) * magnitude, np.inf)
        return cls(scaled.mean(axis=0) * magnitude, standard_deviation)

    @property
    def n_columns(self) -> int:
        return len(self.mean)

    @property
    def suits_dropout(self) -> bool:
        return self.n_columns >= _NARROWEST_FOR_DROPOUT

    def embedder(self) -> Embedder:
        return Embedder([], self.n_columns, (0, 0), None)

    def encode(self, table: Table, *, training: bool = False) -> EncodedTable:
        frames = _frames(table)
        width = frames.shape[1]
        if width != self.n_columns:
            raise InputError(
                f"{table.place(0)}: frames of width {width}, but the model reads {self.n_columns}"
            )
        values = (frames - self.mean) / self.standard_deviation
        is_outlier = (np.abs(values) > _FARTHEST_VALUE).any(axis=1)
        if is_outlier.any():
            place = table.place(int(is_outlier.argmax()))
            raise InputError(f"{place}: this frame is far outside the training data")
        return EncodedTable(
            table.bounds,
            word_ids=np.arange(table.tokens),
            values=values.astype(np.float32),
            categories=np.empty((table.tokens, 0), np.int64),
        )

    def has_seen_as_input(self, labels: list[str]) -> bool:
        return True  # A label that is no number is refused as a value anyway.

    def contents(self) -> Contents:
        arrays = {"frame_mean": self.mean, "frame_spread": self.standard_deviation}
        return Contents("tagger", {"frames": True}, arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a reader from what `contents` gave."""
        mean = contents.array("frame_mean", "f", None)
        standard_deviation = contents.array("frame_spread", "f", len(mean))
        is_usable = len(mean) and np.isfinite(mean).all() and (standard_deviation > 0).all()
        require(is_usable, "frame_spread")
        return cls(mean, standard_deviation)


def _frames(table: Table) -> Array:
    """Return a table's frames, which a file of columns holds as text."""
    return frames_in(table.columns, table.place) if table.frames is None else table.frames
