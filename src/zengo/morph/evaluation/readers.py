"""Reading gold corpora: CoNLL-U, KNP and MeCab's output.

Unlike the readers of `zengo.corpus`, which take one column of labels, these keep all of a word's
fields and the spaces after it. A new format is a function and a row of `_FORMATS`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect.treebanks import STANDARD_COLUMNS
from zengo.corpus.formats.conllu import is_conllu
from zengo.corpus.formats.knp import is_knp, knp_sentences
from zengo.corpus.io.files import Encoding, files_of, paths_in
from zengo.corpus.io.source import Head, Source
from zengo.corpus.loading.opening import corpus_name
from zengo.corpus.loading.summary import LOGGER
from zengo.morph.dictionary.features import JUMAN, FieldNames, split_fields
from zengo.morph.evaluation.gold import CONLLU_FIELDS, GoldBuilder, GoldCorpus, GoldWord

#: A message names no more than so many of a corpus's paths.
_PATHS_NAMED = 3


class _GoldFormat(NamedTuple):
    description: str
    #: None if the fields are laid out as the dictionary's are.
    field_names: FieldNames | None
    recognises: Callable[[Head], bool]
    sentences: Callable[[Source], Iterator[list[GoldWord]]]


def read_gold(corpus: FilePath | Iterable[FilePath], encoding: Encoding = "utf-8") -> GoldCorpus:
    """Read a file, a folder of files, or a list of those. They must all be in one format."""
    paths = paths_in(corpus)
    builder = GoldBuilder()
    formats = set()
    for file in (file for path in paths for file in files_of(path)):
        n_sentences_before = builder.n_sentences
        with Source(file, encoding) as source:
            head = source.head()
            gold_format = next(each for each in _FORMATS if each.recognises(head))
            for words in gold_format.sentences(source):
                builder.add(words)
        if builder.n_sentences > n_sentences_before:
            formats.add(gold_format)

    place = ", ".join(map(str, paths[:_PATHS_NAMED]))
    if not formats:
        raise InputError(f"{place}: there are no analysed sentences")
    if len(formats) > 1:
        raise InputError(f"{place}: the files are in different formats")
    [gold_format] = formats
    gold = builder.corpus(gold_format.field_names)
    sizes = f"{len(gold.texts):,} sentences, {gold.n_words:,} words"
    LOGGER.info("read %s as %s; %s", corpus_name(paths), gold_format.description, sizes)
    return gold


def _conllu_sentences(source: Source) -> Iterator[list[GoldWord]]:
    words: list[GoldWord] = []
    for number, line in source.lines():
        columns = line.strip(" \t").split("\t")
        word_id = columns[0]
        if word_id in ("", "1"):
            yield words
            words = []
        if not word_id.isdecimal():  # It is a comment, a range of words or an empty node.
            continue
        if len(columns) != len(STANDARD_COLUMNS):
            raise InputError(
                f"{source.place(number)}: {len(columns)} tab-separated field(s) "
                f"where CoNLL-U has {len(STANDARD_COLUMNS)}"
            )
        row = dict(zip(STANDARD_COLUMNS, columns, strict=True))
        spaces_after = "" if "SpaceAfter=No" in row["misc"] else " "
        words.append(GoldWord(row["form"], (row["xpos"], row["lemma"]), spaces_after))
    yield words


def _knp_sentences(source: Source) -> Iterator[list[GoldWord]]:
    for sentence in knp_sentences(source.lines(), source.place):
        yield list(map(GoldWord, sentence.surfaces, sentence.fields))


def _mecab_sentences(source: Source) -> Iterator[list[GoldWord]]:
    words: list[GoldWord] = []
    for number, line in source.lines():
        surface, *features = line.rstrip(" \t").split("\t")
        if surface and len(features) == 1:
            words.append(GoldWord(surface, tuple(split_fields(features[0]))))
        elif surface in ("EOS", "") and not features:
            yield words
            words = []
        else:
            raise InputError(
                f"{source.place(number)}: this is not KNP, CoNLL-U, or a word, a tab and its "
                "features, as mecab -O '' writes them"
            )
    yield words


#: A file is in the first of these that recognises it.
_FORMATS = (
    _GoldFormat("CoNLL-U, with XPOS and lemmas", CONLLU_FIELDS, is_conllu, _conllu_sentences),
    _GoldFormat("KNP", JUMAN, is_knp, _knp_sentences),
    _GoldFormat("MeCab's output", None, lambda head: True, _mecab_sentences),
)
