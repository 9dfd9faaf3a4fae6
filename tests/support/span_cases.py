"""Small chains over span labels with every path listed, and seqeval's reading of a path."""

import numpy as np
from hypothesis import strategies as st
from seqeval.scheme import IOB2, IOBES, Tokens

from tests.support.enumeration import chain_case, random_scores

#: For each of seqeval's schemes, a chain's labels. In IOBES the type Y is never long.
LABELS = {
    IOB2: ["O", "B-X", "I-X", "B-Y", "I-Y"],
    IOBES: ["S-X", "B-X", "I-X", "E-X", "O", "S-Y"],
}


def strict_spans(path, scheme):
    """Return the well-formed spans of a path, each as its start, its end and its type."""
    entities = Tokens([LABELS[scheme][step] for step in path], scheme).entities
    return {(entity.start, entity.end, entity.tag) for entity in entities}


@st.composite
def span_cases(draw):
    """Draw an enumerated chain, its scheme, and a random generator for whatever else is needed."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    scheme = draw(st.sampled_from(list(LABELS)))
    length = draw(st.integers(0, 4))
    n_labels = len(LABELS[scheme])
    scores = random_scores(rng, rng.choice([1, 3, 400]), False, 0)
    is_per_position = rng.random() < 0.2
    shape = (length, n_labels, n_labels) if is_per_position else (n_labels, n_labels)
    case = chain_case({"scores": scores(length, n_labels), "transitions": scores(*shape)})
    return case, scheme, rng
