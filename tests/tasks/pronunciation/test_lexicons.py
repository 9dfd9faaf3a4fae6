"""Reading lexicons in the forms in which they are distributed."""

import pytest

import zengo


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (
            ";;; A comment\r\n#HASH  HH AE1 SH\r\nA  AH0\r\nA(1)  EY1\r\n\r\n;SEMI  S EH1 \r\n",
            [("#HASH", "HH AE1 SH"), ("A", "AH0"), ("A", "EY1"), (";SEMI", "S EH1")],
        ),
        ("aalborg AO1 L # place\nab(2) EY1 B", [("aalborg", "AO1 L"), ("ab", "EY1 B")]),
        (
            "\ufeffword\tipa\nice cream\taɪ s\nat\t0.9\tæ t\t\n",
            [("ice cream", "aɪ s"), ("at", "æ t")],
        ),
        ("chai\t/ˈt͡ʃaːi/, /ʃã/\n", [("chai", "ˈ t͡ʃ aː i"), ("chai", "ʃ ã")]),
        ("cat\tK\tAE\tT\nat\tAE\tT\n", [("cat", "K AE T"), ("at", "AE T")]),
        ("cat\tNN\tk ae t\neux\t2\n", [("cat", "k ae t"), ("eux", "2")]),
        ("cat [cat] k ae t\n", [("cat", "k ae t")]),
        ("cat\tkæt, kat\n", [("cat", "k æ t"), ("cat", "k a t")]),
        ("church\ttʃ ɜː tʃ\na\tə\ni\taɪ\n", [("church", "tʃ ɜː tʃ"), ("a", "ə"), ("i", "aɪ")]),
        ("at;æ t\n;\nto;t u\n", [("at", "æ t"), ("to", "t u")]),
        ('at,"æ t"\nto,t u\n', [("at", "æ t"), ("to", "t u")]),
        (
            "  A notice\n-----\naback\txb@k-\t0>1<<\t0\ngun\tg^n\t0\t\nat\t@t\t1<\t0 \n",
            [("aback", "x b @ k"), ("gun", "g ^ n"), ("at", "@ t")],
        ),
    ],
)
def test_lexicons_are_read_as_they_are_distributed(text, entries, tmp_path):
    (tmp_path / "file").write_text(text, encoding="utf-8", newline="")
    assert zengo.read_lexicon(tmp_path / "file") == [(word, x.split()) for word, x in entries]


def test_a_word_with_no_phonemes_is_named(tmp_path):
    (tmp_path / "file").write_text("AT  AE T\nTO\n")
    with pytest.raises(zengo.InputError, match="line 2"):
        zengo.read_lexicon(tmp_path / "file")
