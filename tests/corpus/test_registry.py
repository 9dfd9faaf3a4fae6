"""A new format needs one class and one line in the registry, and nothing else."""

import subprocess
import sys

import pytest

import zengo
from tests.support.commands import write_files
from tests.support.synthetic import entity_corpus
from zengo import InputError, Sentence
from zengo.corpus import registry
from zengo.corpus.formats import load_format
from zengo.corpus.formats.base import Format
from zengo.corpus.options import CorpusOptions
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.registry import FORMATS, FormatEntry


class Slashed(Format):
    """A sentence on each line, with a slash between each word and its label."""

    name = "slashed"
    description = "word/label pairs"
    needs_reading_back = True

    @classmethod
    def recognises(cls, head, options):
        pairs = " ".join(head.lines(20)).split()
        return bool(pairs) and all("/" in pair for pair in pairs)

    def parse(self, chunk):
        records = []
        for line, text in enumerate(chunk.text_lines()):
            pairs = [pair.rpartition("/") for pair in text.split()]
            words = [word for word, _, _ in pairs]
            labels = [label for _, _, label in pairs]
            if not all(words):
                raise InputError(f"{chunk.place(line)}: each word needs a slash and a label")
            records.append(Record(Sentence(words, labels), chunk.place(line)))
        return ParsedChunk(records=records)

    @classmethod
    def write(cls, documents):
        for document in documents:
            for sentence in document.sentences():
                labels = document.complete_labels(sentence) or ["_"] * len(sentence)
                pairs = zip(sentence.tokens, labels, strict=True)
                yield " ".join(f"{word}/{label}" for word, label in pairs) + "\n"


@pytest.fixture
def slashed():
    entry = FormatEntry("slashed", f"{__name__}:Slashed", writable=True)
    FORMATS.insert(0, entry)
    yield
    FORMATS.remove(entry)


@pytest.mark.usefixtures("slashed")
@pytest.mark.parametrize("format", ["auto", "slashed"])
def test_a_new_format_is_recognised_and_read(format, tmp_path):
    write_files(tmp_path, {"f": "Bo/B-PER ran/O\n1/2/O\n", "columns": "Bo B-PER\n"})
    sentences = zengo.read(tmp_path / "f", format=format)
    assert sentences == [Sentence(["Bo", "ran"], ["B-PER", "O"]), Sentence(["1/2"], ["O"])]
    assert "as word/label pairs; iob2 spans" in zengo.check(tmp_path / "f")["summary"]
    assert zengo.read(tmp_path / "columns") == [Sentence(["Bo"], ["B-PER"])]
    with pytest.raises(InputError, match="columns, line 1: each word needs a slash"):
        zengo.read(tmp_path / "columns", format="slashed")


@pytest.mark.usefixtures("slashed")
def test_a_new_format_is_converted_both_ways(tmp_path):
    zengo.convert([{"text": "to Oslo", "spans": [[3, 7, "LOC"]]}], tmp_path / "f", to="slashed")
    assert (tmp_path / "f").read_text() == "to/O Oslo/B-LOC\n"
    zengo.convert(tmp_path / "f", tmp_path / "g", to="columns")
    assert (tmp_path / "g").read_text() == "to\tO\nOslo\tB-LOC\n\n"
    with pytest.raises(InputError, match="slashed cannot hold these tokens"):
        zengo.convert([{"tokens": ["New York"], "tags": ["B-LOC"]}], tmp_path / "f", to="slashed")


@pytest.mark.usefixtures("slashed")
def test_a_tagger_trains_on_a_new_format_and_tags_it(tmp_path):
    tokens, labels = entity_corpus()
    records = [
        {"tokens": words, "labels": tags} for words, tags in zip(tokens, labels, strict=True)
    ]
    zengo.convert(records, tmp_path / "f", to="slashed")
    tagger = zengo.Tagger(format="slashed").fit(tmp_path / "f")
    assert tagger.predict(tmp_path / "f") == labels
    assert tagger.evaluate(tmp_path / "f")["f1"] == 1


@pytest.mark.usefixtures("slashed")
def test_messages_list_a_new_format(tmp_path):
    with pytest.raises(InputError, match=r"format must be one of auto, .*slashed"):
        CorpusOptions(format="nonsense")
    with pytest.raises(InputError, match=r"--to must be one of .*slashed"):
        zengo.convert([{"text": "a"}], tmp_path / "f", to="knp")


def test_the_help_lists_every_format():
    [declaration] = [each for each in CorpusOptions.declarations() if each.name == "format"]
    assert ", ".join(registry.format_names()) in declaration.help


@pytest.mark.parametrize("entry", FORMATS, ids=lambda entry: entry.name)
def test_each_entry_agrees_with_its_class(entry):
    format_class = load_format(entry)
    assert format_class.name == entry.name
    assert entry.writable == bool({"write", "write_files"} & vars(format_class).keys())


def modules_imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_options_import_no_format_and_no_compiler():
    modules = modules_imported_by("import zengo.corpus.options")
    assert not {"numba", "zengo.corpus.formats"} & set(modules)


def test_a_file_imports_only_the_formats_that_it_may_be_in(tmp_path):
    write_files(tmp_path, {"f": "Bo B-PER\nran O\n"})
    modules = modules_imported_by(f"import zengo\nzengo.read({str(tmp_path / 'f')!r})")
    assert "zengo.corpus.formats.columns" in modules
    for name in ("brat", "json_lines", "conllu", "knp", "crfsuite", "csv_rows"):
        assert f"zengo.corpus.formats.{name}" not in modules
