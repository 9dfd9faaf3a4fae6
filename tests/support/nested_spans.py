"""Small corpora whose spans overlap, and plain Python to judge them by."""

import random

from zengo import Document

_CITIES = "Oslo", "Lima", "Paris", "Cairo", "Quito"
_PEOPLE = "Anna", "Bo", "Chen", "Dara"
_FILLERS = "we", "saw", "and", "then", "met", "near"


def _phrase(rng, kind):
    """Return some words, and their spans in tokens, the outermost first."""
    city = rng.choice(_CITIES)
    return {
        "person": ([rng.choice(_PEOPLE)], [(0, 1, "PER")]),
        "city": ([city], [(0, 1, "LOC")]),
        "bank": (["Bank", "of", city], [(0, 3, "ORG"), (2, 3, "LOC")]),
        "head": (
            ["head", "at", "Bank", "of", city],
            [(0, 5, "PER"), (2, 5, "ORG"), (4, 5, "LOC")],
        ),
        "crossing": (["Lake", city, "Hotel"], [(0, 2, "LOC"), (1, 3, "FAC")]),
        "coinciding": (["Ajax"], [(0, 1, "ORG"), (0, 1, "TEAM")]),
    }[kind]


def nested_sentences(count, kinds=("person", "city", "bank", "head"), seed=0):
    """Return each sentence's tokens, and its spans as (start, end, label) in tokens."""
    rng = random.Random(seed)
    sentences = []
    for _ in range(count):
        tokens = []
        spans = []
        for _ in range(2):
            tokens += rng.sample(_FILLERS, 2)
            words, own = _phrase(rng, rng.choice(kinds))
            spans += [(len(tokens) + start, len(tokens) + end, label) for start, end, label in own]
            tokens += words
        sentences.append((tokens, spans))
    return sentences


def as_document(tokens, spans):
    """Return a sentence as a text with spans at character offsets."""
    starts = [len(" ".join([*tokens[:token], ""])) for token in range(len(tokens))]
    triples = [(starts[a], starts[b - 1] + len(tokens[b - 1]), label) for a, b, label in spans]
    return Document(" ".join(tokens), triples)


def as_records(sentences):
    documents = [as_document(*sentence) for sentence in sentences]
    return [{"text": each.text, "spans": [span[:3] for span in each.spans]} for each in documents]


def dealt(spans, key):
    """Return layers of disjoint spans. In the order of `key`, each joins the first with room."""
    layers = []
    for span in sorted(spans, key=key):
        free = (own for own in layers if all(span[1] <= a or b <= span[0] for a, b, _ in own))
        layer = next(free, None)
        if layer is None:
            layers.append([span])
        else:
            layer.append(span)
    return layers


def longest_first(span):
    return span[0] - span[1], span[0], span[2]


def shortest_first(span):
    return span[1] - span[0], span[0], span[2]


def iob2(length, spans):
    labels = ["O"] * length
    for start, end, label in spans:
        labels[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return labels


def as_columns(sentences, levels=4, key=longest_first):
    """Return a file with the words and then a column of labels for each level."""
    lines = []
    for tokens, spans in sentences:
        layers = [*dealt(spans, key), *[[]] * levels][:levels]
        columns = [iob2(len(tokens), layer) for layer in layers]
        lines += [*map("\t".join, zip(tokens, *columns, strict=True)), ""]
    return "\n".join(lines) + "\n"
