"""Lexicons, the aligner and the pronouncer."""

import itertools
import json
import pickle
import random

import numpy as np
import pytest

import zengo
from tests.support.commands import command
from zengo.tasks.pronunciation.alignment import Aligner, Alignments

SOUNDS = {
    "ba": "B A",
    "pha": "F A",
    "xi": "K S I",
    "ti": "T I",
    "lle": "L E",
    "pi": "P I",
    "ha": "H A",
}


def lexicon(count, seed=0):
    rng = random.Random(seed)
    words = (rng.choices([*SOUNDS], k=rng.randint(1, 4)) for _ in range(count))
    return [("".join(parts), " ".join(SOUNDS[x] for x in parts).split()) for parts in words]


@pytest.fixture(scope="module", params=["bilstm", "crf"])
def pronouncer(request):
    options = {"hidden": 24, "layers": 1, "epochs": 12, "learning_rate": 0.02}
    return zengo.Pronouncer(request.param, **options if request.param != "crf" else {}).fit(
        lexicon(300)
    )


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
def test_lexicons_as_they_are_distributed(text, entries, tmp_path):
    (tmp_path / "file").write_text(text, encoding="utf-8", newline="")
    assert zengo.read_lexicon(tmp_path / "file") == [(word, x.split()) for word, x in entries]


def test_a_word_with_no_phonemes_is_named(tmp_path):
    (tmp_path / "file").write_text("AT  AE T\nTO\n")
    with pytest.raises(zengo.InputError, match="line 2"):
        zengo.read_lexicon(tmp_path / "file")


def test_em_finds_silent_letters_and_letters_with_two_phonemes():
    entries = [*lexicon(300), ("xille", "K S I L E"), ("w", "D A B L U")]
    *_, word, abbreviation = zengo.align(entries)
    assert word == [("x", ["K", "S"]), ("i", ["I"]), ("l", ["L"]), ("l", []), ("e", ["E"])]
    assert abbreviation == [("w", [*"DABLU"])]
    assert np.diff(Aligner(lexicon(300)).history).min() > -1e-9


def test_new_words_are_pronounced_and_the_model_is_saved(pronouncer, tmp_path):
    words, phonemes = zip(*lexicon(50, seed=1), strict=True)
    pronouncer.save(tmp_path / "model")
    for copy in (
        pronouncer,
        zengo.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(pronouncer)),
    ):
        assert copy.generate(words) == list(phonemes)


def test_probabilities_sum_over_every_alignment(pronouncer):
    tagger, totals = pronouncer.tagger, {}
    for labels, chance in tagger.top([[*"pha"]], len(tagger.labels) ** 3)[0]:
        totals["".join(labels)] = totals.get("".join(labels), 0) + chance
    found, empty = pronouncer.top(["pha", ""], 4)
    assert [p for _, p in found] == pytest.approx(
        [totals["".join(f" {x}" for x in y)] for y, _ in found], rel=1e-4
    )
    assert (found[0][0], len(found), empty) == (["F", "A"], 4, [([], 1.0)])


def test_unseen_letters_are_reported_and_do_not_stop_the_rest(pronouncer):
    with pytest.warns(UserWarning, match="word 1, 'bá7': the lexicon never has 'á7'"):
        assert pronouncer.generate(["BA", "bá7", ""]) == [["B", "A"], ["B", "A"], []]


def test_any_listed_variant_is_right(pronouncer):
    entries = [("ba", "P A"), ("ba", "B A"), ("xi", "K I"), ("xi", "Z Z Z Z"), ("ti", "T I")]
    assert pronouncer.score(entries) == {"words": 3, "word_error": 1 / 3, "phoneme_error": 1 / 6}


def test_the_commands(tmp_path):
    lines = itertools.starmap(lambda word, x: f"{word.upper()}  {' '.join(x)}\n", lexicon(200))
    (tmp_path / "lexicon").write_text("".join(lines))
    command(
        tmp_path,
        "train lexicon --model g2p --hidden 24 --layers 1 --epochs 60 -o model",
    )
    assert command(tmp_path, "generate model", "phaxi\r\n\nba!\n") == "F A K S I\n\nB A\n"
    assert "standard input, line 2, 'ba!'" in command(
        tmp_path, "generate model", "ba\nba!\n", python=["-B"]
    )
    best = json.loads(command(tmp_path, "generate model -N 2", "ba\n"))["outputs"]
    assert (len(best), best[0]["text"]) == (2, "B A")
    assert "word error 0.00%" in command(tmp_path, "eval model lexicon")
    assert "use zengo generate" in command(tmp_path, "tag model", status=1)
    assert "--temperature does not apply" in command(
        tmp_path, "generate model --temperature 2", status=1
    )


def test_lattices_of_long_entries_are_held_a_few_at_a_time(pronouncer, monkeypatch):
    build, letters = Alignments.of, []

    def watched(entries, *longest):
        letters.append(sum(len(word) for word, _ in entries))
        return build(entries, *longest)

    monkeypatch.setattr(Alignments, "of", watched)
    monkeypatch.setattr("zengo.tasks.pronunciation.alignment._MOST_ARCS_FOR_EM", 100_000)
    word = "ba" * 50
    Aligner([(word, ["B", "A"] * 50)] * 30)
    assert len(pronouncer.top([word] * 30, 1)) == 30
    assert max(letters) < 30 * len(word)


def test_a_fit_that_fails_leaves_the_model_as_it_was(tmp_path):
    (tmp_path / "damaged").write_text("not a checkpoint")
    tiny = {"hidden": 4, "epochs": 1}
    pairs = [(word, " ".join(sounds)) for word, sounds in lexicon(30)]
    cases = [
        (zengo.Pronouncer(**tiny), lexicon(30), [("QO", ["K", "O"])]),
        (zengo.Translator(**tiny), pairs, [("q o", "K O")]),
        (zengo.LanguageModel(**tiny), "ba ti\n" * 9, "q o\n" * 9),
    ]
    for model, data, other in cases:
        before = pickle.dumps(model.fit(data))
        with pytest.raises(zengo.InputError, match="not a zengo model"):
            model.fit(other, checkpoint=tmp_path / "damaged")
        assert pickle.dumps(model) == before
