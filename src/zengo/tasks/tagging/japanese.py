"""Raw Japanese text as a tagger's sentences, by a dictionary that the model remembers."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

from zengo.base.arrays import split_list
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import require
from zengo.base.strings import Strings
from zengo.corpus.formats.knp import INPUT_FIELDS
from zengo.corpus.sentence import Sentence, cut_at
from zengo.corpus.table import Table
from zengo.corpus.text.unspaced import as_unspaced_text
from zengo.corpus.tokenising.segmentation import RunningTokens
from zengo.corpus.tokenising.tokeniser import SentenceTokeniser, Tokeniser
from zengo.morph import provenance
from zengo.morph.analyzer import Analyzer
from zengo.morph.dictionary.features import BLANK, JUMAN

if TYPE_CHECKING:
    from zengo.corpus.text.running_text import RunningText
    from zengo.morph.tokens import Tokens

#: Fewer texts than this are analysed one by one, which is quicker than as a batch.
_SMALLEST_BATCH = 8


class AnalysingTokeniser(SentenceTokeniser):
    """It gives a model a dictionary's words, and their parts of speech if it reads four columns.

    With `adds_columns`, the model's corpus had only words, and got the rest from the dictionary.
    Without it, a model of four columns was trained on KNP files, and needs JUMAN's tags.

    It starts with either an `_analyzer` or, if it was loaded, the `_record` of one. Each is worked
    out from the other when it is first needed.
    """

    has_dictionary = True

    def __init__(self, analyzer: Analyzer, n_columns: int, adds_columns: bool = False) -> None:
        super().__init__()
        if n_columns not in (1, 1 + len(INPUT_FIELDS)):
            raise InputError(f"the model reads {n_columns} columns, which an analyser cannot fill")
        #: The dictionary's fields that fill the columns after the words.
        self._fields = INPUT_FIELDS[: n_columns - 1]
        if self._fields and not adds_columns and analyzer.fields != JUMAN:
            raise InputError("this model reads the tags of KNP files; use a JUMAN dictionary")
        self.added_columns = len(self._fields) if adds_columns else 0
        self._analyzer = analyzer

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Rebuild a tokeniser from a model file, without opening its dictionary."""
        record = dict(settings["dictionary"])
        record["fingerprint"] = int(record["fingerprint"])
        revision = record.setdefault("revision", provenance.FIRST_REVISION)
        require(
            revision in (provenance.FIRST_REVISION, provenance.REVISION), "revision of the analyser"
        )
        arguments = record["arguments"]
        are_known = arguments is None or provenance.are_analyzer_arguments(arguments.keys())
        require(are_known, "dictionary")

        tokeniser = cls.__new__(cls)
        Tokeniser.__init__(tokeniser)
        tokeniser._fields = INPUT_FIELDS[: settings["columns"] - 1]
        tokeniser.added_columns = settings["added_columns"]
        require(tokeniser.added_columns in (0, len(tokeniser._fields)), "dictionary")
        tokeniser._record = record
        return tokeniser

    def splitting_settings(self) -> dict[str, Any]:
        """Return what `from_settings` needs."""
        return {
            "dictionary": self._record,
            "columns": 1 + len(self._fields),
            "added_columns": self.added_columns,
        }

    def _split(self, texts: Sequence[str]) -> list[Sentence]:
        """Return each text's words, with their offsets and any columns."""
        sentences = []
        for text, words in zip(texts, self._analysed(texts), strict=True):
            offsets = [(word.start, word.end) for word in words]
            tokens = [text[start:end] for start, end in offsets]
            sentence = Sentence(tokens, columns=self._columns(words), text=text, offsets=offsets)
            if self.cuts:
                sentence = cut_at(sentence, chain.from_iterable(self.apply_cuts(text, offsets)))
            sentences.append(sentence)
        return sentences

    def running_tokens(self, running: "RunningText") -> RunningTokens:
        """Return the dictionary's words in each sentence."""
        return self.tokens_by_sentence(running)

    def with_columns(self, table: Table) -> Table:
        """Give each token of a table the part of speech of the dictionary's word it starts in."""
        if table.width > 1 or not self._fields or not table.tokens or table.frames is not None:
            return table
        [spellings] = (table.composed() if self.reads_nfc else table).columns
        token_lists = split_list(spellings.tolist(), table.bounds)
        sentences = [as_unspaced_text(tokens) for tokens in token_lists]
        analyses = self._analysed([text for text, _ in sentences])
        columns: list[list[str]] = [[] for _ in self._fields]
        for (_, offsets), words in zip(sentences, analyses, strict=True):
            word_ends = [word.end for word in words]
            word_numbers = [bisect_right(word_ends, start) for start, _ in offsets]
            for column, values in zip(columns, self._columns(words), strict=True):
                values.append(BLANK)  # This is for any tokens after the last word, such as spaces.
                column += [values[number] for number in word_numbers]
        return replace(table, columns=[*table.columns, *map(Strings.of, columns)])

    def describe(self) -> str:
        """Return how it splits text, to follow the words "splits raw text"."""
        return f"with the dictionary {self._file_names()}"

    def with_analyzer(self, analyzer: Analyzer) -> Self:
        """Return this tokeniser with another copy of its dictionary."""
        same_analyzer = self._checked(analyzer)
        tokeniser = copy(self)
        tokeniser._analyzer = same_analyzer
        del tokeniser._record  # It names the old files.
        return tokeniser

    def analyzer_arguments(self) -> dict[str, Any]:
        """Return the keywords that made its analyser, or none if that came from no files."""
        return dict(self._record["arguments"] or {})

    @lazy
    def _analyzer(self) -> Analyzer:
        """The analyser that the record names."""
        arguments = self._record["arguments"]
        if arguments is None:
            raise InputError(
                "this model needs the dictionary that it was trained with; name its --dictionary"
            )
        try:
            return self._checked(Analyzer(**arguments, n_jobs=1))
        except (InputError, OSError) as error:
            raise InputError(
                f"cannot use the model's dictionary ({error}); if it has moved, name its "
                "--dictionary and any --user files"
            ) from None

    @lazy
    def _record(self) -> dict[str, Any]:
        """What a model file holds, to open the dictionary again and to know it for the same."""
        return {
            "arguments": provenance.analyzer_arguments(self._analyzer),
            "fingerprint": provenance.fingerprint(self._analyzer),
            "revision": provenance.revision_of(self._analyzer),
        }

    def _checked(self, analyzer: Analyzer) -> Analyzer:
        """Return an analyser that splits text as the recorded one did, or refuse this one."""
        if self._record["revision"] < provenance.revision_of(analyzer):
            analyzer = provenance.in_first_revision(analyzer)
        if provenance.fingerprint(analyzer) != self._record["fingerprint"]:
            raise InputError(
                f"this is a different dictionary from the one that the model was trained with, "
                f"which was {self._file_names()}"
            )
        return analyzer

    def _file_names(self) -> str:
        arguments = self._record["arguments"] or {"dictionary": "that it was given in Python"}
        names = [arguments["dictionary"], *arguments.get("user_dictionaries", ())]
        if "segmenter" in arguments:
            names.append(f"the segmenter {arguments['segmenter']}")
        return " and ".join(names)

    def _analysed(self, texts: Sequence[str]) -> list["Tokens"]:
        if len(texts) < _SMALLEST_BATCH:
            return list(map(self._analyzer, texts))
        return self._analyzer.analyze(texts)

    def _columns(self, words: "Tokens") -> list[list[str]]:
        """Return a list for each column after the words, with a value for each word."""
        return [[word.features.get(name) or BLANK for word in words] for name in self._fields]
