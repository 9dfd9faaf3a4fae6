"""Templates, against attribute names that are spelt out in plain Python."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.synthetic import entity_corpus
from zengo import InputError
from zengo.base.arrays import bounds_of
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.features.attribute_finding import AttributeFinder
from zengo.crf.features.tag_dictionary import TagDictionary
from zengo.crf.features.templates import FeatureTemplates
from zengo.crf.model import CRFModel
from zengo.crf.state_weights import StateWeights
from zengo.engine import zero_transitions


def character_kind(character):
    if character.isupper():
        return "X"
    if character.islower():
        return "x"
    if character.isdigit():
        return "d"
    return "c" if character == "犬" else character


def plain_shape(word, longest_run):
    runs = itertools.groupby(map(character_kind, word))
    return "".join(kind * min(len(list(run)), longest_run) for kind, run in runs)


PLAIN_VIEWS = {
    "word": lambda word: word,
    "lower": str.lower,
    "shape": lambda word: plain_shape(word, 1),
    "pattern": lambda word: plain_shape(word, 4),
    "prefix2": lambda word: word.lower()[:2],
    "suffix3": lambda word: word.lower()[-3:],
    "column2": lambda word: word[::-1],
}
terms = st.tuples(st.sampled_from(list(PLAIN_VIEWS)), st.integers(-3, 3))
words = st.text("aAé犬İ1-", max_size=7) | st.just("long" * 200)


def columns_and_bounds(sentences):
    """Return the words, with each word backwards as a second column, and the sentences' bounds."""
    tokens = [word for sentence in sentences for word in sentence]
    columns = [Strings.of(tokens), Strings.of([word[::-1] for word in tokens])]
    return columns, bounds_of([len(sentence) for sentence in sentences])


@given(
    st.lists(st.lists(terms, min_size=1, max_size=4), min_size=1, max_size=4),
    st.lists(st.lists(words, max_size=6), max_size=4),
)
def test_templates_make_the_attributes_that_their_names_say(templates, sentences):
    def value(sentence, view, t):
        if 0 <= t < len(sentence):
            return PLAIN_VIEWS[view](sentence[t])
        return f"<start{t}>" if t < 0 else f"<end+{t - len(sentence) + 1}>"

    titles = ["|".join(f"{view}[{offset}]" for view, offset in terms) for terms in templates]
    expected = [
        title + "=" + "|".join(value(sentence, view, t + offset) for view, offset in terms)
        for sentence in sentences
        for t in range(len(sentence))
        for title, terms in zip(titles, templates, strict=True)
    ]
    vocabulary = Vocabulary()
    columns, bounds = columns_and_bounds(sentences)
    features = FeatureTemplates(titles, 2).features(columns, bounds, None, vocabulary.add)
    assert vocabulary.strings.take(features.attributes).tolist() == expected


@pytest.mark.parametrize("n_sentences", [3, 200])  # Many tokens are scored once for each word.
def test_scores_are_the_sums_of_the_attributes_weights(n_sentences):
    titles = [
        "bias",
        "word[0]",
        "lower[-2]",
        "shape[1]|suffix3[1]",
        "lower[-1]|lower[0]",
        "column2[1]",
    ]
    templates = FeatureTemplates(titles, 2)
    sentences, _ = entity_corpus(n_sentences)
    columns, bounds = columns_and_bounds(sentences)
    attributes = Vocabulary()
    features = templates.features(columns, bounds, None, attributes.add)

    table = np.random.default_rng(0).normal(size=(attributes.size, 2))
    weights = StateWeights(
        bounds=2 * np.arange(attributes.size + 1),
        labels=np.tile(np.int16([0, 1]), attributes.size),
        values=table.ravel(),
    )
    model = CRFModel(["A", "B"], attributes, weights, zero_transitions(2))
    expected = table[features.attributes.reshape(-1, len(titles))].sum(axis=1)
    no_words = TagDictionary(Vocabulary(), np.zeros(1, np.int32), Strings.of(["?"]))
    found = AttributeFinder(templates, no_words, attributes.strings).features(columns, bounds)
    assert_allclose(model.scores(found)[:, :2], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("lower[9]", "offset from -8 to 8"),
        ("upper[0]", "not a view"),
        ("column3[0]", "beyond the 2"),
    ],
)
def test_a_bad_template_is_refused(template, message):
    with pytest.raises(InputError, match=message):
        FeatureTemplates([template], 2)
