"""Small corpora of tokens, in the layouts that people save them in."""

import csv
import io
import json

import numpy as np
import pandas as pd

import zengo
from tests.support.synthetic import entity_corpus
from zengo import Sentence

COLUMN_TEXT = "Anna NNP B-PER\nsleeps VBZ O\n\n# SYM O\n#nlp NN O\nSão NNP B-LOC\n\n"
COLUMN_SENTENCES = [
    Sentence(["Anna", "sleeps"], ["B-PER", "O"], [["NNP", "VBZ"]]),
    Sentence(["#", "#nlp", "São"], ["O", "O", "B-LOC"], [["SYM", "NN", "NNP"]]),
]


TOKENS, LABELS = entity_corpus(40)
CLEAN = list(zip(TOKENS, LABELS, strict=True))


def pairs(sentences):
    return [(sentence.tokens, sentence.labels) for sentence in sentences]


def laid_out(row, before="", after="\n", top=""):
    """Return the clean corpus with each token written by the template `row`.

    Its fields are w (the word), y (the label), s (the sentence's number), n and z (the token's,
    from 1 and from 0), and the other kinds of column below. `before` and `after` stand around each
    sentence, and `top` opens the file.
    """
    lines = [top]
    for number, (tokens, labels) in enumerate(CLEAN):
        lines.append(before.format(s=number, text=" ".join(tokens)))
        for position, (word, label) in enumerate(zip(tokens, labels, strict=True)):
            line = row.format(
                w=word,
                y=label,
                s=number,
                n=position + 1,
                z=position,
                inner="B-LOC" if word == "York" else "O",
                chunk="I-NP" if position % 2 else "B-NP",
                link="" if label == "O" else "\tQ1\thttp://a",
                at=7 * position,
                to=7 * position + 5,
            )
            lines.append(line + "\n")
        lines.append(after)
    return "".join(lines)


def read_text(folder, text, name="f", **options):
    """Save a text, and return the tokens and labels of each sentence that is read from it."""
    (folder / name).write_bytes(text.encode())
    return pairs(zengo.read(folder / name, **options))


def csv_text(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


TOKEN_ROWS = [
    (number, word, label)
    for number, (tokens, labels) in enumerate(CLEAN)
    for word, label in zip(tokens, labels, strict=True)
]
FRAME = pd.DataFrame({"tokens": TOKENS, "ner_tags": LABELS})
RECORDS = FRAME.to_dict("records")
LAYOUTS = {
    "GermEval": laid_out("{n}\t{w}\t{y}\t{inner}", before="#\thttp://a.de\t[2010-01-01]\n"),
    "MultiCoNER": laid_out("{w} _ _ {y}", before="# id 5f-{s}\tdomain=en\n"),
    "MultiNERD": laid_out("{z}\t{w}\t{y}{link}"),
    "OntoNotes": laid_out("nw/wsj 0 {z} {w} {y}", top="#begin document (nw/wsj); part 000\n"),
    "chunks": laid_out("{w} {chunk} {y}", top="-DOCSTART- -X- O\n\n"),
    "comments as wide as rows": laid_out("{w} - - {y}", before="# sent_id = {s}\n"),
    "numbers and no blank lines": laid_out("{n}\t{w}\t{y}", after=""),
    "sentence numbers": laid_out("{s}\t{w}\t{y}", after=""),
    "sentence and token numbers": laid_out("s{s}\t{n}\t{w}\t{y}"),
    "document and sentence numbers": laid_out("d{s}\t1\t{w}\t{y}"),
    "tweet and user numbers": laid_out("9{s}\t7{s}\t{at}\t{to}\t{w}\t{y}", after=""),
    "token ids": laid_out("s{s}_t{n}\t{w}\t{y}"),
    "tags between sentences": laid_out("{w}\t{y}", before="<s id={s}>\n", after="</s>\n"),
    "links on some rows": laid_out("{w}\t{y}{link}"),
    "chunks and a header": laid_out("{w}\t{y}\t{z}", top="word\ttag\ttag_id\n"),
    "a sheet with an unusual key": csv_text([("tweet", "word", "tag"), *TOKEN_ROWS]),
    "tuples in cells": FRAME.map(tuple).to_csv(index=False),
    "unusual names for lists": FRAME.set_axis(["x", "y"], axis=1).to_csv(),
    "unusual names for texts": FRAME.map(" ".join)
    .set_axis(["src", "tgt"], axis=1)
    .to_csv(index=False),
    "an id, tokens and labels": FRAME.map(" ".join).to_csv(sep="\t", header=False),
    "offsets": laid_out("{w}\t{at}\t{to}\t{y}"),
    "a score after the label": laid_out("{w}\t{y}\t0.{at}"),
    "label first, with spaces": laid_out("{y} {w}"),
    "a header in German": laid_out("{w}\t{y}", top="Wort\tEtikett\n"),
    "HIPE": laid_out(
        "{w}\t{y}\t{inner}\t_", top="TOKEN\tNE-COARSE-LIT\tNE-NESTED\tMISC\n# a = b\n"
    ),
    "a title among spaces": laid_out("{w} {y}", top="Batch three\n\n"),
    "a title and a header": laid_out("{w}\t{y}", top="Batch 3\t\n\t\nword\tlabel\n"),
    "a sheet": csv_text([("sentence_id", "word", "tag"), *TOKEN_ROWS]),
    "a sheet, all quoted": csv_text([("sent", "word", "tag"), *TOKEN_ROWS], quoting=csv.QUOTE_ALL),
    "two sheets joined": csv_text([("sent", "word", "tag"), *TOKEN_ROWS[:6]])
    + csv_text([("sent", "word", "tag"), *TOKEN_ROWS[6:]]),
    "pandas": FRAME.to_csv(),
    "pandas with tabs": FRAME.to_csv(sep="\t", index=False),
    "pandas with semicolons": FRAME.to_csv(sep=";", index=False, lineterminator="\r\n"),
    "pandas with no header": FRAME.to_csv(header=False, index=False),
    "NumPy's arrays": FRAME.map(np.array).to_csv(index=False),
    "NumPy's repr": FRAME.map(lambda x: repr(np.array(x))).to_csv(index=False),
    "NumPy's strings": FRAME.map(lambda x: [*np.array(x)]).to_csv(index=False),
    "JSON in cells": FRAME.map(json.dumps).to_csv(index=False),
    "spaces in cells": FRAME.map(" ".join).to_csv(index=False),
    "commas in cells": csv_text(
        [("sentence", "word_labels"), *((" ".join(x), ",".join(y)) for x, y in CLEAN)]
    ),
    "tokens, a tab and labels": "".join(f"{' '.join(x)}\t{' '.join(y)}\n" for x, y in CLEAN),
    "pandas' JSON": FRAME.to_json(),
    "a JSON array": json.dumps(RECORDS),
    "an indented array": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "a wrapped array": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "unusual keys": "".join(json.dumps({"words": x, "iob_en": y}) + "\n" for x, y in CLEAN),
}
