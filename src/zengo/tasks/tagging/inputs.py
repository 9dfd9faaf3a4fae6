"""Sentences, documents and labels as Python callers give them, turned into tables."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import as_lists, checked_bounds, listed
from zengo.corpus.document import Document
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, sentence_of
from zengo.corpus.tokeniser import Tokeniser


def plain_table(
    given: Iterable[Any] | Table, tokeniser: Tokeniser, whole_sequence: bool = False
) -> Table:
    if not isinstance(given, Table):
        given = Table.of(
            _sentences(listed_items(given), tokeniser, whole_sequence), with_labels=False
        )
    return tokeniser.with_columns(given)


def labelled_table(
    given: Iterable[Any], labels: Iterable[Any] | None, tokeniser: Tokeniser
) -> Table:
    """Labels come from `labels`, or else from the sentences. None and sets are partial labels."""
    sentences = _sentences(listed_items(given), tokeniser, whole_sequence=False)
    if labels is None:
        for s, sentence in enumerate(sentences):
            if sentence.tokens and sentence.labels is None:
                raise InputError(f"sequence {s} has no labels")
        labels = [sentence.labels or [] for sentence in sentences]
    lists = as_lists("labels", labels)
    checked_bounds(sentences, lists)
    return Table.of([replace(s, labels=y) for s, y in zip(sentences, lists, strict=True)])


def listed_items(given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | Sentence | Document):
        raise InputError("pass a list of sentences; for one, pass [sentence]")
    return listed("sentences", given)


def document_behind(item: Any) -> Document | None:
    if isinstance(item, Sentence):
        return item.document()
    return item if isinstance(item, Document) else None


def text_to_split(item: Any, whole_sequence: bool) -> str | None:
    """Return the text of an item that the model is to split for itself."""
    if isinstance(item, str):
        return item
    # A label for each token has to line up with the tokens that a sentence has already.
    document = document_behind(item) if whole_sequence or isinstance(item, Document) else None
    return document.text if document is not None and document.given_tokens is None else None


def _sentences(items: list[Any], tokeniser: Tokeniser, whole_sequence: bool) -> list[Sentence]:
    texts = [None if type(item) is list else text_to_split(item, whole_sequence) for item in items]
    split = tokeniser.split([text for text in texts if text is not None])
    if len(split) == len(items) > 1 and not (whole_sequence or tokeniser.analyses):
        words = [len(x) == 1 and not tokeniser.is_unsplit(x) for x in split]
        if all(isinstance(x, str) and len(x.split()) == 1 for x in items) and 2 * sum(words) >= len(
            words
        ):
            raise InputError("these look like the tokens of one sentence; pass [tokens]")
    tokeniser.require_split(split)
    remaining = iter(split)
    return [
        given_sentence(item, number) if text is None else next(remaining)
        for number, (item, text) in enumerate(zip(items, texts, strict=True))
    ]


def given_sentence(item: Any, number: int) -> Sentence:
    if isinstance(item, Sentence):
        return item
    if isinstance(item, Document):
        return Sentence([token.text for token in item.tokens], columns=item.columns)
    if isinstance(item, tuple) and [*map(type, item)] == [str, dict]:
        raise InputError(f"sequence {number}: pass a text and its spans as a zengo.Document")
    if not isinstance(item, Iterable) or isinstance(item, dict):
        raise InputError(f"sequence {number}: {item!r} is not a text or a list of tokens")
    try:
        return sentence_of(item if isinstance(item, Sized) else list(item))
    except InputError as error:
        raise InputError(f"sequence {number}: {error}") from None
