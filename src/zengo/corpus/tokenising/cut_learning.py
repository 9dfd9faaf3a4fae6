"""Learning from spans at character offsets where tokens have to be cut."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from zengo.corpus.document import Offsets
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.cuts import Cuts, affixes_of, junction_at

#: An affix is cut off new words if spans cut it off this many different words, and off this share
#: of the different words that have it.
_LEAST_AFFIX_TYPES = 2
_LEAST_AFFIX_SHARE = 0.2


class Edge(NamedTuple):
    """The edge of a span that lies inside a token."""

    token: str
    position: int
    ends_span: bool

    @property
    def is_mid_word(self) -> bool:
        return junction_at(self.token, self.position) is None


@dataclass
class SpanEdges:
    """Where spans cut the tokens of a corpus. It adds up over the parts of a corpus."""

    spans: int = 0
    edges: Counter[Edge] = field(default_factory=Counter)
    words: set[str] = field(default_factory=set)

    def note(self, sentence: Sentence, spans: Iterable[Offsets]) -> None:
        """Add a sentence, and the offsets of its spans in its text."""
        offsets = sentence.offsets or []
        self.words.update(sentence.tokens)
        for start, end in spans:
            self.spans += 1
            for edge in (start, end):
                token = bisect_right(offsets, (edge, edge)) - 1
                if token >= 0 and offsets[token][0] < edge < offsets[token][1]:
                    position = edge - offsets[token][0]
                    self.edges[Edge(sentence.tokens[token], position, edge == end)] += 1

    def add(self, other: "SpanEdges") -> None:
        self.spans += other.spans
        self.edges.update(other.edges)
        self.words |= other.words

    def mid_word(self) -> Counter[Edge]:
        return Counter({edge: count for edge, count in self.edges.items() if edge.is_mid_word})


def learn_cuts(found: SpanEdges, generalise: bool) -> Cuts:
    """Return cuts that put an edge of a token at every edge of a span.

    With `generalise`, other words are cut at the same kinds of place. A dictionary's words are
    better left alone, since any two characters of them make the same kind of place.
    """
    names = (junction_at(edge.token, edge.position) for edge in found.edges)
    junctions = Cuts(frozenset(filter(None, names)) if generalise else frozenset())

    words: dict[str, set[int]] = {}
    outside_spans: dict[str, set[str]] = {}  # By affix, the words that a span cut it off.
    for token, position, ends_span in found.edges:
        edges = junctions.junction_edges(token)
        if position in edges:
            continue
        piece = bisect_right(edges, position)
        word = token[edges[piece - 1] : edges[piece]]
        position -= edges[piece - 1]
        words.setdefault(word, set()).add(position)
        for name, at in affixes_of(word):
            if at == position and name.endswith("|") != ends_span:
                outside_spans.setdefault(name, set()).add(word)

    candidates = {x for x, cut in outside_spans.items() if len(cut) >= _LEAST_AFFIX_TYPES}
    affixes: frozenset[str] = frozenset()
    if generalise and candidates:
        having = Counter(x for word in found.words for x, _ in affixes_of(word) if x in candidates)
        affixes = frozenset(
            x for x in candidates if len(outside_spans[x]) >= _LEAST_AFFIX_SHARE * having[x]
        )
    return Cuts(junctions.junctions, {x: tuple(sorted(at)) for x, at in words.items()}, affixes)
