"""Learning from spans at character offsets where tokens have to be cut."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from zengo.corpus.document import TextSpan
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.cuts import Cuts, affixes_of, is_opening, junction_at
from zengo.corpus.text.normal_form import composed_word

#: An affix is cut off new words if spans cut it off this many different words, and off this share
#: of the different words that have it.
_LEAST_AFFIX_TYPES = 2
_LEAST_AFFIX_SHARE = 0.2
#: An edge within a word is an annotator's slip if the word has it less often than this.
_LEAST_CUT_SHARE = 0.2


class InnerEdge(NamedTuple):
    """The edge of a span that lies inside a token, before the character at `position`."""

    token: str
    position: int
    ends_span: bool

    @property
    def is_mid_word(self) -> bool:
        """Whether it lies between two like letters or two digits, and so at no junction."""
        return junction_at(self.token, self.position) is None


@dataclass
class SpanEdges:
    """Where spans cut the tokens of a corpus. It adds up over the chunks of a corpus."""

    span_count: int = 0
    inner_edges: Counter[InnerEdge] = field(default_factory=Counter)
    #: All the tokens, cut or not.
    words: Counter[str] = field(default_factory=Counter)

    def add_sentence(self, sentence: Sentence, spans: Iterable[TextSpan]) -> None:
        """Count a sentence, and its spans at offsets into its text."""
        offsets = sentence.offsets or []
        self.words.update(map(composed_word, sentence.tokens))
        for span in spans:
            self.span_count += 1
            for edge in (span.start, span.end):
                token = bisect_right(offsets, (edge, edge)) - 1
                if token < 0:
                    continue
                start, end = offsets[token]
                if start < edge < end:
                    self._add_inner_edge(sentence.tokens[token], edge - start, edge == span.end)

    def _add_inner_edge(self, given_token: str, given_position: int, ends_span: bool) -> None:
        """Count an edge in its token's composed form, which is the one that will be cut."""
        token = composed_word(given_token)
        position = len(composed_word(given_token[:given_position]))
        if position < len(token):
            self.inner_edges[InnerEdge(token, position, ends_span)] += 1

    def add(self, other: "SpanEdges") -> None:
        """Add the counts of another chunk."""
        self.span_count += other.span_count
        self.inner_edges.update(other.inner_edges)
        self.words.update(other.words)

    def mid_word_edges(self) -> Counter[InnerEdge]:
        """Return the counts of the inner edges that lie at no junction."""
        return Counter({edge: n for edge, n in self.inner_edges.items() if edge.is_mid_word})


def learn_cuts(span_edges: SpanEdges, generalise: bool) -> Cuts:
    """Return cuts that put an edge of a token at every edge of a span, bar any slips.

    With `generalise`, other words are cut at the same kinds of place. A dictionary's words are
    better left alone, since any two characters of them make the same kind of place.
    """
    junctions: frozenset[str] = frozenset()
    if generalise:
        names = (junction_at(edge.token, edge.position) for edge in span_edges.inner_edges)
        junctions = frozenset(name for name in names if name is not None)

    edges = [
        edge
        for edge, count in span_edges.inner_edges.items()
        if not generalise or count >= _LEAST_CUT_SHARE * span_edges.words[edge.token]
    ]
    word_edges = _edges_left_by(Cuts(junctions), edges)
    positions: dict[str, set[int]] = {}
    for edge in word_edges:
        positions.setdefault(edge.token, set()).add(edge.position)
    return Cuts(
        junctions=junctions,
        words={word: tuple(sorted(cuts)) for word, cuts in positions.items()},
        affixes=_common_affixes(word_edges, span_edges.words) if generalise else frozenset(),
    )


def _edges_left_by(cuts: Cuts, edges: Iterable[InnerEdge]) -> list[InnerEdge]:
    """Return the edges that the junctions miss, each in the word that those cut from its token."""
    left = []
    for edge in edges:
        junction_edges = cuts.junction_edges(edge.token)
        if edge.position in junction_edges:
            continue
        after = bisect_right(junction_edges, edge.position)
        start, end = junction_edges[after - 1 : after + 1]
        left.append(InnerEdge(edge.token[start:end], edge.position - start, edge.ends_span))
    return left


def _common_affixes(edges: list[InnerEdge], all_words: Iterable[str]) -> frozenset[str]:
    """Return the affixes that spans leave out of many of the words that have them."""
    words_cut: dict[str, set[str]] = {}  # By affix, the words that a span cut it off.
    for edge in edges:
        for affix, position in affixes_of(edge.token):
            # What follows a span's end is outside it, and so is what precedes its start.
            is_outside_span = is_opening(affix) != edge.ends_span
            if position == edge.position and is_outside_span:
                words_cut.setdefault(affix, set()).add(edge.token)

    candidates = {affix for affix, words in words_cut.items() if len(words) >= _LEAST_AFFIX_TYPES}
    if not candidates:
        return frozenset()
    words_having = Counter(
        affix for word in all_words for affix, _ in affixes_of(word) if affix in candidates
    )
    return frozenset(
        affix
        for affix in candidates
        if len(words_cut[affix]) >= _LEAST_AFFIX_SHARE * words_having[affix]
    )
