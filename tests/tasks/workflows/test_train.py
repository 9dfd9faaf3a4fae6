"""`zengo.train` does what `zengo train` does."""

import logging
import re

import pytest

import zengo
from tests.support.commands import file_contents, last_words, outcome, write_files
from tests.support.miniature import write_dictionary

FILES = {
    "entities": "Ada B-PER\nsings O\n\nmeet O\nBo B-PER\n\n" * 5,
    "features": "A\tw=a\tp=x\nB\tw=b\tp=x\n\n" * 3,
    "lexicon": "cat K AE T\ntan T AE N\n",
    "analyses": "犬\t名詞,一般,*,*,*,*,犬,イヌ,イヌ\nと\t助詞,格助詞,*,*,*,*,と,ト,ト\nEOS\n",
    "names": "Ada\n",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dictionary(tmp_path / "sources")
    return write_files(tmp_path, FILES)


def without_time(line):
    return re.sub(r"in [\d.]+ s$", "", line)


@pytest.mark.parametrize(
    ("corpus", "keywords", "class_name"),
    [
        ("entities", {"dev": "entities", "gazetteer": "names"}, "Tagger"),
        ("entities", {"model": "hmm", "unlabelled_text": "names", "text_weight": 0.5}, "Tagger"),
        ("features", {"algorithm": "ap", "dev": "features"}, "CRF"),
        ("lexicon", {"model": "g2p", "tagger": "crf", "format": "auto"}, "Pronouncer"),
        ("analyses", {"model": "morph", "dictionary": "sources"}, "Analyzer"),
    ],
)
def test_it_writes_the_same_model_and_logs_the_same_lines(
    folder, caplog, corpus, keywords, class_name
):
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in keywords.items())
    result = outcome(folder, f"train {corpus} -o model {flags}")
    assert result.status == 0, result.errors
    from_command = file_contents(folder)
    (folder / "model").rename(folder.parent / f"{folder.name}-model")

    with caplog.at_level(logging.INFO, "zengo"):
        model = zengo.train(corpus, "model", **keywords)
    assert type(model) is getattr(zengo, class_name)
    assert file_contents(folder) == from_command
    assert caplog.messages[-1].startswith("wrote model: ")
    printed = map(without_time, last_words(result.errors))
    assert set(map(without_time, caplog.messages)) <= set(printed)


@pytest.mark.parametrize(
    ("output", "keywords", "cause"),
    [
        ("entities", {}, "overwrite an input"),
        ("names", {"gazetteer": ["names"]}, "overwrite an input"),
        ("names", {"model": "hmm", "unlabelled_text": "names"}, "overwrite an input"),
        ("names", {"model": "seq2seq", "targets": "names"}, "overwrite an input"),
        ("sources", {"model": "morph", "dictionary": "sources"}, "overwrite an input"),
        ("names", {}, "no zengo model file"),
    ],
)
def test_it_destroys_no_file(folder, output, keywords, cause):
    before = file_contents(folder)
    with pytest.raises(zengo.InputError, match=cause):
        zengo.train("entities", output, **keywords)
    assert file_contents(folder) == before


@pytest.mark.parametrize("model", ["bilstm", "morph", "g2p"])
def test_only_some_models_train_on_a_cluster(folder, model):
    with pytest.raises(zengo.InputError, match="--cluster trains crf and hmm"):
        zengo.train("entities", "model", model=model, client=object())


def test_progress_is_reported_as_a_share(folder):
    shares = []
    zengo.train("entities", "model", progress=lambda stage, share_done: shares.append(share_done))
    assert shares
    assert all(0 <= share <= 1 for share in shares)


def test_sentences_are_not_taken_for_paths(folder):
    with pytest.raises(zengo.InputError, match="files must be a path or a list of paths"):
        zengo.train([["Ada", "sings"]], "model")


def test_a_column_may_be_named_auto(tmp_path):
    (tmp_path / "rows.csv").write_text("word,auto,tag\n" + "a,X,P\nb,Y,Q\n\n" * 5)
    tagger = zengo.train(tmp_path / "rows.csv", tmp_path / "m", column="auto")
    assert sorted(tagger.labels) == ["X", "Y"]


def test_a_model_in_its_dictionarys_folder_is_replaced_but_the_folders_files_are_not(tmp_path):
    dictionary = write_dictionary(tmp_path / "dictionary")
    (tmp_path / "words.txt").write_text("犬 B-PET\nと O\n\n" * 5, encoding="utf-8")
    for _ in range(2):
        zengo.train(tmp_path / "words.txt", dictionary / "m", dictionary=dictionary)
    with pytest.raises(zengo.InputError, match="will not be replaced"):
        zengo.train(tmp_path / "words.txt", dictionary / "words.csv", dictionary=dictionary)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"files": ""}, "name is empty"),
        ({"dev": ""}, "name is empty"),
        ({"model": "hmm", "unlabelled_text": ""}, "unlabelled_text is empty"),
        ({"column": ""}, "column is empty"),
        ({"output": "-"}, "cannot be written to standard output"),
    ],
)
def test_a_name_that_is_no_files_or_columns_is_refused(keywords, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("a X\nb Y\n\n" * 5)
    with pytest.raises(zengo.InputError, match=message):
        zengo.train(**{"files": "train.txt", "output": "m"} | keywords)
