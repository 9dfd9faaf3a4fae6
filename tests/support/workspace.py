"""A folder of small corpora, some of them faulty, with models to run commands on."""

import re

import zengo
from tests.support.commands import command, write_files
from tests.support.synthetic import CONLLU, column_text, entity_corpus

TRAIN_TOKENS, TRAIN_LABELS = entity_corpus(200)
TEST_TOKENS, TEST_LABELS = entity_corpus(20, seed=1)
#: A word's line of CoNLL-U, up to its XPOS.
_XPOS = re.compile(r"(?m)^(\d\t[^\t]*\t[^\t]*\t[^\t]*\t)\w+")


def write_workspace(folder):
    """Write the corpora, the tagger "model" and the CRF "features.zengo". Return the folder."""
    files = {
        "train.txt": column_text(TRAIN_TOKENS, TRAIN_LABELS),
        "test.txt": column_text(TEST_TOKENS, TEST_LABELS),
        "wide.txt": column_text(TEST_TOKENS, TEST_TOKENS, TEST_LABELS),
        "swapped.txt": column_text(TEST_LABELS, TEST_TOKENS),
        "train.conllu": CONLLU * 5,
        "blank.conllu": _XPOS.sub(r"\1_", CONLLU),
        "features.txt": "A\tw=a\ta\tp=x\nB\tw=b\t[bold]b\tp=x\n\n" * 3,
        "ragged.txt": "a O\nb O\nc\n",
        "empty.txt": "\n",
        "latin.txt": "a O\né O\n".encode("latin-1"),
    }
    write_files(folder, files)
    zengo.CRF().fit([[["a"], ["[bold]b"]]], [["A", "B"]]).save(folder / "features.zengo")
    command(folder, "train train.txt --dev test.txt -o model")
    return folder
