"""A tagger's Japanese dictionary. The analyser is imported only by a tagger that has one."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.corpus.files import Encoding, paths_in
from zengo.corpus.tokeniser import PatternTokeniser, Tokeniser, tokeniser_from, with_saved_cuts

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


def open_analyzer(
    dictionary: "FilePath | Analyzer | None",
    user: FilePath | Iterable[FilePath],
    skip_bad_rows: bool,
    encoding: Encoding,
) -> "Analyzer | None":
    """Return the analyser that a tagger's options name. User words alone go with IPADIC."""
    user = paths_in(user)
    if dictionary is None and not user:
        return None
    if not isinstance(dictionary, str | os.PathLike | None):
        if user:
            raise InputError("an Analyzer has its own user dictionaries; pass no others")
        return dictionary
    from zengo.morph.analyzer import Analyzer

    return Analyzer(dictionary, user, skip_bad_rows=skip_bad_rows, encoding=encoding)


def with_analyzer(tokeniser: Tokeniser, analyzer: "Analyzer", columns: int) -> Tokeniser:
    """Return the tokeniser of a model of so many columns, changed to use this analyser."""
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    if isinstance(tokeniser, AnalysingTokeniser):
        return tokeniser.with_analyzer(analyzer)
    if isinstance(tokeniser, PatternTokeniser):
        raise InputError(
            "this model reads characters or the matches of a pattern, and not a dictionary's "
            "words; use it without one"
        )
    return AnalysingTokeniser(analyzer, columns).with_cuts(tokeniser.cuts)


def relocated(
    tokeniser: Tokeniser, dictionary: str | None, user: list[str], encoding: Encoding
) -> "Analyzer":
    """Return an analyser of these files, with whatever else the tokeniser's own one had."""
    from zengo.morph.analyzer import Analyzer
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    arguments = tokeniser.analyzer_arguments() if isinstance(tokeniser, AnalysingTokeniser) else {}
    if dictionary is not None:
        arguments["dictionary"] = dictionary
    if user:
        arguments |= {"user_dictionaries": user, "encoding": encoding}
    return Analyzer(**arguments, n_jobs=1)


def saved_tokeniser(settings: Mapping[str, Any]) -> Tokeniser:
    """Return the tokeniser that a model file describes. No dictionary is opened yet."""
    if "dictionary" not in settings:
        return tokeniser_from(settings)
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    return with_saved_cuts(AnalysingTokeniser.from_settings(settings), settings)
