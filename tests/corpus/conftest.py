"""Fixtures for the tests of corpora."""

import pytest

import zengo
from tests.support.corpus_layouts import LABELS, TOKENS


@pytest.fixture
def reading(tmp_path):
    def read_bytes(content, name="data.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return zengo.read(tmp_path / name, **options)

    return read_bytes


@pytest.fixture(scope="session")
def tagger():
    return zengo.Tagger().fit(TOKENS, LABELS)
