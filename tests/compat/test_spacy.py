"""The spaCy component."""

import pickle
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example

import zengo
from zengo.compat.spacy import TaggerComponent

#: spaCy has "34:262" as one token, and these spans lie inside it.
CITATION = zengo.Document(
    "See Cell 34:262 now.", [(4, 8, "JOURNAL"), (9, 11, "VOLUME"), (12, 15, "PAGE")]
)
TEXTS = [CITATION.text, "", " \n", "😀  See Cell 34:262 now.\r\n\r\nSee\xa0Cell 35:1 now.", "now"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("spacy") / "citations.zengo"
    zengo.Tagger().fit([CITATION] * 20).save(path)
    return path


@pytest.fixture(scope="module")
def expected(model):
    return [document.spans for document in zengo.load(model).annotate(TEXTS)]


def pipeline(model, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("zengo", config={"model": str(model), **config})
    return nlp


def spans_of(doc, key="zengo"):
    group = doc.spans[key]
    return [
        (span.start_char, span.end_char, span.label_, score, span.text)
        for span, score in zip(group, group.attrs["scores"], strict=True)
    ]


def entities_of(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_the_installed_entry_point_needs_no_import_and_loads_no_numba(model):
    program = f"""
import sys, spacy
nlp = spacy.blank("xx")
print("zengo.compat.spacy" in sys.modules, "numba" in sys.modules)
nlp.add_pipe("zengo", config={{"model": {str(model)!r}}})
print(nlp({CITATION.text!r}).ents)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "True False\n(Cell, 34, 262)\n"


def test_spans_are_those_of_annotate_even_inside_tokens(model, expected):
    nlp = pipeline(model)
    assert "34:262" in [token.text for token in nlp.make_doc(CITATION.text)]
    docs = [nlp(text) for text in TEXTS]
    assert [doc.text for doc in docs] == TEXTS
    assert list(map(spans_of, docs)) == expected
    assert entities_of(docs[0]) == [("Cell", "JOURNAL"), ("34", "VOLUME"), ("262", "PAGE")]


def test_each_batch_is_one_call(model, expected):
    nlp = pipeline(model)
    tagger = nlp.get_pipe("zengo").tagger
    tagger.annotate = Mock(wraps=tagger.annotate)
    assert list(map(spans_of, nlp.pipe(TEXTS, batch_size=3))) == expected
    assert [call.args for call in tagger.annotate.mock_calls] == [(TEXTS[:3],), (TEXTS[3:],)]


def test_spans_come_back_from_other_processes(model, expected):
    docs = pipeline(model, n_jobs=1).pipe(TEXTS, batch_size=2, n_process=2)
    assert list(map(spans_of, docs)) == expected


def test_a_failed_batch_goes_to_the_error_handler(model):
    nlp = pipeline(model)
    nlp.get_pipe("zengo").tagger.annotate = Mock(side_effect=zengo.InputError("no"))
    with pytest.raises(zengo.InputError):
        list(nlp.pipe(TEXTS))
    handler = Mock()
    nlp.set_error_handler(handler)
    assert list(nlp.pipe(TEXTS)) == []
    assert [doc.text for doc in handler.call_args.args[2]] == TEXTS


def test_scores_survive_a_doc_bin_under_their_own_key(model, expected):
    data = DocBin(docs=pipeline(model, spans_key="sc").pipe(TEXTS)).to_bytes()
    docs = DocBin().from_bytes(data).get_docs(spacy.blank("xx").vocab)
    assert [spans_of(doc, "sc") for doc in docs] == expected


def test_overlapping_spans_are_all_in_the_group_and_the_longest_are_entities(model):
    spans = [(0, 8, "CROSSING", 0.9), (4, 15, "A", 0.5), (4, 15, "B", 0.6), (9, 11, "INNER", 0.9)]
    document = zengo.Document(CITATION.text, [*spans, (16, 19, "APART", 0.1)])
    nlp = pipeline(model)
    nlp.get_pipe("zengo").tagger.annotate = lambda texts: [document]
    doc = nlp(CITATION.text)
    assert spans_of(doc) == document.spans
    assert entities_of(doc) == [("Cell 34:262", "B"), ("now", "APART")]


@pytest.mark.parametrize(
    ("overwrite", "entities", "ids"),
    [
        (False, [("See", "VERB"), ("Cell", "JOURNAL"), ("34:262", "TIME")], ["", "", "time"]),
        (True, [("See", "VERB"), ("Cell", "JOURNAL"), ("34", "VOLUME"), ("262", "PAGE")], [""] * 4),
    ],
)
def test_earlier_entities_stay_unless_overwritten(overwrite, entities, ids, model, expected):
    nlp = pipeline(model, overwrite=overwrite)
    nlp.add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": "VERB", "pattern": "See"}, {"label": "TIME", "pattern": "34:262", "id": "time"}]
    )
    doc = nlp(CITATION.text)
    assert entities_of(doc) == entities
    assert [entity.id_ for entity in doc.ents] == ids
    assert spans_of(doc) == expected[0]


def test_a_saved_pipeline_holds_its_model(model, expected, tmp_path):
    original = tmp_path / "original"
    shutil.copy(model, original)
    nlp = pipeline(original, n_jobs=1)
    original.unlink()
    nlp.to_disk(tmp_path / "pipeline")
    copies = [
        spacy.load(tmp_path / "pipeline"),
        spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ]
    zengo.Tagger().fit([["now"]], [["B-OTHER"]]).save(original)
    copies.append(spacy.load(tmp_path / "pipeline"))
    for copy in copies:
        assert list(map(spans_of, copy.pipe(TEXTS))) == expected
        assert copy.get_pipe("zengo").tagger.n_jobs == 1


def test_plain_labels_are_no_entities(tmp_path):
    zengo.Tagger().fit([["Ada", "sings"]], [["NOUN", "VERB"]]).save(tmp_path / "model")
    nlp = pipeline(tmp_path / "model")
    doc = nlp("Ada sings")
    assert [span.label_ for span in doc.spans["zengo"]] == ["NOUN", "VERB"]
    assert not doc.has_annotation("ENT_IOB")
    assert nlp.pipe_labels == {"zengo": ["NOUN", "VERB"]}


def test_a_file_that_is_no_tagger_is_refused(tmp_path):
    zengo.Segmenter().fit([["今日", "は"]] * 5).save(tmp_path / "segmenter")
    with pytest.raises(zengo.InputError, match="needs a tagger, not a model of kind segmenter"):
        pipeline(tmp_path / "segmenter")
    (tmp_path / "text").write_text("This is no model.")
    with pytest.raises(zengo.InputError, match="not a zengo model"):
        pipeline(tmp_path / "text")


def test_a_missing_model_is_reported_at_the_first_text(tmp_path):
    nlp = pipeline(tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match="missing"):
        nlp("text")
    with pytest.raises(zengo.InputError, match='give its config a "model"'):
        TaggerComponent()(nlp.make_doc("text"))


def test_spacy_can_describe_and_score_it(model):
    nlp = pipeline(model)
    assert nlp.get_pipe("zengo").labels == ("JOURNAL", "PAGE", "VOLUME")
    analysis = nlp.analyze_pipes()
    assert analysis["attrs"]["doc.ents"]["assigns"] == ["zengo"]
    assert analysis["summary"]["zengo"]["retokenizes"]
    example = Example.from_dict(nlp.make_doc("See Cell"), {"entities": [(4, 8, "JOURNAL")]})
    assert nlp.evaluate([example])["ents_f"] == 1
