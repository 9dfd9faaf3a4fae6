"""`Rules`: a tagger's rules as automata over its model's labels."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine import DEAD, Automaton, RuleSet, Transitions, compile_pattern
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.rules.options import RuleOptions

#: These read one symbol, which is the opening of a span of their type.
_AT_MOST_ONCE = Automaton.of(np.array([[1, DEAD]]), accepting=[True, True])
_AT_LEAST_ONCE = Automaton.of(np.array([[1, 1]]), accepting=[False, True])
_EXACTLY_ONCE = Automaton.of(np.array([[1, DEAD]]), accepting=[False, True])
_PASSED_OVER = -1
_MOST_RULES_LISTED = 8


class Rules:
    """Some rules, checked against a model's types.

    Attributes
    ----------
    rule_set : RuleSet
        An automaton for each rule.
    names : list of str
        What messages call each of those.
    fewest_spans : int
        A sentence must have at least so many spans.
    tolerance : float
        The error that is allowed in a probability.
    """

    def __init__(self, options: RuleOptions, label_encoder: LabelEncoder) -> None:
        types = label_encoder.span_labels.types
        once = _checked_types(options.once, label_encoder)
        required = _checked_types(options.require, label_encoder)
        # Each rule sees only the labels that open a span, as that span's type.
        opened_types = label_encoder.opened_types()

        automata = {}
        if options.pattern:
            kind = "span type" if label_encoder.scheme else "label"
            pattern = compile_pattern(options.pattern, types, kind)
            automata[f"the pattern {options.pattern!r}"] = pattern.over(opened_types)
        for name in dict.fromkeys([*once, *required]):
            if name not in required:
                wording, automaton = "at most one", _AT_MOST_ONCE
            elif name not in once:
                wording, automaton = "at least one", _AT_LEAST_ONCE
            else:
                wording, automaton = "exactly one", _EXACTLY_ONCE
            symbols = np.where(opened_types == types.index(name), 0, _PASSED_OVER)
            automata[f"{wording} {name}"] = automaton.over(symbols)

        self.names = list(automata)
        self.rule_set = RuleSet(list(automata.values()))
        fewest_spans = self.rule_set.fewest_labels() if options.pattern else len(required)
        if fewest_spans is None:
            raise InputError(f"no sentence could obey all of these rules: {self}")
        self.fewest_spans = max(fewest_spans, len(required))
        self.tolerance = options.rule_tolerance
        self._repeats = _immediate_repeats(once, label_encoder)
        self._last_narrowed: tuple[Transitions, Transitions] | None = None

    def __str__(self) -> str:
        more = "; ..." if len(self.names) > _MOST_RULES_LISTED else ""
        return "; ".join(self.names[:_MOST_RULES_LISTED]) + more

    def narrowed(self, transitions: Transitions) -> Transitions:
        """Return transitions under which no type that comes once can follow itself.

        That is the commonest way to break such a rule, and it takes no automaton to prevent.
        """
        last = self._last_narrowed  # It is read once, since threads share it.
        if last is not None and last[0] is transitions:
            return last[1]
        narrowed = transitions.with_matrix(np.where(self._repeats, -np.inf, transitions.matrix))
        if transitions.matrix.ndim == 2:
            self._last_narrowed = transitions, narrowed
        return narrowed


def _checked_types(names: list[str], label_encoder: LabelEncoder) -> list[str]:
    """Return the types that a user named. A type that is itself called "all" means only that."""
    span_labels = label_encoder.span_labels
    if names == ["all"] and "all" not in span_labels.types:
        return span_labels.types
    return [span_labels.types[span_labels.type_id(name)] for name in names]


def _immediate_repeats(types: list[str], label_encoder: LabelEncoder) -> Array:
    """Mark the pairs of labels that close a span of one of these types, and open another."""
    n_labels = len(label_encoder.labels)
    repeats = np.zeros((n_labels, n_labels), bool)
    for name in types:
        repeats[np.ix_(label_encoder.closing_labels(name), label_encoder.opening_labels(name))] = 1
    return repeats
