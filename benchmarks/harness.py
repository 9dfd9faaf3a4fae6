"""Timing, and tables of ratios."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: Version 0.2.0, which some benchmarks run beside today's code.
EARLIER_COMMIT = "173a776"


def seconds(function, budget=2.0, most=5):
    """The median time of a call, after one to warm up. Quick calls are timed in bunches."""
    started = time.perf_counter()
    function()
    first = time.perf_counter() - started
    if first > 5 * budget:
        return first
    started = time.perf_counter()
    function()
    once = time.perf_counter() - started
    bunch = max(1, int(0.05 / once))
    times = []
    while len(times) < most and (not times or sum(times) * bunch < budget):
        started = time.perf_counter()
        for _ in range(bunch):
            function()
        times.append((time.perf_counter() - started) / bunch)
    return sorted(times)[len(times) // 2]


def in_new_process(script, *arguments):
    """The JSON that a script prints last. A process of its own keeps peak memory apart."""
    command = [sys.executable, script, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def sources_beside(commit):
    """Unpack a commit in the current folder. Return its `PYTHONPATH`, and that of today's code."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit, "src"])
    subprocess.run(["tar", "-x"], input=archive, check=True)
    sources = [os.path.abspath("src"), str(ROOT / "src")]
    # Pip compiles them too, when it installs them.
    subprocess.run([sys.executable, "-m", "compileall", "-q", *sources], check=True)
    return sources


def duration(value):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value * 1e6:.3g} µs"


def heading(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def versus(theirs, ours):
    return duration(theirs), duration(ours), f"{theirs / ours:.1f}x"
