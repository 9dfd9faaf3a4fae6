"""The adapter's taggers and their options, against fugashi."""

import random

import fugashi
import ipadic
import pytest

import zengo
from tests.support.mecab import NODE_ATTRIBUTES, described, ipadic_taggers, random_texts
from tests.support.miniature import write_dictionary
from zengo.compat import fugashi as adapter

TEXTS = ["麩菓子は、麩を主材料とした日本の菓子。", " 犬 と\t\n zzq 猫 ", "a" * 30, ""]


def public_names(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


@pytest.mark.parametrize("text", TEXTS)
def test_unidic_nodes_and_text(text):
    ours = adapter.Tagger()
    theirs = fugashi.Tagger()
    attributes = f"{NODE_ATTRIBUTES} pos"
    assert described(ours(text), attributes) == described(theirs(text), attributes)
    expected_features = [node.feature._asdict() for node in theirs(text)]
    assert [node.feature._asdict() for node in ours(text)] == expected_features
    assert ours.parse(text) == theirs.parse(text)
    assert adapter.Tagger(arg="-Owakati").parse(text) == fugashi.Tagger("-Owakati").parse(text)


def test_every_public_name_is_there():
    not_interface = {"csv", "namedtuple", "os", "shlex", "sys", "fugashi", "cli", "FAILMESSAGE"}
    assert public_names(fugashi) - not_interface == set(adapter.__all__)
    assert adapter.try_import_unidic() == fugashi.try_import_unidic()
    for ours, theirs in (ipadic_taggers(), (adapter.Tagger(), fugashi.Tagger())):
        assert ours.dictionary_info == theirs.dictionary_info
        for our_object, their_object in ((ours, theirs), (ours("犬")[0], theirs("犬")[0])):
            assert type(our_object).__name__ == type(their_object).__name__
            assert public_names(our_object) == public_names(their_object)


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
    ours, theirs = ipadic_taggers(options)
    for text in TEXTS:
        assert ours.parse(text) == theirs.parse(text)
        assert described(ours(text)) == described(theirs(text))
        if options not in ("-Odump", "-Oem"):  # MeCab would print probabilities that it never set.
            assert ours.nbest(text[:6], 3) == theirs.nbest(text[:6], 3)


@pytest.mark.parametrize(
    "options", ["-a", "-a -Odump", r"-E '%pc %pC %pn'", r"-N2 -F '%ppi,%ppc\t'"]
)
def test_output_that_shows_the_lattice(options):
    ours, theirs = ipadic_taggers(options)
    for text in ("外国人 参政権", "zq犬", ""):  # With -a, fugashi reads past a final space.
        assert ours.parse(text) == theirs.parse(text)
    assert described(ours("外国人zq")) == described(theirs("外国人zq"))


@pytest.mark.parametrize("options", ["-Oem", "-Odump", r"-F '%P %pA %pB %ppP\s\n'"])
def test_marginals_at_mecabs_own_theta(options):
    def items(tagger):
        return tagger.parse("外国人zq").replace(":", " ").split()

    ours, theirs = ipadic_taggers(f"-m -t 0.75 {options}")
    for item, expected in zip(items(ours), items(theirs), strict=True):
        assert item == expected or float(item) == pytest.approx(float(expected), abs=0.01)


def test_equally_good_paths_come_in_fugashis_order():
    def best_three(tagger, text):
        analyses = tagger.nbestToNodeList(text, 3)
        return [described(nodes, "surface feature pos") for nodes in analyses]

    ours = adapter.Tagger()
    theirs = fugashi.Tagger()
    for text in [*random_texts(60), ""]:
        assert ours.nbest(text) == theirs.nbest(text)
        assert best_three(ours, text) == best_three(theirs, text)
    assert ours.nbestToNodeList("犬", 0) == theirs.nbestToNodeList("犬", 0)


def test_partial_parsing():
    rng = random.Random(0)
    patterns = "", "", "\t*", "\t名詞", "\t*,一般", "\t動詞", "\tX,Y"
    inputs = ["大大十\t名詞\n", "a b\t名詞\n c\t名詞\nとり が\n"]
    for text in random_texts(100):
        pieces = [text[start : start + 3].replace(" ", "") for start in range(0, len(text), 3)]
        lines = [piece + rng.choice(patterns) for piece in pieces if piece]
        inputs.append("\n".join([*lines, "EOS\n"]))

    ours, theirs = ipadic_taggers("-p")
    attributes = "surface feature is_unk posid"
    for text in inputs:
        assert ours.parse(text) == theirs.parse(text)
        assert described(ours(text), attributes) == described(theirs(text), attributes)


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
    bad_options = ["-Z", "--nonsense", "-O", "-Ononsense", "-Ojsonl", "--partial=1"]
    missing_files = [f"{option} {tmp_path / 'missing'}" for option in ("-d", "-r", "-u")]
    not_unidic = ipadic.MECAB_ARGS
    for arguments in (*bad_options, *missing_files, not_unidic):
        with pytest.raises(RuntimeError):
            module.Tagger(arguments)

    tagger = module.Tagger()
    for method in (tagger, tagger.parse, tagger.nbest, tagger.nbestToNodeList):
        for text in (None, b"a", 1.5):
            with pytest.raises(TypeError):
                method(text)


def test_the_default_mecabrc_is_read(tmp_path, monkeypatch):
    zengo.Analyzer(write_dictionary(tmp_path / "source")).save(tmp_path / "compiled")
    settings = "dicdir = $(rcpath)/compiled\nnode-format = ignored\nunk-feature = {}\n"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MECABRC", str(tmp_path / "named"))
    for name in ("named", ".mecabrc"):
        (tmp_path / name).write_text(settings.format(name))
        ours = adapter.GenericTagger()
        theirs = fugashi.GenericTagger()
        assert ours.parse("犬ab") == theirs.parse("犬ab")
        assert ours.dictionary_info == theirs.dictionary_info
