"""The kernel cache never gives old code, and no state of its folder stops a program."""

import os
import resource
import subprocess
import sys

import pytest

from tests.support.commands import write_files

PACKAGE = {
    "toy/__init__.py": "",
    "toy/constants.py": "import numpy\nA = 1\nB = 10\nC = 100\nD = 1000\nTABLE = numpy.zeros(1)\n",
    "toy/pairs.py": "import typing\nPair = typing.NamedTuple('Pair', [('x', int), ('y', int)])\n",
    "toy/helpers.py": """
from toy.constants import B, D
from zengo.base.jit import helper

@helper
def inner(default=D):
    return B + default + 0
""",
    "toy/kernels.py": """
from toy import constants
from toy.constants import TABLE, A
from toy.helpers import inner
from zengo.base.jit import kernel

@kernel
def total(pair):
    return A + inner() + constants.C + TABLE[0] + pair.x
""",
}
PROGRAM = """
from toy.kernels import total
from toy.pairs import Pair
print(int(total(Pair(0, 5))))
"""


def run(folder, program=PROGRAM, **settings):
    """Return the kernel's answer, whether it was compiled, and anything else that was said."""
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache", "PYTHONDONTWRITEBYTECODE": "1"}
    line = [sys.executable, "-c", program]
    done = subprocess.run(
        line, cwd=folder, env=environment, capture_output=True, text=True, check=True, **settings
    )
    others = [x for x in done.stderr.splitlines() if "compiling kernels" not in x]
    return int(done.stdout), "compiling kernels" in done.stderr, others


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, PACKAGE)
    assert run(tmp_path) == (1111, True, [])
    return tmp_path


def test_a_change_in_another_file_is_compiled_in(folder):
    edits = [
        ("constants", "A = 1", "A = 2", 1112),
        ("constants", "B = 10", "B = 20", 1122),
        ("constants", "C = 100", "C = 200", 1222),
        ("constants", "D = 1000", "D = 2000", 2222),
        ("constants", "zeros", "ones", 2223),
        ("helpers", "+ 0", "+ 1", 2224),
        ("pairs", "('x', int), ('y', int)", "('y', int), ('x', int)", 2229),
    ]
    for name, old, new, expected in edits:
        path = folder / "toy" / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        assert run(folder) == (expected, True, []), new
    assert run(folder) == (2229, False, [])


def test_a_damaged_entry_is_compiled_again(folder):
    [entry] = folder.glob("cache/*/*")
    whole = entry.read_bytes()
    middle = len(whole) // 4
    for damaged in (b"", whole[:middle] + bytes(64) + whole[middle + 64 :]):
        entry.write_bytes(damaged)
        assert run(folder) == (1111, True, [])
    assert run(folder) == (1111, False, [])


def test_a_cache_that_cannot_be_written_is_still_read(folder):
    # Permissions do not bind root, so every way of making a file is refused instead.
    read_only = """
import errno, os, sys

def refuse_writing(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event == "os.mkdir":
        raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse_writing)
"""
    assert run(folder, read_only + PROGRAM) == (1111, False, [])


def test_a_full_disk_costs_one_line(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write_files(tmp_path, PACKAGE)
    answer, _, [line] = run(tmp_path, preexec_fn=limit_files)
    assert answer == 1111
    assert "cannot be kept" in line
    assert not list(tmp_path.glob("cache/*/*"))
