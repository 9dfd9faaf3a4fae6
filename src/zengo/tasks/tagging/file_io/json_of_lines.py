"""What `json_output.py` writes for lines of raw text, made a column at a time.

Raw text is the commonest input that is answered in JSON, and a Python object for each of its tokens
would take several times as long as the tagging.
"""

import numpy as np

from zengo.base.arrays import Array, bounds_of, locate_all
from zengo.base.joining import repeated, side_by_side
from zengo.base.json_columns import json_floats, json_integers, json_member, json_strings
from zengo.base.strings import Strings
from zengo.corpus.tokenising.segmentation import Segmentation
from zengo.tasks.tagging.predictions import Predictions


def json_of_lines(lines: list[str], tokens: Segmentation, predictions: Predictions) -> bytes:
    """Return a line of JSON for each line of text."""
    bounds = tokens.text_bounds
    text = "".join(lines)
    line_bounds = bounds_of(list(map(len, lines)))
    offsets = [
        json_integers(tokens.offsets[:, 0], ", ["),
        json_integers(tokens.offsets[:, 1], ", ", "]"),
    ]
    names = json_strings(Strings.of(predictions.label_encoder.output_labels), ", ")
    if predictions.label_encoder.scheme:
        certainty = _spans_member(text, line_bounds, tokens, predictions)
    else:
        confidences = json_floats(predictions.token_confidences(), ", ")
        certainty = json_member("confidences", [confidences], bounds)
    records = side_by_side(
        len(lines),
        json_strings(Strings.slices_of(text, line_bounds[:-1], line_bounds[1:]), '{"text": '),
        json_member("tokens", [json_strings(tokens.columns[0], ", ")], bounds),
        json_member("offsets", offsets, bounds),
        json_member("predicted", [names.take(predictions.label_ids())], bounds),
        certainty,
        json_floats(np.array(predictions.entropies()), ', "entropy": '),
        "}\n",
    )
    return records.data.tobytes()


def _spans_member(
    text: str, line_bounds: Array, tokens: Segmentation, predictions: Predictions
) -> Strings:
    spans, probabilities, types = predictions.found_spans()
    lines = locate_all(tokens.text_bounds, spans.starts)
    first_tokens = tokens.text_bounds[lines]
    starts = tokens.offsets[spans.starts, 0]
    ends = tokens.offsets[spans.ends - 1, 1]
    texts = Strings.slices_of(text, line_bounds[lines] + starts, line_bounds[lines] + ends)
    columns = [
        json_integers(spans.starts - first_tokens, ', {"start": '),
        json_integers(spans.ends - first_tokens, ', "end": '),
        json_strings(Strings.of(types), ', "label": ').take(spans.type_ids),
        json_floats(probabilities, ', "probability": '),
        json_integers(starts, ', "offsets": ['),
        json_integers(ends, ", ", "]"),
        json_strings(texts, ', "text": '),
        repeated("}", len(starts)),
    ]
    return json_member("spans", columns, np.searchsorted(spans.starts, tokens.text_bounds))
