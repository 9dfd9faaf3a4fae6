"""The list of commands, their help, and how little each of them imports."""

import re
import shlex

import pytest

import zengo
from tests.support.commands import command
from zengo.cli.commands import COMMANDS, load_command, run_command


def imported_modules(folder, line):
    """Return Python's log of what a command imports, with whatever else the command says."""
    return command(folder, line, python=["-X", "importtime"])


def help_of(name, capsys):
    run_command([name, "--help"])
    return capsys.readouterr().out


def test_with_no_arguments_the_commands_are_listed(tmp_path):
    listing = command(tmp_path, "").partition("Commands:")[2]
    assert re.findall(r"(?m)^  ([a-z]+)  ", listing) == list(COMMANDS)
    assert command(tmp_path, "--version") == f"zengo {zengo.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_examples_that_it_can_parse(name, capsys):
    examples_section = re.search(r"Examples?:\n(.*?)\n\n", help_of(name, capsys), re.DOTALL)[1]
    for example in examples_section.splitlines():
        _, arguments = example.split(f"zengo {name}")
        load_command(name).make_context(name, shlex.split(arguments))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_of_each_option_is_in_sentences(name):
    for parameter in load_command(name).params:
        if parameter.param_type_name == "option":
            sentences, _, _ = parameter.help.partition("  [default")
            assert re.fullmatch(r"[A-Z].*\.", sentences), parameter.name


def test_the_list_of_commands_imports_no_library_of_numbers(tmp_path):
    assert not re.search("numpy|numba|sklearn", imported_modules(tmp_path, "--help"))


def test_tagging_imports_no_more_than_it_needs_and_compiles_once(workspace):
    command(workspace, "tag model test.txt")
    log = imported_modules(workspace, "tag model test.txt")
    assert "numba" in log
    assert not re.search(r"sklearn|torch|scipy\.linalg|compiling", log)
    assert not re.search(r"\brich\b|zengo\.morph|generation|kinds\.training_job|lbfgs", log)


def test_training_a_crf_imports_no_other_model(workspace):
    log = imported_modules(workspace, "train test.txt -o small")
    assert "numba" in log
    assert not re.search(r"sklearn|torch|zengo\.nn|morph\.analyzer", log)
