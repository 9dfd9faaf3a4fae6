import numpy as np

from zengo.base.key_table import UNKNOWN, KeyTable


def test_keys_are_numbered_as_a_dict_numbers_them():
    rng = np.random.default_rng(0)
    # These all start at the same slot, and 0 is also what a free slot holds.
    pool = np.append(rng.integers(0, 2**63, 300), np.arange(300) << 32).astype(np.uint64)
    table = KeyTable()
    expected = {}
    for size in (0, 1, 5, 200, 1000):
        keys = rng.choice(pool[:500], size)
        numbers = [expected.setdefault(key, len(expected) + 1) for key in keys.tolist()]
        assert table.add(keys).tolist() == numbers
    assert table.keys.tolist() == list(expected)
    for each in (table, KeyTable(table.keys)):
        assert each.find(pool).tolist() == [expected.get(key, UNKNOWN) for key in pool.tolist()]
