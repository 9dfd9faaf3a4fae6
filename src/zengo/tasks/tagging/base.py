"""A tagger's state, on which its groups of methods are built, and the ways into it.

The functions here are for zengo's own modules. They are not methods so that users do not meet them.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from zengo.base.errors import InputError, NotFittedError
from zengo.base.joint_labels import are_reordered, column_count, column_names
from zengo.base.parallel import Workers, workers_for
from zengo.corpus.io.source import CHUNK_SIZE
from zengo.corpus.options import ColumnLayout, CorpusOptions
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.tokenising.tabulating import Purpose, TabulatedChunk, tabulate
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.tasks.saving import Saved
from zengo.tasks.tagging.backend import Capabilities
from zengo.tasks.tagging.options import TaggerOptions, threshold_of
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.registry import backend_for

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer

#: About how much of a file holds one token. It turns a batch's size into a chunk's.
_CHARACTERS_PER_TOKEN = 10


class TaggerBase(Saved):
    """The attributes and properties of `Tagger`, whose docstring describes them."""

    model: str
    n_jobs: int | None
    options: TaggerOptions
    summary: dict[str, Any]
    tokeniser: Tokeniser

    # These have defaults because old pickles lack them.
    #: What training produced, or None before it.
    _predictor: Predictor | None = None
    #: How the training file was laid out, as far as the user or the format named that.
    _layout = ColumnLayout()
    #: The analyser that was given to the constructor, which training makes a tokeniser from.
    _analyzer: "Analyzer | None" = None

    @property
    def capabilities(self) -> Capabilities:
        """What this kind of tagger can do, such as resume from a checkpoint or stream."""
        return backend_for(self.model).capabilities

    @property
    def whole_sequence(self) -> bool:
        """Whether it gives one label to each sequence, in place of one to each token."""
        return self.options.labels_whole_sequences

    @property
    def labels(self) -> list[str]:
        """Every label that `predict` can give."""
        return list(predictor_of(self).label_encoder.output_labels)

    @property
    def label_columns(self) -> list[str]:
        """The names of the columns that each label joins with tabs, if it joins several."""
        count = column_count(self.labels)
        return column_names(self._layout.column, count) if count > 1 else []

    @property
    def scheme(self) -> str | None:
        """The scheme in which its labels mark spans, such as "iob2", or None for plain labels."""
        return predictor_of(self).label_encoder.scheme

    @property
    def has_skip_chains(self) -> bool:
        """Whether the mentions of a word in one document inform each other."""
        return predictor_of(self).has_skip_chains

    @property
    def decoding(self) -> str | float:
        """Either "viterbi", or the probability above which a span is predicted.

        It may be set at any time. Setting "auto" goes back to what training chose.
        """
        if self._predictor is None:
            return self.options.decoding
        return self._predictor.threshold or "viterbi"

    @decoding.setter
    def decoding(self, decoding: str | float) -> None:
        options = replace(self.options, decoding=decoding)
        threshold = threshold_of(decoding)
        if self._predictor is not None:
            options.require_possible_decoding(self._predictor.label_encoder)
            if options.chooses_decoding:
                threshold = self.summary.get("threshold")
            self._predictor = replace(self._predictor, threshold=threshold)
        self.options = options

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "threshold":
            raise AttributeError("a threshold is set as the tagger's decoding")
        super().__setattr__(name, value)

    def _copy(self) -> Self:
        """Return a tagger that shares this one's parts. `copy.copy` would save and load them."""
        tagger = object.__new__(type(self))
        vars(tagger).update(vars(self))
        return tagger

    def _unsupported(self, what: str) -> InputError:
        """Return the error for something that this kind of tagger cannot do."""
        return InputError(f"{backend_for(self.model).name_in_messages(self.model)} {what}")


def fitted_predictor(tagger: TaggerBase) -> Predictor | None:
    """Return what a tagger's training produced, or None if it has not been trained."""
    return tagger._predictor


def predictor_of(tagger: TaggerBase) -> Predictor:
    """Return what a tagger's training produced, or raise a `NotFittedError`."""
    if tagger._predictor is None:
        raise NotFittedError("this Tagger has not been fitted")
    return tagger._predictor


@contextmanager
def prediction_workers(tagger: TaggerBase, client: Any = None) -> Iterator[Workers]:
    """Give the workers that run a tagger's batches: those of a Dask client, or else threads."""
    backend = backend_for(tagger.model)
    if backend.capabilities.own_threads and client is None:
        with backend.limit_threads(tagger.n_jobs), Workers(1) as workers:
            yield workers
    else:
        with workers_for(client, tagger.n_jobs) as workers:
            yield workers


def require_fixable_labels(tagger: TaggerBase) -> None:
    """Refuse to fix labels for a tagger that gives each sequence only one."""
    if tagger.whole_sequence:
        raise InputError("this tagger labels whole sequences, so no label can be fixed")


def read_options_for(
    tagger: TaggerBase, reading: Mapping[str, Any], *, needs_labels: bool
) -> ReadOptions:
    """Return how to read a file for a tagger, given the user's keywords of `zengo.read`.

    The columns that were named for training come as the layout, which applies where it fits.
    """
    # A trained tagger splits text in its own way, so `tokens` cannot be chosen.
    known = [name for name in CorpusOptions.names() if name != "tokens"]
    unknown = sorted(reading.keys() - known)
    if unknown:
        raise InputError(
            f"there is no option {unknown[0]}; the options for reading are {', '.join(known)}"
        )
    predictor = predictor_of(tagger)
    defaults = {
        # Labelled files are likely to be in the training data's format, and others are not.
        "format": tagger.options.format if needs_labels else "auto",
        "encoding": tagger.options.encoding,
        "offsets": tagger.options.offsets,
    }
    keywords: dict[str, Any] = {**defaults, **reading}
    options = ReadOptions(
        **keywords,
        labelled=True if needs_labels else None,
        whole_sequence=tagger.whole_sequence,
        inputs=predictor.n_columns - tagger.tokeniser.added_columns,
        known_labels=tagger.labels,
        tokeniser=tagger.tokeniser,
        layout=tagger._layout,
        chunk_size=min(CHUNK_SIZE, _CHARACTERS_PER_TOKEN * predictor.batch_tokens),
        keeps_documents=predictor.has_skip_chains,
    )
    # Joint labels have their columns in the model's order, whichever the user names them in.
    if are_reordered(options.column, tagger._layout.column):
        return replace(options, column=tagger._layout.column)
    return options


def tabulate_for(tagger: TaggerBase, chunk: ParsedChunk, purpose: Purpose) -> TabulatedChunk:
    """Return a chunk of a file as a table of the tokens that this tagger reads."""
    tabulated = tabulate(chunk, tagger.tokeniser, purpose)
    if chunk.table is not None:
        predictor_of(tagger).require_inputs(chunk.table)
    return tabulated
