"""Opening compiled dictionaries."""

import pytest

import zengo
from tests.support.mecab import build_with_mecab, random_texts
from tests.support.miniature import write_dictionary_for_mecab


def test_a_dictionary_that_mecab_compiled_in_euc_jp(tiny, tmp_path):
    folder = write_dictionary_for_mecab(tmp_path / "euc")
    build_with_mecab(f"mecab-dict-index -d {folder} -o {folder} -f euc-jp -t euc-jp")
    analyzer = zengo.Analyzer(folder)
    assert analyzer.dictionary.folder == folder  # Its compiled files were read, not its sources.
    texts = random_texts(100, ["にわ", "とり", "に", "犬", "鶏", "ab"])
    assert analyzer.analyze(texts) == zengo.Analyzer(tiny).analyze(texts)


@pytest.mark.parametrize("name", ["sys.dic", "unk.dic", "matrix.bin", "char.bin"])
def test_cut_or_foreign_binary_files_are_refused(name, tiny, tmp_path):
    zengo.Analyzer(tiny).save(tmp_path / "compiled")
    path = tmp_path / "compiled" / name
    for data in (path.read_bytes()[:-2], b"", b"<html>" * 100):
        path.write_bytes(data)
        with pytest.raises(zengo.InputError, match=name):
            zengo.Analyzer(tmp_path / "compiled")
