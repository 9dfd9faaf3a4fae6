"""An analyser with a segmenter, against enumeration over the miniature dictionary."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import zengo
from tests.support.analysed_corpora import NOUN, PARTICLE, write_corpus
from tests.support.commands import command, scores
from tests.support.mecab import assert_as_mecab, mecab_tagger, random_texts, surfaces, written
from tests.support.miniature import FILES
from zengo.base import modelfile
from zengo.base.errors import NotFittedError
from zengo.compat import fugashi

COST_FACTOR = 100
#: The dictionary keeps にわとり whole, and none of its rules makes one word of 鳥ab.
CORPUS = [
    ["にわ", "とり", "と", "犬"],
    ["猫", "に", "にわ", "とり"],
    ["鳥ab", "と", "猫"],
    ["犬", "と", "鳥ab"],
    ["にわ", "とり", "に", "鳥ab", "わ"],
]
TEXT = "にわとりと鳥ab"
WORDS = ["にわ", "とり", "と", "鳥ab"]
PLAIN_WORDS = ["にわとり", "と", "鳥", "ab"]
PIECES = ["にわ", "とり", "に", "と", "わ", "犬", "猫", "鳥ab", "b", " ", "\u3000", "😀", "\u3099"]
TEXTS = ["", " ", *random_texts(150, PIECES)]


@pytest.fixture(scope="module")
def segmenter():
    return zengo.Segmenter().fit(CORPUS * 8)


@pytest.fixture(scope="module")
def combined(tiny, segmenter):
    return zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, combined):
    """A compiled dictionary that carries the segmenter."""
    path = tmp_path_factory.mktemp("segmenting") / "combined"
    combined.save(path)
    return path


def params_of(word):
    """Read a word's left id, right id and cost from the miniature dictionary's sources."""
    if word.unknown:
        first = word.surface[0]
        return 1, 1, 500 if first.isascii() else 800 if first >= "一" else 900
    rows = (line.split(",") for line in FILES["words.csv"].splitlines())
    return next(map(int, row[1:4]) for row in rows if row[0] == word.surface)


def ranked_paths(analyzer, segmenter, weight, text):
    """Return every path through a text's candidates, and its cost, the cheapest first."""
    [boundaries] = segmenter.boundaries([text])
    odds = boundaries.words[1:] / (1 - boundaries.words[1:])
    boundary_costs = [0, *np.rint(-weight * COST_FACTOR * np.log(odds))]
    connections = analyzer.dictionary.connections
    words = analyzer.lattice(text).words

    def paths_from(start, previous_right_id):
        if start == len(text):
            yield [], int(connections[0, previous_right_id])
        for word in words:
            if word.start == start:
                left_id, right_id, cost = params_of(word)
                cost += int(connections[left_id, previous_right_id]) + int(boundary_costs[start])
                for rest, rest_cost in paths_from(word.end, right_id):
                    yield [word, *rest], cost + rest_cost

    return zip(*sorted(paths_from(0, 0), key=lambda pair: pair[1]), strict=True)


def test_the_segmenter_changes_the_words(tiny, combined):
    assert surfaces(zengo.Analyzer(tiny)(TEXT)) == PLAIN_WORDS
    assert surfaces(combined(TEXT)) == WORDS
    assert combined(TEXT)[-1].unknown


@pytest.mark.parametrize("weight", [0.2, None, 3])
@pytest.mark.parametrize("text", [TEXT, "鳥abにわと犬", "わとりに"])
def test_the_queries_agree_with_enumeration(tiny, segmenter, weight, text):
    analyzer = zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=weight)
    paths, costs = ranked_paths(analyzer, segmenter, weight or 1, text)
    weights = np.exp(-np.array(costs) / COST_FACTOR)
    probabilities = weights / weights.sum()
    lattice = analyzer.lattice(text)

    assert analyzer(text) == analyzer.analyze([text])[0] == lattice.best() == paths[0]
    assert lattice.lattice.log_partition() == pytest.approx(np.log(weights.sum()))
    assert [probability for _, probability in lattice.top(5000)] == pytest.approx(probabilities)
    has_word = [[word in path for path in paths] for word in lattice.words]
    assert lattice.probabilities() == pytest.approx(has_word @ probabilities)


@pytest.mark.parametrize("options", ["", "-m"], ids=["as columns", "node by node"])
def test_the_costs_that_are_written_agree_with_enumeration(folder, combined, segmenter, options):
    paths, costs = ranked_paths(combined, segmenter, 3, TEXT)
    last_right_id = list(params_of(paths[0][-1]))[1]
    eos_cost = int(combined.dictionary.connections[0, last_right_id])
    node_macro = "%pb" if options else ""  # Only the lattice has it, and it writes a star.
    formats = f"-F '%pw,%pC,%pc{node_macro} ' -U '%pw,%pC,%pc{node_macro} ' -E ' '"
    output = fugashi.GenericTagger(f"-d {folder} {options} {formats}").parse(TEXT)
    rows = np.array([word.rstrip("*").split(",") for word in output.split()], int)
    assert rows[-1, 2] + eos_cost == costs[0]
    assert rows[:, :2].sum(axis=1).cumsum().tolist() == rows[:, 2].tolist()

    n_best = fugashi.GenericTagger(f"-d {folder} -F '' -U '' -O '' -E '%pc\\n'").nbest(TEXT, 6)
    assert [int(line) for line in n_best.split("\n") if "\t" not in line] == list(costs[:6])


def test_the_segmenters_words_are_candidates_once_each(tiny, combined):
    def spans(analyzer, **constraints):
        words = analyzer.lattice(TEXT, **constraints).words
        return sorted((word.start, word.end, word.unknown) for word in words)

    plain = zengo.Analyzer(tiny)
    assert spans(combined) == sorted([*spans(plain), (5, 8, True)])
    assert spans(combined, boundaries=[7]) == spans(plain, boundaries=[7])
    longer = TEXT + "わ"
    assert (5, 8) not in combined.lattice(longer, words=[(7, 9)]).span_probabilities()


def test_a_proposed_word_obeys_max_grouping(tiny, segmenter):
    analyzer = zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=3, max_grouping=1)
    assert "鳥ab" not in surfaces(analyzer.lattice(TEXT).words)


@pytest.mark.parametrize("normalize", [False, True])
def test_every_route_gives_the_same_words(tmp_path, tiny, segmenter, normalize):
    (tmp_path / "user.csv").write_text("とりに\nわ犬\n", "utf-8")
    analyzer = zengo.Analyzer(tiny, tmp_path / "user.csv", segmenter=segmenter, normalize=normalize)
    analyses = list(map(analyzer, TEXTS))
    assert analyzer.analyze(TEXTS * 20) == analyses * 20  # So many make several shards.
    assert [analyzer.lattice(text).best() for text in TEXTS] == analyses
    assert pickle.loads(pickle.dumps(analyzer)).analyze(TEXTS) == analyses
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(analyzer, TEXTS)) == analyses

    analyzer.save(tmp_path / "saved")
    words = list(map(surfaces, analyses))
    assert zengo.Analyzer(tmp_path / "saved", normalize=normalize).split(TEXTS) == words
    (tmp_path / "texts").write_text("\n".join(TEXTS) + "\n", "utf-8")
    for options in ({"output_format": "jsonl"}, {"probabilities": True}):
        lines = written(analyzer, tmp_path / "texts", **options).splitlines()
        assert [[x["surface"] for x in json.loads(line)["tokens"]] for line in lines] == words


def test_long_texts_and_odd_characters(combined):
    for text in (TEXT * 300, TEXT * 3000, "鳥ab\nにわとり\r\n\n\0犬\ud800と\u200b猫"):
        tokens = combined(text)
        assert tokens == combined.analyze([TEXT, text])[1]
        assert "".join(surfaces(tokens)) == text
    assert surfaces(combined(TEXT * 3000)).count("とり") == 3000


def test_the_normal_form_is_what_is_scored(tiny, segmenter):
    analyzer = zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=3, normalize=True)
    *_, last = tokens = analyzer("㍿と鳥ａｂ")
    assert surfaces(tokens)[-2:] == ["と", "鳥ab"]
    assert (last.start, last.end) == (2, 5)


def test_partial_analysis_is_constrained_and_segmented(folder):
    tagger = fugashi.GenericTagger(f"-d {folder} -p -O wakati")
    assert tagger.parse("にわとり\t名詞\nと鳥ab\nEOS\n").split() == ["にわとり", "と", "鳥ab"]
    assert tagger.parse("にわとりと鳥a\nb\nEOS\n").split()[:3] == WORDS[:3]


def test_a_users_word_wins_wherever_it_did(tmp_path, tiny, segmenter):
    user_words = ["とりと", "ab", "犬わ"]
    (tmp_path / "user.csv").write_text("\n".join(user_words), "utf-8")

    def found(analyzer):
        analyses = enumerate(analyzer.analyze(TEXTS))
        return {(n, x) for n, tokens in analyses for x in tokens if x.surface in user_words}

    expected = found(zengo.Analyzer(tiny, tmp_path / "user.csv"))
    assert {token.surface for _, token in expected} == set(user_words)
    analyzer = zengo.Analyzer(tiny, tmp_path / "user.csv", segmenter=segmenter, segmenter_weight=5)
    analyzer.save(tmp_path / "saved")
    assert expected <= found(analyzer) == found(zengo.Analyzer(tmp_path / "saved"))
    assert surfaces(analyzer("にわとりに犬わ")) == ["にわ", "とり", "に", "犬わ"]


def test_a_folder_carries_its_segmenter(tmp_path, tiny, folder, combined):
    loaded = zengo.load(folder)
    assert loaded.segmenter_weight == 3
    for analyzer in (loaded, zengo.Analyzer(loaded.dictionary)):
        assert analyzer.analyze(TEXTS) == combined.analyze(TEXTS)
    assert zengo.load(folder / "segmenter.zengo").split([TEXT]) == [WORDS]

    without = zengo.Analyzer(folder, segmenter_weight=0)
    assert without.analyze(TEXTS) == zengo.Analyzer(tiny).analyze(TEXTS)
    assert_as_mecab(without, mecab_tagger(folder), TEXTS)
    without.save(tmp_path / "without")
    assert zengo.Analyzer(tmp_path / "without").segmenter_weight == 0


def test_fitting_the_segmenter_again_leaves_the_analyser_as_it_was(tiny):
    segmenter = zengo.Segmenter().fit(CORPUS * 8)
    analyzer = zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=3)
    segmenter.fit([PLAIN_WORDS] * 8)
    assert surfaces(analyzer(TEXT)) == WORDS


def test_what_is_no_japanese_segmenter_is_refused(tmp_path, tiny, segmenter):
    tagger = zengo.Tagger().fit([["a", "b"]], [["X", "Y"]])
    tagger.save(tmp_path / "tagger")
    english = zengo.Sentence(["It", "is", "."], text="It is.", offsets=[(0, 2), (3, 5), (5, 6)])
    refusals = [
        ({"segmenter": tmp_path / "tagger"}, "not a segmenter"),
        ({"segmenter": tagger}, "not a segmenter"),
        ({"segmenter": tiny / "dicrc"}, "not a zengo model"),
        ({"segmenter": True}, "must be a Segmenter"),
        ({"segmenter": zengo.Segmenter().fit([english] * 4)}, "spaces between its words"),
        ({"segmenter": segmenter, "segmenter_weight": -1}, "at least 0"),
        ({"segmenter_weight": 1}, "needs a segmenter"),
    ]
    for options, message in refusals:
        with pytest.raises(zengo.InputError, match=message):
            zengo.Analyzer(tiny, **options)
    with pytest.raises(NotFittedError):
        zengo.Analyzer(tiny, segmenter=zengo.Segmenter())


def test_the_largest_weight_gives_the_segmenters_words(tiny, segmenter):
    analyzer = zengo.Analyzer(tiny, segmenter=segmenter, segmenter_weight=1e308)
    assert surfaces(analyzer(TEXT)) == surfaces(analyzer.lattice(TEXT).best()) == WORDS


@pytest.mark.parametrize(
    ("config", "arrays"),
    [({"weight": "1"}, {}), ({"weight": -1}, {}), ({}, {"user_words_bounds": np.array([0, 9])})],
)
def test_a_damaged_segmenter_in_a_folder_is_refused(tmp_path, folder, config, arrays):
    path = shutil.copytree(folder, tmp_path / "copy") / "segmenter.zengo"
    contents = modelfile.read(path)
    contents.config.update(config)
    contents.arrays.update(arrays)
    modelfile.write(path, contents)
    with pytest.raises(zengo.InputError, match=r"segmenter\.zengo: the model file is damaged"):
        zengo.Analyzer(path.parent)


def saved_tagger(analyzer, path):
    """Train a tagger on an analyser's words, and return it as its file gives it back."""
    document = zengo.Document(TEXT, spans=[(5, 8, "BIRD")])
    zengo.Tagger(dictionary=analyzer).fit([document] * 4).save(path)
    return zengo.load(path)


def words_of(tagger):
    [document] = tagger.annotate([TEXT])
    return [token.text for token in document.tokens]


def test_a_tagger_remembers_the_segmenters_file_and_weight(tmp_path, tiny, segmenter):
    segmenter.save(tmp_path / "words")
    analyzer = zengo.Analyzer(tiny, segmenter=tmp_path / "words", segmenter_weight=3)
    tagger = saved_tagger(analyzer, tmp_path / "tagger")
    assert words_of(tagger) == WORDS
    with pytest.raises(zengo.InputError, match="different dictionary"):
        tagger.with_analyzer(zengo.Analyzer(tiny, segmenter=tmp_path / "words"))

    zengo.Segmenter().fit([PLAIN_WORDS] * 8).save(tmp_path / "words")
    with pytest.raises(zengo.InputError, match="different dictionary"):
        words_of(zengo.load(tmp_path / "tagger"))


def test_a_tagger_asks_for_a_segmenter_that_had_no_file(tmp_path, tiny, combined, folder):
    tagger = saved_tagger(combined, tmp_path / "tagger")
    with pytest.raises(zengo.InputError, match="needs the dictionary"):
        words_of(tagger)
    with pytest.raises(zengo.InputError, match="different dictionary"):
        tagger.with_dictionary(tiny)
    assert words_of(tagger.with_dictionary(folder)) == WORDS
    assert words_of(saved_tagger(folder, tmp_path / "of_folder")) == WORDS


def write_gold(path):
    tagged = [[(x, PARTICLE if x in "にとわ" else NOUN) for x in words] for words in CORPUS]
    return write_corpus(path, tagged * 4)


def test_training_learns_the_same_costs_and_keeps_the_segmenter(tmp_path, tiny, combined):
    gold = write_gold(tmp_path / "gold")
    plain = zengo.Analyzer(tiny).train(gold)
    assert plain.segmenter_weight == 0
    for trained, weight in [
        (combined.train(gold), 3),
        (combined.train(gold, with_segmenter=True), 1),
    ]:
        assert trained.segmenter_weight == weight
        assert np.array_equal(trained.dictionary.system.params, plain.dictionary.system.params)
        assert pickle.loads(pickle.dumps(trained)).split(TEXTS) == trained.split(TEXTS)


def test_dev_data_chooses_the_weight(tmp_path, tiny):
    """The penalty keeps the costs as they were, so only a strong segmenter can split にわとり."""
    source = shutil.copytree(tiny, tmp_path / "source")
    gold = write_gold(tmp_path / "gold")

    def trained(**options):
        return zengo.Analyzer(source).train(gold, with_segmenter=True, c2=1e6, **options)

    def f1(analyzer):
        return analyzer.evaluate(gold)["levels"]["segmentation"]["f1"]

    (source / "words.csv").write_text(FILES["words.csv"].replace("650", "250"), "utf-8")
    chosen = trained(dev=gold)
    assert chosen.segmenter_weight == 2
    assert f1(chosen) > f1(trained())


def test_dev_data_leaves_out_a_segmenter_that_does_harm(tmp_path, tiny):
    dev = write_corpus(tmp_path / "dev", [[("にわとり", NOUN)]])
    source = shutil.copytree(tiny, tmp_path / "source")
    # At this cost にわとり only just beats its two halves, which the segmenter prefers.
    (source / "words.csv").write_text(FILES["words.csv"].replace("650", "740"), "utf-8")
    gold = write_gold(tmp_path / "gold")
    trained = zengo.Analyzer(source).train(gold, dev=dev, with_segmenter=True, c2=1e6)
    assert trained.segmenter_weight == 0
    trained.save(tmp_path / "trained")
    assert not (tmp_path / "trained" / "segmenter.zengo").exists()


def test_the_commands(tmp_path, tiny, segmenter):
    segmenter.save(tmp_path / "words")
    line = f"analyze -d {tiny} -O wakati --segmenter words --segmenter-weight"
    assert command(tmp_path, f"{line} 3", TEXT).split() == WORDS
    assert command(tmp_path, f"{line} 0", TEXT).split() == PLAIN_WORDS

    write_gold(tmp_path / "gold")
    command(tmp_path, f"train gold --model morph -d {tiny} --with-segmenter --dev gold -o trained")
    assert "uses a segmenter" in command(tmp_path, "inspect trained")
    assert scores(tmp_path, "trained gold")["levels"]["segmentation"]["f1"] == 1
