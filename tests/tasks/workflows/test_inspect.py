"""`zengo.inspect` returns what `zengo inspect` prints."""

import numpy as np
import pytest

import zengo
from tests.support.commands import command
from tests.support.miniature import write_dictionary


@pytest.mark.parametrize("model", ["model", "features.zengo"])
def test_a_crf_has_tables_of_its_weights(workspace, model):
    description = zengo.inspect(workspace / model, top=2)
    printed = command(workspace, f"inspect {model} --top 2")
    assert printed.startswith("\n".join(description.lines))
    features, _transitions = description.tables
    assert len(features.rows) == 2
    printed_rows = [line.split() for line in printed.splitlines()]
    for weight, label, attribute in features.rows:
        assert [f"{weight:.2f}", label, *attribute.split()] in printed_rows


def test_an_hmm_and_a_dictionary_have_only_lines(tmp_path):
    hmm = zengo.hmm.CategoricalHMM(2, n_iter=1, tol=-np.inf).fit([[0], [1], [1]])
    hmm.save(tmp_path / "hmm")
    write_dictionary(tmp_path / "sources")
    for name, expected in (("hmm", "transmat_"), ("sources", "A dictionary of")):
        printed = command(tmp_path, f"inspect {name}")
        assert expected in printed
        assert zengo.inspect(tmp_path / name) == (printed.splitlines(), [])
