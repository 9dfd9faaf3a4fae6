"""A dicrc's settings, against MeCab."""

import pickle

import pytest

import zengo
from tests.support.commands import command
from tests.support.mecab import assert_as_mecab, mecab_tagger, written
from tests.support.miniature import FILES

TEXTS = ["にわとりと 犬", "abcdefghijkl鶏", ""]


def compile_with_settings(source, folder, settings):
    """Compile a dictionary, and then add lines in UTF-8 to a dicrc that declares EUC-JP."""
    zengo.Analyzer(source).save(folder)
    (folder / "dicrc").write_bytes((FILES["dicrc"].format(charset="euc-jp") + settings).encode())
    return folder


@pytest.mark.parametrize(
    "settings",
    [
        "max-grouping-size = 3\n",
        "max-grouping-size = many\n",
        "node-format = N\nunk-format = U\nbos-format = B\neos-format = E\neon-format = S\n",
        "nbest = 3\nlattice-level = 2\ntheta = 9\noutput-format-type = dump\n",
        "unk-feature = 未知,語 \nunk-feature = later\n",
        "  unk-feature = indented\n",
        "output-format-type = x\nnode-format-x = %m、 \nunk-format-x = %m\t\neos-format-x = %pc\n",
        "output-format-type = x\nnode-format-x = \u3000%m \nunk-format-x = ?\nbos-format-x = %s\n",
    ],
)
def test_a_dicrc_acts_as_in_mecab(settings, tiny, tmp_path):
    folder = compile_with_settings(tiny, tmp_path / "compiled", settings)
    zengo.Analyzer(folder).save(tmp_path / "saved")
    tagger = mecab_tagger(folder)
    for analyzer in (zengo.Analyzer(folder), zengo.Analyzer(tmp_path / "saved")):
        assert_as_mecab(pickle.loads(pickle.dumps(analyzer)), tagger, TEXTS)
        for text in TEXTS:
            (tmp_path / "line.txt").write_text(text + "\n", encoding="utf-8")
            assert written(analyzer, tmp_path / "line.txt").rstrip() == tagger.parse(text)


@pytest.mark.parametrize("settings", ["all-morphs = 1\n", ""], ids=["every word", "best words"])
def test_the_command_lists_the_n_best_and_ends_them_as_mecab_does(settings, tiny, tmp_path):
    formats = "node-format-x = %m\\s\nunk-format-x = %m?\neos-format-x = |\neon-format-x = %L\n"
    folder = compile_with_settings(tiny, tmp_path / "compiled", settings + formats)
    output = command(tmp_path, f"analyze -d {folder} -O x -N 2", "にわとり")
    assert output == mecab_tagger(folder, "-O x").nbest("にわとり", 2)
