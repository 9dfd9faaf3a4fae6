"""A tagger's Japanese dictionary. The analyser is imported only by a tagger that has one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.corpus.io.files import Encoding
from zengo.corpus.tokenising.saved_tokenisers import tokeniser_from
from zengo.corpus.tokenising.tokeniser import PatternTokeniser, Tokeniser
from zengo.tasks.tagging.options import DictionaryOptions

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


def open_analyzer(options: DictionaryOptions, encoding: Encoding) -> "Analyzer | None":
    """Return the analyser that the options name, if any. User words alone go with IPADIC."""
    if options.dictionary is None and not options.user:
        return None
    from zengo.morph.analyzer import Analyzer

    if not isinstance(options.dictionary, Analyzer):
        return Analyzer(
            options.dictionary, options.user, skip_bad_rows=options.skip_bad_rows, encoding=encoding
        )
    if options.user:
        raise InputError("an Analyzer has its own user dictionaries; pass no others")
    return options.dictionary


def reopen_analyzer(
    tokeniser: Tokeniser, files: DictionaryOptions, encoding: Encoding
) -> "Analyzer":
    """Return an analyser of these files, with whatever else the tokeniser's own one had."""
    from zengo.morph.analyzer import Analyzer
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    arguments = tokeniser.analyzer_arguments() if isinstance(tokeniser, AnalysingTokeniser) else {}
    if files.dictionary is not None:
        arguments["dictionary"] = files.dictionary
    if files.user:
        arguments |= {"user_dictionaries": files.user, "encoding": encoding}
    return Analyzer(**arguments, n_jobs=1)


def with_analyzer(tokeniser: Tokeniser, analyzer: "Analyzer", n_columns: int) -> Tokeniser:
    """Return the tokeniser of a model of so many columns, changed to use this analyser."""
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    if isinstance(tokeniser, AnalysingTokeniser):
        return tokeniser.with_analyzer(analyzer)
    if isinstance(tokeniser, PatternTokeniser):
        raise InputError(
            "this model reads characters or the matches of a pattern, and not a dictionary's "
            "words; use it without one"
        )
    analysing = AnalysingTokeniser(analyzer, n_columns).with_cuts(tokeniser.cuts)
    return analysing.with_sentence_rules(tokeniser.sentence_rules).with_nfc(tokeniser.reads_nfc)


def saved_tokeniser(settings: Mapping[str, Any], contents: Contents) -> Tokeniser:
    """Return the tokeniser that a model file describes. No dictionary is opened yet."""
    if "dictionary" not in settings:
        return tokeniser_from(settings, contents)
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    return AnalysingTokeniser.from_settings(settings).with_saved_settings(settings)
