"""The layouts of real corpora give the clean corpus, whatever the size of the chunks."""

import csv
import io
import json
import os

import numpy as np
import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, Sequence, Value

import zengo
from tests.support.commands import command, write_files
from tests.support.synthetic import entity_corpus
from zengo import InputError
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.read_options import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

TOKENS, LABELS = entity_corpus(40)
CLEAN = list(zip(TOKENS, LABELS, strict=True))
NAMES = sorted({label for labels in LABELS for label in labels})
NUMBERS = [[NAMES.index(label) for label in labels] for labels in LABELS]


def pairs(sentences):
    return [(sentence.tokens, sentence.labels) for sentence in sentences]


def laid_out(row, before="", after="\n", top=""):
    """`row` is a template of s (the sentence), n (from 1), z (from 0), w (the word) and y."""
    lines = [top]
    for s, (tokens, labels) in enumerate(CLEAN):
        lines.append(before.format(s=s, text=" ".join(tokens)))
        for z, (w, y) in enumerate(zip(tokens, labels, strict=True)):
            extra = {"inner": "B-LOC" if w == "York" else "O", "chunk": "BI"[z % 2] + "-NP"}
            extra |= {"link": "\tQ1\thttp://a" if y != "O" else "", "at": 7 * z, "to": 7 * z + 5}
            lines.append(row.format(s=s, n=z + 1, z=z, w=w, y=y, **extra) + "\n")
        lines.append(after)
    return "".join(lines)


def table(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


TOKEN_ROWS = [(s, w, y) for s, each in enumerate(CLEAN) for w, y in zip(*each, strict=True)]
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
    "a sheet with an unusual key": table([("tweet", "word", "tag"), *TOKEN_ROWS]),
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
    "a sheet": table([("sentence_id", "word", "tag"), *TOKEN_ROWS]),
    "a sheet, all quoted": table([("sent", "word", "tag"), *TOKEN_ROWS], quoting=csv.QUOTE_ALL),
    "two sheets joined": table([("sent", "word", "tag"), *TOKEN_ROWS[:6]])
    + table([("sent", "word", "tag"), *TOKEN_ROWS[6:]]),
    "pandas": FRAME.to_csv(),
    "pandas with tabs": FRAME.to_csv(sep="\t", index=False),
    "pandas with semicolons": FRAME.to_csv(sep=";", index=False, lineterminator="\r\n"),
    "pandas with no header": FRAME.to_csv(header=False, index=False),
    "NumPy's arrays": FRAME.map(np.array).to_csv(index=False),
    "NumPy's repr": FRAME.map(lambda x: repr(np.array(x))).to_csv(index=False),
    "NumPy's strings": FRAME.map(lambda x: [*np.array(x)]).to_csv(index=False),
    "JSON in cells": FRAME.map(json.dumps).to_csv(index=False),
    "spaces in cells": FRAME.map(" ".join).to_csv(index=False),
    "commas in cells": table(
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


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_the_clean_corpus(name, tmp_path):
    write_files(
        tmp_path,
        {
            "f": LAYOUTS[name],
            "windows": "\ufeff" + LAYOUTS[name].replace("\r", "").replace("\n", "\r\n"),
        },
    )
    for file in ("f", "windows"):
        sentences = zengo.read(tmp_path / file)
        assert pairs(sentences) == CLEAN
        assert not any(sentence.columns for sentence in sentences)
    for size in (1, 50, 333):
        assert (
            pairs(ParsedCorpus.read(tmp_path / "f", ReadOptions(chunk_size=size)).sentences())
            == CLEAN
        )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_model_tags_and_scores_every_layout(name, tagger, tmp_path):
    write_files(tmp_path, {"f": LAYOUTS[name]})
    assert tagger.predict(tmp_path / "f") == LABELS
    assert tagger.evaluate(tmp_path / "f")["f1"] == 1


@pytest.fixture(scope="module")
def tagger():
    return zengo.Tagger().fit(TOKENS, LABELS)


def test_a_second_column_of_span_labels_is_an_input_only_if_it_is_named(tmp_path):
    write_files(tmp_path, {"f": LAYOUTS["chunks"]})
    with pytest.warns(UserWarning, match=r"left out column 2 \(other labels\)"):
        zengo.read(tmp_path / "f")
    assert zengo.read(tmp_path / "f", input_columns=[2])[0].columns[0][:2] == ["B-NP", "I-NP"]
    assert zengo.read(tmp_path / "f", column=2)[0].labels[:2] == ["B-NP", "I-NP"]
    tagger = zengo.Tagger(input_columns="2").fit(tmp_path / "f")
    assert tagger.evaluate(tmp_path / "f")["f1"] == 1


@pytest.mark.parametrize(
    ("text", "tokens", "labels", "columns"),
    [
        ("DT the\nNN cat\n\nDT a\nNN dog\n", ["the", "cat"], ["DT", "NN"], []),
        (
            "The\tDT\tthe\ncats\tNNS\tcat\nsat\tVBD\tsat\n",
            ["The", "cats", "sat"],
            ["DT", "NNS", "VBD"],
            [],
        ),
        ("1\tCD\n2\tCD\n3\tCD\n", ["1", "2", "3"], ["CD"] * 3, []),
        ("word\tPOS\nis\tVBZ\n's\tPOS\n", ["word", "is", "'s"], ["POS", "VBZ", "POS"], []),
        ("E h\nS h\nL e\nI _\n", [*"ESLI"], [*"hhe_"], []),
        ("a 0 0\nB 1 1\nc 0 0\nd 0 1\n", [*"aBcd"], [*"0101"], [[*"0100"]]),
        ("B\tAnna\nO\truns\nB\tNew\nI\tYork\n", ["Anna", "runs", "New", "York"], [*"BOBI"], []),
        ("#Oslo\tB-X\tQ1\n# O\na\tO\nb\tO\n", ["#Oslo", "#", "a", "b"], ["B-X", *"OOO"], []),
        ("#a\t?\nb\tB-X\nc\tO\n", ["#a", "b", "c"], ["?", "B-X", "O"], []),
        ("VBZ costs\n# #\nCD five\n", ["costs", "#", "five"], ["VBZ", "#", "CD"], []),
        ("# 1\na DT\nb NN\n\n# 2\nc DT\n", ["a", "b"], ["DT", "NN"], []),
        (
            "Bo N B-NP PER\nran V B-VP O\noff A O O\n",
            ["Bo", "ran", "off"],
            ["PER", "O", "O"],
            [[*"NVA"]],
        ),
        ('word\ttag\nBo\tB-X\n"5"""\tO\n', ["Bo", '5"'], ["B-X", "O"], []),
        ('word,tag\na,B-X\n"\n",O\n', ["a", "\n"], ["B-X", "O"], []),
        ("He P B-NP O\nran V B-VP O\n", ["He", "ran"], [*"OO"], [[*"PV"]]),
        ("Bo N B-NP B\nran V B-VP O\n", ["Bo", "ran"], [*"BO"], [[*"NV"]]),
        ("#fail\nagain\n\n#NFL\nis\non\n", ["#fail", "again"], None, []),
        ("#fail HT\nagain RB\n\n#NFL HT\non IN\n", ["#fail", "again"], ["HT", "RB"], []),
        ("1\tBo\tNNP\n2\tran\tVB\n1\tYes\tUH\n1\tNo\tUH\n", ["Bo", "ran"], ["NNP", "VB"], []),
        ("a O\n  O\nb B-X\n", ["a", " ", "b"], ["O", "O", "B-X"], []),
        ('sent,word,tag\n1,a,O\n1,"\n",O\n1,b,B-X\n', ["a", "\n", "b"], ["O", "O", "B-X"], []),
    ],
)
def test_near_misses(text, tokens, labels, columns, tmp_path):
    write_files(tmp_path, {"f": text})
    assert zengo.read(tmp_path / "f")[0] == zengo.Sentence(tokens, labels, columns)


@pytest.mark.parametrize("row", ["{w}\t{y}\n", "{y}\t{w}\n"])
def test_a_poor_models_output_is_never_scored_against_itself(row, tmp_path):
    tagger = zengo.Tagger().fit([["the", "cat", "sat", "down"]], [["DT", "NN", "VBD", "RB"]])
    tagger.save(tmp_path / "model")
    words, tags = ["Zorg", "blips", "under", "a", "log"], ["NN", "VBZ", "IN", "DT", "NN"]
    write_files(
        tmp_path, {"f": "".join(row.format(w=w, y=y) for w, y in zip(words, tags, strict=True))}
    )
    write_files(tmp_path, {"tagged": command(tmp_path, "tag model f")})
    report = tagger.evaluate(tmp_path / "tagged")
    assert report == tagger.evaluate([words], [tags])
    assert report["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("I LOVE NY\n", [3]),
        ("Buy a U-Boat\nTake the S-Bahn\n", [3, 3]),
        ("Boston MA\nAustin TX\nMiami FL\n", [2, 2, 2]),
        ("1\tAnna lives in Oslo.\n2\tBo likes Lima.\n", [5, 4]),
        ("Hello, Anna\nBye, Bo\n", [3, 3]),
        ("Anna\nlives\n\nOslo\n", [2, 1]),
        ("Yes\nNo\nYes\nOslo\nAnna has lived in Oslo for years\n", [1, 1, 1, 1, 7]),
    ],
)
def test_every_word_of_a_short_text_is_tagged(text, lengths, tagger, tmp_path):
    write_files(tmp_path, {"f": text})
    assert [*map(len, tagger.predict(tmp_path / "f"))] == lengths


@pytest.mark.parametrize(
    "row",
    [
        '"{y}","Title {n}","{text}, yes"\n',
        '{n},"{text}, yes",{y}\n',
        "{n}\t{text}, yes\t{y}\n",
    ],
)
@pytest.mark.parametrize("has_header", [False, True])
def test_tables_of_labelled_texts(row, has_header, tmp_path):
    header = row.format(n="id", y="v1", text="v2").replace(", yes", "").replace("Title ", "")
    rows = [row.format(n=n, y="ab"[n % 2], text=f"a very good film {n}") for n in range(12)]
    write_files(tmp_path, {"f": header * has_header + "".join(rows)})
    sentences = zengo.read(tmp_path / "f", whole_sequence=True)
    assert [(x.text, x.label) for x in sentences] == [
        (f"a very good film {n}, yes", "ab"[n % 2]) for n in range(12)
    ]


def test_a_zero_for_the_letter_o_is_no_reason_for_plain_labels():
    with pytest.raises(InputError, match="'0' is not O"):
        zengo.Tagger().fit([[*"abcd"]], [["B-X", "0", "0", "0"]])


def test_a_byte_order_mark_disproves_another_encoding(tmp_path):
    write_files(tmp_path, {"f": "\ufeffZürich B-LOC\n"})
    with pytest.raises(InputError, match="marked as utf-8"):
        zengo.read(tmp_path / "f", encoding="latin-1")


def test_misc_with_rare_bare_or_missing_labels(tmp_path):
    def row(misc):
        return f"1\ta\t_\tX\t_\t_\t_\t_\t_\t{misc}\n\n"

    files = {
        "rare": row("_") * 4000 + row("NE=B-X"),
        "bare": row("B-X|SpaceAfter=No"),
        "none": row("NE=O") * 40_000,
    }
    write_files(tmp_path, files)
    assert zengo.read(tmp_path / "rare", column="misc:NE")[-1].labels == ["B-X"]
    assert zengo.read(tmp_path / "bare", column="misc")[0].labels == ["B-X"]
    with pytest.raises(InputError, match="misc:EN column is empty"):
        zengo.read(tmp_path / "none", column="misc:EN", labelled=True)


def test_named_columns_are_final_and_a_model_remembers_them(tmp_path):
    write_files(tmp_path, {"f": laid_out("{y}\t{n}\t{w}"), "clean": laid_out("{w}\t{y}")})
    first = zengo.read(tmp_path / "f", word_column=2, column=3)[0]
    assert (first.tokens[:2], first.labels) == (["1", "2"], TOKENS[0])
    zengo.Tagger(word_column=3, column=1).fit(tmp_path / "f").save(tmp_path / "model")
    for name in ("f", "clean"):
        assert zengo.load(tmp_path / "model").evaluate(tmp_path / name)["f1"] == 1


def test_conllu_plus_and_misc(tmp_path):
    names = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS ORG:NE\n"
    plus = laid_out("{n}\t{w}\t_\tT{z}\t_\t_\t_\t_\t_\t{y}", top=names).replace("\tO\n", "\t*\n")
    misc = laid_out("{n}\t{w}\t_\tT{z}\t_\t_\t_\t_\t_\tSpaceAfter=No NE={y}").replace(" NE=O", "")
    write_files(tmp_path, {"plus": plus, "misc": misc, "short.conllu": laid_out("{z}\t{w}\t{y}")})
    assert pairs(zengo.read(tmp_path / "plus")) == CLEAN
    assert pairs(zengo.read(tmp_path / "misc", column="misc:ne")) == CLEAN
    assert pairs(zengo.read(tmp_path / "short.conllu")) == CLEAN
    for name, options in (("plus", {"column": "upos"}), ("misc", {})):
        assert zengo.read(tmp_path / name, **options)[0].labels[:2] == ["T0", "T1"]


def test_grobids_other_is_opened_if_the_corpus_opens_it():
    labels = [["I-<other>", "<other>", "I-<a>", "<a>", "I-<a>", "I-<other>"]] * 5
    tagger = zengo.Tagger().fit([[*"uvwxyz"]] * 5, labels)
    assert tagger.predict([[*"uvwxyz"]]) == labels[:1]
    assert [span[:3] for span in tagger.spans([[*"uvwxyz"]])[0]] == [(2, 4, "a"), (4, 5, "a")]


def test_io_labellings_each_have_one_reading():
    tagger = zengo.Tagger().fit([[*"abcab"], [*"cbcc"]], [[*"XXOOO"], [*"OXOO"]])
    [best] = tagger.top([[*"ab"]], 99)
    assert sorted("".join(labels) for labels, _ in best) == ["OO", "OX", "XO", "XX"]


def test_tables_in_memory(tagger, tmp_path):
    features = Features(
        {"tokens": Sequence(Value("string")), "ner_tags": Sequence(ClassLabel(names=NAMES))}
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
    assert pairs(zengo.read(dataset.to_pandas(), label_names=NAMES)) == CLEAN
    dataset.to_csv(tmp_path / "f.csv")
    assert pairs(zengo.read(tmp_path / "f.csv", label_names=NAMES)) == CLEAN
    with pytest.raises(InputError, match="the splits train; pass one"):
        zengo.read(DatasetDict(train=dataset))


def test_numbers_name_labels_in_any_format(tmp_path):
    write_files(tmp_path, {"f": "a 1\nb -100\nc 0\n", "g": [{"tokens": ["a"], "tags": [2]}]})
    assert zengo.read(tmp_path / "f", label_names=["O", "B-X"])[0].labels == ["B-X", None, "O"]
    with pytest.raises(InputError, match="line 1: the label 2 has no name"):
        zengo.read(tmp_path / "g", label_names=["O", "B-X"])


def test_odd_tokens_in_cells_are_kept_and_no_code_is_run(tmp_path):
    odd = ["it's", '"', "\\", "a\nb", "...", "[", "]", ",", " ", "dtype=", "nan", "\x85"] * 9
    frame = pd.DataFrame({"tokens": [odd], "labels": [["X"] * len(odd)]})
    for cells in (frame, frame.map(np.array), frame.map(json.dumps)):
        write_files(tmp_path, {"f": cells.to_csv()})
        assert zengo.read(tmp_path / "f")[0].tokens == odd
    write_files(tmp_path, {"f": "tokens,labels\n['a'],['X']\n['a'],['X']\n[print(1)],['X']\n"})
    with pytest.raises(InputError, match="line 4: the cell"):
        zengo.read(tmp_path / "f")


def test_a_folder_is_read_whole_and_through_links(tmp_path):
    write_files(
        tmp_path, {"corpus/a": "a X\n", "corpus/.hidden": "?", "elsewhere/b": "b X\n", "c": "c X\n"}
    )
    for name, target in (("b", "elsewhere"), ("c", "c"), ("loop", "corpus")):
        (tmp_path / "corpus" / name).symlink_to(tmp_path / target)
    assert [x.tokens for x in zengo.read(tmp_path / "corpus")] == [["a"], ["b"], ["c"]]
    os.remove(tmp_path / "c")
    with pytest.raises(InputError, match="corpus/c: this is a link that leads nowhere"):
        zengo.read(tmp_path / "corpus")


def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("zengo.corpus.io.source.LONGEST_RECORD", 1 << 20)
    write_files(tmp_path, {"f": [{"text": "a"}, {"text": "a " * (1 << 20)}]})
    with pytest.raises(InputError, match=r"line 2: .* longer than the limit of 1,048,576"):
        zengo.read(tmp_path / "f")


@pytest.mark.parametrize("text", ["He said , it is low .\n", "It costs $ 5 or so\n", "a b c X d\n"])
def test_a_word_that_is_also_a_tag_does_not_make_a_text_a_row(text, tmp_path):
    tagger = zengo.Tagger().fit([["word", "other", *",$."]], [[*"XX,$."]])
    write_files(tmp_path, {"f": text})
    assert [*map(len, tagger.predict(tmp_path / "f"))] == [len(text.split())]


@pytest.mark.parametrize("last", ["\tO", "\t_", ""])
def test_a_model_that_reads_chunks_tags_a_file_without_entities(last, tmp_path):
    files = {"f": laid_out("{w}\t{chunk}\t{y}"), "g": laid_out("{w}\t{chunk}" + last)}
    write_files(tmp_path, files)
    sentences = zengo.read(tmp_path / "f", input_columns="all")
    assert zengo.Tagger().fit(sentences).predict(tmp_path / "g") == LABELS


def test_files_of_one_shape_have_their_labels_in_one_column(tmp_path):
    write_files(tmp_path, {"a": "Bo B-SUBJ B-PER\nran O O\n", "b": "It B-SUBJ O\nran O O\n"})
    with pytest.raises(InputError, match="column 2, but in an earlier file in column 3; name one"):
        zengo.read(tmp_path)
    assert [x.labels for x in zengo.read(tmp_path, column=3)] == [["B-PER", "O"], ["O", "O"]]


def test_coarse_tags_beside_fine_ones_are_an_input(tmp_path):
    write_files(tmp_path, {"f": "a DT DT\ndog NN NN\nbites VB VBZ\nmen NN NNS\nin IN IN\n\n" * 9})
    first = zengo.read(tmp_path / "f")[0]
    assert (first.labels[2], first.columns[0][2]) == ("VBZ", "VB")


def test_labels_that_outnumber_the_words_are_doubted(tmp_path):
    write_files(tmp_path, {"f": "".join(f"Nc{n % 20}x\tbesed{n % 30}a\n" for n in range(50))})
    with pytest.raises(InputError, match="name the labels' --column"):
        zengo.read(tmp_path / "f")
    assert zengo.read(tmp_path / "f", column=1)[0].tokens[0] == "besed0a"


@pytest.mark.parametrize(
    "text", ["text,labels\nHi,O\nNo,O\nBo ran,B-X O\n", "Hi\tO\nNo\tO\nBo ran\tB-X O\n"]
)
def test_texts_that_are_mostly_one_word(text, tmp_path):
    write_files(tmp_path, {"f": text})
    expected = [(["Hi"], ["O"]), (["No"], ["O"]), (["Bo", "ran"], ["B-X", "O"])]
    assert pairs(zengo.read(tmp_path / "f")) == expected


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ('text\n"Hi, Bo"\nIt ran off\n', [["Hi", ",", "Bo"], ["It", "ran", "off"]]),
        ('word\nHi\n","\n\nBo\nran\n', [["Hi", ","], ["Bo", "ran"]]),
    ],
)
def test_a_csv_file_with_one_column(text, tokens, tagger, tmp_path):
    write_files(tmp_path, {"f.csv": text})
    assert [sentence.tokens for sentence in zengo.read(tmp_path / "f.csv")] == tokens
    assert [*map(len, tagger.predict(tmp_path / "f.csv"))] == [*map(len, tokens)]


def test_a_model_that_reads_token_numbers_says_how_to_give_them(tmp_path):
    write_files(tmp_path, {"f": laid_out("{n}\t{w}\t{y}")})
    tagger = zengo.Tagger().fit(zengo.read(tmp_path / "f", input_columns="all"))
    tagger.save(tmp_path / "model")
    for line in ("tag model f", "eval model f"):
        assert "--input-columns all" in command(tmp_path, line, status=1)
        command(tmp_path, f"{line} --input-columns all")
    with pytest.raises(InputError, match="--input-columns all"):
        tagger.predict(zengo.read(tmp_path / "f"))
