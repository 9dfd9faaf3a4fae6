"""Packed strings and their hash table, against Python's lists and dicts."""

from hypothesis import given
from hypothesis import strategies as st

from zengo.base.strings import ABSENT, Strings, Vocabulary, concatenate

# A small alphabet gives repeats. It has a NUL, a lone surrogate and characters of several bytes.
TEXTS = st.lists(st.text(st.sampled_from("ab\0é犬\ud800"), max_size=20), max_size=30)


@given(TEXTS, TEXTS)
def test_strings_come_back_as_they_were_given(first, second):
    assert Strings.of(first).tolist() == first
    assert concatenate([Strings.of(first), Strings.of(second)]).tolist() == first + second


@given(TEXTS, TEXTS)
def test_a_vocabulary_numbers_strings_in_order_of_first_appearance(added, asked):
    numbers = {text: number for number, text in enumerate(dict.fromkeys(added))}
    vocabulary = Vocabulary()
    assert vocabulary.add(Strings.of(added)).tolist() == [numbers[text] for text in added]
    found = vocabulary.find(Strings.of(asked + added)).tolist()
    assert found == [numbers.get(text, ABSENT) for text in asked + added]


def test_a_growing_vocabulary_keeps_its_numbers_and_keeps_colliding_strings_apart():
    # Among this many, some share the 32 bits of hash that the table stores.
    texts = [f"w{number}" for number in range(400_000)]
    vocabulary = Vocabulary(Strings.of(texts[:10]))
    assert vocabulary.add(Strings.of(texts * 2)).tolist() == list(range(len(texts))) * 2
    assert vocabulary.strings.tolist() == texts
