"""Which weights a CRF tagger has, which depends on how many labels there are.

With few labels, every pair of them has a weight, and so has every label for a frequent attribute.
With many, most of those would be learnt from no example and would take most of the time. Then only
what occurs has a weight, which makes the transitions sparse, and labels share their parts' weights.

Joint labels always have their columns for parts, which makes the model a factorial CRF.
"""

import math

import numpy as np

from zengo.base.joint_labels import column_count
from zengo.crf.part_finding import parts_of_joint_labels, parts_of_span_labels, parts_of_tags
from zengo.crf.training.feature_selection import FeatureSelection
from zengo.spans.label_encoder import LabelEncoder

#: A model that has at least this many labels has many. Each type of span makes up to four.
_MANY_LABELS = 64
#: Among few labels, an attribute that is seen so often gets a weight for every one.
_ALL_LABELS_FROM_COUNT = 100
#: Among many plain labels most pairs are rare, and a weight for those does not help. A pair must
#: occur once in so many tokens, and that count is kept within these limits.
_TOKENS_PER_PAIR = 40_000
_LEAST_COUNTS_OF_PAIR = 2, 5
#: The columns of joint labels say nearly all that an attribute can, unless it has so few labels.
_MOST_JOINT_LABELS = 4
#: Tags with parts mark agreement, which shows in the endings of the words on either side.
_AGREEMENT_TEMPLATES = ["suffix1[-1]", "suffix2[-1]", "suffix1[1]", "suffix2[1]"]


def selection_for(encoder: LabelEncoder, n_tokens: int, has_transitions: bool) -> FeatureSelection:
    """Return which features get a weight."""
    selection = FeatureSelection(any_transitions=has_transitions)
    are_joint = column_count(encoder.labels) > 1
    if are_joint:
        parts = parts_of_joint_labels(encoder.labels)
        selection = selection._replace(parts=parts, most_labels_beside_parts=_MOST_JOINT_LABELS)
    if len(encoder.labels) < _MANY_LABELS:
        all_states_from = math.inf if are_joint else _ALL_LABELS_FROM_COUNT
        return selection._replace(all_states_from=all_states_from, all_transitions=True)
    if encoder.scheme is not None:
        return selection._replace(parts=parts_of_span_labels(encoder.labels))
    least_count = np.clip(n_tokens / _TOKENS_PER_PAIR, *_LEAST_COUNTS_OF_PAIR)
    selection = selection._replace(min_transition_freq=least_count)
    return selection if are_joint else selection._replace(parts=parts_of_tags(encoder.labels))


def extra_templates(encoder: LabelEncoder, selection: FeatureSelection) -> list[str]:
    """Return any templates that these labels need besides the built-in ones."""
    are_tags_with_parts = encoder.scheme is None and selection.parts is not None
    return _AGREEMENT_TEMPLATES if are_tags_with_parts else []
