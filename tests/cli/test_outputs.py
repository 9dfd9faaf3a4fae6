"""No command destroys a user's file, and each output is written whole or not at all."""

import errno
import os
import resource
import signal

import pytest

import zengo
from tests.support.commands import command, file_contents, in_shell, running, write_files
from tests.support.miniature import write_dictionary
from tests.support.synthetic import column_text, entity_corpus

CORPUS = column_text(*entity_corpus(30))


@pytest.fixture(scope="module")
def model():
    return zengo.Tagger(max_iterations=5).fit(*entity_corpus(30))


@pytest.fixture
def folder(tmp_path, model):
    files = {
        **dict.fromkeys(["corpus/a.txt", "corpus/b.txt", "a.txt", "test.txt"], CORPUS),
        "features": "A\tw=a\tp=x\nB\tw=b\tp=x\n\n",
        "v.txt": "Anna 1 0\nOslo 0 1\n",
        "words": "Anna\nOslo\n",
        "old.jsonl": [{"tokens": ["a"]}],
        "net.checkpoint": "notes",
        "index.html": "<!doctype html>\n<p>Mine",
        "package.json": '{"name": "mine"}',
        "script.py": "import os\nimport sys\n\nprint(os.name)\n",
    }
    write_files(tmp_path, files)
    model.save(tmp_path / "m")
    model.save(tmp_path / "other.zengo")
    (tmp_path / "link").symlink_to("a.txt")
    return tmp_path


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
        ("tag m a.txt >> m", "also the output"),
    ],
)
def test_a_command_refuses_to_destroy_a_file(folder, line, cause):
    before = file_contents(folder)
    status, [message] = in_shell(folder, line)
    assert status == 1
    assert cause in message
    assert file_contents(folder) == before


def test_an_output_replaces_its_own_kind_or_an_empty_file(folder):
    (folder / "empty").touch()
    old = (folder / "other.zengo").read_bytes()
    (folder / "auto").write_bytes(old)  # The name is also the default of --tokens.
    for name in ("other.zengo", "empty", "auto"):
        command(folder, f"train a.txt -o {name}")
        assert (folder / name).read_bytes() not in (old, b"")
    for kind in ("columns", "conllu", "jsonl", "label-studio"):
        for _ in range(2):
            zengo.convert(folder / "a.txt", folder / kind, kind)
    for gold in ("a.txt", "test.txt"):
        command(folder, f"eval m {gold} --report report.html")
        assert f"m on {gold}" in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("name", "cause"), [("a.txt", "overwrite an input"), ("test.txt", "no zengo report")]
)
def test_a_report_from_python_spares_other_files_too(folder, model, name, cause):
    with pytest.raises(zengo.InputError, match=cause):
        model.evaluate(folder / "a.txt", report=folder / name)
    assert (folder / name).read_text() == CORPUS


@pytest.mark.parametrize("name", ["dicrc", "unk.dic"])
def test_an_edited_dictionary_is_not_replaced(tmp_path, name):
    write_dictionary(tmp_path / "sources")
    command(tmp_path, "compile sources -o compiled")
    command(tmp_path, "compile sources -o compiled")
    assert "overwrite an input" in command(tmp_path, "compile compiled -o compiled", status=1)
    with (tmp_path / "compiled" / name).open("a") as file:
        file.write("; mine\n")
    before = file_contents(tmp_path)
    assert f"{name} has been edited" in command(tmp_path, "compile sources -o compiled", status=1)
    assert file_contents(tmp_path) == before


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
    before = file_contents(folder)
    status, said = in_shell(folder, line, preexec_fn=limit_files)
    assert status == 1
    assert said[-1].startswith(f"zengo: {output}: cannot write the")
    assert said[-1].endswith(os.strerror(errno.EFBIG))
    assert file_contents(folder) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_stopped_leaves_the_old_model(folder, ending):
    (folder / "big.txt").write_text(column_text(*entity_corpus(60_000)), encoding="utf-8")
    before = file_contents(folder)
    with running(folder, "train big.txt --dev big.txt -o m") as process:
        next(line for line in process.stderr if line.startswith("fit 1"))
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() in (-ending, 128 + ending)
    assert file_contents(folder) == before
