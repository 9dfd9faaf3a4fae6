"""Raw Japanese text as a tagger's sentences, by a dictionary that the model remembers."""

import zlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zengo.base.arrays import pieces
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.corpus.formats.knp import INPUT_FIELDS
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tokeniser import Tokeniser, cut_at
from zengo.morph.analyzer import Analyzer
from zengo.morph.fields import BLANK, JUMAN
from zengo.morph.revisions import FIRST_REVISION, REVISION, in_first_revision

if TYPE_CHECKING:
    from zengo.morph.tokens import Tokens

#: Fewer texts than this are analysed one by one, which is quicker than as a batch.
_SMALLEST_BATCH = 8
_ARGUMENTS = {
    "dictionary",
    "user_dictionaries",
    "skip_bad_rows",
    "encoding",
    "split_compounds",
    "normalize",
    "max_grouping",
    "astral_classes",
    "fields",
}


class AnalysingTokeniser(Tokeniser):
    """Gives a model the dictionary's words, and their parts of speech if it reads four columns.

    With `adds_columns`, the model's corpus had only words, and got the rest from the dictionary.
    Without it, a model of four columns was trained on KNP files, and needs JUMAN's tags.
    """

    analyses = True

    def __init__(self, analyzer: Analyzer, columns: int, adds_columns: bool = False) -> None:
        super().__init__()
        self._fields = INPUT_FIELDS[: columns - 1]
        self.added_columns = len(self._fields) if adds_columns else 0
        if columns not in (1, 1 + len(INPUT_FIELDS)):
            raise InputError(f"the model reads {columns} columns, which an analyser cannot fill")
        if self._fields and not adds_columns and analyzer.fields != JUMAN:
            raise InputError("this model reads the tags of KNP files; use a JUMAN dictionary")
        vars(self)["_analyzer"] = analyzer

    @lazy
    def _analyzer(self) -> Analyzer:
        """A loaded model opens its dictionary when it first has text to split."""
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
        """What a model file holds, to open the dictionary again and to know it."""
        analyzer, arguments = self._analyzer, self._analyzer.origin
        if arguments is not None:
            rules = analyzer.searcher.rules._asdict()
            arguments = (
                arguments | rules | {"normalize": analyzer.normalize, "fields": [*analyzer.fields]}
            )
        return {
            "arguments": arguments,
            "fingerprint": _fingerprint(analyzer),
            "revision": analyzer.revision,
        }

    def _checked(self, analyzer: Analyzer) -> Analyzer:
        if self._record["revision"] < analyzer.revision:
            analyzer = in_first_revision(analyzer)
        if _fingerprint(analyzer) != self._record["fingerprint"]:
            raise InputError(
                f"this is a different dictionary from the one that the model was trained with, "
                f"which was {self._files()}"
            )
        return analyzer

    def with_analyzer(self, analyzer: Analyzer) -> Self:
        """Return this tokeniser with another copy of its dictionary."""
        tokeniser = copy(self)
        vars(tokeniser)["_analyzer"] = self._checked(analyzer)
        del vars(tokeniser)["_record"]
        return tokeniser

    def analyzer_arguments(self) -> dict[str, Any]:
        return dict(self._record["arguments"] or {})

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        sentences = []
        for text, words in zip(texts, self._analysed(texts), strict=True):
            offsets = [(word.start, word.end) for word in words]
            tokens = [text[start:end] for start, end in offsets]
            sentence = Sentence(tokens, None, self._columns(words), text, offsets)
            if self.cuts:
                sentence = cut_at(sentence, chain.from_iterable(self._cut(text, offsets)))
            sentences.append(sentence)
        return sentences

    def with_columns(self, table: Table) -> Table:
        """Each token gets the part of speech of the dictionary's word that it starts in."""
        if table.width > 1 or not self._fields or not table.tokens or table.frames is not None:
            return table
        joined = [*map(_joined, pieces(table.columns[0].tolist(), table.bounds))]
        columns: list[list[str]] = [[] for _ in self._fields]
        for (_, starts), words in zip(joined, self._analysed([x for x, _ in joined]), strict=True):
            ends = [word.end for word in words]
            places = [bisect_right(ends, start) for start in starts]
            for column, values in zip(columns, self._columns(words), strict=True):
                column += [values[place] if place < len(values) else BLANK for place in places]
        return replace(table, columns=[*table.columns, *map(Strings.of, columns)])

    def is_unsplit(self, sentence: Sentence) -> bool:
        return False

    def _analysed(self, texts: Sequence[str]) -> list["Tokens"]:
        if len(texts) < _SMALLEST_BATCH:
            return [*map(self._analyzer, texts)]
        return self._analyzer.analyze(texts)

    def _columns(self, words: "Tokens") -> list[list[str]]:
        return [[word.features.get(name) or BLANK for word in words] for name in self._fields]

    def describe(self) -> str:
        return f"with the dictionary {self._files()}"

    def _files(self) -> str:
        arguments = self._record["arguments"] or {"dictionary": "that it was given in Python"}
        return " and ".join([arguments["dictionary"], *arguments.get("user_dictionaries", ())])

    def _own_settings(self) -> dict[str, Any]:
        return {
            "dictionary": self._record,
            "columns": 1 + len(self._fields),
            "added_columns": self.added_columns,
        }

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        record, tokeniser = dict(settings["dictionary"]), cls.__new__(cls)
        Tokeniser.__init__(tokeniser)
        tokeniser._fields = INPUT_FIELDS[: settings["columns"] - 1]
        tokeniser.added_columns = settings["added_columns"]
        is_known = record["arguments"] is None or record["arguments"].keys() == _ARGUMENTS
        if not is_known or tokeniser.added_columns not in (0, len(tokeniser._fields)):
            raise ValueError("invalid dictionary")
        if record.setdefault("revision", FIRST_REVISION) not in (FIRST_REVISION, REVISION):
            raise ValueError("invalid revision of the analyser")
        vars(tokeniser)["_record"] = record | {"fingerprint": int(record["fingerprint"])}
        return tokeniser


def _fingerprint(analyzer: Analyzer) -> int:
    """Return a checksum of the words, ids and costs, which is the same wherever the files lie."""
    dictionary, user = analyzer.dictionary, analyzer.searcher.user
    connections = dictionary.connections.ravel()
    parts = [lexicon.entries[:, :4] for lexicon in (dictionary.system, dictionary.unknown, user)]
    parts += [connections[:: len(connections) // 4096 + 1], user.rows().surfaces.pack(gap=1)[0]]
    sample = slice(None, None, len(dictionary.system.entries) // 4096 + 1)
    parts += [x.pack(gap=1)[0] for x in (dictionary.system.features(sample), user.features())]
    checksum = zlib.crc32(analyzer.searcher.unknown_features.encode())
    for part in parts:
        checksum = zlib.crc32(np.ascontiguousarray(part).tobytes(), checksum)
    return checksum


def _joined(tokens: list[str]) -> tuple[str, list[int]]:
    """Return tokens as a text, with spaces only between Latin words, and where each starts."""
    parts, starts, at = [""], [], 0
    for token in tokens:
        junction = parts[-1][-1:] + token[:1]
        space = " " if len(junction) == 2 and junction.isascii() and junction.isalnum() else ""
        starts.append(at + len(space))
        parts.append(space + token)
        at += len(parts[-1])
    return "".join(parts), starts
