"""Choosing the tokeniser that splits new text as a corpus was split."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tokenising.cut_learning import SpanEdges, learn_cuts
from zengo.corpus.tokenising.projection import split_documents
from zengo.corpus.tokenising.rule_learning import Usage, learn_rules
from zengo.corpus.tokenising.tokeniser import (
    CHARACTERS,
    CHARACTERS_AND_WORDS,
    PatternTokeniser,
    Tokeniser,
    tokeniser_from,
)

#: Calls a function on each block of a corpus, with any further arguments, and gives the results.
OverBlocks = Callable[..., Iterable[Any]]

_CLAUSE_ENDS = tuple(".,;:!?")
#: In a script without spaces, runs of up to this many characters are words that were spaced out.
_LONGEST_MEAN_WORD = 5
#: Fewer spans than this may all end inside a word by chance.
_FEW_SPANS = 20


def tokeniser_named(tokens: str) -> Tokeniser | None:
    """Return the tokeniser that the option `tokens` names, or None if the corpus is to choose."""
    if tokens == "auto":
        return None
    if tokens == "characters":
        return PatternTokeniser(CHARACTERS)
    if os.path.isfile(tokens):
        config = modelfile.read(tokens).config
        if "tokeniser" not in config or "dictionary" in config["tokeniser"]:
            raise InputError(f"{tokens}: --tokens takes a tagger that has no --dictionary")
        with modelfile.checking(tokens):
            return tokeniser_from(config["tokeniser"])
    if re.fullmatch(r"[\w/-]*(\.\w+)?", tokens):
        raise InputError(
            f"--tokens must be auto, characters, a regular expression or a model's file, not "
            f"{tokens!r}"
        )
    return PatternTokeniser(tokens)


@dataclass
class _Survey:
    """Of a corpus's own tokens, and of what stands between the spaces of its untokenised texts."""

    tokens: Usage = field(default_factory=Usage)
    runs: Usage = field(default_factory=Usage)
    texts: int = 0
    has_spans: bool = False

    def add(self, other: "_Survey") -> None:
        self.tokens.add(other.tokens)
        self.runs.add(other.runs)
        self.texts += other.texts
        self.has_spans |= other.has_spans

    def has_spaced_out_tokens(self) -> bool:
        """Tell whether the texts were tokenised already, with a space between all their tokens."""
        words = self.runs.words
        if length := self.runs.unspaced_word_length():
            return length <= _LONGEST_MEAN_WORD and words.total() >= 3 * self.texts
        alone = sum(words[mark] for mark in _CLAUSE_ENDS)
        attached = sum(n for x, n in words.items() if x.endswith(_CLAUSE_ENDS)) - alone
        return alone > 3 * attached


def learn_tokeniser(over: OverBlocks, analyser: Tokeniser | None = None) -> Tokeniser:
    """Return the tokeniser for a corpus. An `analyser` that has a dictionary only learns cuts."""
    survey = _Survey()
    for own in over(_surveyed):
        survey.add(own)
    tokeniser = analyser or _first_choice(survey)
    if not survey.has_spans or isinstance(tokeniser, PatternTokeniser):
        return tokeniser

    found = SpanEdges()
    for own in over(_span_edges, tokeniser):
        found.add(own)
    has_own_words = tokeniser.analyses or bool(tokeniser.rules.word_length)
    if not has_own_words:
        _require_exclusive_ends(found)
        if _needs_characters(found, survey):
            return PatternTokeniser(CHARACTERS)
    return tokeniser.with_cuts(learn_cuts(found, generalise=not has_own_words))


def _first_choice(survey: _Survey) -> Tokeniser:
    usage = Usage()
    usage.add(survey.tokens)
    if survey.has_spaced_out_tokens():
        usage.add(survey.runs)
    elif survey.runs.unspaced_word_length():
        return PatternTokeniser(CHARACTERS)
    if not usage.words:
        return Tokeniser()
    if usage.is_characters():
        return PatternTokeniser(CHARACTERS)
    if 0 < usage.unspaced_word_length() < 1.02:
        return PatternTokeniser(CHARACTERS_AND_WORDS)
    return Tokeniser(learn_rules(usage))


def _needs_characters(found: SpanEdges, survey: _Survey) -> bool:
    """Tell whether spans end inside words as a rule, as in Korean or in a string of bases."""
    edges = found.mid_word()
    if not survey.texts or 3 * edges.total() <= found.spans:
        return False
    is_caseless = 2 * sum(x.token.lower() == x.token.upper() for x in edges) > len(edges)
    return is_caseless or survey.runs.words.total() < 1.5 * survey.texts


def _require_exclusive_ends(found: SpanEdges) -> None:
    short = {
        edge: count
        for edge, count in found.mid_word().items()
        if edge.ends_span and edge.position == len(edge.token) - 1 and edge.token[-1].islower()
    }
    count, last_letters = sum(short.values()), {edge.token[-1] for edge in short}
    # A grammatical ending would be one or two letters, and not any at all.
    if count >= _FEW_SPANS and 2 * count > found.spans and len(last_letters) > 2:
        token, position, _ = next(iter(short))
        raise InputError(
            f"{count:,} spans stop one letter before the end of a word, as {token[:position]!r} "
            f"does in {token!r}; ends must be exclusive. If they are right, give "
            "--tokens characters"
        )


def _surveyed(block: ParsedChunk) -> _Survey:
    if block.table is not None:
        return _Survey(Usage.of(block.table.columns[0], block.table.bounds))
    given, places, runs = [], [], []
    for record in block.records:
        item = record.item
        if isinstance(item, Document) and item.given_tokens is None:
            runs.append(item.text.split())
        else:
            given.append(
                Sentence(
                    item.tokens if isinstance(item, Sentence) else [x.text for x in item.tokens]
                )
            )
            places.append(record.place)
    table = Table.of(given, places.__getitem__, with_labels=False)
    return _Survey(
        Usage.of(table.columns[0], table.bounds),
        Usage.of(Strings.of([*chain.from_iterable(runs)]), bounds_in(runs)),
        len(runs),
        any(isinstance(x.item, Document) and x.item.spans for x in block.records),
    )


def _span_edges(block: ParsedChunk, tokeniser: Tokeniser) -> SpanEdges:
    documents = [record.item for record in block.records if isinstance(record.item, Document)]
    found = SpanEdges()
    for document, own in zip(documents, split_documents(documents, tokeniser, True), strict=True):
        for sentence, spans in zip(own.sentences, own.by_sentence(document.spans), strict=True):
            found.note(sentence, (span[:2] for span in spans))
    return found
