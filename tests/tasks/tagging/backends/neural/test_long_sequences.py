"""Neural taggers on tokens and sequences of any length."""

import subprocess
import sys

import numpy as np
import pytest

import zengo
from tests.support.synthetic import entity_corpus
from zengo.nn.labelling.network import EnsembleMember
from zengo.nn.layers import lazy_frames
from zengo.tasks.neural import batching
from zengo.tasks.tagging.backends.neural import pieces, scorer

TRAIN = entity_corpus(60)
SMALL = {"hidden": 12, "embedding": 8, "characters": 6, "learning_rate": 0.02, "n_jobs": 1}


PEAKS = """
import re
import zengo

def peak():
    with open("/proc/self/status") as status:
        return int(re.search("VmHWM:(.*)kB", status.read())[1]) >> 10

def fitted(tokens, model="bilstm"):
    tagger = zengo.Tagger(model, epochs=1, hidden=8, embedding=512, n_jobs=1)
    return tagger.fit([tokens], [["x", "y"] * (len(tokens) // 2)])

tagger = fitted(["a", "b"])
long_token, long_sequence = ["a", "bc" * 1_000_000], ["a", "b"] * 75_000
uses = {
    "tagging a long token": lambda: tagger.predict([long_token]),
    "training on a long token": lambda: fitted(long_token),
    "tagging a long sequence": lambda: tagger.predict([long_sequence]),
    "training on a long sequence": lambda: fitted(long_sequence),
}
before = peak()
for name, use in uses.items():
    use()
    assert peak() - before < 500, f"{name} took {peak() - before} MB"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_long_tokens_and_sequences_take_little_memory():
    done = subprocess.run([sys.executable, "-c", PEAKS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("whole_sequence", [False, True])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("bilstm", {"layers": 2}),
        ("bijordan", {}),
        ("merged", {"cell": "peephole", "layers": 2}),
        ("cnn", {"layers": 4}),
        ("lookahead", {"lookahead": 9}),
        ("window+bigru+window", {"reach": 8}),
    ],
)
def test_a_sequence_read_in_pieces_gets_the_answers_of_one_read_whole(
    model, options, whole_sequence, monkeypatch
):
    labels = [each[0] for each in TRAIN[1]] if whole_sequence else TRAIN[1]
    tagger = zengo.Tagger(model, epochs=1, whole_sequence=whole_sequence, **SMALL | options)
    tagger.fit(TRAIN[0], labels)
    tokens = [token for sentence in TRAIN[0] for token in sentence]
    sentences = [tokens[:3], tokens[:50], tokens[50:78], [], tokens[78:84]]
    whole = tagger.confidences(sentences), tagger.hidden_states(sentences)

    monkeypatch.setattr(scorer, "_LONGEST_READ_WHOLE", 5)
    monkeypatch.setattr(scorer, "_BATCH_POSITIONS", 5)
    monkeypatch.setattr(lazy_frames, "PIECE_LENGTH", 7)
    in_pieces = tagger.confidences(sentences), tagger.hidden_states(sentences)
    for answers, expected in zip(in_pieces, whole, strict=True):
        for answer, whole_answer in zip(answers, expected, strict=True):
            np.testing.assert_allclose(answer, whole_answer, atol=1e-5)


def test_long_sequences_are_learnt_in_bounded_batches_though_cut_within_spans(monkeypatch):
    tokens, labels = ([item for sentence in side for item in sentence] for side in TRAIN)
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 23)
    monkeypatch.setattr(batching, "MOST_POSITIONS", 46)
    monkeypatch.setattr(batching, "_POSITIONS_PER_SEQUENCE", 1)
    loss = EnsembleMember.loss
    sizes = []

    def watched(member, batch, gold):
        sizes.append(int(batch.lengths.sum()))
        return loss(member, batch, gold)

    monkeypatch.setattr(EnsembleMember, "loss", watched)
    tagger = zengo.Tagger("bilstm", epochs=20, dropout=0.1, **SMALL).fit([tokens], [labels])
    assert max(sizes) <= 46
    assert sum(sizes) == 20 * len(tokens)
    assert tagger.summary["recoveries"] == 0
    assert tagger.evaluate([tokens], [labels])["f1"] > 0.9


def test_each_piece_of_a_long_sequence_is_given_its_one_label(monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 10)
    sequences = [["good"] * 35, ["bad"] * 4, ["fine"] * 21]
    tagger = zengo.Tagger("cnn", whole_sequence=True, epochs=40, dropout=0, **SMALL)
    assert tagger.fit(sequences, ["a", "b", "c"]).predict(sequences) == ["a", "b", "c"]
