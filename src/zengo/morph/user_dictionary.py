"""User dictionaries: reading them, filling in their blanks, and adding them to a search."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from zengo.base.arrays import Array, segment_ends, segment_sums
from zengo.base.strings import Strings
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding, encoding_of
from zengo.morph.dictionary.connections import EDGE_ID, HIGHEST_COST, LOWEST_COST
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.entry_csv import UNSET, read_user_csv
from zengo.morph.dictionary.entry_defaults import EntryDefaults
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, POS_ID, RIGHT_ID, EntryTable, Lexicon
from zengo.morph.dictionary.lexicon_file import LexiconType, read_compiled_lexicon, read_header
from zengo.morph.dictionary.settings import listed_user_dictionaries
from zengo.morph.dictionary.spellings import NormalForm, composed, respelt_entries
from zengo.morph.search.searcher import Searcher, SearchRules

#: In nats: how much likelier a word with a blank cost is made than the dictionary's analysis of it.
_HEAD_START = 2.5


def read_user_dictionary(
    dictionary: Dictionary,
    path: FilePath,
    skip_bad_rows: bool = False,
    encoding: Encoding = "utf-8",
) -> EntryTable:
    """Return the entries of a compiled file, or those of a CSV file with their blanks UNSET."""
    path = Path(path)
    if path.suffix == ".dic" or read_header(path) is not None:
        return read_compiled_lexicon(path, LexiconType.USER, dictionary.id_counts).table()
    table = read_user_csv(path, encoding_of(path, encoding), dictionary.id_counts, skip_bad_rows)
    table.params[:, POS_ID] = UNSET
    return table


def read_user_dictionaries(
    dictionary: Dictionary,
    paths: Iterable[FilePath] = (),
    skip_bad_rows: bool = False,
    encoding: Encoding = "utf-8",
) -> list[EntryTable]:
    """Return the entries of the files that the dictionary's settings list, and then of these."""
    all_paths = [*listed_user_dictionaries(dictionary.settings), *paths]
    return [read_user_dictionary(dictionary, path, skip_bad_rows, encoding) for path in all_paths]


def with_other_spellings(
    tables: Sequence[EntryTable], forms: Iterable[NormalForm] = ()
) -> list[EntryTable]:
    """Return users' entries and their copies in composed form, and in any other forms."""
    return [*tables, *respelt_entries(tables, [composed, *forms])]


def searcher_with_user_words(
    dictionary: Dictionary, tables: Sequence[EntryTable], rules: SearchRules
) -> Searcher:
    """Return a searcher of a dictionary and of users' entries, as its dicrc asks."""
    user = compile_user_lexicon(Searcher(dictionary), tables) if tables else None
    return Searcher(dictionary, user, rules, dictionary.settings.get("unk-feature", ""))


def compile_user_lexicon(searcher: Searcher, tables: Iterable[EntryTable]) -> Lexicon:
    """Compile users' entries. A blank cost becomes one that beats the searcher's analysis."""
    defaults = EntryDefaults(searcher.dictionary)
    completed = [EntryTable.empty()]
    for table in tables:
        has_blanks = (table.params == UNSET).any()
        completed.append(_completed(table, searcher, defaults) if has_blanks else table)
    return Lexicon.compile(EntryTable.join(completed))


def _completed(table: EntryTable, searcher: Searcher, defaults: EntryDefaults) -> EntryTable:
    """Return the entries with their blank features and parameters filled in."""
    rows = zip(table.surfaces.tolist(), table.features.tolist(), strict=True)
    features = [text or defaults.noun_features(surface) for surface, text in rows]
    table = table._replace(features=Strings.of(features))

    params = table.params
    id_columns = [LEFT_ID, RIGHT_ID]
    ids = params[:, id_columns]
    if (ids == UNSET).any():
        typical_ids = defaults.params(table.features)[:, id_columns]
        params[:, id_columns] = np.where(ids == UNSET, typical_ids, ids)
    params[:, POS_ID] = defaults.pos_ids(params[:, LEFT_ID])

    costless_rows = np.flatnonzero(params[:, COST] == UNSET)
    if len(costless_rows):
        params[costless_rows, COST] = _winning_costs(table.take(costless_rows), searcher, defaults)
    return table


def _winning_costs(table: EntryTable, searcher: Searcher, defaults: EntryDefaults) -> Array:
    """Return costs at which each word, standing alone, beats the searcher's analysis of it.

    No cost is higher than is typical of words with its left id.
    """
    connections = searcher.dictionary.connections
    left_ids = table.params[:, LEFT_ID]
    right_ids = table.params[:, RIGHT_ID]
    rival_costs = _best_path_costs(table.surfaces, searcher)
    tying_costs = rival_costs - connections[left_ids, EDGE_ID] - connections[EDGE_ID, right_ids]
    costs = np.minimum(tying_costs, defaults.mean_costs(left_ids))
    costs -= _HEAD_START * searcher.dictionary.cost_factor
    return np.asarray(np.clip(costs, LOWEST_COST, HIGHEST_COST), np.int64)


def _best_path_costs(texts: Strings, searcher: Searcher) -> Array:
    """Return the cost of each text's best path, from BOS to EOS."""
    words = searcher.best_words(texts)
    params = searcher.params(words.entries)
    costs = params[:, COST] + searcher.connection_costs(words)
    _, last_words = segment_ends(words.bounds)
    costs[last_words] += searcher.dictionary.connections[EDGE_ID, params[last_words, RIGHT_ID]]
    return segment_sums(costs, words.bounds)
