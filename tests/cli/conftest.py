"""The files that these tests work on."""

import pytest

from tests.support.workspace import write_workspace


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return write_workspace(tmp_path_factory.mktemp("workspace"))
