"""What holds for both the tests and the examples in docstrings."""

from collections import Counter

import pytest

#: It has few tests, but takes so long that it would be left running alone at the end.
SLOWEST_FILE = "test_fuzz.py"


def pytest_collection_modifyitems(config, items):
    """Have parallel processes start on the longest files, so that they finish together."""
    if hasattr(config, "workerinput"):
        sizes = Counter(item.path for item in items)
        items.sort(key=lambda item: (item.path.name != SLOWEST_FILE, -sizes[item.path]))


@pytest.fixture(autouse=True)
def _empty_folder_for_examples(request):
    """Run each example in an empty folder, since some of them write files."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
