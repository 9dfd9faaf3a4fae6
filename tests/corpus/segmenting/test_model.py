"""The segmenter's kernels, against plain Python."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import zengo
from tests.support.raw_texts import unspaced_sentences
from zengo.base.key_table import KeyTable
from zengo.corpus.segmenting.alphabet import SYMBOLS
from zengo.corpus.segmenting.lexicon import COVERING, ENDING, GRADE_BITS, STARTING, Words, WordTrie
from zengo.corpus.segmenting.patterns import pattern_blocks
from zengo.corpus.segmenting.scoring import (
    ANY_LABEL,
    INSIDE,
    SENTENCE,
    WORD,
    add_gradient,
    label_scores,
    weight_rows,
)
from zengo.corpus.text.running_text import MARGIN, RunningText
from zengo.tasks.tagging.segmenter import tokeniser_of


def as_words(words):
    running = RunningText(words)
    bounds = running.paragraph_bounds
    return Words(SYMBOLS.of(running.codes), bounds[:-1], bounds[1:] - MARGIN)


def plain_scores(blocks, weights, n_positions):
    scores = np.zeros((n_positions, 3))
    for first, bounds, numbers in blocks:
        for i, (start, end) in enumerate(itertools.pairwise(bounds)):
            for number in numbers[start:end]:
                scores[first + i - 3 : first + i + 5, 1:] += weights[number].reshape(8, 2)
    return scores


def test_the_longest_words_are_found_at_each_position():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abc"), rng.integers(2, 6))) for _ in range(25)]
    running = RunningText(["".join(rng.choice(list("abc"), 60)) for _ in range(3)])
    lexicon, _ = WordTrie.learn([as_words(words)], None)
    [found] = lexicon.matches(SYMBOLS.of(running.codes)).words >> GRADE_BITS

    expected = np.zeros(found.shape, int)
    for word, start in itertools.product(words, range(len(running.text))):
        if running.text.startswith(word, start):
            end = start + len(word)
            for cells in (STARTING, start), (ENDING, end), (COVERING, slice(start + 1, end)):
                expected[cells] = np.maximum(expected[cells], len(word))
    assert expected.any(axis=1).all()
    assert found.tolist() == expected.tolist()


def test_a_part_of_the_corpus_knows_only_the_other_parts_words_and_the_listed_ones():
    parts = [as_words(["own", "both"]), as_words(["both", "other"])]
    _, (for_first, _) = WordTrie.learn(parts, as_words(["listed"]))
    for word, expected in {
        "own": [0, 0],
        "both": [4, 0],
        "other": [5, 0],
        "listed": [0, 6],
    }.items():
        matches = for_first.matches(SYMBOLS.of(RunningText([word]).codes)).words
        assert (matches[:, STARTING, MARGIN] >> GRADE_BITS).tolist() == expected


def test_scores_are_sums_of_rows_and_the_gradient_is_their_transpose():
    rng = np.random.default_rng(0)
    running = RunningText(["It isn't 3.5 km. " * 150, "a", "ねこがいる。"])  # Over one block long.
    lexicon, _ = WordTrie.learn([as_words(["isn", "ねこ"])], None)
    patterns = KeyTable()
    blocks = list(pattern_blocks(running, lexicon, patterns.add))
    weights = weight_rows(patterns.size)
    weights[:] = rng.normal(size=weights.shape)
    scores = label_scores(blocks, weights, np.full(len(running.codes), ANY_LABEL, np.uint8))
    assert_allclose(scores, plain_scores(blocks, weights, len(scores)), atol=1e-4)

    by_score = rng.normal(size=scores.shape).astype(np.float32)
    by_weight = weight_rows(patterns.size)
    add_gradient(blocks, by_score, by_weight)
    assert np.sum(by_weight * weights) == pytest.approx(np.sum(by_score * scores), rel=1e-4)


def test_boundaries_and_the_best_path_agree_with_enumeration():
    segmenter = zengo.Segmenter(c2=5.0).fit(unspaced_sentences(10))
    model = tokeniser_of(segmenter).model
    text = "ももにも。とりは"
    running = RunningText([text])
    blocks = pattern_blocks(running, model.lexicon, model.patterns.find)
    scores = plain_scores(blocks, model.weights, len(running.codes))[MARGIN:]

    inner_labels = itertools.product(range(3), repeat=len(text) - 1)
    paths = np.array([(SENTENCE, *labels, INSIDE) for labels in inner_labels])
    path_scores = scores[np.arange(len(text) + 1), paths].sum(axis=1)
    path_scores += model.transitions.matrix[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    probabilities = softmax(path_scores)

    [boundaries] = segmenter.boundaries([text])
    assert 0.1 < boundaries.words[1:].mean() < 0.9
    assert_allclose(boundaries.words, probabilities @ (paths[:, :-1] >= WORD), atol=1e-5)
    assert_allclose(boundaries.sentences, probabilities @ (paths[:, :-1] == SENTENCE), atol=1e-5)
    [document] = segmenter.annotate([text])
    best = paths[path_scores.argmax()]
    assert [token.start for token in document.tokens] == np.flatnonzero(best).tolist()
