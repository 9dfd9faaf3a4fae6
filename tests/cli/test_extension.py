"""A new backend, option or format reaches the commands and their help by its registry alone."""

import subprocess
import sys

import pytest

from tests.support.commands import write_files

#: It registers a format, and a backend that has a new option. Then it is the command line.
PROGRAM = """
from zengo.corpus import registry

registry.FORMATS.insert(0, registry.FormatEntry("ledger", "__main__:Ledger", writable=True))

from dataclasses import dataclass

from zengo.base.checks import checked_count
from zengo.base.options import option
from zengo.cli import run
from zengo.corpus.formats.columns import Columns
from zengo.tasks.tagging import registry as backend_registry
from zengo.tasks.tagging.backends.hmm import HMMBackend
from zengo.tasks.tagging.backends.hmm.options import HMMOptions


class Ledger(Columns):
    name = "ledger"

    @classmethod
    def recognises(cls, head, options):
        return False


@dataclass(frozen=True)
class OracleOptions(HMMOptions):
    text_weight: float = 0.75
    tea_leaves: int = option(7, "How many leaves to read.", check=checked_count)
    almanac: str | None = option(None, "A file of omens.", is_path=True)


class OracleBackend(HMMBackend):
    title = "Oracles"
    model_names = ("oracle",)
    help = "It divines the labels."
    options_type = OracleOptions


backend_registry.BACKENDS.append("__main__:OracleBackend")
run()
"""


@pytest.fixture
def run(tmp_path):
    """A function that runs a command line, and returns all that it printed as one line."""
    write_files(tmp_path, {"program.py": PROGRAM, "corpus": "Ada B-PER\nsings O\n\n" * 5})

    def run(line, status=0):
        arguments = [sys.executable, "program.py", *line.split()]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run


def test_a_new_backend_and_its_options_are_in_the_help(run):
    text = run("train --help")
    assert "oracle It divines the labels." in text
    assert "Options for oracle: --tea-leaves N How many leaves to read. [default: 7]" in text
    assert "[default for hmm: 0.3; for oracle: 0.75]" in text


def test_a_new_option_is_parsed_checked_and_guarded(run):
    run("train corpus --model oracle --tea-leaves 3 -o model")
    assert "tea_leaves=3" in run("inspect model")
    assert "tea_leaves must be" in run("train corpus --model oracle --tea-leaves 0 -o m", status=1)
    assert "has no option tea_leaves" in run("train corpus --tea-leaves 3 -o m", status=1)
    overwriting = "train corpus --model oracle --almanac model -o model"
    assert "overwrite an input" in run(overwriting, status=1)


@pytest.mark.parametrize("name", ["check", "convert", "train", "tag", "count", "eval"])
def test_a_new_format_is_in_the_help_of_each_command_that_reads(run, name):
    assert "ledger" in run(f"{name} --help").partition("--format FORMAT")[2]


def test_a_new_format_can_be_read_and_written(run):
    assert "5 sentences" in run("check corpus --format ledger")
    assert "sings O" in run("convert corpus --to ledger -o -")
    assert "ledger" in run("convert --help").partition("--format FORMAT")[0]
