"""Running the command line as users do, and writing files for it."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import NamedTuple

#: A command that runs this long is taken to hang.
_TIME_LIMIT_SECONDS = 120


class Outcome(NamedTuple):
    """How a command ended, and what it wrote to standard output and to standard error."""

    status: int
    output: str
    errors: str


def outcome(folder, line, stdin="", python=()):
    """Run a command line in a folder. `python` has any options for the interpreter."""
    done = subprocess.run(
        [sys.executable, *python, "-m", "zengo", *shlex.split(line)],
        cwd=folder,
        input=stdin.encode(),
        capture_output=True,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


def command(folder, line, stdin="", status=0, python=()):
    """Run a command line, check its exit status, and return its standard output.

    Its standard error is returned instead if it is to fail, or if the interpreter has options,
    since `-X importtime` and the like write there.
    """
    result = outcome(folder, line, stdin, python)
    assert result.status == status, result.errors
    return result.errors if status or python else result.output


def in_shell(folder, line, **settings):
    """Run a command line that has redirections. Return its status and its `last_words`."""
    done = subprocess.run(
        f"{shlex.quote(sys.executable)} -m zengo {line}",
        shell=True,
        cwd=folder,
        capture_output=True,
        text=True,
        **settings,
    )
    return done.returncode, last_words(done.stderr)


@contextmanager
def running(folder, line, **environment):
    """Give a command's process, with pipes of text. It is killed if it takes too long."""

    def heed_interrupts():  # A shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, "-m", "zengo", *shlex.split(line)],
        cwd=folder,
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=heed_interrupts,
    ) as process:
        watchdog = threading.Timer(_TIME_LIMIT_SECONDS, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def last_words(errors):
    """Return the lines of a standard error, without the notice that a first run gives."""
    return [line for line in errors.splitlines() if "compiling kernels" not in line]


def scores(folder, arguments):
    """Return the scores that `zengo eval` gives with these arguments."""
    return json.loads(command(folder, f"eval {arguments} --json"))


def found_spans(output):
    """Return the text and the label of each span, for each line that `zengo tag` wrote."""
    spans_by_line = []
    for record in map(json.loads, output.splitlines()):
        spans = record.get("predicted_spans", record.get("spans"))
        spans_by_line.append([(span["text"], span["label"]) for span in spans])
    return spans_by_line


def file_contents(folder):
    """Return the bytes of each file in a folder and below it, by its path."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_files(folder, files):
    """Write files by their names, and return the folder.

    Each content is text, bytes, or a list of records to write as JSON Lines.
    """
    for name, content in files.items():
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
