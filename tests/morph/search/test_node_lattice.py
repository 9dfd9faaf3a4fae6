"""The lattice that numbers nodes as MeCab does, against the engine's."""

import numpy as np
import pytest

import zengo
from tests.support.miniature import FILES, write_dictionary
from zengo.compat import fugashi as adapter


def test_theta_scales_the_marginals_as_in_the_engine(analyzer):
    lattice = analyzer.lattice("外国人参政権", theta=0.0005)
    probabilities = dict(zip(lattice.words, lattice.probabilities(), strict=True))
    expected = [probabilities[word] for word in lattice.best()]
    output = adapter.GenericTagger("-d ipadic -m -t 0.0005 -F '%P ' -E ''").parse("外国人参政権")
    assert [float(item) for item in output.split()] == pytest.approx(expected, abs=1e-6)


def test_a_text_full_of_ties_still_gives_its_best_paths(tmp_path):
    words = FILES["words.csv"] + "犬,1,1,300,名詞,別\n猫,1,1,301,名詞,別\n"
    folder = write_dictionary(tmp_path / "ties", **{"words.csv": words})
    text = "犬猫" * 60
    lines = adapter.GenericTagger(rf"-d {folder} -F %f[1] -E ':%pc\n'").nbest(text, 5).split()
    assert len(set(lines)) == 5
    costs = [int(line.partition(":")[2]) for line in lines]
    paths = zengo.Analyzer(folder).lattice(text, theta=1).lattice.top(5)
    assert costs == [-np.rint(path.score) for path in paths]
