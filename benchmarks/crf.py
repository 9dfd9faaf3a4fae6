"""`zengo.CRF` beside `sklearn_crfsuite.CRF`: fitting and predicting from Python features.

    python benchmarks/crf.py [conll2000] [spanish] [ewt] [CORPUS:SENTENCES] [--l2-only]

Both sides run with their default stopping rules. zengo's "to match" time leaves out only the
iterations after its objective came within a relative 1e-4 of CRFsuite's final one.
"""

import json
import resource
import sys
import time

import sklearn.base  # noqa: F401  (Both sides need it, so neither is timed importing it.)
from harness import duration, heading, in_new_process, row, seconds, versus
from workloads import features_and_labels

#: A number after a colon keeps only so many training sentences.
CORPORA = "conll2000", "spanish", "ewt", "conll2000:1500", "conll2000:150"
PENALTIES = (0, 1), (0.1, 0.1)


def measure(side, corpus, c1, c2):
    corpus, _, count = corpus.partition(":")
    X, y = (each[: int(count or len(each))] for each in features_and_labels(corpus, "train"))
    if count:  # Importing would take longer than so small a fit, so it is left out.
        __import__(side).CRF(c1=float(c1), c2=float(c2)).fit(X, y)
    started = time.perf_counter()
    crf = __import__(side).CRF(c1=float(c1), c2=float(c2)).fit(X, y)
    result = {"fit": time.perf_counter() - started}
    result["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    result["log"] = [(step["loss"], step["time"]) for step in crf.training_log_.iterations]
    X, _ = features_and_labels(corpus, "test")
    short = next(x for x in X if len(x) == 10)
    result["predict"] = seconds(lambda: crf.predict(X))
    result["predict_marginals"] = seconds(lambda: crf.predict_marginals(X))
    result["predict_single"] = seconds(lambda: crf.predict_single(short))
    result["predict of one"] = seconds(lambda: crf.predict([short]))
    print(json.dumps(result))


def compare(corpora, penalties):
    in_new_process(__file__, "--measure", "zengo", "wnut17", 0, 1)  # Fills the kernel cache.
    heading(
        *("corpus", "c1, c2", "CRFsuite", "zengo to match", "ratio", "zengo's whole fit"),
        *("final objectives", "peak MB"),
    )
    predictions = {}
    for c1, c2 in penalties:
        for corpus in corpora:
            theirs, ours = (
                in_new_process(__file__, "--measure", side, corpus, c1, c2)
                for side in ("sklearn_crfsuite", "zengo")
            )
            predictions.setdefault(corpus, (theirs, ours))
            goal = theirs["log"][-1][0] * (1 + 1e-4)
            spare = [spent for loss, spent in ours["log"] if loss <= goal]
            matched = ours["fit"] - sum(spare[1:]) if spare else float("inf")
            finals = " / ".join(f"{side['log'][-1][0]:.2f}" for side in (theirs, ours))
            times = *versus(theirs["fit"], matched), duration(ours["fit"])
            row(corpus, f"{c1}, {c2}", *times, finals, f"{theirs['memory']} / {ours['memory']}")
    heading("corpus", "call", "CRFsuite", "zengo", "ratio")
    for corpus, (theirs, ours) in predictions.items():
        for call in (name for name in ours if name.startswith("predict")):
            row(corpus, call, *versus(theirs[call], ours[call]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*sys.argv[2:])
    else:
        named = [name for name in sys.argv[1:] if name != "--l2-only"]
        compare(named or CORPORA, PENALTIES[:1] if "--l2-only" in sys.argv else PENALTIES)
