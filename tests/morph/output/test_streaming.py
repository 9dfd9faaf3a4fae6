"""`Analyzer.analyze_files`: where it reads, where it writes, and what it will not replace."""

import io
import pickle

import pytest

import zengo
from tests.support.commands import running
from tests.support.mecab import written
from zengo.base.strings import Strings
from zengo.morph.options import AnalysisOutputOptions


@pytest.fixture
def texts(tmp_path):
    """A folder of two files of text."""
    folder = tmp_path / "texts"
    folder.mkdir()
    (folder / "a.txt").write_text("犬と猫\n", encoding="utf-8")
    (folder / "b.txt").write_text("走る", encoding="utf-8")
    return folder


def test_each_line_is_answered_before_the_next_is_sent(tmp_path):
    with running(tmp_path, "analyze -Owakati") as process:
        for text, words in (("犬と猫", "犬 と 猫 "), ("走る", "走る ")):
            process.stdin.write(f"{text}\n")
            process.stdin.flush()
            assert process.stdout.readline() == words + "\n"


def test_every_kind_of_output_gets_the_same_text(analyzer, texts, tmp_path, capsys):
    expected = "犬 と 猫 \n走る \n"
    assert written(analyzer, [texts / "a.txt", texts / "b.txt"], output_format="wakati") == expected

    text_stream = io.StringIO()
    for output in (text_stream, tmp_path / "out.txt", None):
        analyzer.analyze_files(texts, output, output_format="wakati")
    assert text_stream.getvalue() == expected
    assert (tmp_path / "out.txt").read_text("utf-8") == expected
    assert capsys.readouterr().out == expected


def test_progress_follows_the_files(analyzer, texts):
    fractions = []
    written(analyzer, texts, progress=lambda stage, fraction: fractions.append(fraction))
    assert fractions == [0.5, 1.0, 1.0]


def test_neither_an_input_nor_any_other_file_is_replaced(analyzer, texts):
    with pytest.raises(zengo.InputError, match="overwrite an input"):
        analyzer.analyze_files(texts, texts / "a.txt")
    with pytest.raises(zengo.InputError, match="will not be replaced"):
        analyzer.analyze_files(texts / "a.txt", texts / "b.txt")


def test_a_failure_names_the_input_and_leaves_no_output(analyzer, texts, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        analyzer.analyze_files([texts, tmp_path / "missing.txt"], tmp_path / "out.txt")
    assert list(tmp_path.iterdir()) == [texts]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nbest": 0}, "nbest must be a whole number"),
        ({"probabilities": True, "output_format": "wakati"}, "in the jsonl format"),
        ({"svg": True}, "draws one line"),
    ],
)
def test_options_that_cannot_be_met_are_refused(options, message, analyzer, texts):
    with pytest.raises(zengo.InputError, match=message):
        written(analyzer, [texts / "a.txt", texts / "b.txt"], **options)


@pytest.mark.parametrize("options", [{}, {"nbest": 2}, {"output_format": "dump"}])
def test_a_formatter_that_a_cluster_receives_writes_the_same(options, analyzer, texts):
    formatter = pickle.loads(pickle.dumps(analyzer._formatter(AnalysisOutputOptions(**options))))
    output = b"".join(formatter.format(Strings.of(["犬と猫"])))
    assert output.decode() == written(analyzer, texts / "a.txt", **options)
