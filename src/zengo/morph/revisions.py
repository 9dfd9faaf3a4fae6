"""Searchers for what was saved under an earlier revision of the rules for reading dictionaries.

Revision 1, up to zengo 0.3.0, obeyed a dicrc's `max-grouping-size`, ignored its `unk-feature`, and
gave no word a second spelling. What was saved then is analysed that way still, since a model's
weights fit those words.
"""

from collections.abc import Iterable

from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.lexicon import EntryTable, Lexicon
from zengo.morph.search.searcher import DEFAULT_GROUPING, Searcher, SearchRules
from zengo.morph.user_dictionary import compile_user_lexicon

FIRST_REVISION = 1
#: The revision of every new analyser.
REVISION = 2


def first_revision_searcher(searcher: Searcher, user: Lexicon) -> Searcher:
    """Return a searcher like this one, of these users' words, that reads the dicrc as then."""
    grouping = searcher.rules.max_grouping or _dicrc_grouping(searcher.dictionary)
    return Searcher(searcher.dictionary, user, searcher.rules._replace(max_grouping=grouping))


def first_revision_user_lexicon(dictionary: Dictionary, tables: Iterable[EntryTable]) -> Lexicon:
    """Compile users' entries as revision 1 did."""
    rules = SearchRules(max_grouping=_dicrc_grouping(dictionary))
    return compile_user_lexicon(Searcher(dictionary, rules=rules), tables)


def _dicrc_grouping(dictionary: Dictionary) -> int:
    return dictionary.positive_setting("max-grouping-size", DEFAULT_GROUPING)
