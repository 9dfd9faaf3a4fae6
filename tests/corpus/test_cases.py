"""Each file in `cases` gives its right result, in Python and on the command line."""

import pytest

import zengo
from tests.support.case_files import CASES, PLAIN, read_case
from tests.support.commands import command, scores

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")

LABEL_NAMES = "O,B-PER,I-PER,B-ORG,I-ORG,B-LOC,I-LOC"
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
    "hf_int.jsonl": {"label_names": LABEL_NAMES},
    "words_tags.jsonl": {},
    "ls_export.json": {},
}


def flags(options):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())


@pytest.mark.parametrize(("name", "options"), AS_PLAIN.items())
def test_it_reads_as_the_plain_file(name, options):
    assert read_case(name, **options) == PLAIN
    assert not any(sentence.columns for sentence in zengo.read(CASES / name, **options))


@pytest.mark.parametrize(("name", "options"), AS_PLAIN.items())
def test_its_model_tags_raw_text_and_reads_back_its_own_output(name, options, tmp_path):
    command(tmp_path, f"train {CASES / name} {flags(options)} -o model")
    tagger = zengo.load(tmp_path / "model")
    [found] = tagger.spans([(CASES / "en_raw.txt").read_text()])
    assert [span[:3] for span in found] == [(0, 2, "PER"), (4, 5, "LOC")]
    assert tagger.evaluate(CASES / name)["f1"] == 1
    (tmp_path / "tagged").write_text(command(tmp_path, f"tag model {CASES / name}"))
    assert [
        (sentence.tokens, sentence.labels)
        for sentence in zengo.read(tmp_path / "tagged", **options)
    ] == PLAIN
    assert scores(tmp_path, f"{CASES / name} --predictions tagged {flags(options)}")["f1"] == 1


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


def test_a_user_dictionary_has_the_encoding_that_is_named(tmp_path):
    user = CASES / "user_sjis.csv"
    assert "--skip-bad-rows" not in command(tmp_path, f"analyze -u {user}", status=1)
    line = f"analyze -O wakati -u {user} --encoding {user}=shift_jis"
    assert command(tmp_path, line, "架空太郎が\n") == "架空太郎 が \n"
    assert zengo.Analyzer(None, user, encoding="shift_jis")("架空太郎")[0].reading == "カクウタロウ"
