"""Sentences, documents and labels as Python callers give them, turned into tables."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import checked_list, checked_sequences, shared_bounds
from zengo.corpus.document import Document
from zengo.corpus.sentence import Sentence, source_document
from zengo.corpus.table import Table, sentence_of
from zengo.corpus.tokenising.tokeniser import Tokeniser


def unlabelled_table(
    sentences: Iterable[Any] | Table, tokeniser: Tokeniser, whole_sequence: bool = False
) -> Table:
    """Return sentences and texts as a table with the columns that a model reads."""
    if not isinstance(sentences, Table):
        tokenised = _tokenised(listed_items(sentences), tokeniser, whole_sequence)
        sentences = Table.of(tokenised, with_labels=False)
    return tokeniser.with_columns(sentences)


def only_sentence(sentences: Any, tokeniser: Tokeniser) -> list[str] | None:
    """Return a list's only sentence as `TokenScorer.sentence_scores` takes it.

    The result is None for any other argument, and for any that needs a closer look.
    """
    if type(sentences) is not list or len(sentences) != 1 or tokeniser.added_columns:
        return None
    [item] = sentences
    if type(item) is str:
        words = tokeniser.joined_words(item)
        return [words] if words else None
    columns: list[Sequence[Any]]
    if type(item) is Sentence and item.frames is None:
        columns = [item.tokens, *item.columns]
    elif type(item) is not list or not item:
        return None
    elif type(item[0]) is str:
        columns = [item]
    elif set(map(type, item)) <= {list, tuple} and len(set(map(len, item))) == 1:
        columns = list(zip(*item, strict=True))
    else:
        return None
    texts = []
    for column in columns:
        try:
            text = "\0".join(column) + "\0"
        except TypeError:  # Some value is no string.
            return None
        if not text.count("\0") == len(column) == len(item):
            return None
        texts.append(text)
    return texts


def labelled_table(
    sentences: Iterable[Any], labels: Iterable[Any] | None, tokeniser: Tokeniser
) -> Table:
    """Return a table with these labels, or with the sentences' own if there are none."""
    tokenised = _tokenised(listed_items(sentences), tokeniser, whole_sequence=False)
    has_own_labels = labels is None
    if labels is None:
        for number, sentence in enumerate(tokenised):
            if sentence.tokens and sentence.labels is None:
                raise InputError(f"sequence {number} has no labels")
        labels = [sentence.labels or [] for sentence in tokenised]
    label_lists = checked_sequences("labels", labels)
    shared_bounds(tokenised, label_lists)
    pairs = zip(tokenised, label_lists, strict=True)
    table = Table.of([replace(sentence, labels=label_list) for sentence, label_list in pairs])
    return table if has_own_labels else replace(table, extra_spans=None)


def listed_items(sentences: Iterable[Any]) -> list[Any]:
    """Return an argument that should hold several sentences as a list."""
    if isinstance(sentences, str | Sentence | Document):
        raise InputError("pass a list of sentences; for one, pass [sentence]")
    return checked_list("sentences", sentences)


def document_behind(item: Any) -> Document | None:
    """Return the document that an item is, or that it was made from."""
    if isinstance(item, Sentence):
        return source_document(item)
    return item if isinstance(item, Document) else None


def text_to_split(item: Any, whole_sequence: bool) -> str | None:
    """Return an item's text if the model is to split that for itself, or else None."""
    if isinstance(item, str):
        return item
    # A label for each token has to line up with the tokens that a sentence has already.
    if not (whole_sequence or isinstance(item, Document)):
        return None
    document = document_behind(item)
    if document is None or document.given_tokens is not None:
        return None
    return document.text


def as_sentence(item: Any, number: int) -> Sentence:
    """Return an item that has tokens of its own as a sentence. `number` is for messages."""
    if isinstance(item, Sentence):
        return item
    if isinstance(item, Document):
        return Sentence([token.text for token in item.tokens], columns=item.columns)
    if isinstance(item, tuple) and list(map(type, item)) == [str, dict]:  # It is spaCy's form.
        raise InputError(f"sequence {number}: pass a text and its spans as a zengo.Document")
    if not isinstance(item, Iterable) or isinstance(item, dict):
        raise InputError(f"sequence {number}: {item!r} is not a text or a list of tokens")
    try:
        return sentence_of(item if isinstance(item, Sized) else list(item))
    except InputError as error:
        raise InputError(f"sequence {number}: {error}") from None


def _tokenised(items: list[Any], tokeniser: Tokeniser, whole_sequence: bool) -> list[Sentence]:
    """Return each item as a sentence. All the texts among them are split in one batch."""
    # Lists are the usual items, so they are spared a call.
    texts = [None if type(item) is list else text_to_split(item, whole_sequence) for item in items]
    split_texts = tokeniser.split([text for text in texts if text is not None])
    are_several_texts = len(split_texts) == len(items) > 1
    if are_several_texts and not whole_sequence:
        _require_not_tokens(items, split_texts, tokeniser)
    tokeniser.require_split(split_texts)
    remaining = iter(split_texts)
    return [
        as_sentence(item, number) if text is None else next(remaining)
        for number, (item, text) in enumerate(zip(items, texts, strict=True))
    ]


def _require_not_tokens(items: list[Any], split: list[Sentence], tokeniser: Tokeniser) -> None:
    """Refuse texts that are mostly single words, as they were surely meant for one sentence."""
    if tokeniser.has_dictionary:
        return
    if not all(isinstance(item, str) and len(item.split()) == 1 for item in items):
        return
    words = [sentence for sentence in split if len(sentence) == 1]
    words = [word for word in words if not tokeniser.is_unsplit(word)]
    if len(words) >= len(items) / 2:
        raise InputError("these look like the tokens of one sentence; pass [tokens]")
