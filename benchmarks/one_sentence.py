"""One sentence a call, beside Python features with CRFsuite and beside an earlier version.

    python benchmarks/one_sentence.py [COMMIT]

The sentences are those of the Spanish test set that have 18 to 22 tokens, taken in turn.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pycrfsuite
from commands import train_peer
from harness import EARLIER_COMMIT, duration, heading, row, seconds, sources_beside
from workloads import careful_features, load

SCRIPT = Path(__file__).resolve()
SENTENCES = [[x[0] for x in rows] for rows in load("spanish", "test") if 18 <= len(rows) <= 22]
TEXTS = [" ".join(words) for words in SENTENCES]


def each_call(function, inputs):
    return seconds(lambda: [function([each]) for each in inputs]) / len(inputs)


def measure():
    """Print the times of whichever zengo is on the path."""
    import zengo

    train = load("spanish", "train")
    words, labels = ([[x[column] for x in rows] for rows in train] for column in (0, -1))
    times = {}
    for decoding, name in {"viterbi": "best path", 0.3: "threshold"}.items():
        tagger = zengo.Tagger(decoding=decoding).fit(words, labels)
        times[f"`predict` on words, by {name}"] = each_call(tagger.predict, SENTENCES)
        times[f"`spans` on raw text, by {name}"] = each_call(tagger.spans, TEXTS)
    print(json.dumps(times))


def peer_seconds():
    train_peer([[[x[0], x[-1]] for x in rows] for rows in load("spanish", "train")], "peer")
    tagger = pycrfsuite.Tagger()
    tagger.open("peer")
    as_rows = [[[word] for word in words] for words in SENTENCES]
    return each_call(lambda batch: tagger.tag(careful_features(batch[0])), as_rows)


def compare(commit):
    command = [sys.executable, SCRIPT, "--measure"]
    earlier, now = (
        json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source}))
        for source in sources_beside(commit)
    )
    peer = peer_seconds()
    heading("call", "zengo", commit, "ratio", "CRFsuite's labels", "ratio")
    for call, ours in now.items():
        others = (cell for x in (earlier[call], peer) for cell in (duration(x), f"{x / ours:.1f}x"))
        row(call, duration(ours), *others)


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        measure()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            compare(sys.argv[1] if len(sys.argv) > 1 else EARLIER_COMMIT)
