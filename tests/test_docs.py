"""The manual's examples give what it says that they give, and its links lead somewhere."""

import doctest
import io
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import chdir, closing
from http.client import HTTPConnection
from pathlib import Path
from types import ModuleType

import pytest

import zengo
from tests.support.paths import ROOT
from zengo.corpus import registry

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
DEPLOYMENT = ROOT / "docs" / "services.md"
ARCHITECTURE = ROOT / "docs" / "architecture.md"
#: The other pages' examples need the tutorial's model, and have tests of their own.
SELF_CONTAINED_PAGES = [page for page in PAGES if page not in (TUTORIAL, DEPLOYMENT)]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def assert_examples_hold(page):
    """Run a page's plain Python blocks, and then its sessions as one doctest."""
    exec("\n".join(code_blocks(page, "python")), {"__name__": "__main__"})
    sessions = "\n".join(code_blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(sessions, {}, page.name, str(page), 0)
    # A real session is a module, so a function that goes to another process leaves its globals.
    session = ModuleType("session")
    test.globs = vars(session)
    sys.modules["session"] = session
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


def without_figures(text):
    """Hide the numbers, since times and last digits differ from one machine to the next."""
    return re.sub(r"\d[\d.,e-]*", "0", text)


@pytest.mark.parametrize("page", SELF_CONTAINED_PAGES, ids=lambda page: page.name)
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


def test_the_deployment_pages_examples_hold(tutorial):
    folder, _ = tutorial
    with chdir(folder):
        assert_examples_hold(DEPLOYMENT)


def dockerfile_arguments(instruction):
    [dockerfile] = code_blocks(DEPLOYMENT, "dockerfile")
    return re.findall(rf"^{instruction} (.+)", dockerfile, re.MULTILINE)


@pytest.fixture
def gunicorn(tutorial, tmp_path):
    """Run the Dockerfile's command among the files that it copies. Give the port and the log."""
    folder, _ = tutorial
    [source] = code_blocks(DEPLOYMENT, "python")
    (folder / "service.py").write_text(source)
    *files, _ = dockerfile_arguments("COPY")[-1].split()
    for name in files:
        shutil.copy(folder / name, tmp_path)

    [command] = map(json.loads, dockerfile_arguments("CMD"))
    log = tmp_path / "access.log"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command[command.index("--bind") + 1] = f"fd://{listener.fileno()}"
        command += ["--no-control-socket", f"--access-logfile={log}", "--access-logformat=%(p)s"]
        server = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=tmp_path, pass_fds=[listener.fileno()]
        )
        _, port = listener.getsockname()
    yield port, log
    server.terminate()
    server.wait()


def start_request(port, body):
    """Send all of a request but its last byte, which keeps a worker waiting."""
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
    connection.request("POST", "/spans", body[:-1], headers)
    return connection


def finish_request(connection, body):
    with closing(connection):
        connection.send(body[-1:])
        response = connection.getresponse()
        return response.status, response.read()


def test_two_forked_workers_answer_as_annotate_does(gunicorn, tutorial):
    port, log = gunicorn
    texts = ["250 g chopped spinach", "", "🍚 Serve with rice.\r\n\r\nAdd 2 cups of milk. " * 50]
    documents = zengo.load(tutorial[0] / "recipes.zengo").annotate(texts)
    expected = [[span._asdict() for span in document.spans] for document in documents]
    assert len(expected[0]) == 3

    body = json.dumps(texts).encode()
    # The second request is answered while the first holds a worker, so each has its own.
    for connection in reversed([start_request(port, body), start_request(port, body)]):
        status, answer = finish_request(connection, body)
        assert (status, json.loads(answer)) == (200, expected)

    for bad_body in (b"no JSON", b"7", b'"one text"', b"[7]", b"null", b'{"text": "rice"}'):
        status, _ = finish_request(start_request(port, bad_body), bad_body)
        assert status == 400
    assert len(set(log.read_text().split())) == 2


def test_the_lattice_example_converges_to_rounding(tmp_path):
    command = [sys.executable, ROOT / "examples" / "niwa.py", tmp_path]
    environment = {"MPLBACKEND": "agg"}
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    errors = [float(error) for error in re.findall(r"\de-\d+", output)]
    assert len(errors) == 18
    assert max(errors) < 1e-14
    assert len(list(tmp_path.glob("*.png"))) == 2
