import pytest

import zengo
from tests.support.miniature import write_dictionary


@pytest.fixture(scope="package")
def analyzer():
    """An analyser of IPADIC."""
    return zengo.Analyzer()


@pytest.fixture(scope="package")
def tiny(tmp_path_factory):
    """The folder of the miniature dictionary's sources."""
    return write_dictionary(tmp_path_factory.mktemp("morph") / "tiny")
