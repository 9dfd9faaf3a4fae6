"""Training a pronouncer, and its pronunciations and their probabilities."""

import json
import pickle
from collections import Counter

import pytest

import zengo
from tests.support.commands import command
from tests.support.syllables import lexicon
from zengo.tasks.pronunciation.alignment import Aligner
from zengo.tasks.pronunciation.lattices import AlignmentArcs


@pytest.fixture(scope="module", params=["bilstm", "crf"])
def pronouncer(request):
    options = {}
    if request.param == "bilstm":
        options = {"hidden": 24, "layers": 1, "epochs": 12, "learning_rate": 0.02}
    return zengo.Pronouncer(request.param, **options).fit(lexicon(300))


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
    tagger = pronouncer.tagger
    [every_alignment] = tagger.top([list("pha")], len(tagger.labels) ** 3)
    totals = Counter()
    for groups, probability in every_alignment:
        totals[tuple("".join(groups).split())] += probability

    ranked, of_empty_word = pronouncer.top(["pha", ""], 4)
    assert len(ranked) == 4
    assert ranked[0][0] == ["F", "A"]
    for phonemes, probability in ranked:
        assert probability == pytest.approx(totals[tuple(phonemes)], rel=1e-4)
    assert of_empty_word == [([], 1.0)]


def test_unseen_letters_are_reported_and_do_not_stop_the_rest(pronouncer):
    with pytest.warns(UserWarning, match="word 1, 'bá7': the lexicon never has 'á7'"):
        assert pronouncer.generate(["BA", "bá7", ""]) == [["B", "A"], ["B", "A"], []]


def test_any_listed_variant_is_right(pronouncer):
    entries = [("ba", "P A"), ("ba", "B A"), ("xi", "K I"), ("xi", "Z Z Z Z"), ("ti", "T I")]
    assert pronouncer.score(entries) == {"words": 3, "word_error": 1 / 3, "phoneme_error": 1 / 6}


def test_the_commands_train_generate_and_score(tmp_path):
    lines = [f"{word.upper()}  {' '.join(phonemes)}\n" for word, phonemes in lexicon(200)]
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
    build = AlignmentArcs.of
    letters = []

    def watched(entries, **keywords):
        letters.append(sum(len(word) for word, _ in entries))
        return build(entries, **keywords)

    monkeypatch.setattr(AlignmentArcs, "of", watched)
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


def test_a_path_in_place_of_a_lexicon_is_refused_with_advice(pronouncer, tmp_path):
    path = tmp_path / "lexicon"
    uses = [
        lambda: zengo.Pronouncer("crf").fit(path),
        lambda: zengo.Pronouncer("crf").fit(lexicon(9), dev=path),
        lambda: pronouncer.score(str(path)),
        lambda: zengo.align(path),
    ]
    for use in uses:
        with pytest.raises(zengo.InputError, match=r"read the file with zengo\.read_lexicon"):
            use()


def test_a_checkpoint_opens_as_a_pronouncer(tmp_path):
    path = tmp_path / "checkpoint"
    pronouncer = zengo.Pronouncer(hidden=4, epochs=1).fit(lexicon(30), checkpoint=path)
    assert zengo.load(path).generate(["baxi"]) == pronouncer.generate(["baxi"])
