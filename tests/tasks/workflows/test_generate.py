"""`zengo.generate` writes what `zengo generate` prints."""

import io

import pytest

import zengo
from tests.support.commands import command, scores, write_files


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generators")
    files = {
        "lexicon": "cat K AE T\ntan T AE N\n",
        "text": "a cat sat\na dog ran\n" * 20,
        "words": "can\ntax\n",
        "prompts": "a\na cat\n",
    }
    write_files(folder, files)
    zengo.train(folder / "lexicon", folder / "g2p", model="g2p", tagger="crf")
    zengo.train(folder / "text", folder / "lm", model="lm", epochs=1, hidden=8, embedding=8)
    return folder


@pytest.mark.parametrize(
    ("model", "file", "flags", "keywords"),
    [
        ("g2p", "words", "", {}),
        ("g2p", "words", "-N 2", {"nbest": 2}),
        ("lm", "prompts", "--seed 3 --max-length 4", {"seed": 3, "max_length": 4}),
        ("lm", "prompts", "--surprisal", {"surprisal": True}),
    ],
)
def test_it_writes_what_the_command_prints(folder, model, file, flags, keywords):
    stream = io.StringIO()
    zengo.generate(folder / model, folder / file, stream, **keywords)
    assert stream.getvalue() == command(folder, f"generate {model} {file} {flags}")
    assert stream.getvalue().count("\n") == 2


def test_a_warning_names_the_line(folder, caplog):
    zengo.generate(folder / "g2p", folder / "words", io.StringIO())
    [warning] = caplog.messages
    assert "words, line 2, 'tax': the lexicon never has 'x'" in warning


@pytest.mark.parametrize(
    ("model", "keywords", "flag"),
    [
        ("g2p", {"beam": 2}, "--beam"),
        ("g2p", {"surprisal": True}, "--surprisal"),
        ("lm", {"beam": 2}, "--beam"),
        ("lm", {"nbest": 2, "temperature": 1}, "--temperature"),
        ("lm", {"surprisal": True, "max_length": 3}, "--max-length"),
        ("lm", {"surprisal": True, "nbest": 2}, "--surprisal"),
        ("lm", {"plots": "plots"}, "--plots"),
        ("lm", {"images": "images"}, "--images"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(folder, model, keywords, flag):
    with pytest.raises(zengo.InputError, match=f"^{flag} does not apply to this use of a {model}"):
        zengo.generate(folder / model, folder / "prompts", io.StringIO(), **keywords)


def test_a_generator_is_scored_on_files_too(folder):
    printed = scores(folder, "g2p lexicon")
    assert zengo.evaluate_model(folder / "g2p", folder / "lexicon") == printed
    assert printed["words"] == 2
