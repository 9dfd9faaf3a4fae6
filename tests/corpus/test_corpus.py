import gzip
import json

import pytest

from tests.support.synthetic import CONLLU, column_text, entity_corpus
from zengo import InputError, Sentence, read

CLEAN = "Anna NNP B-PER\nsleeps VBZ O\n\n# SYM O\n#nlp NN O\nSão NNP B-LOC\n\n"  # E14
EXPECTED = [
    Sentence(["Anna", "sleeps"], ["B-PER", "O"], [["NNP", "VBZ"]]),
    Sentence(["#", "#nlp", "São"], ["O", "O", "B-LOC"], [["SYM", "NN", "NNP"]]),
]


@pytest.fixture
def reading(tmp_path):
    def read_bytes(content, name="data.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name, **options)

    return read_bytes


def quoted(separator):
    rows = (line.split() for line in CLEAN.split("\n"))
    return "\n".join(separator.join(f'"{field}"' for field in row) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "\n\n" + CLEAN.replace("\n\n", "\n \t\n\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\t").replace("\n", "\t\n"),
        CLEAN.replace(" ", " \t "),
        CLEAN.replace(" ", "   ").replace("\n", "  \n  "),
        CLEAN.replace(" ", ";").replace("\n\n", "\n;;\n"),
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ", "),
        quoted(","),
        quoted("\t"),
        "word,pos,label\n" + CLEAN.replace(" ", ","),
        "-DOCSTART- -X- O\n\n" + CLEAN.replace("\n\n", "\n-DOCSTART-\n", 1),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_column_file_as_people_save_it(reading, content):
    assert reading(content) == EXPECTED


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be"])
def test_other_encodings_need_the_option(reading, encoding):
    assert reading(CLEAN.encode(encoding), encoding=encoding) == EXPECTED
    line = 6 if encoding == "latin-1" else 1
    with pytest.raises(InputError, match=f"data.txt, line {line}: this is not utf-8.*--encoding"):
        reading(CLEAN.encode(encoding))


def test_e17_odd_tokens(reading):
    tokens = ["New York", '"', " ", "\u3000", "a\u2028b", "\xa0", ","]
    assert reading("".join(f"{token}\tO\n" for token in tokens))[0].tokens == tokens
    assert reading('a,O\n",",O\n"""",O\n"b, ""c""",O\n')[0].tokens == ["a", ",", '"', 'b, "c"']
    assert reading('a\tO\n""""\tO\n')[0].tokens == ["a", '"']


def test_choosing_the_columns(reading):
    assert reading(CLEAN, column=2)[0] == Sentence(["Anna", "sleeps"], ["NNP", "VBZ"])
    assert reading(CLEAN, labelled=False)[0].columns == [["NNP", "VBZ"], ["B-PER", "O"]]
    assert reading("a\nb\n\nc\n") == [Sentence(["a", "b"]), Sentence(["c"])]


def test_a_file_of_many_chunks(reading):
    tokens, labels = entity_corpus(30_000)
    text = column_text(tokens, labels)
    sentences = reading(text)
    assert ([s.tokens for s in sentences], [s.labels for s in sentences]) == (tokens, labels)
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}: 1 field"):
        reading(text + "ragged\n")
    assert [len(s) for s in reading("a O\n" * 300_000)] == [300_000]


@pytest.mark.parametrize("name", ["data.conllu", "data.txt"])
def test_conllu(reading, name):
    expected = [Sentence(["Do", "n't", "go on"], ["AUX", "PART", "VERB"]), Sentence(["#"], ["SYM"])]
    assert reading(CONLLU, name) == expected
    assert reading(CONLLU.replace("\n\n", "\n").replace("\n", "\r\n"), name) == expected
    assert reading(CONLLU, name, column="XPOS")[0].labels == ["VBP", "RB", "VB"]


def test_json_lines(reading):
    records = [{"tokens": ["a\nb", "c"], "labels": ["X", "Y"]}, {"tokens": ["d"], "labels": [3]}]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, records))
    assert reading(text) == [Sentence(["a\nb", "c"], ["X", "Y"]), Sentence(["d"], ["3"])]
    rows = '{"tokens": [["a", "N"]], "labels": ["X"], "pos": ["P"]}'
    assert reading(rows, column="pos") == [Sentence(["a"], ["P"], [["N"]])]


def test_raw_text(reading):
    first, second = reading("Hello, wide (new) world!\n\nIt costs $3.50 now, I think.\n")
    assert first.tokens == ["Hello", ",", "wide", "(", "new", ")", "world", "!"]
    assert first.offsets[:3] == [(0, 5), (5, 6), (7, 11)]
    assert second.tokens[2:4] == ["$", "3.50"]
    assert [len(s) for s in reading("Four words are here\nand four more here\n")] == [4, 4]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a O\nb\nc O\n", {}, r"line 2: 1 field\(s\) where other lines have 2"),
        ("a x O\nb O\nc O\n", {}, "line 1: 3 field"),
        ("a\tO\nNew York\nb\tO\n", {}, "line 2: 1 field.*tabs"),
        ("a\tO\n\tO\n", {}, "line 2: the token is empty"),
        ('a,O\nb,O\nc,O\nd,O\n",O\n', {}, "line 5: a quotation mark"),
        ("a\nb\n", {"labelled": True}, "no label column"),
        (CLEAN, {"column": 4}, "from 1 to 3"),
        (CLEAN, {"encoding": "nonsense"}, "not a text encoding"),
        (CLEAN, {"format": "nonsense"}, "format must be"),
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
        (gzip.compress(CLEAN.encode())[:-9], {}, "gzip data is damaged"),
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
    corpus = read(corpora / name)
    assert (len(corpus), sum(len(s.labels) for s in corpus)) == (sentences, tokens)
