"""The vocabulary that gives attribute names their ids."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from zengo.base.strings import Strings, Vocabulary


@given(st.lists(st.lists(st.text(max_size=30) | st.sampled_from(["", "\0", "a", "a\0"]))))
def test_a_vocabulary_numbers_as_a_dict_does(batches):
    vocabulary = Vocabulary()
    numbers = {}
    for batch in batches:
        strings = Strings.of(batch)
        assert vocabulary.find(strings).tolist() == [numbers.get(text, -1) for text in batch]
        expected = [numbers.setdefault(text, len(numbers)) for text in batch]
        assert vocabulary.add(strings).tolist() == expected
    assert vocabulary.strings.tolist() == list(numbers)


def test_a_large_vocabulary_keeps_colliding_strings_apart():
    # Among this many, some share the 32 bits of hash that the table stores.
    texts = [f"w{i}" for i in range(400_000)]
    assert (Vocabulary().add(Strings.of(texts * 2)) == np.tile(np.arange(400_000), 2)).all()
