"""Each file in `cases` gives its right result, in Python and on the command line."""

import json

import pytest

import zengo
from tests.support.commands import command, found_spans, outcome, scores
from tests.support.paths import DATA

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

CASES = DATA / "cases"
NAMES = "O,B-PER,I-PER,B-ORG,I-ORG,B-LOC,I-LOC"
ROWS = [block.splitlines() for block in (CASES / "plain.txt").read_text().strip().split("\n\n")]
PLAIN = [tuple(map(list, zip(*(row.split("\t") for row in rows), strict=True))) for rows in ROWS]
AS_PLAIN = {
    "numbered.tsv": {},
    "uner.iob2": {},
    "plus.conllup": {},
    "label_first.bio": {},
    "ls_export.conll": {},
    "misc.conllu": {"column": "misc:name"},
    "wikiann.txt": {},
    "pandas_lists.csv": {},
    "text_lists.csv": {},
    "hf_int.jsonl": {"label_names": NAMES},
    "words_tags.jsonl": {},
    "ls_export.json": {},
}


def read(name, **options):
    return [(x.tokens, x.labels) for x in zengo.read(CASES / name, **options)]


def spans(name):
    return [[(x.text, x.label) for x in y.spans] for y in zengo.read_documents(CASES / name)]


def flags(options):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())


@pytest.mark.parametrize(("name", "options"), AS_PLAIN.items())
def test_it_reads_as_the_plain_file(name, options):
    assert read(name, **options) == PLAIN
    assert not any(sentence.columns for sentence in zengo.read(CASES / name, **options))


@pytest.mark.parametrize(("name", "options"), AS_PLAIN.items())
def test_its_model_tags_raw_text_and_reads_back_its_own_output(name, options, tmp_path):
    command(tmp_path, f"train {CASES / name} {flags(options)} -o model")
    tagger = zengo.load(tmp_path / "model")
    [found] = tagger.spans([(CASES / "en_raw.txt").read_text()])
    assert [span[:3] for span in found] == [(0, 2, "PER"), (4, 5, "LOC")]
    assert tagger.evaluate(CASES / name)["f1"] == 1
    (tmp_path / "tagged").write_text(command(tmp_path, f"tag model {CASES / name}"))
    assert [(x.tokens, x.labels) for x in zengo.read(tmp_path / "tagged", **options)] == PLAIN
    assert scores(tmp_path, f"{CASES / name} --predictions tagged {flags(options)}")["f1"] == 1


def test_titles_and_mixed_separators():
    assert read("titled.tsv") == PLAIN[:2]
    assert read("mixed_separators.txt") == [
        (["Mira", "bor", "i", "Lund"], ["PER", "O", "O", "LOC"]),
        (["Hon", "reser"], ["O", "O"]),
    ]


def test_columns_of_features_are_not_crfsuites(tmp_path):
    command(tmp_path, f"train {CASES}/features.tsv -o model")
    assert zengo.load(tmp_path / "model").labels == ["NOUN", "VERB", "ADV"]
    assert zengo.read(CASES / "features.tsv")[0].columns[1][0] == "Number=Plur"


def test_tagging_keeps_the_other_keys_of_misc(tmp_path):
    text = (CASES / "misc.conllu").read_text()
    command(tmp_path, f"train {CASES}/misc.conllu --column misc:name -o model")
    assert command(tmp_path, "tag model", text.replace("=B-LOC", "=O")) == text


@pytest.mark.parametrize(("name", "scheme"), [("io.txt", "io"), ("grobid.train", "grobid")])
def test_schemes_without_prefixes_give_spans_and_come_back_the_same(name, scheme, tmp_path):
    command(tmp_path, f"train {CASES / name} -o model")
    report = scores(tmp_path, f"model {CASES / name} --report report.html")
    entities = sum(label[0] == "B" for _, labels in PLAIN for label in labels)
    assert (report["scheme"], report["f1"], report["support"]) == (scheme, 1, entities)
    rows = [line.split() for line in command(tmp_path, f"tag model {CASES / name}").splitlines()]
    assert all(row[-1] == row[-2] for row in rows if row)
    second = zengo.read(CASES / name)[1]
    assert [span[:2] for span in zengo.load(tmp_path / "model").spans([second])[0]] == [
        (0, 1),
        (3, 5),
    ]


def test_two_words_a_line_are_raw_text(tmp_path):
    command(tmp_path, f"train {CASES}/plain.txt -o model")
    lines = command(tmp_path, f"tag model {CASES}/two_words.txt").splitlines()
    assert [len(json.loads(line)["predicted"]) for line in lines] == [2] * 5


def test_a_quoted_line_break_is_part_of_its_text():
    sentences = zengo.read(CASES / "reviews.csv", whole_sequence=True)
    assert [sentence.label for sentence in sentences] == ["pos", "neg", "pos", "neg"]
    assert sentences[0].text == "I loved it, really\nwould see again"


@pytest.mark.parametrize(
    ("name", "left_out"),
    [("ls_skipped.jsonl", "20 skipped tasks"), ("ls_unannotated.jsonl", "20 unannotated texts")],
)
def test_tasks_that_no_one_did_are_left_out_and_counted(name, left_out, tmp_path):
    with pytest.warns(UserWarning, match=left_out):
        assert read(name) == PLAIN[::3]
    assert f"left out {left_out}" in outcome(tmp_path, f"train {CASES / name} -o model")[2]
    assert len(command(tmp_path, f"tag model {CASES / name}").splitlines()) == 30


def test_each_tools_spans():
    assert read("prodigy.jsonl") == [(["Anna", "has", "asthma"], ["O", "O", "B-Disease"])]
    assert spans("prodigy_spans.jsonl") == [[("Anna", "PER")]]
    assert spans("doccano_emoji.jsonl") == [
        [("Bob", "PER"), ("Anna", "PER")],
        [("Noor", "PER"), ("Graz", "LOC")],
    ]
    assert spans("ja_span_key.jsonl") == [[("山田", "人名")]]


def test_fields_inside_a_token_are_learnt_and_scored_at_their_offsets(tmp_path):
    command(tmp_path, f"train {CASES}/citations.jsonl -o model")
    report = scores(tmp_path, f"model {CASES}/citations.jsonl")
    assert (report["f1"], report["support"]) == (1, 6 * 40)
    [found] = found_spans(command(tmp_path, "tag model", "Lee K. Cell. 2001;7:11-19."))
    assert [text for text, _ in found] == ["Lee K", "Cell", "2001", "7", "11", "19"]

    # A model that keeps "34:262-648" whole cannot express three fields of each six.
    command(tmp_path, rf"train {CASES}/citations.jsonl --tokens '\w[\w:-]*|\S' -o coarse")
    report = scores(tmp_path, f"coarse {CASES}/citations.jsonl")
    assert report["support"] == 6 * 40
    assert report["recall"] <= 0.5


@pytest.mark.parametrize("name", ["zh_chars.txt", "zh_doccano.jsonl"])
def test_chinese_is_split_into_characters(name, tmp_path):
    command(tmp_path, f"train {CASES / name} -o model")
    assert found_spans(command(tmp_path, f"tag model {CASES}/zh_raw.txt")) == [
        [("李华", "PER"), ("上海", "LOC")],
        [("张伟", "PER"), ("杭州", "LOC")],
    ]


def test_a_model_opens_its_dictionary_again(tmp_path):
    command(tmp_path, f"train {CASES}/ja_doccano.jsonl -d ipadic -o model")
    output = command(tmp_path, f"tag model {CASES}/ja_raw.txt")
    assert json.loads(output)["tokens"] == ["山田", "は", "東京", "に", "住む", "。"]
    assert found_spans(output) == [[("山田", "PER"), ("東京", "LOC")]]


def test_a_probability_is_no_phoneme(tmp_path):
    assert zengo.read_lexicon(CASES / "lexiconp_spaces.txt")[0] == ("cat", ["k", "ae", "t"])
    (tmp_path / "nltk").write_text("A 1 AH0\nA 2 EY1\nAT 1 AE1 T\n")
    assert zengo.read_lexicon(tmp_path / "nltk")[1:] == [("A", ["EY1"]), ("AT", ["AE1", "T"])]
    (tmp_path / "sampa").write_text("peu p 2\neux 2\noeuf 9 f\n")
    assert zengo.read_lexicon(tmp_path / "sampa")[2] == ("oeuf", ["9", "f"])


def test_hangul_is_read_as_its_letters(tmp_path):
    command(tmp_path, f"train {CASES}/korean.tsv --model g2p --tagger crf -o model")
    assert outcome(tmp_path, "generate model", "누나\n")[1:] == ("n u n a\n", "")


def test_a_user_dictionary_has_the_encoding_that_is_named(tmp_path):
    user = CASES / "user_sjis.csv"
    assert "--skip-bad-rows" not in command(tmp_path, f"analyze -u {user}", status=1)
    line = f"analyze -O wakati -u {user} --encoding {user}=shift_jis"
    assert command(tmp_path, line, "架空太郎が\n") == "架空太郎 が \n"
    assert zengo.Analyzer(None, user, encoding="shift_jis")("架空太郎")[0].reading == "カクウタロウ"
