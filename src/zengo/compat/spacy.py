"""A tagger as a component of a spaCy pipeline: `nlp.add_pipe("zengo", config={"model": path})`.

spaCy finds the component by an entry point, so there is no need to import this module.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

# spaCy imports this module whenever it makes any pipeline. So whatever needs Numba is imported
# only once there is a model to open.
import zengo
from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.compat.spacy_tokens import split_tokens

if TYPE_CHECKING:
    from zengo.corpus.document import TextSpan

__all__ = ["TaggerComponent"]

#: The model's name in the component's folder of a saved pipeline.
_MODEL_FILE = "model.zengo"


class TaggerComponent(Pipe):
    """Sets the spans that `Tagger.annotate` finds in a `Doc`'s text.

    All of them go in a span group, whose `attrs["scores"]` has their probabilities. They also go in
    `doc.ents`, where the longest wins an overlap. Plain labels, such as parts of speech, are no
    entities and go only in the group. A token is split if a span starts or ends inside it.

    Parameters
    ----------
    name : str, default="zengo"
        Its name in the pipeline. The other parameters are the keys of its config.
    model : str, default=None
        The path of a saved `Tagger`. A saved pipeline has its own copy, and does not need the file.
    spans_key : str, default=None
        The group's key in `doc.spans`. By default it is the component's name.
    overwrite : bool, default=False
        Whether a span replaces the entities of earlier components that it overlaps. Otherwise it
        is left out of `doc.ents`.
    n_jobs : int, default=None
        The number of threads. None and -1 mean every core.

    Examples
    --------
    >>> import spacy
    >>> from zengo import Tagger
    >>> Tagger().fit([["Anna", "sleeps"]] * 9, [["B-PER", "O"]] * 9).save("people.zengo")
    >>> nlp = spacy.blank("en")
    >>> component = nlp.add_pipe("zengo", config={"model": "people.zengo"})
    >>> doc = nlp("Anna sleeps")
    >>> doc.ents, doc.spans["zengo"].attrs["scores"]
    ((Anna,), array([0.9...]))
    """

    def __init__(
        self,
        name: str = "zengo",
        *,
        model: str | None = None,
        spans_key: str | None = None,
        overwrite: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.name = name
        self.spans_key = spans_key
        self.overwrite = overwrite
        self.scorer = get_ner_prf
        self._path = model
        self._n_jobs = n_jobs
        self._tagger: zengo.Tagger | None = None
        # `spacy.load` passes the original path, and only afterwards the pipeline's own copy. So a
        # file that is out of reach is an error only once the tagger is needed.
        if model is not None:
            with suppress(FileNotFoundError, PermissionError):
                self._read(model)

    @property
    def tagger(self) -> "zengo.Tagger":
        """The `Tagger`, on which you can set `decoding` or call `to`."""
        if self._tagger is not None:
            return self._tagger
        if self._path is None:
            raise InputError(f'the component {self.name} has no tagger; give its config a "model"')
        return self._read(self._path)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that its spans can have."""
        if self._tagger is None:  # spaCy asks while it is still loading a pipeline.
            return ()
        from zengo.tasks.tagging.base import predictor_of

        return tuple(sorted(predictor_of(self._tagger).label_encoder.span_labels.types))

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate documents in batches, as `nlp.pipe` does.

        Parameters
        ----------
        stream : iterable of Doc
            The documents, which are changed in place.
        batch_size : int, default=128
            How many go to the tagger at once.

        Yields
        ------
        Doc
            Each document, in order.
        """
        for docs in minibatch(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: list[Doc]) -> None:
        documents = self.tagger.annotate([doc.text for doc in docs])
        has_entities = self.tagger.scheme is not None
        for doc, document in zip(docs, documents, strict=True):
            spans = _aligned(doc, document.spans)
            scores = np.array([span.probability for span in document.spans], np.float64)
            key = self.spans_key or self.name
            doc.spans[key] = SpanGroup(doc, name=key, attrs={"scores": scores}, spans=spans)
            if has_entities:
                # Of two labels for the same tokens, `filter_spans` keeps the one that comes first.
                by_probability = [spans[index] for index in np.argsort(-scores, kind="stable")]
                _add_entities(doc, by_probability, self.overwrite)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the tagger's model file, for `nlp.to_bytes`.

        Parameters
        ----------
        exclude : iterable of str, default=()
            spaCy passes this. The component has no part that can be left out.

        Returns
        -------
        bytes
            What `from_bytes` reads.
        """
        from zengo.base import modelfile
        from zengo.tasks.saving import contents_of

        return modelfile.to_bytes(contents_of(self.tagger))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Take the tagger that `to_bytes` gave, for `nlp.from_bytes`.

        Parameters
        ----------
        data : bytes
            A tagger's model file.
        exclude : iterable of str, default=()
            It is not used, as in `to_bytes`.

        Returns
        -------
        TaggerComponent
            This component.
        """
        self._open(data, f"the component {self.name}")
        return self

    def to_disk(self, path: FilePath, *, exclude: Iterable[str] = ()) -> None:
        """Save the tagger in a folder, for `nlp.to_disk`.

        Parameters
        ----------
        path : str or Path
            The folder, which is made if it is missing.
        exclude : iterable of str, default=()
            It is not used, as in `to_bytes`.
        """
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: FilePath, *, exclude: Iterable[str] = ()) -> Self:
        """Take the tagger that `to_disk` saved, for `spacy.load`.

        Parameters
        ----------
        path : str or Path
            The folder.
        exclude : iterable of str, default=()
            It is not used, as in `to_bytes`.

        Returns
        -------
        TaggerComponent
            This component.
        """
        self._read(Path(path, _MODEL_FILE))
        return self

    def _read(self, path: FilePath) -> "zengo.Tagger":
        from zengo.base import modelfile

        return self._open(modelfile.read_bytes(path), path)

    def _open(self, data: bytes, source: object) -> "zengo.Tagger":
        """Keep and return the tagger in a model file, which messages call `source`."""
        from zengo.base import modelfile
        from zengo.tasks.saving import model_from_contents

        contents = modelfile.from_bytes(data, source)
        if contents.kind != "tagger":
            raise InputError(f"{source}: spaCy needs a tagger, not a model of kind {contents.kind}")
        with modelfile.checking(source):
            tagger = model_from_contents(zengo.Tagger, contents)
        if tagger.whole_sequence:
            raise InputError(f"{source}: this tagger labels whole sequences, so it has no spans")
        tagger.n_jobs = self._n_jobs
        self._tagger = tagger
        return tagger


@Language.factory(
    "zengo",
    default_config={"model": None, "spans_key": None, "overwrite": False, "n_jobs": None},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str | None,
    overwrite: bool,
    n_jobs: int | None,
) -> TaggerComponent:
    """Make the component for `nlp.add_pipe`. This is what the entry point names."""
    return TaggerComponent(
        name, model=model, spans_key=spans_key, overwrite=overwrite, n_jobs=n_jobs
    )


def _aligned(doc: Doc, text_spans: "list[TextSpan]") -> list[Span]:
    """Return spaCy's spans of exactly these characters, after splitting any tokens in the way."""
    split_tokens(doc, (edge for span in text_spans for edge in (span.start, span.end)))
    spans = []
    for text_span in text_spans:
        span = doc.char_span(text_span.start, text_span.end, text_span.label)
        if span is None:
            raise InputError(f"{text_span} starts or ends with a space that is in no spaCy token")
        spans.append(span)
    return spans


def _add_entities(doc: Doc, spans: list[Span], overwrite: bool) -> None:
    """Add spans to a document's entities, so that no two of those overlap."""
    earlier = list(doc.ents)
    added = filter_spans(spans if overwrite else _clear_of(spans, earlier))
    kept = _clear_of(earlier, added)
    for span in added:
        for token in span:
            token.ent_id = 0  # spaCy would keep the id of an entity that is replaced.
    doc.set_ents([*kept, *added])


def _clear_of(spans: list[Span], others: list[Span]) -> list[Span]:
    """Return the spans that share no token with any of the others."""
    taken = {number for other in others for number in range(other.start, other.end)}
    return [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
