"""Choosing the tokeniser that splits new text as a corpus was split."""

import os
import re
from dataclasses import dataclass, field
from itertools import chain

from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import OverChunks, ParsedChunk
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tokenising.cut_learning import SpanEdges, learn_cuts
from zengo.corpus.tokenising.projection import split_documents
from zengo.corpus.tokenising.rule_learning import learn_rules
from zengo.corpus.tokenising.saved_tokenisers import tokeniser_from
from zengo.corpus.tokenising.token_counts import TokenCounts
from zengo.corpus.tokenising.tokeniser import (
    CHARACTERS,
    CHARACTERS_AND_WORDS,
    PatternTokeniser,
    Tokeniser,
)

#: This is a mistyped keyword or a missing file, though it is a regular expression too.
_WORD_OR_PATH = re.compile(r"[\w/-]*(\.\w+)?")
_CLAUSE_ENDS = tuple(".,;:!?")
#: In a script without spaces, runs of up to this many characters are words that were spaced out,
#: if a text has at least this many of them on average.
_LONGEST_MEAN_WORD = 5
_LEAST_WORDS_PER_TEXT = 3
#: Other texts were spaced out if punctuation stands alone this many times as often as not.
_LEAST_ALONE_RATIO = 3
#: Below this mean length, the words of a script without spaces are its characters.
_SHORTEST_MEAN_WORD = 1.02
#: With fewer runs between spaces than this, a text is one long string, as of bases.
_LEAST_RUNS_PER_TEXT = 1.5
#: Spans end inside words as a rule if there is such an edge for every so many spans.
_SPANS_PER_MID_WORD_EDGE = 3
#: Fewer spans than this may all end inside a word by chance.
_FEW_SPANS = 20
#: A grammatical ending that spans leave out would be one of so few letters.
_MOST_ENDINGS = 2


def tokeniser_named(tokens: str) -> Tokeniser | None:
    """Return the tokeniser that the option `tokens` names, or None if the corpus is to choose."""
    if tokens in ("auto", "rules"):
        return None
    if tokens == "characters":
        return PatternTokeniser(CHARACTERS)
    if os.path.isfile(tokens):
        contents = modelfile.read(tokens)
        config = contents.config
        if "tokeniser" not in config or "dictionary" in config["tokeniser"]:
            raise InputError(
                f"{tokens}: --tokens takes a segmenter, or a tagger with no dictionary"
            )
        with modelfile.checking(tokens):
            return tokeniser_from(config["tokeniser"], contents)
    if _WORD_OR_PATH.fullmatch(tokens):
        raise InputError(
            "--tokens must be auto, rules, characters, a regular expression or a model's file, "
            f"not {tokens!r}"
        )
    return PatternTokeniser(tokens)


def learn_tokeniser(over: OverChunks, analyser: Tokeniser | None = None) -> Tokeniser:
    """Return the tokeniser for a corpus. An `analyser` that has a dictionary only learns cuts.

    A first pass over the corpus chooses how to split text. If it has spans at offsets, a second
    finds where those cut the tokens.
    """
    survey = _Survey()
    for chunk_survey in over(_survey_of):
        survey.add(chunk_survey)
    tokeniser = analyser or _tokeniser_for(survey)
    if not survey.has_spans or isinstance(tokeniser, PatternTokeniser):
        return tokeniser

    span_edges = SpanEdges()
    for chunk_edges in over(_span_edges_of, tokeniser):
        span_edges.add(chunk_edges)
    has_unspaced_words = tokeniser.has_dictionary or bool(tokeniser.rules.word_length)
    if not has_unspaced_words:
        _require_exclusive_ends(span_edges)
        if _needs_characters(span_edges, survey):
            return PatternTokeniser(CHARACTERS)
    return tokeniser.with_cuts(learn_cuts(span_edges, generalise=not has_unspaced_words))


@dataclass
class _Survey:
    """What the first pass counts."""

    #: Of the tokens that the corpus has of its own.
    tokens: TokenCounts = field(default_factory=TokenCounts)
    #: Of the runs of characters between spaces, in the texts that have no tokens.
    runs: TokenCounts = field(default_factory=TokenCounts)
    #: The number of those texts.
    text_count: int = 0
    has_spans: bool = False

    def add(self, other: "_Survey") -> None:
        """Add the counts of another chunk."""
        self.tokens.add(other.tokens)
        self.runs.add(other.runs)
        self.text_count += other.text_count
        self.has_spans |= other.has_spans

    def has_spaced_out_tokens(self) -> bool:
        """Tell whether the texts were tokenised already, with a space between all their tokens."""
        runs = self.runs.words
        mean_length = self.runs.unspaced_word_length()
        if mean_length:
            has_many_runs = runs.total() >= _LEAST_WORDS_PER_TEXT * self.text_count
            return mean_length <= _LONGEST_MEAN_WORD and has_many_runs
        alone = sum(runs[mark] for mark in _CLAUSE_ENDS)
        attached = sum(count for run, count in runs.items() if run.endswith(_CLAUSE_ENDS)) - alone
        return alone > _LEAST_ALONE_RATIO * attached


def _survey_of(parsed: ParsedChunk) -> _Survey:
    if parsed.table is not None:
        return _Survey(tokens=TokenCounts.of(parsed.table.columns[0], parsed.table.bounds))
    sentences = []
    places = []
    run_lists = []
    has_spans = False
    for record in parsed.records:
        item = record.item
        if isinstance(item, Sentence):
            tokens = item.tokens
        else:
            has_spans = has_spans or bool(item.spans)
            if item.given_tokens is None:
                run_lists.append(item.text.split())
                continue
            tokens = [token.text for token in item.tokens]
        sentences.append(Sentence(tokens))
        places.append(record.place)
    table = Table.of(sentences, places.__getitem__, with_labels=False)
    runs = Strings.of(list(chain.from_iterable(run_lists)))
    return _Survey(
        tokens=TokenCounts.of(table.columns[0], table.bounds),
        runs=TokenCounts.of(runs, bounds_in(run_lists)),
        text_count=len(run_lists),
        has_spans=has_spans,
    )


def _tokeniser_for(survey: _Survey) -> Tokeniser:
    """Return the tokeniser that the corpus's tokens show, before its spans are looked at."""
    counts = TokenCounts()
    counts.add(survey.tokens)
    if survey.has_spaced_out_tokens():
        counts.add(survey.runs)
    elif survey.runs.unspaced_word_length():
        return PatternTokeniser(CHARACTERS)
    if not counts.words:
        return Tokeniser()
    if counts.is_characters():
        return PatternTokeniser(CHARACTERS)
    if 0 < counts.unspaced_word_length() < _SHORTEST_MEAN_WORD:
        return PatternTokeniser(CHARACTERS_AND_WORDS)
    return Tokeniser(learn_rules(counts))


def _span_edges_of(parsed: ParsedChunk, tokeniser: Tokeniser) -> SpanEdges:
    documents = [record.item for record in parsed.records if isinstance(record.item, Document)]
    projections = split_documents(documents, tokeniser, whole_spans=True)
    span_edges = SpanEdges()
    for document, projection in zip(documents, projections, strict=True):
        span_lists = projection.by_sentence(document.spans)
        for sentence, spans in zip(projection.sentences, span_lists, strict=True):
            span_edges.add_sentence(sentence, spans)
    return span_edges


def _needs_characters(span_edges: SpanEdges, survey: _Survey) -> bool:
    """Tell whether spans end inside words as a rule, as in Korean or in a string of bases."""
    edges = span_edges.mid_word_edges()
    are_common = _SPANS_PER_MID_WORD_EDGE * edges.total() > span_edges.span_count
    if not survey.text_count or not are_common:
        return False
    caseless = sum(edge.token.lower() == edge.token.upper() for edge in edges)
    has_no_spaces = survey.runs.words.total() < _LEAST_RUNS_PER_TEXT * survey.text_count
    return 2 * caseless > len(edges) or has_no_spaces


def _require_exclusive_ends(span_edges: SpanEdges) -> None:
    """Refuse a corpus in which most spans stop one letter short, since its ends are inclusive."""
    one_short = {
        edge: count
        for edge, count in span_edges.mid_word_edges().items()
        if edge.ends_span and edge.position == len(edge.token) - 1 and edge.token[-1].islower()
    }
    count = sum(one_short.values())
    is_the_rule = count >= _FEW_SPANS and 2 * count > span_edges.span_count
    last_letters = {edge.token[-1] for edge in one_short}
    if is_the_rule and len(last_letters) > _MOST_ENDINGS:
        word = next(iter(one_short)).token
        raise InputError(
            f"{count:,} spans stop one letter before the end of a word, as {word[:-1]!r} does in "
            f"{word!r}; ends must be exclusive. If they are right, give --tokens characters"
        )
