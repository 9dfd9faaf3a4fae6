"""Named entities in KNP's files."""

import pytest

import zengo
from tests.support.annotated_texts import spans_in
from tests.support.commands import write_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_knp_keeps_every_entity_at_its_own_characters(tmp_path):
    rest = "_ _ 名詞 6 地名 4 * 0 * 0 NIL"
    text = f"+ 1D <NE:LOCATION:米>\n訪米 {rest}\n+ -1D\n山田 {rest} <NE:PERSON:single>\nEOS\n"
    write_files(tmp_path, {"f.knp": text})
    [sentence] = zengo.read(tmp_path / "f.knp", column="ne")
    assert (sentence.tokens, sentence.labels) == (
        ["訪", "米", "山田"],
        ["O", "B-LOCATION", "B-PERSON"],
    )
    assert sentence.columns[1] == ["地名"] * 3


@pytest.mark.parametrize(("quoted", "note"), [("P\uff06G", ""), ("PG", " <NE:ORG:single>")])
def test_knp_finds_an_entity_that_is_quoted_in_another_spelling(quoted, note, tmp_path):
    text = f"+ -1D <NE:ORG:{quoted}>\nP&G _ _ 名詞 6 組織名 6 * 0 * 0 NIL{note}\nEOS\n"
    write_files(tmp_path, {"f.knp": text})
    assert spans_in(tmp_path / "f.knp", column="ne") == [("P&G", [(0, 3, "ORG")])]
