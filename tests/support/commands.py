"""Running the command line as users do, and writing files for it."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager


def outcome(folder, line, stdin="", python=()):
    """Return the exit status, the standard output and the standard error."""
    done = subprocess.run(
        [sys.executable, *python, "-m", "zengo", *shlex.split(line)],
        cwd=folder,
        input=stdin.encode(),
        capture_output=True,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def command(folder, line, stdin="", status=0, python=()):
    """Return the standard output, or the standard error of a command that is to fail."""
    found, output, errors = outcome(folder, line, stdin, python)
    assert found == status, errors
    return errors if status or python else output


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
        watchdog = threading.Timer(120, process.kill)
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
    return json.loads(command(folder, f"eval {arguments} --json"))


def found_spans(output):
    """Return the text and the label of each span, for each line that `zengo tag` wrote."""
    records = map(json.loads, output.splitlines())
    return [
        [(x["text"], x["label"]) for x in y.get("predicted_spans", y.get("spans"))] for y in records
    ]


def write_files(folder, files):
    """Each content is text, bytes, or a list of records to write as JSON Lines."""
    for name, content in files.items():
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
