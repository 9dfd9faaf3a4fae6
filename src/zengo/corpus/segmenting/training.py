"""Training a segmenter by L-BFGS."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.key_table import UNKNOWN, KeyTable
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.sequences import bounds_in
from zengo.corpus.segmenting.alphabet import SYMBOLS
from zengo.corpus.segmenting.examples import Example, LabelledText, habits_of
from zengo.corpus.segmenting.lexicon import Words, WordTrie
from zengo.corpus.segmenting.model import SAVED_DTYPE, BoundaryModel
from zengo.corpus.segmenting.patterns import PatternBlock, pattern_blocks
from zengo.corpus.segmenting.scoring import (
    DISTANCES,
    LABELS,
    ROW_WIDTH,
    add_gradient,
    label_scores,
    possible_labels,
    weight_rows,
)
from zengo.corpus.text.normal_form import composed_word
from zengo.corpus.text.running_text import MARGIN, RunningText
from zengo.engine import Transitions, make_transitions
from zengo.optim.lbfgs import LbfgsSettings, minimise

#: A fit ends once ten iterations have lowered the loss by less than this share.
_LEAST_IMPROVEMENT = 1e-3
#: The corpus is cut into this many shards, each of which knows only the others' words.
_SHARDS = 4
#: A rarer pattern gets no weights. That leaves out most of them, and loses no accuracy.
_LEAST_COUNT = 2
#: A weight's natural size is its pattern's count to this power.
_FREQUENCY_EXPONENT = -0.25
_TRANSITION_SIZE = 0.05
#: In characters. With a shorter mean word, a pattern's weights are penalised more with distance.
_LENGTH_OF_FULL_REACH = 3
#: What each wrong label gains in training (softmax-margin: Gimpel and Smith, 2010).
_COST_OF_ERRORS = 5.0
#: That margin makes a model too sure, and dividing its scores by this undoes it.
_TEMPERATURE = 2.3
_N_TRANSITIONS = len(LABELS) ** 2


class _Shard(NamedTuple):
    """Some paragraphs, as the objective reads them."""

    blocks: list[PatternBlock]
    possible: Array
    labels: Array
    bounds: Array
    #: Space for its gradient by the patterns' weights.
    gradient: Array


class SegmenterTrainer:
    """Lays a corpus out once, and fits models to it.

    A weight vector has a row for each pattern, and then the transitions. The model's rows are those
    times a multiplier for each column, so the penalties weigh most where that is least.
    """

    def __init__(
        self, examples: Sequence[Example], listed_words: Sequence[str], workers: Workers
    ) -> None:
        self._workers = workers
        bounds = bounds_in([example.text for example in examples])
        ranges = shard_ranges(bounds, int(bounds[-1]) // _SHARDS + 1)
        texts = workers.map(LabelledText.of, [examples[first:end] for first, end in ranges])
        self._habits = habits_of(texts)
        self._lexicon, held_out_lexicons = WordTrie.learn(
            [text.words() for text in texts], _listed(listed_words) if listed_words else None
        )

        all_patterns = KeyTable()
        block_lists = [
            list(pattern_blocks(text.running, lexicon, all_patterns.add))
            for text, lexicon in zip(texts, held_out_lexicons, strict=True)
        ]
        blocks = [block for block_list in block_lists for block in block_list]
        self._keys, counts = _keep_common_patterns(all_patterns, blocks)
        self._shards = [self._shard(*pair) for pair in zip(texts, block_lists, strict=True)]

        # Where words are short, so is the reach of a pattern, and far weights would fit noise.
        decay = min(
            1, bounds[-1] / sum(len(each.words) for each in examples) / _LENGTH_OF_FULL_REACH
        )
        self._multipliers = (decay**DISTANCES).astype(np.float32)
        row_sizes = (1 + counts.astype(np.float32)) ** np.float32(_FREQUENCY_EXPONENT)
        transition_sizes = np.full(_N_TRANSITIONS, _TRANSITION_SIZE, np.float32)
        self._natural_sizes = np.append(np.repeat(row_sizes, ROW_WIDTH), transition_sizes)

    def fit(
        self, c1: float, c2: float, max_iterations: int, report: Callable[[int], None]
    ) -> BoundaryModel:
        """Return the model that these penalties give, and report each iteration's number."""
        result = minimise(
            self._objective,
            start=np.zeros(len(self._natural_sizes), np.float32),
            scale=self._natural_sizes,
            settings=LbfgsSettings(c1, c2, max_iterations, delta=_LEAST_IMPROVEMENT),
            workers=self._workers,
            report=lambda iteration: report(iteration.num),
        )
        rows, transitions = self._parts(result.weights / _TEMPERATURE)
        saved_rows = rows[1:].astype(SAVED_DTYPE)
        is_used = saved_rows.any(axis=1)
        weights = weight_rows(int(is_used.sum()))
        weights[1:] = saved_rows[is_used]
        patterns = KeyTable(self._keys[is_used])
        return BoundaryModel(self._lexicon, patterns, weights, transitions, self._habits)

    def _shard(self, text: LabelledText, blocks: list[PatternBlock]) -> _Shard:
        # A corpus may do what the model never will, such as start a word at a combining mark.
        possible = possible_labels(text.running, self._habits.words_have_spaces)
        possible |= (1 << text.labels).astype(np.uint8)
        bounds = text.running.paragraph_bounds
        return _Shard(blocks, possible, text.labels, bounds, weight_rows(len(self._keys)))

    def _objective(self, weights: Array, gradient: Array) -> float:
        """Return the loss over all the shards, and add its gradient into an array of zeros."""
        rows, transitions = self._parts(weights)

        def evaluate(shard: _Shard) -> tuple[float, Array]:
            scores = label_scores(shard.blocks, rows, shard.possible)
            paragraph_weights = np.ones(len(shard.bounds) - 1)
            losses, by_transition = transitions.path_losses(
                scores, shard.bounds, shard.labels, paragraph_weights, _COST_OF_ERRORS
            )
            scores[:MARGIN] = 0  # The others are now the gradient, but these are in no chain.
            shard.gradient[:] = 0
            add_gradient(shard.blocks, scores, shard.gradient)
            shard.gradient[UNKNOWN] = 0
            return float(losses.sum()), by_transition

        total_loss = 0.0
        by_row = gradient[:-_N_TRANSITIONS].reshape(rows.shape)
        results = self._workers.stream(evaluate, self._shards)
        for shard, (loss, by_transition) in zip(self._shards, results, strict=True):
            total_loss += loss
            by_row += shard.gradient
            gradient[-_N_TRANSITIONS:] += by_transition.ravel()
        by_row *= self._multipliers
        return total_loss

    def _parts(self, weights: Array) -> tuple[Array, Transitions]:
        """Return the rows and the transitions that a weight vector stands for."""
        rows = weights[:-_N_TRANSITIONS].reshape(-1, ROW_WIDTH) * self._multipliers
        matrix = weights[-_N_TRANSITIONS:].reshape(len(LABELS), len(LABELS))
        return rows, make_transitions(matrix.astype(np.float64))


def _listed(words: Sequence[str]) -> Words:
    """Return a user's words, spelt as they would be in a running text."""
    running = RunningText([" ".join(composed_word(word).split()) for word in words])
    bounds = running.paragraph_bounds
    return Words(SYMBOLS.of(running.codes), bounds[:-1], bounds[1:] - MARGIN)


def _keep_common_patterns(patterns: KeyTable, blocks: list[PatternBlock]) -> tuple[Array, Array]:
    """Renumber the blocks so that rare patterns are `UNKNOWN`, and the commonest come first.

    Return the keys of the patterns that are left, and the count of each new number.
    """
    counts = np.zeros(1 + patterns.size, np.int64)
    for block in blocks:
        np.add.at(counts, block.numbers, 1)
    common = np.flatnonzero(counts >= _LEAST_COUNT)
    # The rows that are used most then share few pages of memory.
    common = common[np.argsort(-counts[common], kind="stable")]
    new_numbers = np.full(len(counts), UNKNOWN, np.int32)
    new_numbers[common] = np.arange(1, 1 + len(common))
    for block in blocks:
        block.numbers[:] = new_numbers[block.numbers]
    return patterns.keys[common - 1], np.append(0, counts[common])
