"""Ten times the input, and Dask's workers beside threads.

python benchmarks/scale.py

The large corpus is CoNLL-2000 ten times, with the rare words of each copy spelt differently, so
that the features grow too.
"""

import json
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from harness import duration, heading, in_new_process, row
from workloads import load

import zengo

ITERATIONS = 30


def write_corpus(path, copies):
    sentences = load("conll2000", "train")
    counts = Counter(word for rows in sentences for word, _, _ in rows)
    with open(path, "w", encoding="utf-8") as file:
        for mark in "abcdefghij"[:copies]:
            for rows in sentences:
                file.writelines(f"{mark * (counts[w] < 3)}{w} {p} {y}\n" for w, p, y in rows)
                file.write("\n")


def fit(path, client=None, watch=lambda: 0):
    started = time.perf_counter()
    stamps = []
    zengo.Tagger(max_iterations=ITERATIONS).fit(
        Path(path), client=client, progress=lambda _: stamps.append((time.perf_counter(), watch()))
    )
    step, traffic = np.median(np.diff(stamps, axis=0), axis=0)
    return {
        "whole": time.perf_counter() - started,
        "step": step,
        "traffic": traffic,
        "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def on_cluster(path):
    import psutil
    from distributed import Client, LocalCluster

    def loopback_bytes():
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        zengo.Tagger().fit([["a", "b"]] * 2, [["B-X", "O"]] * 2, client=client)
        return fit(path, client, loopback_bytes)


def main():
    heading("tokens", "on", "training", "an iteration", "peak MB", "MB sent an iteration")
    with tempfile.TemporaryDirectory() as folder:
        for copies, where in ((1, "threads"), (10, "threads"), (10, "workers")):
            write_corpus(path := Path(folder) / "train.txt", copies)
            run = in_new_process(__file__, where, path)
            times = duration(run["whole"]), duration(run["step"])
            sizes = f"{run['peak']:.0f}", f"{run['traffic'] / 1e6:.0f}"
            row(f"{211_727 * copies:,}", f"two {where}", *times, *sizes)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps({"threads": fit, "workers": on_cluster}[sys.argv[1]](sys.argv[2])))
    else:
        main()
