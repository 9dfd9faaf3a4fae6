"""Scoring a file of predictions against gold labels, in the same file or in another."""

from dataclasses import replace
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.strings import Vocabulary
from zengo.corpus.document import Document
from zengo.corpus.options import ReadOptions
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.projection import document_of, with_text
from zengo.corpus.reading import Corpus
from zengo.corpus.sentence import Sentence
from zengo.corpus.summary import evidence_of
from zengo.corpus.table import Table
from zengo.corpus.tabulating import Purpose
from zengo.corpus.tokeniser import Tokeniser


def gold_and_predicted(predictions: Any, gold: Any | None, options: ReadOptions) -> Table:
    """Return a table that has both the gold labels and the predicted ones.

    Gold spans at offsets are laid over the tokens of the predictions, so that those which do not
    fit count as missed.
    """
    guessed = Corpus.read_all(predictions, replace(options, predicted=True))
    truth = guessed if gold is None else Corpus.read_all(gold, options)
    name = guessed.summary.name
    has_spans = any(
        _has_spans(x) for corpus in (guessed, truth) for y in corpus.blocks for x in y.records
    )
    table = _by_offsets(guessed, truth) if has_spans else _by_tokens(guessed, truth)
    if table.labels is None:
        raise InputError(f"{name}: no gold labels here; use zengo eval GOLD --predictions FILE")
    for corpus in [guessed] if gold is None else [truth, guessed]:
        corpus.summary.sentences = corpus.summary.tokens = 0
        corpus.summary.add_bounds(table.bounds)
        corpus.announce(table, "auto", None)
    return table


def _has_spans(record: Record) -> bool:
    return isinstance(record.item, Document) and record.is_annotated


def _records(corpus: Corpus) -> list[Record]:
    """Return the records that have any text."""
    records = [record for block in corpus.blocks for record in block.all_records()]
    return [record for record in records if not record.is_blank]


def _table(sentences: list[Sentence], records: list[Record]) -> Table:
    return Table.of(sentences, lambda s: records[s].place)


def _by_tokens(guessed: Corpus, truth: Corpus) -> Table:
    if any(block.table is None for block in [*guessed.blocks, *truth.blocks]):
        pairs = _scored_pairs(guessed, truth)
        gold, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
        true = _table([x.item for x in gold if isinstance(x.item, Sentence)], gold)
        guess = _table([_predicted_tokens(x) for x in theirs], theirs)
        guess = replace(guess, predicted=guess.labels)
    else:
        guess, true = (x.table(Tokeniser(), Purpose.SCORING) for x in (guessed, truth))
    _require_same_tokens(true, guess)
    return replace(true, predicted=guess.predicted)


def _by_offsets(guessed: Corpus, truth: Corpus) -> Table:
    pairs = _scored_pairs(guessed, truth)
    sentences = [x.predicted for _, x in pairs if x.predicted is not None]
    schemes = [
        evidence_of(Table.of(own), None).scheme("auto")
        for own in (sentences, [x.item for x, _ in pairs if isinstance(x.item, Sentence)])
    ]
    sides: tuple[list[Record], list[Record]] = [], []
    for gold, guess in pairs:
        true = _as_document(gold.item, schemes[1])
        found = _as_document(guess.predicted or guess.item, schemes[0])
        if found.text != true.text:
            raise InputError(f"{guess.place}: this text differs from the one at {gold.place}")
        tokens = [token[:2] for token in found.tokens]
        for side, document, record in zip(sides, (true, found), (gold, guess), strict=True):
            own = Document(
                true.text, document.spans, tokens=tokens, sentences=[(0, len(true.text))]
            )
            own.discontinuous = document.discontinuous
            side.append(Record(own, record.place))
    true_table, found_table = (
        Corpus.of(ParsedChunk(records=side), truth.options).table(Tokeniser(), Purpose.SCORING)
        for side in sides
    )
    if found_table.extra_spans:
        place = found_table.place(found_table.extra_spans[0].start)
        raise InputError(f"{place}: predicted spans may not overlap, and must fit the tokens")
    return replace(true_table, predicted=found_table.labels)


def _as_document(item: Sentence | Document, scheme: str | None) -> Document:
    return item if isinstance(item, Document) else document_of(with_text(item), scheme or "iob2")


def _scored_pairs(guessed: Corpus, truth: Corpus) -> list[tuple[Record, Record]]:
    """Return each gold record that is an example, with the record of its predictions."""
    gold, guesses = _records(truth), _records(guessed)
    if len(gold) != len(guesses):
        examples = [record for record in gold if not record.unused]
        if len(examples) != len(guesses):
            longer = max(gold, guesses, key=len)
            place = longer[min(len(gold), len(guesses))].place
            raise InputError(f"{place}: the other file has no more sentences")
        gold = examples
    pairs = []
    for true, guess in zip(gold, guesses, strict=True):
        if guess.predicted is None and (truth is guessed or not guess.is_annotated):
            raise InputError(f'{guess.place}: there is no list of "predicted" labels')
        if true.unused or true.is_incomplete:
            truth.summary.left_out[true.unused or "partly annotated text"] += 1
        else:
            pairs.append((true, guess))
    if not pairs:
        advice = "; use zengo eval GOLD --predictions FILE" if truth is guessed else ""
        raise InputError(f"{truth.summary.name}: no gold labels here{advice}")
    return pairs


def _predicted_tokens(record: Record) -> Sentence:
    sentence = record.predicted or record.item
    assert isinstance(sentence, Sentence)
    return sentence


def _require_same_tokens(truth: Table, guess: Table) -> None:
    words, shared = Vocabulary(), min(truth.tokens, guess.tokens)
    ours, theirs = (words.add(table.columns[0])[:shared] for table in (truth, guess))
    if (ours != theirs).any():
        token = int(np.argmax(ours != theirs))
        found, wanted = guess.columns[0].text(token), truth.columns[0].text(token)
        raise InputError(
            f"{guess.place(token)}: {found!r} where {truth.place(token)} has {wanted!r}"
        )
    if truth.tokens != guess.tokens:
        longer = max(truth, guess, key=lambda table: table.tokens)
        raise InputError(f"{longer.place(shared)}: the other file has no more tokens")
    if len(unshared := np.setxor1d(truth.bounds, guess.bounds)):
        raise InputError(
            f"{guess.place(unshared[0])}: a sentence starts here in only one of the files"
        )
