"""Results go to a stream or to a new file, and never destroy a file."""

import io

import pytest

import zengo
from tests.support.commands import file_contents, write_files
from zengo.corpus.io.destinations import opened_destination


def write_to(destination, inputs=()):
    with opened_destination(destination, list(inputs)) as stream:
        encoded = "太郎\n".encode()
        stream.write(encoded[:2])  # This ends inside a character.
        stream.write(encoded[2:])


def test_every_kind_of_destination_gets_the_same_text(tmp_path, capsys):
    binary = io.BytesIO()
    text = io.StringIO()
    (tmp_path / "empty").touch()
    with open(tmp_path / "opened", "w", encoding="ascii") as opened:
        for destination in (binary, text, opened, tmp_path / "new", tmp_path / "empty", None):
            write_to(destination)
    assert binary.getvalue().decode() == text.getvalue() == capsys.readouterr().out == "太郎\n"
    assert list(file_contents(tmp_path).values()) == [binary.getvalue()] * 3


@pytest.mark.parametrize(
    ("name", "cause"), [("corpus/a", "overwrite an input"), ("notes", "is not empty")]
)
def test_no_file_is_destroyed(tmp_path, name, cause):
    write_files(tmp_path, {"corpus/a": "", "notes": "mine"})
    before = file_contents(tmp_path)
    with pytest.raises(zengo.InputError, match=cause):
        write_to(tmp_path / name, [tmp_path / "corpus"])
    assert file_contents(tmp_path) == before


def test_an_open_file_that_is_also_an_input_is_refused(tmp_path):
    write_files(tmp_path, {"corpus": "mine"})
    with open(tmp_path / "corpus", "ab") as stream, pytest.raises(zengo.InputError, match="input"):
        write_to(stream, [tmp_path / "corpus"])
    assert (tmp_path / "corpus").read_text() == "mine"


def test_work_that_fails_leaves_no_file_and_keeps_its_own_error(tmp_path):
    def work():
        with opened_destination(tmp_path / "results", []) as stream:
            stream.write(b"half")
            (tmp_path / "missing").read_text()

    with pytest.raises(FileNotFoundError) as caught:
        work()
    assert caught.value.filename == str(tmp_path / "missing")
    assert file_contents(tmp_path) == {}
