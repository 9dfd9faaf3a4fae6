"""Lining up a file of predictions with gold labels, which are in the same file or in another."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath
from zengo.corpus.document import Document, trimmed
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, aligned_offsets, cut_at, with_text
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.text.characters import Offsets
from zengo.corpus.text.normal_form import composed_words
from zengo.corpus.tokenising.conversion import document_of, iob2_labels
from zengo.corpus.tokenising.tabulating import Purpose
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import OUTSIDE
from zengo.tasks.diagnosis.predicted_layers import take_all_layers

_GOLD_FILE_ADVICE = "use zengo eval GOLD --predictions FILE"
#: How many characters of each text a message quotes, from where the two differ.
_EXCERPT_LENGTH = 20


class _Pair(NamedTuple):
    """A gold record, and the record of what was predicted for the same text."""

    gold: Record
    prediction: Record


def read_gold_and_predicted(
    predictions_path: FilePath, gold_paths: list[FilePath], options: ReadOptions
) -> Table:
    """Return a table that has both the gold labels and the predicted ones.

    With no `gold_paths`, the file of predictions must hold the gold labels too.
    """
    predictions = ParsedCorpus.read_all(predictions_path, replace(options, predicted=True))
    gold = ParsedCorpus.read_all(gold_paths, options) if gold_paths else predictions
    if gold is not predictions:
        take_all_layers(predictions, gold)
    if _has_character_spans(predictions) or _has_character_spans(gold):
        table = _aligned_by_offsets(gold, predictions)
    else:
        table = _aligned_by_tokens(gold, predictions)
    if table.labels is None:
        raise InputError(f"{predictions.summary.name}: no gold labels here; {_GOLD_FILE_ADVICE}")

    if gold is not predictions:
        _require_right_way_round(gold, predictions, table)
        _announce(gold, table)
    _announce(predictions, table)
    return table


def _require_right_way_round(gold: ParsedCorpus, predictions: ParsedCorpus, table: Table) -> None:
    """Refuse the output of `zengo tag` as the gold for its own input, which would score 100%."""
    if not _has_predictions(gold) or _has_predictions(predictions):
        return
    assert table.labels is not None
    assert table.predicted is not None
    if table.labels.tolist() == table.predicted.tolist():
        raise InputError(
            f"{gold.summary.name} has predictions, and {predictions.summary.name} has only its "
            "gold labels; give them the other way round"
        )


def _has_predictions(corpus: ParsedCorpus) -> bool:
    return any(record.predicted is not None for record in corpus.records())


def _announce(corpus: ParsedCorpus, table: Table) -> None:
    """Log what a corpus was read as, counting only the sentences that are scored."""
    corpus.summary.sentences = 0
    corpus.summary.tokens = 0
    corpus.summary.add_bounds(table.bounds)
    corpus.announce(table, "auto", None)


def _has_character_spans(corpus: ParsedCorpus) -> bool:
    records = corpus.records()
    return any(isinstance(record.item, Document) and record.is_annotated for record in records)


def _aligned_by_tokens(gold: ParsedCorpus, predictions: ParsedCorpus) -> Table:
    """Return the table of two corpora that both have a label on each token."""
    if all(chunk.table is not None for chunk in [*predictions.chunks, *gold.chunks]):
        predicted_table = predictions.table(Tokeniser(), Purpose.SCORING)
        gold_table = gold.table(Tokeniser(), Purpose.SCORING)
        predicted_labels = predicted_table.predicted
        extra_predicted = predicted_table.extra_predicted
    else:
        pairs = _paired_records(gold, predictions)
        gold_table = Table.of(_gold_sentences(pairs), lambda index: pairs[index].gold.place)
        sentences = [_predicted_sentence(pair.prediction) for pair in pairs]
        predicted_table = Table.of(sentences, lambda index: pairs[index].prediction.place)
        predicted_labels = predicted_table.labels
        extra_predicted = predicted_table.extra_spans
    _require_same_tokens(gold_table, predicted_table)
    return replace(gold_table, predicted=predicted_labels, extra_predicted=extra_predicted)


def _gold_sentences(pairs: list[_Pair]) -> list[Sentence]:
    return [pair.gold.item for pair in pairs if isinstance(pair.gold.item, Sentence)]


def _predicted_sentence(record: Record) -> Sentence:
    sentence = record.predicted or record.item
    assert isinstance(sentence, Sentence)
    return sentence


def _require_same_tokens(gold: Table, predicted: Table) -> None:
    """Refuse two tables that differ in their tokens or in where their sentences start."""
    shared_length = min(gold.tokens, predicted.tokens)
    vocabulary = Vocabulary()
    gold_ids = vocabulary.add(composed_words(gold.columns[0]))[:shared_length]
    predicted_ids = vocabulary.add(composed_words(predicted.columns[0]))[:shared_length]
    differences = np.flatnonzero(gold_ids != predicted_ids)
    if len(differences):
        token = int(differences[0])
        raise InputError(
            f"{predicted.place(token)}: {predicted.columns[0].text(token)!r} where "
            f"{gold.place(token)} has {gold.columns[0].text(token)!r}"
        )
    if gold.tokens != predicted.tokens:
        longer = max(gold, predicted, key=lambda table: table.tokens)
        raise InputError(f"{longer.place(shared_length)}: the other file has no more tokens")
    unshared_starts = np.setxor1d(gold.bounds, predicted.bounds)
    if len(unshared_starts):
        place = predicted.place(unshared_starts[0])
        raise InputError(f"{place}: a sentence starts here in only one of the files")


def _aligned_by_offsets(gold: ParsedCorpus, predictions: ParsedCorpus) -> Table:
    """Return the table of two corpora, at least one of which has spans at character offsets.

    The gold spans are laid over the tokens of the predictions, which are cut to fit any predicted
    spans. So a gold span that does not fit those tokens was not predicted, and counts as missed.
    """
    pairs = _paired_records(gold, predictions)
    predicted_sentences = (pair.prediction.predicted for pair in pairs)
    predicted_scheme = _span_scheme(list(filter(None, predicted_sentences)), predictions)
    gold_scheme = _span_scheme(_gold_sentences(pairs), gold)

    gold_records = []
    predicted_documents = []
    for record, prediction in pairs:
        predicted_document = _as_document(prediction.predicted or prediction.item, predicted_scheme)
        gold_document = _as_document(_laid_over(record.item, predicted_document.text), gold_scheme)
        if predicted_document.text != gold_document.text:
            raise InputError(
                f"{prediction.place}: this text differs from the one at {record.place}, "
                + _difference(predicted_document.text, gold_document.text)
            )
        gold_records.append(Record(_with_tokens(gold_document, predicted_document), record.place))
        predicted_documents.append(predicted_document)

    gold_table = _table_of(gold_records, gold.options)
    items = [prediction.predicted or prediction.item for _, prediction in pairs]
    sentences = [item for item in items if isinstance(item, Sentence)]
    if len(sentences) == len(items):
        # Labels on tokens are scored as they are, just as when the model itself is scored. Going
        # by way of offsets would hide a wrong span on a token of white space.
        by_sentence = (iob2_labels(each.labels or [], predicted_scheme) for each in sentences)
        labels = Strings.of(list(chain.from_iterable(by_sentence)))
        return replace(
            gold_table, predicted=labels, extra_predicted=Table.of(sentences).extra_spans
        )

    predicted_records = [
        Record(_with_tokens(document, document), pair.prediction.place)
        for document, pair in zip(predicted_documents, pairs, strict=True)
    ]
    predicted_table = _table_of(predicted_records, gold.options)
    return replace(
        gold_table, predicted=predicted_table.labels, extra_predicted=predicted_table.extra_spans
    )


def _span_scheme(sentences: list[Sentence], corpus: ParsedCorpus) -> str:
    """Return the scheme in which some sentences spell spans. Plain labels are refused."""
    scheme = scheme_evidence(Table.of(sentences), None).choose_scheme("auto")
    labels = (label for sentence in sentences for label in sentence.labels or ())
    if scheme is None and any(label != OUTSIDE for label in labels):
        raise InputError(
            f"{corpus.summary.name} has plain labels, and the other file spans at offsets"
        )
    return scheme or "iob2"


def _laid_over(item: Sentence | Document, text: str) -> Sentence | Document:
    """Return a sentence with another text, if that has the same tokens with other spacing."""
    if isinstance(item, Document) or item.text == text:
        return item
    offsets = aligned_offsets(text, item.tokens)
    return item if offsets is None else replace(item, text=text, offsets=offsets)


def _difference(text: str, other: str) -> str:
    """Say where two texts first differ."""
    differing = (at for at, pair in enumerate(zip_longest(text, other)) if len(set(pair)) > 1)
    at = next(differing)
    end = at + _EXCERPT_LENGTH
    return f"with {text[at:end]!r} for {other[at:end]!r} at character {at:,}"


def _as_document(item: Sentence | Document, scheme: str) -> Document:
    return item if isinstance(item, Document) else document_of(with_text(item), scheme)


def _with_tokens(document: Document, source_of_tokens: Document) -> Document:
    """Return a document as one sentence, with the tokens of a document that has the same text."""
    tokens = _fitting_tokens(source_of_tokens)
    whole_text = (0, len(document.text))
    tokenised = Document(document.text, document.spans, tokens=tokens, sentences=[whole_text])
    tokenised.discontinuous = document.discontinuous
    return tokenised


def _fitting_tokens(document: Document) -> list[Offsets]:
    """Return a document's tokens, cut wherever one of its spans starts or ends inside one."""
    tokens = document.tokens
    offsets = [(token.start, token.end) for token in tokens]
    sentence = Sentence([token.text for token in tokens], text=document.text, offsets=offsets)
    edges = (edge for span in document.spans for edge in trimmed(span))
    return cut_at(sentence, edges).offsets or []


def _table_of(records: list[Record], options: ReadOptions) -> Table:
    corpus = ParsedCorpus.of(ParsedChunk(records=records), options)
    return corpus.table(Tokeniser(), Purpose.SCORING)


def _paired_records(gold: ParsedCorpus, predictions: ParsedCorpus) -> list[_Pair]:
    """Return each gold record that can be scored, with the record of its predictions."""
    is_one_file = gold is predictions
    predicted_records = _records_with_text(predictions)
    gold_records = _as_many_gold_records(_records_with_text(gold), predicted_records)
    predicted_records = _in_order_of(gold_records, predicted_records)
    pairs = []
    for record, prediction in zip(gold_records, predicted_records, strict=True):
        # In a file of their own, predictions may stand where gold labels usually do.
        if prediction.predicted is None and (is_one_file or not prediction.is_annotated):
            raise InputError(f'{prediction.place}: there is no list of "predicted" labels')
        if record.unused or record.is_incomplete:
            gold.summary.left_out[record.unused or "partly annotated text"] += 1
        else:
            pairs.append(_Pair(gold=record, prediction=prediction))
    if not pairs:
        advice = f"; {_GOLD_FILE_ADVICE}" if is_one_file else ""
        raise InputError(f"{gold.summary.name}: no gold labels here{advice}")
    return pairs


def _in_order_of(gold: list[Record], predicted: list[Record]) -> list[Record]:
    """Return predictions in the order of the gold, if both have the same texts in any order."""
    gold_texts = [record.item.text or "" for record in gold]
    texts = [record.item.text or "" for record in predicted]
    if sorted(gold_texts) != sorted(texts):
        return predicted
    by_text = defaultdict(list)
    for text, record in zip(reversed(texts), reversed(predicted), strict=True):
        by_text[text].append(record)
    return [by_text[text].pop() for text in gold_texts]


def _records_with_text(corpus: ParsedCorpus) -> list[Record]:
    records = (record for chunk in corpus.chunks for record in chunk.all_records(with_texts=True))
    return [record for record in records if not record.is_blank]


def _as_many_gold_records(gold: list[Record], predicted: list[Record]) -> list[Record]:
    """Return the gold records that were predicted: all of them, or all that were not skipped."""
    if len(gold) == len(predicted):
        return gold
    used = [record for record in gold if not record.unused]
    if len(used) == len(predicted):
        return used
    shorter, longer = sorted((gold, predicted), key=len)
    extra = longer[len(shorter)]
    unit = "texts" if isinstance(extra.item, Document) else "sentences"
    raise InputError(f"{extra.place}: the other file has no more {unit}")
