"""Fitting the rules for sentences to a corpus: its abbreviations, and whether to split at all.

The default rules are tried on the corpus. A break is wrong if it lies within a span, or within what
the corpus has as one sequence: a sentence of tokens, or a short text such as a reference.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from zengo.base.arrays import split_list
from zengo.base.sequences import bounds_in
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import OverChunks, ParsedChunk
from zengo.corpus.text.normal_form import ComposedText, composed_word
from zengo.corpus.text.running_text import RunningText
from zengo.corpus.text.sentence_rules import PARAGRAPH, TEXT, SentenceRules
from zengo.corpus.tokenising.tokeniser import Tokeniser

_DEFAULT_RULES = SentenceRules()
#: A break between paragraphs is counted under this, in place of a word.
_LINE_BREAK = "\n"
#: So many of each chunk's sentences of tokens are enough to show its abbreviations.
_SAMPLE_SENTENCES = 5000
#: In characters. A longer text is a document, whose sentences are not known.
_LONGEST_SEQUENCE = 400
#: A short text with more than this share in spans is a record of fields, whose order matters.
_SHARE_IN_FIELDS = 0.6
#: An abbreviation is short, and several times as often before a wrong break as before another.
_LONGEST_ABBREVIATION = 5
_FEWEST_WRONG_BREAKS = 2
_WRONG_BREAKS_PER_OTHER = 4
#: With more wrong breaks than these, a model takes whole paragraphs, or whole texts.
_MOST_BREAKS_PER_SEQUENCE = 0.2
_MOST_BREAKS_PER_SPAN = 0.01


@dataclass
class _BreakCounts:
    """Breaks by the word before them. These add up over the chunks of a corpus."""

    in_sequences: Counter[str] = field(default_factory=Counter)
    in_spans: Counter[str] = field(default_factory=Counter)
    elsewhere: Counter[str] = field(default_factory=Counter)
    #: How many "sequences" and "spans" there are.
    sizes: Counter[str] = field(default_factory=Counter)

    def add(self, other: "_BreakCounts") -> None:
        """Add the counts of another chunk."""
        for name, counts in vars(self).items():
            counts.update(getattr(other, name))

    def are_too_many(self, is_counted: Callable[[str], bool]) -> bool:
        """Tell whether the breaks after some words are wrong too often to be made."""
        limits = [
            (self.in_sequences, _MOST_BREAKS_PER_SEQUENCE * self.sizes["sequences"]),
            (self.in_spans, _MOST_BREAKS_PER_SPAN * self.sizes["spans"]),
        ]
        for breaks, most in limits:
            wrong = sum(count for word, count in breaks.items() if is_counted(word))
            if wrong >= _FEWEST_WRONG_BREAKS and wrong > most:
                return True
        return False

    def add_sequences(self, texts: Sequence[str]) -> None:
        """Count the breaks in some sequences, and those between each and the next."""
        starts = set((bounds_in(texts) + np.arange(len(texts) + 1)).tolist())
        for start, word in _DEFAULT_RULES.breaks(" ".join(texts)):
            (self.elsewhere if start in starts else self.in_sequences)[word] += 1
        self.sizes["sequences"] += len(texts)

    def add_spans(self, document: Document) -> None:
        """Count the breaks in a document's spans and, if it is no sequence, those outside them."""
        is_within_span = np.zeros(len(document.text), bool)
        for span in document.spans:
            is_within_span[span.start + 1 : span.end] = True
        composed = ComposedText.of(document.text)
        for start, word in _DEFAULT_RULES.breaks(composed.text):
            if is_within_span[composed.given_offsets[start]]:
                self.in_spans[word] += 1
            elif len(document.text) > _LONGEST_SEQUENCE:
                self.elsewhere[word] += 1
        line_breaks = _paragraph_breaks(document.text)
        self.in_spans[_LINE_BREAK] += int(is_within_span[line_breaks].sum())
        is_short = len(document.text) <= _LONGEST_SEQUENCE
        if line_breaks and is_short and is_within_span.mean() > _SHARE_IN_FIELDS:
            self.in_sequences[_LINE_BREAK] += len(line_breaks)
        self.sizes["spans"] += len(document.spans)


def with_learnt_sentences(tokeniser: Tokeniser, over: OverChunks) -> Tokeniser:
    """Return a tokeniser with the rules for sentences that suit a corpus."""
    return tokeniser.with_sentence_rules(_learn_rules(over))


def _learn_rules(over: OverChunks) -> SentenceRules:
    counts = _BreakCounts()
    for chunk_counts in over(_break_counts_of):
        counts.add(chunk_counts)
    abbreviations = frozenset(
        word
        for word, wrong in (counts.in_sequences | counts.in_spans).items()
        if word.isalnum()
        and len(word) <= _LONGEST_ABBREVIATION
        and wrong >= max(_FEWEST_WRONG_BREAKS, _WRONG_BREAKS_PER_OTHER * counts.elsewhere[word])
    )

    if counts.are_too_many(lambda word: word == _LINE_BREAK):
        return SentenceRules(unit=TEXT)
    if counts.are_too_many(lambda word: word != _LINE_BREAK and word not in abbreviations):
        return SentenceRules(unit=PARAGRAPH)
    return SentenceRules(abbreviations)


def _paragraph_breaks(text: str) -> list[int]:
    """Return the offset of each paragraph but the first."""
    if len(text.splitlines()) < 2:
        return []
    running = RunningText([text])
    starts = running.paragraph_bounds[1:-1]
    return list(running.offsets(starts, starts + 1)[:, 0])


def _break_counts_of(parsed: ParsedChunk) -> _BreakCounts:
    counts = _BreakCounts()
    sequences = []
    if parsed.table is not None:
        bounds = parsed.table.bounds[: _SAMPLE_SENTENCES + 1]
        words = parsed.table.columns[0].take(slice(bounds[-1])).tolist()
        sequences = [" ".join(tokens) for tokens in split_list(words, bounds)]
    for record in parsed.records:
        item = record.item
        if not isinstance(item, Document):
            sequences.append(" ".join(map(str, item.tokens)))
            continue
        counts.add_spans(item)
        if item.given_sentences is not None:
            sequences += [item.text[start:end] for start, end in item.given_sentences]
        elif len(item.text) <= _LONGEST_SEQUENCE:
            sequences.append(item.text)
    counts.add_sequences([composed_word(text.strip()) for text in sequences if text.strip()])
    return counts
