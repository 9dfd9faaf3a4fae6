"""What a tagger says about itself."""

import pytest

from tests.support.small_networks import TRAIN, small_tagger
from zengo import InputError, Tagger
from zengo.tasks.saving import contents_of


def test_a_crf_lists_its_heaviest_weights_for_a_type_of_span():
    tagger = Tagger().fit(*TRAIN)
    description = tagger.describe(top=5, label="PER")
    assert description.lines[0].startswith("A CRF with")
    features, transitions = description.tables
    assert all(label.endswith("-PER") for _, label, _ in features.rows)
    assert all("PER" in source + target for _, source, target in transitions.rows)

    every_feature, _ = tagger.describe(top=10**6).tables
    sizes = [abs(weight) for weight, label, _ in every_feature.rows if label.endswith("-PER")]
    assert [abs(weight) for weight, _, _ in features.rows] == sorted(sizes, reverse=True)[:5]
    with pytest.raises(InputError, match="has no label 'ORG'"):
        tagger.describe(label="ORG")


def test_other_models_list_their_options():
    description = Tagger("hmm", text_weight=0.5).fit(*TRAIN).describe()
    assert "text_weight=0.5" in description.lines[-1]
    assert description.tables == []


def test_a_network_counts_the_weights_in_its_file():
    tagger = small_tagger(epochs=1).fit(*TRAIN)
    arrays = contents_of(tagger).arrays
    n_weights = sum(array.size for name, array in arrays.items() if name.startswith("network."))
    assert tagger.describe().lines[0] == f"A bilstm tagger with {n_weights:,} weights"
