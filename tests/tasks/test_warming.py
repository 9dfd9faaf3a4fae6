"""After `zengo warm`, nothing that users do has a kernel left to compile."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.commands import outcome, write_files
from tests.support.miniature import write_dictionary
from tests.support.synthetic import CONLLU, column_text, entity_corpus

COMMANDS = [
    "check train.txt",
    "train train.txt --dev test.txt -o crf",
    "train train.txt --dev test.txt --model hmm -o hmm",
    "train train.txt --template template --max-iterations 3 -o template.zengo",
    "train train.txt --model bilstm --epochs 1 --hidden 4 -o bilstm",
    "train features --algorithm ap -o features.zengo",
    "tag features.zengo features --jsonl",
    "tag crf test.txt",
    "tag crf tree.conllu",
    "tag crf raw.txt --top 3 --count PER",
    "tag bilstm raw.txt",
    "tag crf raw.txt --documents",
    "train words.txt --model segmenter --words ja.txt --dev words.txt -o segmenter",
    "tag segmenter ja.txt",
    "eval hmm test.txt --report report.html",
    "count template.zengo test.txt",
    "analyze ja.txt",
    "analyze ja.txt -O chasen",
    "analyze ja.txt -d unidic-lite --nbest 2",
    "analyze ja.txt -d dictionary --probabilities --normalize",
    "compile dictionary -o compiled",
    "train gold.txt --model morph -d dictionary --objective f1 -o trained",
]
#: It saves the signatures that each kernel has after `warm`, and those after the commands.
PROGRAM = """
import importlib, json, pkgutil, sys
import zengo
from zengo.base.kernel_cache import KernelCache
from zengo.cli.commands import run_command

def signatures():
    kernels = {}
    for module in pkgutil.walk_packages(zengo.__path__, "zengo."):
        if module.name.endswith("__main__") or "gpu" in module.name or "triton" in module.name:
            continue
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(getattr(value, "_cache", None), KernelCache):
                name = f"{value.__module__}.{value.__name__}"
                kernels[name] = [str(signature) for signature in value.signatures]
    return kernels

zengo.warm()
warmed = signatures()
for line in sys.argv[1:]:
    run_command(line.split())
with open("signatures.json", "w") as file:
    json.dump([warmed, signatures()], file)
"""


def test_every_kernel_is_compiled_for_every_command(tmp_path):
    files = {
        "train.txt": column_text(*entity_corpus(400)),
        "test.txt": column_text(*entity_corpus(30, seed=1)),
        "template": "U0:%x[0,0]\nB\nB1:%x[0,0]\n",
        "features": "A\tw=a\tn:2\nB\tw=b\tp=x\n\n" * 5,
        "tree.conllu": CONLLU,
        "raw.txt": "Anna lives in Oslo.\n",
        "words.txt": "にわ に は 二 羽 の 鶏 が いる 。\n犬 が いる 。\n" * 3,
        "ja.txt": "にわには二羽の鶏がいる\n",
        "gold.txt": "犬\t名詞,一般,*,*,*,*,犬,イヌ,イヌ\nと\t助詞,格助詞,*,*,*,*,と,ト,ト\nEOS\n",
    }
    write_files(tmp_path, files)
    write_dictionary(tmp_path / "dictionary")
    line = [sys.executable, "-c", PROGRAM, *COMMANDS]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    warmed, used = json.loads((tmp_path / "signatures.json").read_text())
    assert len(warmed) > 50
    assert [name for name, signatures in warmed.items() if not signatures] == []
    assert used == warmed


def test_warming_fails_if_nothing_can_be_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    status, _, errors = outcome(tmp_path, "warm")
    assert status == 1
    assert f"cannot be kept in {Path(os.devnull)}" in errors.splitlines()[-1]
