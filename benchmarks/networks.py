"""A BiLSTM-CRF tagger beside the usual one: packed `nn.LSTM` under pytorch-crf.

python benchmarks/networks.py                    speed, on Spanish entities
python benchmarks/networks.py accuracy [CASE]    test scores
"""

import random
import sys
import time

import torch
import torchcrf
from harness import duration, heading, row, seconds
from torch import nn
from torch.nn.utils import rnn
from workloads import FILES, corpus_path

import zengo

SIZE = 100
BATCH = 32
CASES = {
    "conll2000": {"dropout": 0.5},
    "spanish": {"dropout": 0.5},
    "wnut17": {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "epochs": 5},
}


class Peer(nn.Module):
    def __init__(self, sentences):
        super().__init__()
        words = dict.fromkeys(word for sentence in sentences for word in sentence.tokens)
        self.words = {word: number for number, word in enumerate(words, 1)}
        self.labels = sorted({label for sentence in sentences for label in sentence.labels})
        self.embedding = nn.Embedding(len(words) + 1, SIZE)
        self.lstm = nn.LSTM(SIZE, SIZE, bidirectional=True)
        self.output = nn.Linear(2 * SIZE, len(self.labels))
        self.crf = torchcrf.CRF(len(self.labels))
        self.optimiser = torch.optim.Adam(self.parameters(), fused=True)

    def forward(self, batch):
        ids = [torch.tensor([self.words.get(word, 0) for word in s.tokens]) for s in batch]
        lengths = torch.tensor([len(each) for each in ids])
        packed = rnn.pack_padded_sequence(
            self.embedding(rnn.pad_sequence(ids)), lengths, enforce_sorted=False
        )
        hidden = rnn.pad_packed_sequence(self.lstm(packed)[0])[0]
        return self.output(hidden), torch.arange(len(hidden))[:, None] < lengths

    def epoch(self, sentences):
        for batch in batches(sentences):
            tags = [torch.tensor([self.labels.index(y) for y in s.labels]) for s in batch]
            scores, mask = self(batch)
            self.optimiser.zero_grad()
            (-self.crf(scores, rnn.pad_sequence(tags), mask, "token_mean")).backward()
            self.optimiser.step()

    @torch.no_grad()
    def predict(self, sentences):
        paths = (path for batch in batches(sentences) for path in self.crf.decode(*self(batch)))
        return [[self.labels[tag] for tag in path] for path in paths]


def batches(sentences):
    return [sentences[first : first + BATCH] for first in range(0, len(sentences), BATCH)]


def words_only(part):
    sentences = zengo.read(corpus_path("spanish", part))
    return [zengo.Sentence(sentence.tokens, sentence.labels) for sentence in sentences]


def speed():
    train = words_only("train")
    test = words_only("test")
    peer = Peer(train)
    settings = {"embedding": SIZE, "hidden": SIZE, "characters": 0, "dropout": 0, "epochs": 2}
    tagger = zengo.Tagger("bilstm", batch_size=BATCH, **settings).fit(train[:BATCH])
    # With dev data of its own, zengo trains on every sentence, as the peer does.
    started = time.perf_counter()
    tagger.fit(train, dev=test[:1])
    training = (time.perf_counter() - started) / settings["epochs"]
    tagging = seconds(lambda: tagger.predict(test))

    def compare(work, sentences, theirs, ours):
        tokens = sum(map(len, sentences))
        row(work, f"{tokens / theirs:,.0f}", f"{tokens / ours:,.0f}", f"{theirs / ours:.1f}x")

    heading("tokens a second", "peer", "zengo", "ratio")
    shuffled = random.Random(0).sample(train, len(train))
    by_length = sorted(train, key=len)
    for order, sentences in (("shuffled", shuffled), ("sorted by length", by_length)):
        started = time.perf_counter()
        peer.epoch(sentences)
        compare(f"training; peer's batches {order}", train, time.perf_counter() - started, training)
    for order, sentences in (("in file order", test), ("sorted by length", sorted(test, key=len))):
        theirs = seconds(lambda sentences=sentences: peer.predict(sentences))
        compare(f"tagging; peer's batches {order}", test, theirs, tagging)
    one = [next(sentence for sentence in test if len(sentence) == 20)]
    theirs, ours = (seconds(lambda model=model: model.predict(one)) for model in (peer, tagger))
    compare("tagging one sentence of 20 tokens", one, theirs, ours)


def accuracy(cases):
    heading("corpus", "epochs", "processor time", "dev F1", "test F1")
    for corpus in cases:
        parts = {part: zengo.read(corpus_path(corpus, part)) for part in FILES[corpus]}
        started = time.process_time()
        tagger = zengo.Tagger("bilstm", **CASES[corpus]).fit(parts["train"], dev=parts.get("dev"))
        spent = duration(time.process_time() - started)
        summary = tagger.summary
        scores = summary["dev_score"], tagger.evaluate(parts["test"])["f1"]
        row(corpus, summary["epochs"], spent, *(f"{100 * score:.2f}" for score in scores))


if __name__ == "__main__":
    accuracy(sys.argv[2:] or CASES) if "accuracy" in sys.argv else speed()
