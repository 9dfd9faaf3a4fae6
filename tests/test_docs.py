"""The manual's Python examples, and the example scripts, run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import zengo

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(BLOCK.findall(text)), page, "exec"), {})
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)", BLOCK.sub("", text)):
        assert (page.parent / target).exists()
        if anchor:
            titles = re.findall("#+ (.+)", (page.parent / target).read_text("utf-8").lower())
            assert anchor in [title.replace(" ", "-").replace("'", "") for title in titles]


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in zengo.__all__ if not re.search(rf"[`.]{name}\b", text)] == []


def test_the_lattice_example_converges_to_rounding(tmp_path):
    command = [sys.executable, ROOT / "examples" / "niwa.py", tmp_path]
    environment = {"MPLBACKEND": "agg"}
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    errors = [float(error) for error in re.findall(r"\de-\d+", output)]
    assert len(errors) == 18
    assert max(errors) < 1e-14
    assert len(list(tmp_path.glob("*.png"))) == 2
