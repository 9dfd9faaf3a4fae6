"""Splitting the tokens of a spaCy `Doc`, while keeping what earlier components put on it.

spaCy's retokenizer leaves three things to its caller. A token's later pieces hold the attributes
of whichever tokens were in their places, span groups keep their old token numbers, and the pieces'
rows of the tensor are zeroed.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span, Token

#: What each piece takes from the token that it was part of.
_INHERITED = "tag", "pos", "morph", "ent_type", "ent_kb_id", "ent_id"
#: spaCy's label for a dependency of no known kind.
_UNSPECIFIED_DEPENDENCY = "dep"


def split_tokens(doc: Doc, offsets: Iterable[int]) -> None:
    """Split each token that has any of these character offsets inside it.

    The first piece takes the token's place in a parse, and the others depend on that piece.
    """
    pieces = _pieces_by_token(doc, offsets)
    if not pieces:
        return
    counts = [len(pieces[number]) if number in pieces else 1 for number in range(len(doc))]
    new_numbers = [0, *accumulate(counts)]
    has_sentences = doc.has_annotation("SENT_START")
    is_parsed = doc.has_annotation("DEP")
    with_lemma = {number for number in pieces if doc[number].lemma}

    # The retokenizer would also move the tensor's rows one by one, for every split.
    tensor = doc.tensor
    doc.tensor = np.zeros((0,), np.float32)
    with doc.retokenize() as retokenizer:
        for number, texts in pieces.items():
            retokenizer.split(doc[number], texts, _heads(doc[number], len(texts)))
    has_row_for_each_token = tensor is not None and len(tensor) == len(counts)
    doc.tensor = tensor.repeat(counts, axis=0) if has_row_for_each_token else tensor

    blocked = []
    for number in pieces:
        whole = doc[new_numbers[number] : new_numbers[number + 1]]
        first, *others = whole
        for piece in others:
            _inherit(piece, first)
            piece.lemma = piece.orth if number in with_lemma else 0
            if not is_parsed:  # A parse has its own sentences.
                piece.is_sent_start = False if has_sentences else None
        if first.ent_iob_ == "B" and not first.ent_type:  # This marks a token as never an entity.
            blocked.append(whole)
    doc.set_ents([], blocked=blocked, default="unmodified")
    _renumber_span_groups(doc, new_numbers)


def _pieces_by_token(doc: Doc, offsets: Iterable[int]) -> dict[int, list[str]]:
    """Return the texts of the pieces of each token that must be split, by the token's number."""
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).T
    edges = np.unique(np.fromiter(offsets, np.int64))
    numbers = starts.searchsorted(edges, side="right") - 1
    cuts = edges - starts[numbers]
    is_inside = (cuts > 0) & (cuts < lengths[numbers])

    cuts_by_token = defaultdict(list)
    for number, cut in zip(numbers[is_inside].tolist(), cuts[is_inside].tolist(), strict=True):
        cuts_by_token[number].append(cut)
    return {
        number: [doc[number].text[start:end] for start, end in pairwise([0, *its_cuts, None])]
        for number, its_cuts in cuts_by_token.items()
    }


def _heads(token: Token, n_pieces: int) -> list[Any]:
    """Return the head of each piece of a token. Outside a parse, each is its own."""
    if not token.has_dep():
        return [(token, number) for number in range(n_pieces)]
    return [token.head, *[(token, 0)] * (n_pieces - 1)]


def _inherit(piece: Token, first: Token) -> None:
    for name in _INHERITED:
        setattr(piece, name, getattr(first, name))
    piece.dep_ = _UNSPECIFIED_DEPENDENCY if first.has_dep() else ""


def _renumber_span_groups(doc: Doc, new_numbers: list[int]) -> None:
    # One group may lie under several keys.
    for group in {id(group): group for group in doc.spans.values()}.values():
        for index, span in enumerate(list(group)):
            start, end = new_numbers[span.start], new_numbers[span.end]
            group[index] = Span(doc, start, end, span.label, kb_id=span.kb_id, span_id=span.id)
