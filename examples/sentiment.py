"""One label for a whole sentence: the Stanford Sentiment Treebank, with no pretraining."""

from common import DATA, heading, percent, row

import zengo

if __name__ == "__main__":
    train, dev, test = (
        zengo.read(DATA / f"sst2/stsa.binary.{part}.gz", whole_sequence=True)
        for part in ("train", "dev", "test")
    )
    settings = {"whole_sequence": True, "hidden": 64, "characters": 0, "dropout": 0.5, "epochs": 8}
    heading("model", "test accuracy")
    for model in ("window", "elman", "lstm", "bilstm"):
        taggers = (zengo.Tagger(model, seed=seed, **settings) for seed in range(3))
        row(model, percent([x.fit(train, dev=dev).evaluate(test)["accuracy"] for x in taggers]))
