"""Compiling a folder of sources into a `Dictionary`, as `mecab-dict-index` does."""

from pathlib import Path

import numpy as np

from zengo.base.errors import InputError
from zengo.corpus.io.files import Encoding, encoding_of, named_encoding
from zengo.morph.dictionary.characters import CharacterTable
from zengo.morph.dictionary.connections import read_matrix_def
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.entry_csv import UNSET, read_source_csv
from zengo.morph.dictionary.field_ids import FieldVocabulary
from zengo.morph.dictionary.folder_texts import read_definitions, read_dicrc, read_notices
from zengo.morph.dictionary.lexicon import COST, POS_ID, SIDES, EntryTable, Lexicon
from zengo.morph.dictionary.rewriting import (
    NO_ID,
    context_ids,
    context_rules,
    fields_needed,
    pos_id_rules,
    pos_ids,
)
from zengo.morph.dictionary.text_files import (
    DEFINITIONS_CHARSET,
    WORDS_CHARSET,
    content_lines,
    declared_encoding,
    read_source_lines,
)


def word_files(folder: Path) -> list[Path]:
    """Return the CSV files of a source dictionary's known words, in the order of their names."""
    return sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv")


def compile_sources(folder: Path, skip_bad_rows: bool, encoding: Encoding) -> Dictionary:
    """Compile the sources in a folder. `encoding` is the caller's, which the dicrc may override."""
    definitions_encoding = declared_encoding(folder, DEFINITIONS_CHARSET, encoding)
    words_encoding = declared_encoding(folder, WORDS_CHARSET, encoding)
    settings = read_dicrc(folder, definitions_encoding, definitions_encoding)
    definitions = read_definitions(folder, definitions_encoding)
    connections = read_matrix_def(folder / "matrix.def")

    def file_encoding(path: Path, declared: str) -> str:
        return encoding_of(path, encoding) if named_encoding(path, encoding) else declared

    def lexicon_of(paths: list[Path]) -> Lexicon:
        tables = []
        for path in paths:
            charset = file_encoding(path, words_encoding)
            table = read_source_csv(path, charset, connections.shape, skip_bad_rows)
            _fill_in_ids(table, definitions, connections.shape)
            _require_complete(table, path)
            tables.append(table)
        return Lexicon.compile(EntryTable.join(tables))

    char_def = folder / "char.def"
    char_def_text = "\n".join(
        read_source_lines(char_def, file_encoding(char_def, definitions_encoding))
    )
    characters = CharacterTable.compile(content_lines(char_def_text, char_def), str(char_def))

    word_paths = word_files(folder)
    if not word_paths:
        raise InputError(f"{folder}: there is no CSV file of words")
    return Dictionary(
        system=lexicon_of(word_paths),
        unknown=lexicon_of([folder / "unk.def"]),
        connections=connections,
        characters=characters,
        settings=settings,
        definitions=definitions,
        notices=read_notices(folder),
    )


def _fill_in_ids(
    table: EntryTable, definitions: dict[str, str], id_counts: tuple[int, ...]
) -> None:
    """Set every POS id, and look up the blank context ids as MeCab does."""
    vocabulary = FieldVocabulary()
    rules = pos_id_rules(definitions)
    fields = vocabulary.split(table.features, fields_needed(rules))
    table.params[:, POS_ID] = pos_ids(rules, fields, vocabulary)

    for side, column in SIDES.items():
        blank_rows = np.flatnonzero(table.params[:, column] == UNSET)
        if not len(blank_rows):
            continue
        width = fields_needed(context_rules(definitions, side))
        fields = vocabulary.split(table.features.take(blank_rows), width)
        ids = context_ids(definitions, side, fields, vocabulary)
        is_valid = (ids != NO_ID) & (ids < id_counts[column])
        table.params[blank_rows, column] = np.where(is_valid, ids, UNSET)


def _require_complete(table: EntryTable, path: Path) -> None:
    blanks = np.argwhere(table.params == UNSET)
    if len(blanks):
        row, column = blanks[0].tolist()
        fault = "has no cost" if column == COST else "has a blank id, and rewrite.def gives none"
        raise InputError(f"{path}: {table.surfaces.text(row)!r} {fault}")
