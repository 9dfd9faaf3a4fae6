"""The adapter against fugashi."""

import dataclasses
import pickle
import random
import shutil
from collections import namedtuple

import fugashi
import ipadic
import numpy as np
import pytest

import zengo
from tests.morph.test_analyzer import build_with_mecab, random_texts
from tests.support.miniature import FILES, write_dictionary
from zengo.compat import fugashi as adapter

TEXTS = ["麩菓子は、麩を主材料とした日本の菓子。", " 犬 と\t\n zzq 猫 ", "a" * 30, ""]
FIELDS = "surface feature feature_raw is_unk stat length rlength white_space posid char_type"
NAMES = [*"abcdefghi"]


def described(nodes, names=FIELDS):
    return [{name: getattr(node, name) for name in names.split()} for node in nodes]


def taggers(options="", **keywords):
    """Return the adapter's tagger of IPADIC, and fugashi's."""
    arguments = f"{ipadic.MECAB_ARGS} {options}"
    return [module.GenericTagger(arguments, **keywords) for module in (adapter, fugashi)]


@pytest.mark.parametrize("text", TEXTS)
def test_unidic_nodes_and_text(text):
    ours, theirs = adapter.Tagger(), fugashi.Tagger()
    assert described(ours(text), FIELDS + " pos") == described(theirs(text), FIELDS + " pos")
    assert [x.feature._asdict() for x in ours(text)] == [x.feature._asdict() for x in theirs(text)]
    assert ours.parse(text) == theirs.parse(text)
    assert adapter.Tagger(arg="-Owakati").parse(text) == fugashi.Tagger("-Owakati").parse(text)


def test_every_public_name_is_there():
    imported = {"csv", "namedtuple", "os", "shlex", "sys", "fugashi", "cli", "FAILMESSAGE"}
    public = {name for name in dir(fugashi) if not name.startswith("_")} - imported
    assert public == set(adapter.__all__)
    assert adapter.try_import_unidic() == fugashi.try_import_unidic()
    for ours, theirs in (taggers(), (adapter.Tagger(), fugashi.Tagger())):
        assert ours.dictionary_info == theirs.dictionary_info
        for one, other in ((ours, theirs), (ours("犬")[0], theirs("犬")[0])):
            assert type(one).__name__ == type(other).__name__
            assert {x for x in dir(one) if x[0] != "_"} == {x for x in dir(other) if x[0] != "_"}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-Odump",
        "-Oem",
        "-Onone",
        "--output-format-type=chasen -F ignored",
        "-M3",
        "-M 0 --unk-feature 未知,語",
        "-M-1",
        "-C -D -P -v -h -b 9 -c 9 -o unused -l1 -N2 unused",
        "-F=%m",
        r"-F -%m -U '%m? ' -E '\t'",
        r"-F '%m %pi%pb|' -B '%s %H' -E '%s %pi %ps %pl\n' -S '%s %L'",
        "-B %s -E %s -S %s",
        "-S unheeded",
    ],
)
def test_options_act_as_in_fugashi(options):
    ours, theirs = taggers(options)
    for text in TEXTS:
        assert ours.parse(text) == theirs.parse(text)
        assert described(ours(text)) == described(theirs(text))
        if options not in ("-Odump", "-Oem"):  # MeCab would print probabilities that it never set.
            assert ours.nbest(text[:6], 3) == theirs.nbest(text[:6], 3)


@pytest.mark.parametrize(
    "options", ["-a", "-a -Odump", r"-E '%pc %pC %pn'", r"-N2 -F '%ppi,%ppc\t'"]
)
def test_output_that_shows_the_lattice(options):
    ours, theirs = taggers(options)
    for text in ("外国人 参政権", "zq犬", ""):  # With -a, fugashi reads past a final space.
        assert ours.parse(text) == theirs.parse(text)
    assert described(ours("外国人zq")) == described(theirs("外国人zq"))


@pytest.mark.parametrize("options", ["-Oem", "-Odump", r"-F '%P %pA %pB %ppP\s\n'"])
def test_marginals_at_mecabs_own_theta(options):
    def items(tagger):
        return tagger.parse("外国人zq").replace(":", " ").split()

    for one, other in zip(*map(items, taggers(f"-m -t 0.75 {options}")), strict=True):
        assert one == other or float(one) == pytest.approx(float(other), abs=0.01)


def test_theta_scales_the_marginals_as_in_the_engine():
    lattice = zengo.Analyzer().lattice("外国人参政権", theta=0.0005)
    probabilities = dict(zip(lattice.words, lattice.probabilities(), strict=True))
    written = taggers("-m -t 0.0005 -F '%P ' -E ''")[0].parse("外国人参政権")
    expected = [probabilities[word] for word in lattice.best()]
    assert [*map(float, written.split())] == pytest.approx(expected, abs=1e-6)


def test_equally_good_readings_come_in_fugashis_order():
    ours, theirs = adapter.Tagger(), fugashi.Tagger()
    for text in [*random_texts(60), ""]:
        assert ours.nbest(text) == theirs.nbest(text)
        found, expected = (x.nbestToNodeList(text, 3) for x in (ours, theirs))
        names = "surface feature pos"
        assert [described(x, names) for x in found] == [described(x, names) for x in expected]
    assert ours.nbestToNodeList("犬", 0) == theirs.nbestToNodeList("犬", 0)


def test_a_text_full_of_ties_still_gives_its_best_readings(tmp_path):
    twins = FILES["words.csv"] + "犬,1,1,300,名詞,別\n猫,1,1,301,名詞,別\n"
    folder = write_dictionary(tmp_path / "ties", **{"words.csv": twins})
    text = "犬猫" * 60
    readings = adapter.GenericTagger(f"-d {folder} -F %f[1] -E :%pc\\\\n").nbest(text, 5).split()
    best = zengo.Analyzer(folder).lattice(text, theta=1).lattice.top(5)
    assert len(set(readings)) == 5
    assert [int(x.split(":")[1]) for x in readings] == [-np.rint(path.score) for path in best]


def test_partial_parsing():
    ours, theirs = taggers("-p")
    rng = random.Random(0)
    patterns = "", "", "\t*", "\t名詞", "\t*,一般", "\t動詞", "\tX,Y"
    texts = ["大大十\t名詞\n", "a b\t名詞\n c\t名詞\nとり が\n"]
    for text in random_texts(100):
        pieces = [text[at : at + 3].replace(" ", "") for at in range(0, len(text), 3)]
        texts.append("".join(x + rng.choice(patterns) + "\n" for x in pieces if x) + "EOS\n")
    for text in texts:
        assert ours.parse(text) == theirs.parse(text)
        names = "surface feature is_unk posid"
        assert described(ours(text), names) == described(theirs(text), names)


@pytest.mark.parametrize(
    "wrapper",
    [namedtuple("Plain", NAMES), namedtuple("Defaults", NAMES, defaults="xy"), lambda *x: [*x]],
)
def test_wrappers_get_the_fields_that_fugashi_gives_them(wrapper):
    ours, theirs = taggers(wrapper=wrapper)
    assert described(ours("犬zzq")) == described(theirs("犬zzq"))


def test_a_created_wrapper_has_its_default_and_its_callers_module():
    wrapper = adapter.create_feature_wrapper("Created", NAMES, "none")
    assert wrapper.__module__ == __name__
    assert taggers(wrapper=wrapper)[0]("zzq")[0].feature.i == "none"


def test_changing_one_nodes_features_leaves_the_others():
    for tagger in taggers(wrapper=dataclasses.make_dataclass("Mutable", NAMES)):
        first, _, second = tagger("犬と犬")
        first.feature.a = first.surface = "changed"
        assert (first.feature.a, str(first), second.feature.a) == ("changed", "changed", "名詞")


@pytest.mark.parametrize("module", [adapter, fugashi])
def test_a_subclass_may_override_and_keep_attributes(module):
    class Nouns(module.Tagger):
        def __init__(self):
            super().__init__()
            self.features = self.analyzer = None

        def parseToNodeList(self, text):
            nodes = super().parseToNodeList(text)
            return [node for node in nodes if node.feature_raw.startswith("名詞")]

    assert [node.feature.lemma for node in Nouns()("犬と猫")] == ["犬", "猫"]


@pytest.mark.parametrize("module", [adapter, fugashi])
def test_mistakes_raise_what_fugashi_raises(module, tmp_path):
    missing = tmp_path / "missing"
    wrong = "-Z", "--nonsense", "-O", "-Ononsense", "-Ojsonl", "--partial=1", ipadic.MECAB_ARGS
    for arguments in (*wrong, *(f"{option} {missing}" for option in ("-d", "-r", "-u"))):
        with pytest.raises(RuntimeError):
            module.Tagger(arguments)
    tagger = module.Tagger()
    for method in (tagger, tagger.parse, tagger.nbest, tagger.nbestToNodeList):
        for text in (None, b"a", 1.5):
            with pytest.raises(TypeError):
                method(text)


def test_the_usual_mecabrc_is_read(tmp_path, monkeypatch):
    zengo.Analyzer(write_dictionary(tmp_path / "source")).save(tmp_path / "compiled")
    settings = "dicdir = $(rcpath)/compiled\nnode-format = ignored\nunk-feature = {}\n"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MECABRC", str(tmp_path / "named"))
    for name in ("named", ".mecabrc"):
        (tmp_path / name).write_text(settings.format(name))
        ours, theirs = adapter.GenericTagger(), fugashi.GenericTagger()
        assert ours.parse("犬ab") == theirs.parse("犬ab")
        assert ours.dictionary_info == theirs.dictionary_info


def test_a_user_dictionary_is_built_as_mecab_builds_it(tmp_path):
    source = tmp_path / "words.csv"
    source.write_text("猫に犬,1285,1285,10,名詞,新語\n", encoding="shift_jis")
    command = f"x -d {ipadic.DICDIR} -f shift-jis -t utf8 {source} -u {tmp_path}/"
    adapter.build_dictionary(command + "ours.bin")
    build_with_mecab(command + "theirs.bin")
    both = taggers(f"-u '{tmp_path}/ours.bin, {tmp_path}/theirs.bin'")
    assert both[0].dictionary_info == both[1].dictionary_info
    every = [*taggers(f"-u {tmp_path}/ours.bin"), *taggers(f"-u {tmp_path}/theirs.bin")]
    assert {tagger.parse("猫に犬") for tagger in every} == {"猫に犬\t名詞,新語\nEOS"}
    with pytest.raises(RuntimeError, match="not replaced"):
        adapter.build_dictionary(command + "words.csv")


def test_a_system_dictionary_is_built_as_mecab_builds_it(tmp_path):
    square = FILES["matrix.def"].replace("2 3", "3 3", 1)  # MeCab's compiler swaps the sizes.
    ours = write_dictionary(tmp_path / "ours", "euc-jp", **{"matrix.def": square})
    for name in ("feature.def", "left-id.def", "right-id.def"):
        (ours / name).unlink()
    theirs = shutil.copytree(ours, tmp_path / "theirs")
    adapter.build_dictionary(f"x -d {ours} -o {ours} -f euc-jp -t utf8")
    build_with_mecab(f"x -d {theirs} -o {theirs} -f euc-jp -t utf8")
    one, other = (fugashi.GenericTagger(f"-r {x}/dicrc -d {x} -Odump") for x in (ours, theirs))
    assert one.parse("にわとりと犬ab鶏") == other.parse("にわとりと犬ab鶏")


def test_nodes_last_and_a_tagger_pickles():
    tagger = pickle.loads(pickle.dumps(adapter.Tagger()))
    [dog], _ = tagger("犬"), tagger("走る")
    assert dog.feature.pos1 == "名詞"
    assert pickle.loads(pickle.dumps(dog)).pos == dog.pos
