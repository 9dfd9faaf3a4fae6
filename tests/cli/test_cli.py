"""The commands, run as users run them."""

import json
import re

import pytest

import zengo
from tests.support.commands import command, outcome, scores, write_files
from tests.support.synthetic import CONLLU, column_text, entity_corpus
from zengo.corpus.detect.treebanks import STANDARD

TOKENS, LABELS = entity_corpus(200)
TEST = entity_corpus(20, seed=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    files = {
        "train.txt": column_text(TOKENS, LABELS),
        "test.txt": column_text(*TEST),
        "wide.txt": column_text(TEST[0], TEST[0], TEST[1]),
        "train.conllu": CONLLU * 5,
        "blank.conllu": re.sub(r"(?m)^(\d\t[^\t]*\t[^\t]*\t[^\t]*\t)\w+", r"\1_", CONLLU),
        "swapped.txt": column_text(TEST[1], TEST[0]),
        "ragged.txt": "a O\nb O\nc\n",
        "empty.txt": "\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "latin.txt").write_bytes("a O\né O\n".encode("latin-1"))
    zengo.CRF().fit([[["a"], ["[bold]b"]]], [["A", "B"]]).save(folder / "features.zengo")
    command(folder, "train train.txt --dev test.txt -o model")
    return folder


def test_the_command_line_and_python_train_the_same_model(folder, tmp_path):
    train, dev = (zengo.read(folder / name) for name in ("train.txt", "test.txt"))
    zengo.Tagger().fit(train, dev=dev).save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == (folder / "model").read_bytes()


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_columns_come_back_line_for_line(folder, separator):
    text = "\n" + column_text(*TEST, separator=separator)
    assert command(folder, "tag model", text) == "\n" + column_text(
        *TEST, TEST[1], separator=separator
    )


def test_gold_labels_are_not_taken_for_a_missing_input_column(folder):
    command(folder, "train wide.txt -o two")
    assert "an input column is missing" in command(folder, "tag two test.txt", status=1)
    command(folder, "train - -o stacked --input-columns 2", column_text(TOKENS, LABELS, LABELS))
    assert command(folder, "tag stacked test.txt") == column_text(*TEST, TEST[1])


def test_a_model_of_words_finds_them_among_other_columns(folder):
    _, output, errors = outcome(folder, "tag model wide.txt")
    assert output == column_text(TEST[0], TEST[0], TEST[1], TEST[1])
    assert "left out column 2" in errors
    assert command(folder, "tag model swapped.txt") == column_text(TEST[1], TEST[0], TEST[1])


def test_several_files_and_folders(folder, tmp_path):
    halves = [column_text(TOKENS[:99], LABELS[:99]).rstrip(), column_text(TOKENS[99:], LABELS[99:])]
    write_files(tmp_path, {"a.txt": halves[0], "rest/b.txt": halves[1], "rest/empty.txt": ""})
    command(tmp_path, f"train a.txt rest --dev {folder}/test.txt -o model")
    assert (tmp_path / "model").read_bytes() == (folder / "model").read_bytes()
    assert command(tmp_path, "tag model a.txt rest") == command(folder, "tag model train.txt")
    assert scores(tmp_path, "model a.txt rest") == scores(folder, "model train.txt")


@pytest.mark.parametrize(
    "line",
    ["train test.txt -o new", "tag model test.txt", "eval model test.txt", "count model test.txt"],
)
def test_each_command_says_what_it_read(folder, line):
    [said] = re.findall("(?m)^read .*", outcome(folder, line)[2])
    assert re.fullmatch(
        "read test.txt as columns separated by spaces, words in column 1, labels in column 2; "
        ".*iob2 spans; 20 sentences, 126 tokens",
        said,
    )


def test_bare_tokens_and_document_markers(folder):
    text = "-DOCSTART-\r\n\r\n" + column_text(TEST[0])
    assert command(folder, "tag model", text) == "-DOCSTART-\tO\n\n" + column_text(
        *TEST, separator="\t"
    )
    assert command(folder, "tag model", "") == ""


def test_conllu_keeps_everything_but_the_models_column(folder):
    command(folder, "train train.conllu --column xpos -o xpos")
    assert "VBP" not in (folder / "blank.conllu").read_text()
    assert command(folder, "tag xpos blank.conllu") == CONLLU
    assert json.loads(command(folder, "eval xpos train.conllu --json"))["accuracy"] == 1
    wrong = (CONLLU * 5).replace("AUX", "VERB")
    assert "accuracy 75.00%" in command(folder, "eval train.conllu --predictions -", wrong)


@pytest.mark.parametrize("column", ["upos", "xpos", "lemma", "deprel"])
def test_a_tagger_from_python_fills_the_column_that_it_learnt(folder, tmp_path, column):
    sentences = zengo.read(folder / "train.conllu", column=column)
    zengo.Tagger().fit(sentences).save(tmp_path / "m")
    rows = [line.split("\t") for line in CONLLU.split("\n")]
    for row in rows:
        if row[0].isdecimal():
            row[STANDARD.index(column)] = "_"
    assert command(tmp_path, "tag m", "\n".join(map("\t".join, rows))) == CONLLU


def test_labels_from_elsewhere_replace_no_other_kind_in_a_treebank(folder, tmp_path):
    sentences = zengo.read(folder / "train.conllu", column="xpos")
    tokens = [x.tokens for x in sentences]
    zengo.Tagger().fit(tokens, [x.labels for x in sentences]).save(tmp_path / "penn")
    assert command(tmp_path, f"tag penn {folder}/blank.conllu") == CONLLU
    assert command(tmp_path, "tag penn", CONLLU) == CONLLU

    nearly_universal = [["AUX", "PART", "V"], ["SYM"]] * 5
    zengo.Tagger().fit(tokens, nearly_universal).save(tmp_path / "nearly")
    rows = re.findall(r"(?m)^\d\t.*", command(tmp_path, f"tag nearly {folder}/blank.conllu"))
    assert rows[2].split("\t")[3:5] == ["VERB", "V"]

    for sentence in sentences:
        sentence.labels = ["long" if len(token) > 2 else "short" for token in sentence.tokens]
    zengo.Tagger().fit(sentences).save(tmp_path / "lengths")
    tagged = command(tmp_path, "tag lengths", CONLLU)
    assert re.findall(r"Label=(\w+)", tagged) == ["short", "long", "long", "short"]
    assert re.sub(r"Label=\w+", "_", tagged) == CONLLU


@pytest.mark.parametrize("lines", [1, 9])
def test_raw_text_keeps_its_offsets(folder, lines):
    output = command(folder, "tag model", "太郎  lives in Oslo.\n\n" * lines).splitlines()
    assert len(output) == 2 * lines
    first = json.loads(output[0])
    assert first["tokens"] == ["太郎", "lives", "in", "Oslo", "."]
    assert first["offsets"] == [[0, 2], [4, 9], [10, 12], [13, 17], [17, 18]]
    assert first["predicted"] == ["B-PER", "O", "O", "B-LOC", "O"]
    assert [(s["text"], s["offsets"]) for s in first["spans"]] == [
        ("太郎", [0, 2]),
        ("Oslo", [13, 17]),
    ]


def test_probabilities_are_the_ones_python_gives(folder):
    tagger, tokens = zengo.load(folder / "model"), ["Bo", "York", "met", "Anna"]
    record = {"tokens": tokens, "queries": [{"start": 0, "end": 2, "label": "LOC"}]}
    found = json.loads(command(folder, "tag model --top 3 --count PER", json.dumps(record)))
    assert [tuple(span.values())[:4] for span in found["spans"]] == tagger.spans([tokens])[0]
    assert [tuple(each.values()) for each in found["top"]] == tagger.top([tokens], 3)[0]
    assert found["entropy"] == tagger.entropy([tokens])[0]
    assert found["queries"][0]["probability"] == tagger.span_probability(tokens, 0, 2, "LOC")
    assert found["counts"]["PER"] == tagger.counts([tokens], "PER")[0].probabilities.tolist()
    whole = json.loads(command(folder, "count model test.txt --json"))["LOC"]
    assert whole["probabilities"] == pytest.approx(tagger.count(TEST[0], "LOC").probabilities)
    assert re.search(rf"LOC +{whole['mean']:.2f}", command(folder, "count model test.txt"))


def test_unlabelled_tokens_in_training_and_fixed_ones_in_tagging(folder):
    partial = [
        ["?" if (s + t) % 3 == 0 else y for t, y in enumerate(ys)] for s, ys in enumerate(LABELS)
    ]
    command(folder, "train - --unlabelled ? -o partial", column_text(TOKENS, partial))
    assert json.loads(command(folder, "eval partial test.txt --json"))["f1"] == 1
    tagged = command(folder, "tag model --unlabelled ?", "Anna B-LOC\nlives ?\nin ?\nOslo ?\n")
    assert tagged == "Anna B-LOC B-LOC\nlives ? O\nin ? O\nOslo ? B-LOC\n"
    record = {"tokens": ["Anna", "lives"], "labels": [["B-LOC", "I-LOC"], None]}
    assert (
        json.loads(command(folder, "tag model --unlabelled ?", json.dumps(record)))["predicted"][0]
        == "B-LOC"
    )


def test_json_lines_keep_their_fields_and_can_be_scored(folder):
    record = {"id": 7, "tokens": ["Anna", "met", "a\tb\n"], "labels": ["O", "O", "O"]}  # E18
    output = command(folder, "tag model", json.dumps(record))
    assert json.loads(output).items() > record.items()
    assert json.loads(command(folder, "eval --predictions - --json", output))["precision"] == 0
    first = json.loads(command(folder, "tag model test.txt --jsonl").splitlines()[0])
    assert (first["tokens"], first["labels"]) == (TEST[0][0], first["predicted"])


def test_the_three_forms_of_eval_agree(folder):
    gold = column_text(*TEST).replace("Oslo B-LOC", "Oslo O")
    (folder / "gold.txt").write_text(gold, encoding="utf-8")
    tagged = command(folder, "tag model gold.txt")
    lines = "model gold.txt", "--predictions -", "gold.txt --predictions -"
    reports = [json.loads(command(folder, f"eval {line} --json", tagged)) for line in lines]
    expected = zengo.evaluate([s.labels for s in zengo.read(folder / "gold.txt")], TEST[1])
    assert reports == [expected] * 3
    assert expected["precision"] < 1
    assert "iob2 spans, strict mode" in command(folder, "eval model gold.txt --strict")


def test_inspect(folder):
    output = command(folder, "inspect model --top 3 --label LOC")
    assert len(re.findall(r"\d\.\d\d +\w-LOC +[a-z]", output)) == 3
    assert re.search(r"B +\[bold\]b", command(folder, "inspect features.zengo"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train ragged.txt -o m", "ragged.txt, line 3: 1 field"),
        ("train train.txt --dev ragged.txt -o m", "ragged.txt, line 3"),
        ("train wide.txt --dev test.txt -o m", "test.txt: there is no label column"),
        ("train latin.txt -o m", "latin.txt, line 2: this is not utf-8"),
        ("train empty.txt -o m", "empty.txt: the file has no tokens"),
        ("train missing.txt -o m", "missing.txt: No such file"),
        ("train blank.conllu --column xpos -o m", "the xpos column is empty"),
        ("train ragged.txt -o missing/m", "missing/m: cannot write the model"),
        ("train train.txt -o .", "cannot write the model"),
        ("train train.txt -o train.txt", "would overwrite an input"),
        ("train train.txt -o m --c2 nan", "c2 must be a finite number"),
        ("train train.txt -o m --model nonsense", "model must be one of"),
        ("tag train.txt test.txt", "train.txt: not a zengo model"),
        ("tag model ragged.txt", "ragged.txt, line 3"),
        ("tag features.zengo test.txt", "reads features, and knows none here"),
        ("eval model", "eval takes MODEL and GOLD"),
        ("eval model train.conllu", "is this the right column"),
        ("eval --predictions test.txt", "no gold labels"),
        ("eval train.txt --predictions test.txt", r"test.txt, line \d+: .* where train.txt, line"),
    ],
)
def test_a_mistake_is_one_line(folder, line, message):
    errors = re.sub("zengo: compiling.*\n", "", command(folder, line, status=1))
    assert re.fullmatch(f"zengo: .*{message}.*\n", errors)
    assert not (folder / "m").exists()


@pytest.mark.parametrize("line", ["tag", "nonsense", "tag model --top 0", "demo --nonsense"])
def test_a_usage_mistake_is_one_line(folder, line):
    assert re.fullmatch(r"zengo: .* See --help\.\n", command(folder, line, status=2))


def test_commands_import_no_more_than_they_need_and_compile_once(folder):
    assert "numpy" not in command(folder, "--help", python=["-X", "importtime"])
    command(folder, "tag model test.txt")
    log = command(folder, "tag model test.txt", python=["-X", "importtime"])
    assert "numba" in log
    assert not re.search(r"sklearn|torch|scipy\.linalg|compiling", log)


def test_demo(folder):
    output = command(folder, "demo")
    assert float(re.search(r"held-out sentences: ([\d.]+)%", output)[1]) > 93
    assert len(re.findall(r"[A-Z]+ +[01]\.\d\d +[A-Z]+", output)) >= 10
