"""`read` and `read_documents`: what they give, and where they say that a fault is."""

import gzip
import tarfile

import pytest

import zengo
from tests.support.annotated_texts import spans_in
from tests.support.commands import write_files
from tests.support.corpus_layouts import COLUMN_TEXT
from tests.support.synthetic import CONLLU
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb\nc O\n", {}, r"line 2: 1 field\(s\) where other lines have 2"),
        ("a x O\nb O\nc O\n", {}, "line 1: 3 field"),
        ("a\tO\nNew York\nb\tO\n", {}, "line 2: 1 field.*tabs"),
        ("a\tO\n\tO\n", {}, "line 2: the token is empty"),
        ('a,O\nb,O\nc,O\nd,O\n",O\n', {}, "line 5: a quotation mark"),
        ("a\nb\n", {"labelled": True}, "no label column"),
        (COLUMN_TEXT, {"column": 4}, "from 1 to 3"),
        (COLUMN_TEXT, {"encoding": "nonsense"}, "not a text encoding"),
        (COLUMN_TEXT, {"format": "nonsense"}, "format must be"),
        (CONLLU + "1\tcut\t_\n", {}, "line 10: 3 tab-separated"),
        (CONLLU.replace("\n2\t", "\nx\t"), {}, "line 4: 'x' is not a word's ID"),
        (CONLLU, {"column": "form"}, "both in FORM"),
        (CONLLU, {"column": "nonsense"}, "must be one of id, form"),
        ('[{"tokens": ["a"]},\n{"tokens": ["b"]}', {}, "line 2: .*cut short"),
        ('a,O\n",O\nb,O\n",O\nc,O\nd,O\ne,O\n', {}, "line 2: a quotation mark"),
        ('{"tokens": ["a"]}\n{"tokens": \n', {}, "line 2: not one JSON object"),
        ('{"tokens": ["a"], "labels": []}', {}, "line 1: there are 1 tokens but 0 labels"),
        ('{"tokens": ["a"]}\n\n{"tokens": [NaN]}', {}, "line 3: nan is not a string"),
        ('{"mots": ["a"]}', {}, 'no list of "tokens"'),
        (gzip.compress(COLUMN_TEXT.encode(), mtime=0)[:-9], {}, "gzip data is damaged"),
    ],
)
def test_faults_are_located(reading, content, options, message):
    with pytest.raises(InputError, match=message):
        reading(content, **options)


@pytest.mark.parametrize(
    ("name", "sentences", "tokens"),
    [
        ("conll2000/train.txt.gz", 8936, 211_727),
        ("conll2002/esp.train.gz", 8323, 264_715),
        ("wnut17/wnut17train.conll.gz", 3394, 62_730),
        ("wnut17/emerging.test.annotated.gz", 1287, 23_394),
        ("ud_english_ewt/en_ewt-ud-train.conllu.gz", 12_544, 204_577),
        ("btc", 9338, 150_383),
        ("atis/atis.test.w-intent.iob.gz", 893, 10_950),
        ("ud_japanese_gsd_ne/train.bio.gz", 7050, 168_333),
    ],
)
def test_real_corpora_have_their_published_sizes(corpora, name, sentences, tokens):
    corpus = zengo.read(corpora / name)
    assert (len(corpus), sum(len(sentence.labels) for sentence in corpus)) == (sentences, tokens)


def test_documents_from_files_of_tokens(tmp_path):
    rest = "\t_" * 5
    conllu = (
        f"# newdoc id = one\n# text = Go, Bo\n1\tGo\t_\tV{rest}\t_\n2\t,\t_\tP{rest}\t_\n"
        f"3\tBo\t_\tN{rest}\t_\n\n1\tNo\t_\tI{rest}\tSpaceAfter=No\n2\t!\t_\tP{rest}\t_\n\n"
        f"# newdoc id = two\n1\tBo\t_\tN{rest}\t_\n"
    )
    write_files(
        tmp_path, {"u": conllu, "c": "Bo I-PER\n\nran O\n\n-DOCSTART- O\n\nNew I-LOC\nYork I-LOC\n"}
    )
    first, second = zengo.read_documents(tmp_path / "u")
    assert (first.id, first.text, second.id) == ("one", "Go, Bo\nNo!", "two")
    assert [x.text for x in first.sentences] == ["Go, Bo", "No!"]
    assert first.spans[1][:3] == (2, 3, "P")
    assert spans_in(tmp_path / "c") == [("Bo\nran", [(0, 2, "PER")]), ("New York", [(0, 8, "LOC")])]


def test_real_corpora_keep_every_span(corpora, tmp_path):
    for name in ("litbank/brat.tar.gz", "kwdlc/kwdlc.tar.gz"):
        with tarfile.open(corpora / name) as archive:
            archive.extractall(tmp_path, filter="data")
    for path, options, count in (
        (tmp_path / "dev", {}, 1515),
        (tmp_path / "knp", {"column": "ne"}, 8379),
        (corpora / "anystyle/train.jsonl.gz", {}, 8849),
    ):
        assert (
            sum(len(document.spans) for document in zengo.read_documents(path, **options)) == count
        )


def test_a_token_that_is_no_string_is_located_among_documents_too(tmp_path):
    write_files(tmp_path, {"f": '{"tokens": ["a"]}\n{"tokens": [NaN]}\n'})
    with pytest.raises(InputError, match="line 2: nan is not a string"):
        zengo.read_documents(tmp_path / "f")
