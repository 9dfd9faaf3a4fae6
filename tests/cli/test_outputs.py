"""No command destroys a user's file, and each output is written whole or not at all."""

import errno
import json
import os
import resource
import shlex
import signal
import subprocess
import sys

import pytest

import zengo
from tests.support.commands import command, last_words, running, write_files
from tests.support.miniature import write_dictionary
from tests.support.synthetic import column_text, entity_corpus
from zengo.base.folders import write_folder

CORPUS = column_text(*entity_corpus(30))


@pytest.fixture(scope="module")
def model():
    return zengo.Tagger(max_iterations=5).fit(*entity_corpus(30))


@pytest.fixture
def folder(tmp_path, model):
    files = dict.fromkeys(["corpus/a.txt", "corpus/b.txt", "a.txt", "test.txt"], CORPUS)
    files |= {"v.txt": "Anna 1 0\nOslo 0 1\n", "index.html": "<!doctype html>\n<p>Mine"}
    files |= {"net.checkpoint": "notes", "features": "A\tw=a\tp=x\nB\tw=b\tp=x\n\n"}
    files |= {"package.json": '{"name": "mine"}', "old.jsonl": [{"tokens": ["a"]}]}
    files |= {"words": "Anna\nOslo\n", "script.py": "import os\nimport sys\n\nprint(os.name)\n"}
    write_files(tmp_path, files)
    model.save(tmp_path / "m")
    model.save(tmp_path / "other.zengo")
    (tmp_path / "link").symlink_to("a.txt")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_shell(folder, line, **settings):
    zengo_command = f"{shlex.quote(sys.executable)} -m zengo"
    done = subprocess.run(
        f"{zengo_command} {line}",
        shell=True,
        cwd=folder,
        capture_output=True,
        text=True,
        **settings,
    )
    return done.returncode, last_words(done.stderr)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train corpus -o corpus/a.txt", "overwrite an input"),
        ("train a.txt -o link", "overwrite an input"),
        ("train - -o a.txt < a.txt", "overwrite an input"),
        ("train a.txt --model bilstm --vectors v.txt -o v.txt", "overwrite an input"),
        ("train a.txt --tokens m -o m", "overwrite an input"),
        ("train a.txt -o test.txt", "no zengo model file"),
        ("train a.txt --model lm -o test.txt", "no zengo model file"),
        ("train features -o test.txt", "no zengo model file"),
        ("train features --crfsuite -o m", "no CRFsuite model file"),
        ("train a.txt --model bilstm -o net", "net.checkpoint: this is no zengo model file"),
        ("eval m corpus --report corpus/b.txt", "overwrite an input"),
        ("eval m a.txt --report other.zengo", "no zengo report"),
        ("eval m a.txt --report index.html", "no zengo report"),
        ("eval a.txt --predictions test.txt --report test.txt", "overwrite an input"),
        ("convert a.txt -o m --to jsonl", "no corpus as --to jsonl writes"),
        ("convert a.txt -o package.json --to jsonl", "no corpus as --to jsonl writes"),
        ("convert a.txt -o v.txt --to columns", "no corpus as --to columns writes"),
        ("convert a.txt -o words --to columns", "no corpus as --to columns writes"),
        ("convert a.txt -o script.py --to columns", "no corpus as --to columns writes"),
        ("convert a.txt -o /dev/stdout --to jsonl >> old.jsonl", "this is standard output"),
        ("train a.txt -o ''", "its name is empty"),
        ("eval m a.txt --report ''", "its name is empty"),
        ("convert a.txt -o - --to columns >> a.txt", "also the output"),
        ("tag m corpus >> corpus/b.txt", "also the output"),
        ("tag m < a.txt >> a.txt", "also the output"),
    ],
)
def test_a_command_refuses_to_destroy_a_file(folder, line, cause):
    before = contents(folder)
    status, [message] = in_shell(folder, line)
    assert status == 1
    assert cause in message
    assert contents(folder) == before


def test_an_output_replaces_its_own_kind_or_an_empty_file(folder):
    (folder / "empty").touch()
    old = (folder / "other.zengo").read_bytes()
    for name in ("other.zengo", "empty"):
        command(folder, f"train a.txt -o {name}")
        assert (folder / name).read_bytes() not in (old, b"")
    for kind in ("columns", "conllu", "jsonl", "label-studio"):
        for _ in range(2):
            zengo.convert(folder / "a.txt", folder / kind, kind)
    for gold in ("a.txt", "test.txt"):
        command(folder, f"eval m {gold} --report report.html")
        assert f"m on {gold}" in (folder / "report.html").read_text()


def test_a_report_from_python_spares_other_files_too(folder, model):
    with pytest.raises(zengo.InputError, match="no zengo report"):
        model.evaluate(folder / "a.txt", report=folder / "a.txt")
    assert (folder / "a.txt").read_text() == CORPUS


@pytest.mark.parametrize("name", ["dicrc", "unk.dic"])
def test_an_edited_dictionary_is_not_replaced(tmp_path, name):
    write_dictionary(tmp_path / "sources")
    command(tmp_path, "compile sources -o compiled")
    command(tmp_path, "compile sources -o compiled")
    assert "overwrite an input" in command(tmp_path, "compile compiled -o compiled", status=1)
    with (tmp_path / "compiled" / name).open("a") as file:
        file.write("; mine\n")
    before = contents(tmp_path)
    assert f"{name} has been edited" in command(tmp_path, "compile sources -o compiled", status=1)
    assert contents(tmp_path) == before


def test_edits_show_in_a_folder_whose_listing_has_only_names(tmp_path):
    write_files(tmp_path, {"d/dicrc": "old", "d/.zengo-files": json.dumps(["dicrc"])})
    written = (tmp_path / "d/.zengo-files").stat().st_mtime
    os.utime(tmp_path / "d/dicrc", (written + 9, written + 9))
    with pytest.raises(OSError, match="edited"):
        write_folder(tmp_path / "d", [("dicrc", [b"new"])])
    os.utime(tmp_path / "d/dicrc", (written, written))
    write_folder(tmp_path / "d", [("dicrc", [b"new"])])
    assert (tmp_path / "d/dicrc").read_text() == "new"


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("train a.txt -o m", "m"),
        ("eval m a.txt --report report.html", "report.html"),
        ("convert a.txt -o a.jsonl --to jsonl", "a.jsonl"),
        ("compile sources -o compiled", "compiled"),
    ],
)
def test_a_full_disk_leaves_the_old_output(folder, line, output):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    write_dictionary(folder / "sources")
    command(folder, line)
    before = contents(folder)
    status, said = in_shell(folder, line, preexec_fn=limit_files)
    assert status == 1
    assert said[-1].startswith(f"zengo: {output}: cannot write the")
    assert said[-1].endswith(os.strerror(errno.EFBIG))
    assert contents(folder) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_stopped_leaves_the_old_model(folder, ending):
    (folder / "big.txt").write_text(column_text(*entity_corpus(60_000)), encoding="utf-8")
    before = contents(folder)
    with running(folder, "train big.txt --dev big.txt -o m") as process:
        next(line for line in process.stderr if line.startswith("fit 1"))
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() in (-ending, 128 + ending)
    assert contents(folder) == before


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP"])
def test_a_program_that_is_ended_while_it_writes_leaves_no_draft(tmp_path, ending):
    write_folder(tmp_path / "d", [("a", [b"old"])])
    before = contents(tmp_path)
    program = f"""
import signal
from zengo.base.folders import write_folder

def files():
    yield "a", [b"new"]
    signal.raise_signal(signal.{ending})

signal.signal(signal.{ending}, signal.SIG_DFL)
write_folder("d", files())
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert done.returncode == -getattr(signal, ending)
    assert contents(tmp_path) == before
    assert os.listdir(tmp_path) == ["d"]


def test_a_folder_comes_back_if_its_replacement_is_interrupted(tmp_path, monkeypatch):
    write_folder(tmp_path / "d", [("a", [b"old"])])
    before = contents(tmp_path)
    rename = os.rename

    def interrupted(source, target):
        if os.path.basename(source) == "new":
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "d", [("a", [b"new"])])
    assert contents(tmp_path) == before


def test_control_codes_from_a_file_are_shown_as_escapes(folder):
    label = "\x1b]0;title\x07"
    (folder / "odd.txt").write_text(f"a B-{label}\nb O\n\n" * 9)
    command(folder, "train odd.txt -o odd")
    for line in ("count odd a.txt --label PER", "inspect odd --label PER"):
        errors = command(folder, line, status=1)
        assert "\x1b" not in errors
        assert r"\x1b]0;title\x07" in errors
    with pytest.raises(zengo.InputError, match=r"\\x1b\]0;title\\x07"):
        zengo.load(folder / "odd").count(["a b"], "PER")


def test_json_output_has_no_infinity(folder):
    def refuse(constant):
        raise AssertionError(constant)

    output = command(folder, "tag m", '{"text": "Anna lives", "score": [NaN, 1e999, 0.5]}')
    assert json.loads(output, parse_constant=refuse)["score"] == [None, None, 0.5]
