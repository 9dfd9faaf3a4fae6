"""Networks beside other threads, in forked workers and on a busy machine."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import zengo
from tests.support.synthetic import entity_corpus

TRAIN = entity_corpus(60)
SMALL = {"hidden": 16, "embedding": 8, "epochs": 2, "n_jobs": 1}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="PyTorch has other threads elsewhere")

FORKING = """
import multiprocessing, sys
import zengo
from zengo.nn.runtime import threads

class OldRuntime:
    "Has nothing with which to end its workers."

def answers():
    loaded = zengo.load(sys.argv[1])
    loaded.n_jobs = 2
    trained = zengo.Tagger("bilstm", epochs=1, n_jobs=2).fit([["a", "b"]] * 64, [["x", "y"]] * 64)
    return loaded.predict([["Anna", "lives"]] * 500)[0], trained.labels

def in_a_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(answers).get(60)

zengo.load(sys.argv[1])
after_loading = in_a_child()
in_the_parent = answers()
assert after_loading == in_the_parent == in_a_child()
assert answers() == in_the_parent
threads._RUNTIME = OldRuntime()
threads._IS_LLVM = False
assert in_a_child() == in_the_parent
"""

CROWDED = """
import os, subprocess, sys, time
from pathlib import Path

os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
import torch, zengo

def threads():
    return set(Path("/proc/self/task").iterdir())

torch.set_num_threads(2)
others = threads()
torch.ones(1 << 20)
[worker] = threads() - others
states = []

def watch(_):
    torch.ones(1 << 20)
    time.sleep(0.0002)
    states.append((worker / "stat").read_text().rpartition(")")[2].split()[0])
    if states[-20:].count("S") > 15:
        sys.exit(0)

with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
    try:
        tagger = zengo.Tagger("window", epochs=1000)
        tagger.fit([["a", "b"]] * 32, [["x", "y"]] * 32, progress=watch)
    finally:
        busy.kill()
sys.exit("the idle worker kept spinning")
"""


def run(script, *arguments):
    """Run a script in a new process, in which OpenMP has its default settings."""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    line = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(line, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_models_trained_side_by_side_equal_those_trained_alone():
    texts = [" ".join(tokens) for tokens in TRAIN[0]]
    fits = [
        lambda: zengo.Tagger("bilstm", seed=1, **SMALL).fit(*TRAIN),
        lambda: zengo.Tagger("bigru", seed=2, **SMALL).fit(*TRAIN),
        lambda: zengo.LanguageModel(**SMALL).fit(texts),
        lambda: zengo.Translator(**SMALL).fit(texts, texts),
    ]
    alone = [pickle.dumps(fit()) for fit in fits]
    torch.manual_seed(0)
    drawn = []
    with ThreadPoolExecutor(len(fits)) as pool:
        futures = [pool.submit(fit) for fit in fits]
        while not all(future.done() for future in futures):
            drawn.append(torch.rand(1).item())
    assert [pickle.dumps(future.result()) for future in futures] == alone
    torch.manual_seed(0)
    assert drawn == [torch.rand(1).item() for _ in drawn]


def test_a_threads_own_number_of_threads_stays():
    def meanwhile(_):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(predict_on_its_own_count).result() == default + 2

    def predict_on_its_own_count():
        torch.get_num_threads()  # PyTorch would otherwise take its first count later.
        torch.set_num_threads(default + 2)
        trained.predict(TRAIN[0][:1])
        return torch.get_num_threads()

    default = torch.get_num_threads()
    trained = zengo.Tagger("window", **SMALL).fit(*TRAIN)
    try:
        zengo.Tagger("window", **SMALL).fit(*TRAIN, progress=meanwhile)
    finally:
        torch.set_num_threads(default)


def test_one_calls_number_of_threads_does_not_reach_another_thread():
    default = torch.get_num_threads()
    seen = set()

    def fit_with_the_default_number():
        tagger = zengo.Tagger("window", **SMALL | {"n_jobs": None})
        tagger.fit(*TRAIN, progress=lambda _: seen.add(torch.get_num_threads()))

    def meanwhile(_):
        if not seen:
            other = threading.Thread(target=fit_with_the_default_number)
            other.start()
            other.join()
        assert torch.get_num_threads() == default + 1

    zengo.Tagger("window", **SMALL | {"n_jobs": default + 1}).fit(*TRAIN, progress=meanwhile)
    assert seen == {default}
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == default


@on_linux
def test_a_forked_worker_tags_and_trains_whatever_its_parent_has_done(tmp_path):
    zengo.Tagger("bilstm", epochs=1, n_jobs=1).fit(*TRAIN).save(tmp_path / "model")
    run(FORKING, tmp_path / "model")


@on_linux
def test_idle_threads_sleep_beside_a_busy_process():
    if len(os.sched_getaffinity(0)) < 2 or not os.path.exists("/proc/self/schedstat"):
        pytest.skip("it needs two cores, and a kernel that says how long threads wait")
    run(CROWDED)
