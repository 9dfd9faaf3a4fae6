"""Running the command line as users do, and writing files for it."""

import json
import shlex
import subprocess
import sys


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
