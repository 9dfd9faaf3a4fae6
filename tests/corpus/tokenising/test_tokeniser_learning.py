"""A model splits new text as its corpus was split."""

import json
import pickle
import shutil

import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import command, found_spans, scores, write_files
from tests.support.miniature import write_dictionary
from zengo import Document, InputError
from zengo.corpus.tokenising.tokeniser import Tokeniser

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def trained_on(text, **options):
    """Return a tagger whose corpus has these tokens, with a bar between sentences."""
    sentences = [sentence.split() for sentence in text.split("|")]
    labels = [["B-X"] + ["O"] * (len(sentence) - 1) for sentence in sentences]
    return zengo.Tagger(max_iterations=1, **options).fit(sentences, labels)


def documents(*texts):
    """Each text has one span, in square brackets."""
    plain = [text.replace("[", "").replace("]", "") for text in texts]
    spans = [(text.index("["), text.index("]") - 1, "X") for text in texts]
    return [Document(text, [span]) for text, span in zip(plain, spans, strict=True)]


def split(tagger, text, tmp_path):
    tagger.save(tmp_path / "model")
    tokens = tagger.tokenise(text).tokens
    for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.tokenise(text).tokens == tokens
    return " ".join(tokens)


JAPANESE = documents("[犬]とにわとり", "[猫]とにわ", "[にわ]とりと犬") * 3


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


@pytest.mark.parametrize(
    ("corpus", "text", "expected"),
    [
        ("drug - induced pain | dose - related harm", "long-term 1-2", "long - term 1 - 2"),
        (
            "well - fed cat | ill - fed dog | e-mail | 2 - 3" + " | so - so" * 9,
            "e-mail x-ray",
            "e-mail x - ray",
        ),
        ("drug-induced pain - alas | dose-related", "long-term", "long-term"),
        ("hi @anna , see #news now", "@bo: #tag_1!", "@bo : #tag_1 !"),
        ("hi @ anna and @ bob see # news", "@bo #tag", "@ bo # tag"),
        ("was 0 . 5 or 1 . 25 here", "3.75", "3 . 75"),
        (
            "Mr. Li 's here | Mr. Bo did n't | I'm at the end . | the end.",
            "Mr. Al's didn’t end. I'm",
            "Mr. Al 's did n’t end . I'm",
        ),
        ("l' homme d' ici aujourd'hui", "L'eau d'or aujourd'hui", "L' eau d' or aujourd'hui"),
        ("una col·lecció nova", "il·lusió,", "il·lusió ,"),
        ("שלום צה״ל היום", "ארה״ב.", "ארה״ב ."),
        ("enligt EU:s regler", "FN:s", "FN:s"),
        ("ինչպե՞ս ես", "ո՞վ", "ո՞վ"),
        ("王 小 明 在 2008 年", "李华iPhone8", "李 华 iPhone8"),
        ("王 小 明 在 A 市", "李华B2", "李 华 B 2"),
    ],
)
def test_marks_go_as_in_a_corpus_of_tokens(corpus, text, expected, tmp_path):
    assert split(trained_on(corpus), text, tmp_path) == expected


@pytest.mark.parametrize(
    ("corpus", "text", "expected"),
    [
        (["the [Oslo]-based firm"], "a Lima-born 3.5", "a Lima - born 3.5"),
        (["take [50]mg now"], "20ml of B12", "20 ml of B12"),
        (["it is [Anna]'s"], "Bo's", "Bo 's"),
        (
            ["das ist [Anna]s Hut", "und [Peter]s Hund", "für [Bo] x"] + ["mit [Bo] y"] * 9,
            "Karls Haus aus",
            "Karl s Hau s aus",
        ),
        (["eine [Berlin]reise"], "Berlinreise Romreise", "Berlin reise Romreise"),
        (["나는 [서울]에서 산다", "그는 [부산]에 간다"], "대구로 가자", "대 구 로 가 자"),
        (["ACG[TAT]AGG"], "TTA", "T T A"),
        (["ฉันอยู่[กรุงเทพ]"], "ไปนะ", "ไ ป น ะ"),
        (["so , [Mr. Li] did n't go , no , not yet ."], "Mr. Bo didn't.", "Mr. Bo did n't ."),
    ],
)
def test_new_text_is_cut_where_spans_were(corpus, text, expected, tmp_path):
    tagger = zengo.Tagger(c1=0, c2=0.01).fit(documents(*corpus))
    assert split(tagger, text, tmp_path) == expected
    assert tagger.evaluate(documents(*corpus))["f1"] == 1


def test_the_option_overrides_the_corpus(tmp_path):
    with pytest.warns(UserWarning, match="smaller tokens than the corpus's"):
        assert split(trained_on("aa bb", tokens="characters"), "ab c", tmp_path) == "a b c"
    assert split(trained_on("aa bb", tokens=r"\S+"), "a, (b)", tmp_path) == "a, (b)"
    shutil.copy(tmp_path / "model", tmp_path / "other")
    assert split(trained_on("aa - bb", tokens=tmp_path / "other"), "a, b", tmp_path) == "a, b"
    with pytest.raises(InputError, match="finds no token in '!'"):
        trained_on("aa bb", tokens="[a-z]+").predict(["a b", "!"])
    for tokens in ("chars", "missing.zengo", "("):
        with pytest.raises(InputError, match="--tokens"):
            trained_on("aa bb", tokens=tokens)


def test_a_model_that_cannot_split_a_text_says_so(tmp_path):
    japanese = trained_on("山田 は 東京 に 住む 。")
    english = trained_on("Anna lives here")
    assert len(japanese.predict(["田中 は 大阪 に 住む 。"])[0]) == 6
    for tagger in (japanese, english):
        with pytest.raises(InputError, match="cannot split '田中は大阪に住む。'"):
            tagger.predict(["田中は大阪に住む。"])
    with pytest.raises(InputError, match="cannot split"):
        trained_on("ฉัน รัก กรุงเทพ").predict(["ฉันรักกรุงเทพ เขาไปเชียงใหม่"])
    with pytest.warns(UserWarning, match="cannot split"):
        english.predict(["Anna lives", "Bo lives", "田中は大阪に住む。"])


def test_a_model_remembers_its_dictionary_and_refuses_another(tmp_path):
    folder = write_dictionary(tmp_path / "tiny")
    tagger = zengo.Tagger(dictionary=folder).fit(JAPANESE)
    assert split(tagger, "猫とにわとり", tmp_path) == "猫 と にわ とり"
    assert tagger.tokenise("猫と").columns[0] == ["名詞", "助詞"]
    assert tagger.evaluate(JAPANESE)["f1"] == 1
    assert tagger.predict([["猫", "と", "にわ"]]) == [["B-X", "O", "O"]]
    with pytest.raises(InputError, match="different dictionary"):
        zengo.load(tmp_path / "model").with_analyzer(zengo.Analyzer())

    zengo.Analyzer(folder).save(tmp_path / "moved")
    moved = zengo.load(tmp_path / "model").with_analyzer(zengo.Analyzer(tmp_path / "moved"))
    assert moved.predict(["猫とにわ"]) == [["B-X", "O", "O"]]
    with (folder / "words.csv").open("a", encoding="utf-8") as file:
        file.write("鳥,1,1,0,名詞\n")
    with pytest.raises(InputError, match="different dictionary"):
        zengo.load(tmp_path / "model").predict(["猫とにわ"])


def test_parts_of_speech_carry_over_to_unseen_names(tmp_path):
    names = ["山田", "佐藤", "鈴木", "田中", "高橋", "伊藤", "渡辺", "中村"]
    nouns = ["会社", "学校", "電車", "料理", "音楽", "映画", "天気", "時計"]
    rows = [
        f"{x} B-PER\nが O\n好き O\n\n{y} O\nが O\n好き O\n\n"
        for x, y in zip(names, nouns, strict=True)
    ]
    write_files(tmp_path, {"f": "".join(rows)})
    command(tmp_path, "train f -d ipadic -o model")
    found = zengo.load(tmp_path / "model").predict(["小林が好き", "写真が好き"])
    assert [labels[0] for labels in found] == ["B-PER", "O"]
    assert command(tmp_path, "tag model f").startswith("山田 B-PER B-PER\nが O O\n")


def test_learnt_rules_beat_the_default_on_a_real_treebank(corpora):
    train, dev = (corpora / f"ud_english_ewt/en_ewt-ud-{x}.conllu.gz" for x in ("train", "dev"))
    tagger = zengo.Tagger("hmm").fit(train)
    texts = zengo.read_documents(dev)

    def recall(tokeniser):
        right = 0
        for text, sentence in zip(texts, tokeniser.split([t.text for t in texts]), strict=True):
            gold = {(token.start, token.end) for token in text.tokens}
            right += len(gold.intersection(sentence.offsets))
        return right / sum(len(text.tokens) for text in texts)

    assert recall(Tokeniser()) < 0.96 < 0.98 < recall(tagger.tokeniser)


def test_one_slip_of_the_mouse_does_not_cut_a_common_word():
    right = zengo.Document("my mother came", [(0, 9, "PER")])
    tagger = zengo.Tagger().fit([right] * 9 + [zengo.Document(right.text, [(0, 8, "PER")])])
    assert tagger.tokenise("his mother").tokens == ["his", "mother"]
