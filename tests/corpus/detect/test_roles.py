"""Which columns are taken for the words, the labels and the extra inputs."""

import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import command, write_files
from tests.support.corpus_layouts import COLUMN_TEXT, LABELS, LAYOUTS, TOKENS, laid_out
from zengo import InputError, Sentence

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_columns_of_features_are_not_crfsuites(tmp_path):
    command(tmp_path, f"train {CASES}/features.tsv -o model")
    assert zengo.load(tmp_path / "model").labels == ["NOUN", "VERB", "ADV"]
    assert zengo.read(CASES / "features.tsv")[0].columns[1][0] == "Number=Plur"


def test_choosing_the_columns(reading):
    assert reading(COLUMN_TEXT, column=2)[0] == Sentence(["Anna", "sleeps"], ["NNP", "VBZ"])
    assert reading(COLUMN_TEXT, labelled=False)[0].columns == [["NNP", "VBZ"], ["B-PER", "O"]]
    assert reading("a\nb\n\nc\n") == [Sentence(["a", "b"]), Sentence(["c"])]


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
def test_files_that_nearly_fit_another_layout(text, tokens, labels, columns, tmp_path):
    write_files(tmp_path, {"f": text})
    assert zengo.read(tmp_path / "f")[0] == zengo.Sentence(tokens, labels, columns)


@pytest.mark.parametrize("row", ["{w}\t{y}\n", "{y}\t{w}\n"])
def test_a_poor_models_output_is_never_scored_against_itself(row, tmp_path):
    tagger = zengo.Tagger().fit([["the", "cat", "sat", "down"]], [["DT", "NN", "VBD", "RB"]])
    tagger.save(tmp_path / "model")
    words = ["Zorg", "blips", "under", "a", "log"]
    tags = ["NN", "VBZ", "IN", "DT", "NN"]
    write_files(
        tmp_path, {"f": "".join(row.format(w=w, y=y) for w, y in zip(words, tags, strict=True))}
    )
    write_files(tmp_path, {"tagged": command(tmp_path, "tag model f")})
    report = tagger.evaluate(tmp_path / "tagged")
    assert report == tagger.evaluate([words], [tags])
    assert report["accuracy"] < 0.7


def test_named_columns_are_final_and_a_model_remembers_them(tmp_path):
    write_files(tmp_path, {"f": laid_out("{y}\t{n}\t{w}"), "clean": laid_out("{w}\t{y}")})
    first = zengo.read(tmp_path / "f", word_column=2, column=3)[0]
    assert (first.tokens[:2], first.labels) == (["1", "2"], TOKENS[0])
    zengo.Tagger(word_column=3, column=1).fit(tmp_path / "f").save(tmp_path / "model")
    for name in ("f", "clean"):
        assert zengo.load(tmp_path / "model").evaluate(tmp_path / name)["f1"] == 1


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
    assert [sentence.labels for sentence in zengo.read(tmp_path, column=3)] == [
        ["B-PER", "O"],
        ["O", "O"],
    ]


def test_coarse_tags_beside_fine_ones_are_an_input(tmp_path):
    write_files(tmp_path, {"f": "a DT DT\ndog NN NN\nbites VB VBZ\nmen NN NNS\nin IN IN\n\n" * 9})
    first = zengo.read(tmp_path / "f")[0]
    assert (first.labels[2], first.columns[0][2]) == ("VBZ", "VB")


def test_labels_that_outnumber_the_words_are_doubted(tmp_path):
    write_files(tmp_path, {"f": "".join(f"Nc{n % 20}x\tbesed{n % 30}a\n" for n in range(50))})
    with pytest.raises(InputError, match="name the labels' --column"):
        zengo.read(tmp_path / "f")
    assert zengo.read(tmp_path / "f", column=1)[0].tokens[0] == "besed0a"


def test_a_model_that_reads_token_numbers_says_how_to_give_them(tmp_path):
    write_files(tmp_path, {"f": laid_out("{n}\t{w}\t{y}")})
    tagger = zengo.Tagger().fit(zengo.read(tmp_path / "f", input_columns="all"))
    tagger.save(tmp_path / "model")
    for line in ("tag model f", "eval model f"):
        assert "--input-columns all" in command(tmp_path, line, status=1)
        command(tmp_path, f"{line} --input-columns all")
    with pytest.raises(InputError, match="--input-columns all"):
        tagger.predict(zengo.read(tmp_path / "f"))
