"""The queries on a text's lattice, against enumeration."""

import numpy as np
import pytest

import zengo
from tests.support.mecab import surfaces
from tests.support.miniature import FILES

TEXT = "にわとりとにわ"
COST_FACTOR = 100
#: The left id, the right id and the cost of an unknown word of hiragana.
UNKNOWN_PARAMS = 1, 1, 900


def params_of(word):
    """Read a word's ids and cost from the miniature dictionary's sources."""
    if word.unknown:
        return UNKNOWN_PARAMS
    rows = (line.split(",") for line in FILES["words.csv"].splitlines())
    return next(map(int, row[1:4]) for row in rows if row[0] == word.surface)


def every_path(connections, words, start=0, previous_right_id=0):
    """Yield every path through the words from an offset on, with its cost."""
    if start == len(TEXT):
        yield [], int(connections[0, previous_right_id])
    for word in words:
        if word.start == start:
            left_id, right_id, cost = params_of(word)
            cost += int(connections[left_id, previous_right_id])
            for rest, rest_cost in every_path(connections, words, word.end, right_id):
                yield [word, *rest], cost + rest_cost


def test_the_queries_agree_with_enumeration(tiny):
    analyzer = zengo.Analyzer(tiny)
    lattice = analyzer.lattice(TEXT)
    words, engine_lattice = lattice
    ranked = sorted(every_path(analyzer.dictionary.connections, words), key=lambda pair: pair[1])
    paths, costs = zip(*ranked, strict=True)
    weights = np.exp(-np.array(costs) / COST_FACTOR)
    probabilities = weights / weights.sum()

    assert engine_lattice.log_partition() == pytest.approx(np.log(weights.sum()))
    assert [probability for _, probability in lattice.top(513)] == pytest.approx(probabilities)

    has_word = [[word in path for path in paths] for word in words]
    assert lattice.probabilities() == pytest.approx(has_word @ probabilities)

    boundaries = [{0, *(word.end for word in path)} for path in paths]
    has_boundary = [[offset in each for each in boundaries] for offset in range(len(TEXT) + 1)]
    assert lattice.boundary_probabilities() == pytest.approx(has_boundary @ probabilities)

    has_span = [path[0].end == 4 for path in paths]
    assert lattice.span_probabilities()[0, 4] == pytest.approx(has_span @ probabilities)

    counts = np.bincount([len(path) for path in paths], probabilities)
    assert lattice.word_counts().probabilities == pytest.approx(counts)

    is_best = [sample == paths[0] for sample in lattice.sample(3000, seed=0)]
    assert np.mean(is_best) == pytest.approx(probabilities[0], abs=0.03)

    [(_, uniform_probability)] = analyzer.lattice(TEXT, theta=0).top(1)
    assert uniform_probability == pytest.approx(1 / len(paths))


def test_an_empty_text_has_one_analysis(tiny):
    assert zengo.Analyzer(tiny).lattice("").top(2) == [([], 1.0)]


def test_fixed_boundaries_and_words(analyzer):
    text = "外国人参政権 を"
    assert surfaces(analyzer.lattice(text, boundaries=[3]).best())[:2] == ["外国", "人"]
    for tokens, _ in analyzer.lattice(text, words=[(1, 5)], boundaries=[8]).top(20):
        assert "国人参政" in surfaces(tokens)
    assert surfaces(analyzer.lattice("abcdef", boundaries=[2]).best()) == ["ab", "cdef"]
    with pytest.raises(zengo.InputError, match="boundary inside"):
        analyzer.lattice(text, words=[(0, 4)], boundaries=[2])
