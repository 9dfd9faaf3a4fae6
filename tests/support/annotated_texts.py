"""Two texts with spans, spelt in the ways that annotation tools spell them."""

import zengo


def _as_objects(spans):
    return [{"start": start, "end": end, "label": label} for start, end, label in spans]


TEXT = "Ada King saw Oslo."
SPANS = [(0, 8, "PER"), (13, 17, "LOC")]
OBJECTS = _as_objects(SPANS)
#: As the values of Label Studio's results.
VALUES = [
    {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}
    for start, end, label in SPANS
]
WORDS = ["Ada", "King", "saw", "Oslo", "."]
BILOU = ["B-PER", "L-PER", "O", "U-LOC", "O"]

EMOJI_TEXT = "Bo Lind met 😀 Anna."
EMOJI_TAGS = ["B-PER", "I-PER", "O", "O", "B-PER", "O"]
EMOJI_SPANS = [(0, 7, "PER"), (14, 18, "PER")]
EMOJI_OBJECTS = _as_objects(EMOJI_SPANS)


def annotation(values, **more):
    """Return one of Label Studio's annotations, with these values and a relation."""
    results = [
        {"value": value, "from_name": "label", "to_name": "text", "type": "labels"}
        for value in values
    ]
    relation = {"from_id": "a", "to_id": "b", "type": "relation", "direction": "right"}
    return {"result": [*results, relation], "was_cancelled": False, "ground_truth": False} | more


def spans_in(path, **options):
    """Return each document's text, and the start, end and label of each of its spans."""
    return [
        (document.text, [(span.start, span.end, span.label) for span in document.spans])
        for document in zengo.read_documents(path, **options)
    ]
