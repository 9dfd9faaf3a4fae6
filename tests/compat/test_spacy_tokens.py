"""Splitting spaCy's tokens without harm to what is on them."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, Span, SpanGroup

from zengo.compat.spacy_tokens import split_tokens

WORDS = ["See", "34:262", "Stop", "a-b"]
#: These cut the second word in three and the last in two. The rest are between tokens.
OFFSETS = [6, 7, 17, 0, 3, 4, 10, 19]
PIECES = ["See", "34", ":", "262", "Stop", "a", "-b"]


@pytest.fixture(scope="module")
def vocab():
    return spacy.blank("en").vocab


def values(doc, name):
    return [getattr(token, name) for token in doc]


def test_pieces_keep_their_tokens_tags_and_place_in_the_parse(vocab):
    doc = Doc(
        vocab,
        WORDS,
        tags=["V", "N", "W", "X"],
        pos=["VERB", "NUM", "INTJ", "X"],
        morphs=["Mood=Imp", "NumType=Card", "", "Foreign=Yes"],
        lemmas=["see", "34:262", "stop", "a-b"],
        heads=[0, 0, 3, 3],
        deps=["ROOT", "obj", "intj", "ROOT"],
    )
    doc.tensor = np.arange(4, dtype=np.float32)[:, None]
    text = doc.text
    split_tokens(doc, OFFSETS)
    assert (doc.text, values(doc, "text")) == (text, PIECES)
    assert values(doc, "tag_") == list("VNNNWXX")
    assert values(doc, "pos_") == ["VERB", "NUM", "NUM", "NUM", "INTJ", "X", "X"]
    assert [str(token.morph) for token in doc[1:5]] == [*["NumType=Card"] * 3, ""]
    assert values(doc, "lemma_") == ["see", "34", ":", "262", "stop", "a", "-b"]
    assert [token.head.i for token in doc] == [0, 0, 1, 1, 5, 5, 5]
    assert values(doc, "dep_") == ["ROOT", "obj", "dep", "dep", "intj", "ROOT", "dep"]
    assert [sentence.text for sentence in doc.sents] == ["See 34:262", "Stop a-b"]
    assert doc.tensor.ravel().tolist() == [0, 1, 1, 1, 2, 3, 3]


def test_a_bare_document_gains_no_annotation(vocab):
    doc = Doc(vocab, WORDS)
    split_tokens(doc, OFFSETS)
    assert values(doc, "text") == PIECES
    assert not any(map(doc.has_annotation, ["DEP", "SENT_START", "LEMMA", "ENT_IOB", "TAG"]))
    assert [token.head.i for token in doc] == list(range(7))


def test_sentences_without_a_parse_are_kept(vocab):
    doc = Doc(vocab, WORDS, sent_starts=[True, False, True, False])
    split_tokens(doc, OFFSETS)
    assert [sentence.text for sentence in doc.sents] == ["See 34:262", "Stop a-b"]


def test_entities_and_blocked_tokens_are_kept(vocab):
    doc = Doc(vocab, WORDS)
    entities = [Span(doc, 1, 2, "REF", kb_id="Q1", span_id="one"), Span(doc, 2, 3, "ORDER")]
    doc.set_ents(entities, blocked=[doc[3:]])
    split_tokens(doc, OFFSETS)
    assert [(x.text, x.label_, x.kb_id_, x.id_) for x in doc.ents] == [
        ("34:262", "REF", "Q1", "one"),
        ("Stop", "ORDER", "", ""),
    ]
    assert values(doc, "ent_iob_") == list("OBIIBBB")


def test_span_groups_keep_their_characters(vocab):
    doc = Doc(vocab, WORDS)
    spans = [Span(doc, 1, 3, "A", kb_id="Q1", span_id="one"), Span(doc, 3, 4, "B")]
    doc.spans["one"] = doc.spans["same"] = SpanGroup(doc, attrs={"scores": [1, 2]}, spans=spans)
    split_tokens(doc, OFFSETS)
    assert [(x.start, x.end, x.text, x.label_, x.kb_id_, x.id_) for x in doc.spans["same"]] == [
        (1, 5, "34:262 Stop", "A", "Q1", "one"),
        (5, 7, "a-b", "B", "", ""),
    ]
    assert doc.spans["one"].attrs == {"scores": [1, 2]}
