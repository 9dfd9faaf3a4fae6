"""`Predictor`: all that a trained tagger needs to get from a table of tokens to predictions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require
from zengo.base.parallel import shard_ranges
from zengo.base.sequences import Placer
from zengo.corpus.table import Table
from zengo.corpus.text.normal_form import is_composed
from zengo.spans.annotation import Annotation
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.description import Description
from zengo.tasks.tagging.backend import TokenScorer
from zengo.tasks.tagging.data.annotations import require_some_labelling
from zengo.tasks.tagging.predictions import Predictions, WholeSequencePredictions
from zengo.tasks.tagging.skip_chains.windows import window_ranges

if TYPE_CHECKING:
    from zengo.tasks.tagging.gazetteer import Gazetteer
    from zengo.tasks.tagging.options import TaggerOptions
    from zengo.tasks.tagging.rules.compiled import Rules
    from zengo.tasks.tagging.rules.options import RuleOptions

#: A batch has at most so many tokens, and so many scores, which are 8 MB.
_MOST_TOKENS_IN_A_BATCH = 40_000
_MOST_SCORES_IN_A_BATCH = 1 << 20
#: How many of a column's values are looked at to tell whether they are labels.
_SAMPLE_TOKENS = 500
#: Tuning chooses a temperature well within these, so a file with any other is damaged.
_LOWEST_TEMPERATURE = 0.01
_HIGHEST_TEMPERATURE = 100


def batch_tokens_for(scores_per_token: int) -> int:
    """Return how many tokens can be scored at once in little memory."""
    return min(_MOST_TOKENS_IN_A_BATCH, _MOST_SCORES_IN_A_BATCH // scores_per_token + 1)


def saved_temperature(contents: Contents) -> float:
    """Return the temperature that a scorer put in its model file."""
    temperature = float(contents.config["temperature"])
    require(_LOWEST_TEMPERATURE < temperature < _HIGHEST_TEMPERATURE, "temperature")
    return temperature


def _first_sequence(token: int) -> str:
    return "sequence 0"


@dataclass(frozen=True)
class Predictor:
    """A backend's scorer, with the labels that it scores and the way to choose among them."""

    scorer: TokenScorer
    label_encoder: LabelEncoder
    #: The probability above which a span is predicted, or None for the best path.
    threshold: float | None = None
    #: It adds one input column, which the scorer reads as its last.
    gazetteer: "Gazetteer | None" = None
    #: Whether its scorer learnt words in NFC. Before format 3, scorers learnt them as they came.
    reads_nfc: bool = False
    #: The weights of the messages between a document's tokens, if it has skip chains.
    skip_weights: Array | None = None
    #: What every prediction must obey.
    rules: "Rules | None" = None

    @property
    def n_columns(self) -> int:
        """How many input columns a table must have."""
        if self.gazetteer is None:
            return self.scorer.n_columns
        return self.scorer.n_columns - 1

    @property
    def chains(self) -> list["Predictor"]:
        """A predictor for each chain of the model. Only nested spans need more than one."""
        return [self]

    @lazy
    def batch_tokens(self) -> int:
        """About how many tokens to pass to `predict` at a time."""
        return batch_tokens_for(sum(chain.scorer.scores_per_token for chain in self.chains))

    def thresholds_to_try(self, options: "TaggerOptions") -> list[float | None]:
        """Return the thresholds that dev data may choose among, with the default first."""
        return options.candidate_thresholds(self.label_encoder)

    @property
    def has_skip_chains(self) -> bool:
        """Whether the sentences of a document inform each other."""
        return self.skip_weights is not None

    @property
    def can_have_skip_chains(self) -> bool:
        """Whether each chain finds spans, with an O between them."""
        all_labels = [chain.label_encoder.span_labels for chain in self.chains]
        return all(labels.outside is not None and labels.types for labels in all_labels)

    def with_skip_chains(self, weights: Array | None) -> Self:
        """Return a predictor all of whose chains have these `skip_weights`."""
        return replace(self, skip_weights=weights)

    def batch_ranges(self, table: Table) -> list[tuple[int, int]]:
        """Return ranges of a table's sentences to pass to `predict`, which change no result."""
        if self.has_skip_chains:
            return window_ranges(table, self.batch_tokens)
        return shard_ranges(table.bounds, self.batch_tokens)

    def with_rules(self, options: "RuleOptions") -> Self:
        """Return a predictor that has the rules of these options, in place of any others."""
        if not options.has_rules:
            return replace(self, rules=None)
        from zengo.tasks.tagging.rules.compiled import Rules  # Most taggers start sooner without.

        return replace(self, rules=Rules(options, self.label_encoder))

    def predict(self, table: Table, fixed: Annotation | None = None) -> Predictions:
        """Score a table's tokens, allowing only the labellings that agree with any fixed labels."""
        table = self.scorer_input(table)
        scorer, encoder = self.scorer, self.label_encoder
        scores = scorer.scores(table)
        transitions = scorer.transitions_for(table)
        if scorer.whole_sequence:
            one_row_each = np.arange(len(table.bounds))
            return WholeSequencePredictions(scores, transitions, one_row_each, encoder)

        is_fixed = None
        if fixed is not None:
            label_sets, set_ids = fixed.allowed(encoder.labels, encoder.scheme)
            label_scores = scores[:, : len(encoder.labels)]
            label_scores[~label_sets[set_ids]] = -np.inf
            is_fixed = np.asarray(~label_sets.all(axis=1))[set_ids]
            require_some_labelling(transitions.chain(scores, table.bounds, n_jobs=1), fixed.place)
        if self.skip_weights is not None and table.has_documents:
            from zengo.tasks.tagging.skip_chains.messages import Messages

            messages = Messages.of(table, scores, transitions, encoder.span_labels)
            messages.add_to(scores, self.skip_weights)
        predictions = Predictions(
            scores, transitions, table.bounds, encoder, self.threshold, is_fixed
        )
        return self._under_rules(predictions, table.place)

    def predict_sentence(self, columns: Sequence[str]) -> Predictions | None:
        """Do as `predict` by the scorer's `sentence_scores`, or return None if that cannot."""
        scorer = self.scorer
        if self.gazetteer is not None or len(columns) != scorer.n_columns:
            return None
        if self.reads_nfc and not all(map(is_composed, columns)):
            return None  # The batch's path composes the words.
        n_tokens = columns[0].count("\0")
        scores = scorer.sentence_scores(columns, n_tokens)
        if scores is None:
            return None
        bounds = np.array((0, n_tokens))
        encoder = self.label_encoder
        predictions = Predictions(scores, scorer.transitions, bounds, encoder, self.threshold)
        return self._under_rules(predictions, _first_sequence)

    def _under_rules(self, predictions: Predictions, place: Placer) -> Predictions:
        if self.rules is None:
            return predictions
        from zengo.tasks.tagging.rules.predictions import RuledPredictions

        return RuledPredictions(predictions, self.rules, place)

    def stream(self, tokens: Iterable[Table]) -> Iterator[str]:
        """Yield the best path's labels, from a table for each token."""
        if self.rules is not None:
            raise InputError("rules are about whole sentences, so a tagger with any cannot stream")
        label_ids = self.scorer.stream(map(self.scorer_input, tokens))
        return self.label_encoder.stream_outputs(label_ids)

    def describe(self, model: str, top: int, label: str | None) -> Description:
        """Return what the model is, and any tables of its `top` weights for a label."""
        return self.scorer.describe(model, top, label)

    def scorer_input(self, table: Table) -> Table:
        """Return a table for the scorer, in NFC if it `reads_nfc` and with any gazetteer column."""
        if self.reads_nfc:
            table = table.composed()
        if self.gazetteer is None:
            return table
        return self.gazetteer.marked(replace(table, columns=table.word_columns(self.n_columns)))

    def require_inputs(self, table: Table) -> None:
        """Refuse a file that has labels in place of the model's last input column."""
        if table.width != self.n_columns or table.width == 1 or not table.tokens:
            return
        names = self.label_encoder.output_labels
        # A full stop is a part-of-speech tag, and often an input too.
        labels = set(names) - {"."}
        sample = table.columns[-1].take(slice(_SAMPLE_TOKENS)).tolist()
        is_mostly_labels = sum(value in labels for value in sample) > len(sample) / 2
        if is_mostly_labels and (self.gazetteer or not self.scorer.has_seen_as_input(names)):
            raise InputError(
                f"{table.place(0)}: the model reads {self.n_columns} input columns, but the last "
                "of them here holds its labels; an input column is missing, or was left out and "
                "needs --input-columns all"
            )
