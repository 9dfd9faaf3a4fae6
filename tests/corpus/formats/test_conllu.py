"""CoNLL-U and CoNLL-U Plus."""

import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import command, write_files
from tests.support.corpus_layouts import CLEAN, laid_out, pairs
from tests.support.synthetic import CONLLU
from zengo import InputError, Sentence

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_tagging_keeps_the_other_keys_of_misc(tmp_path):
    text = (CASES / "misc.conllu").read_text()
    command(tmp_path, f"train {CASES}/misc.conllu --column misc:name -o model")
    assert command(tmp_path, "tag model", text.replace("=B-LOC", "=O")) == text


@pytest.mark.parametrize("name", ["data.conllu", "data.txt"])
def test_words_are_read_without_multiword_tokens(reading, name):
    offsets = [(0, 2), (2, 5), (6, 11)]
    expected = [
        Sentence(["Do", "n't", "go on"], ["AUX", "PART", "VERB"], [], "Don't go on", offsets),
        Sentence(["#"], ["SYM"], [], "#", [(0, 1)]),
    ]
    assert reading(CONLLU, name) == expected
    assert reading(CONLLU.replace("\n\n", "\n").replace("\n", "\r\n"), name) == expected
    assert reading(CONLLU, name, column="XPOS")[0].labels == ["VBP", "RB", "VB"]


def test_misc_with_rare_bare_or_missing_labels(tmp_path):
    def row(misc):
        return f"1\ta\t_\tX\t_\t_\t_\t_\t_\t{misc}\n\n"

    files = {
        "rare": row("_") * 4000 + row("NE=B-X"),
        "bare": row("B-X|SpaceAfter=No"),
        "none": row("NE=O") * 40_000,
    }
    write_files(tmp_path, files)
    assert zengo.read(tmp_path / "rare", column="misc:NE")[-1].labels == ["B-X"]
    assert zengo.read(tmp_path / "bare", column="misc")[0].labels == ["B-X"]
    with pytest.raises(InputError, match="misc:EN column is empty"):
        zengo.read(tmp_path / "none", column="misc:EN", labelled=True)


def test_conllu_plus_and_misc(tmp_path):
    names = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS ORG:NE\n"
    plus = laid_out("{n}\t{w}\t_\tT{z}\t_\t_\t_\t_\t_\t{y}", top=names).replace("\tO\n", "\t*\n")
    misc = laid_out("{n}\t{w}\t_\tT{z}\t_\t_\t_\t_\t_\tSpaceAfter=No NE={y}").replace(" NE=O", "")
    write_files(tmp_path, {"plus": plus, "misc": misc, "short.conllu": laid_out("{z}\t{w}\t{y}")})
    assert pairs(zengo.read(tmp_path / "plus")) == CLEAN
    assert pairs(zengo.read(tmp_path / "misc", column="misc:ne")) == CLEAN
    assert pairs(zengo.read(tmp_path / "short.conllu")) == CLEAN
    for name, options in (("plus", {"column": "upos"}), ("misc", {})):
        assert zengo.read(tmp_path / name, **options)[0].labels[:2] == ["T0", "T1"]
