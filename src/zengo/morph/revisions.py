"""Analysers for what was saved under an earlier reading of dictionaries.

Revision 1, up to zengo 0.3.0, obeyed a dicrc's `max-grouping-size`, ignored its `unk-feature`, and
gave no word a second spelling. What was saved then is analysed that way still, since a model's
weights fit those words.
"""

from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

from zengo.morph.dictionary.lexicon import Lexicon
from zengo.morph.dictionary.settings import listed_user_dictionaries
from zengo.morph.search.searcher import USUAL_GROUPING, Rules, Searcher
from zengo.morph.user_dictionary import read_user_dictionary, user_lexicon

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer

FIRST_REVISION, REVISION = 1, 2


def first_searcher(searcher: Searcher, user: Lexicon) -> Searcher:
    """Return a searcher of these users' words that reads the dicrc as revision 1 did."""
    rules = searcher.rules
    grouping = rules.max_grouping or searcher.dictionary.number("max-grouping-size", USUAL_GROUPING)
    return Searcher(searcher.dictionary, user, rules._replace(max_grouping=grouping))


def in_first_revision(analyzer: "Analyzer") -> "Analyzer":
    """Return an analyser of the same files that gives the answers of revision 1."""
    dictionary, origin, user = analyzer.dictionary, analyzer.origin, analyzer.searcher.user
    if origin is not None:
        paths = [*listed_user_dictionaries(dictionary.settings), *origin["user_dictionaries"]]
        options = origin["skip_bad_rows"], origin["encoding"]
        parts = [read_user_dictionary(dictionary, Path(path), *options) for path in paths]
        rules = Rules(dictionary.number("max-grouping-size", USUAL_GROUPING))
        user = user_lexicon(Searcher(dictionary, rules=rules), parts)
    earlier = copy(analyzer)
    earlier.searcher = first_searcher(analyzer.searcher, user)
    earlier.revision = FIRST_REVISION
    return earlier
