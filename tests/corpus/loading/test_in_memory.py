"""Data frames, datasets and lists of records."""

import numpy as np
import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, Sequence, Value

import zengo
from tests.support.corpus_layouts import CLEAN, FRAME, LABELS, RECORDS, TOKEN_ROWS, TOKENS, pairs
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

SORTED_LABELS = sorted({label for labels in LABELS for label in labels})
NUMBERS = [[SORTED_LABELS.index(label) for label in labels] for labels in LABELS]


def test_tables_in_memory(tagger, tmp_path):
    features = Features(
        {"tokens": Sequence(Value("string")), "ner_tags": Sequence(ClassLabel(names=SORTED_LABELS))}
    )
    dataset = Dataset.from_dict({"tokens": TOKENS, "ner_tags": NUMBERS}, features)
    by_token = pd.DataFrame(TOKEN_ROWS, columns=["sentence_id", "word", "tag"])
    for given in (
        FRAME,
        FRAME.map(np.array),
        FRAME.map(str),
        by_token,
        dataset,
        dataset.with_format("pandas"),
        FRAME.to_dict("list"),
        RECORDS,
    ):
        assert pairs(zengo.read(given)) == CLEAN
        assert tagger.predict(given) == LABELS
    assert zengo.Tagger().fit(dataset, dev=FRAME).evaluate(by_token)["f1"] == 1
    assert pairs(zengo.read(dataset.to_pandas(), label_names=SORTED_LABELS)) == CLEAN
    dataset.to_csv(tmp_path / "f.csv")
    assert pairs(zengo.read(tmp_path / "f.csv", label_names=SORTED_LABELS)) == CLEAN
    with pytest.raises(InputError, match="the splits train; pass one"):
        zengo.read(DatasetDict(train=dataset))


def test_a_list_of_records_with_something_else_in_it_is_refused(tagger):
    with pytest.raises(InputError, match="row 1: this is a list, but the first is a record"):
        tagger.predict([{"tokens": ["a"]}, ["a"]])
