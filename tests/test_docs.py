"""The manual's examples give what it says that they give, and its links lead somewhere."""

import doctest
import io
import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import zengo
from tests.support.paths import ROOT
from zengo.corpus import registry

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
ARCHITECTURE = ROOT / "docs" / "architecture.md"
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def assert_examples_hold(page):
    """Run a page's plain Python blocks, and then its sessions as one doctest."""
    exec("\n".join(code_blocks(page, "python")), {})
    sessions = "\n".join(code_blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(sessions, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


def without_figures(text):
    """Hide the numbers, since times and last digits differ from one machine to the next."""
    return re.sub(r"\d[\d.,e-]*", "0", text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL], ids=lambda page: page.name
)
def test_a_pages_examples_hold(page, tmp_path):
    with chdir(tmp_path):
        assert_examples_hold(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub("```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            titles = re.findall("#+ (.+)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub("[^a-z0-9 -]", "", x).replace(" ", "-") for x in titles]


def test_every_path_in_the_architecture_exists():
    paths = set(re.findall(r"`([\w/]+(?:\.py|/))`", ARCHITECTURE.read_text("utf-8")))
    real_paths = [
        "/" + path.relative_to(ROOT).as_posix() + "/" * path.is_dir()
        for folder in ("src", "tests")
        for path in (ROOT / folder, *(ROOT / folder).rglob("*"))
    ]
    missing = {path for path in paths if not any(x.endswith(f"/{path}") for x in real_paths)}
    assert missing == {"corpus/formats/slashed.py"}


def test_the_format_in_the_architecture_works(tmp_path, monkeypatch, request):
    [source] = [block for block in code_blocks(ARCHITECTURE, "python") if "(Format)" in block]
    (tmp_path / "documented_format.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    entry = registry.FormatEntry("slashed", "documented_format:Slashed", writable=True)
    registry.FORMATS.insert(0, entry)
    request.addfinalizer(lambda: registry.FORMATS.remove(entry))

    (tmp_path / "corpus").write_text("Anna/NOUN sleeps/VERB\n")
    assert zengo.read(tmp_path / "corpus") == [zengo.Sentence(["Anna", "sleeps"], ["NOUN", "VERB"])]
    zengo.convert(tmp_path / "corpus", tmp_path / "copy", "slashed")
    assert (tmp_path / "copy").read_text() == "Anna/NOUN sleeps/VERB\n"
    with pytest.raises(zengo.InputError):
        zengo.convert([{"tokens": ["New York"], "labels": ["NOUN"]}], tmp_path / "lost", "slashed")


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """Run the tutorial's commands. Give their folder, and what each should print and did."""
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    outputs = []
    for step in re.split(r"^\$ ", "".join(code_blocks(TUTORIAL, "console")), flags=re.MULTILINE)[
        1:
    ]:
        command, expected = step.split("\n", 1)
        printed = subprocess.check_output(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stderr=subprocess.STDOUT,
            text=True,
        )
        outputs.append((expected, re.sub(".*compiling kernels.*\n", "", printed)))
    return folder, outputs


def test_the_tutorial_prints_what_it_shows(tutorial):
    folder, outputs = tutorial
    checker = doctest.OutputChecker()
    for expected, printed in outputs:
        assert checker.check_output(without_figures(expected), without_figures(printed), FLAGS)
    with chdir(folder):
        assert_examples_hold(TUTORIAL)


def test_the_tutorials_service_answers_and_refuses(tutorial):
    folder, _ = tutorial
    [source] = code_blocks(TUTORIAL, "python")
    (folder / "service.py").write_text(source)
    with chdir(folder):
        app = runpy.run_path("service.py")["app"]

    def post(body):
        statuses = []
        request = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        [answer] = app(request, lambda status, headers: statuses.append(status))
        return statuses[0], json.loads(answer)

    status, [record] = post(b'["250 g chopped spinach"]')
    assert status == "200 OK"
    assert [span["text"] for span in record["spans"]] == ["250", "g", "spinach"]
    for bad_body in (b"no JSON", b"7", b'"one text"', b"[7]", b"null"):
        assert post(bad_body)[0] == "400 Bad Request"


def test_the_lattice_example_converges_to_rounding(tmp_path):
    command = [sys.executable, ROOT / "examples" / "niwa.py", tmp_path]
    environment = {"MPLBACKEND": "agg"}
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    errors = [float(error) for error in re.findall(r"\de-\d+", output)]
    assert len(errors) == 18
    assert max(errors) < 1e-14
    assert len(list(tmp_path.glob("*.png"))) == 2
