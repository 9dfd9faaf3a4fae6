"""`Analyzer`: Japanese text into words."""

import math
import operator
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from zengo.base.arrays import pieces
from zengo.base.errors import InputError
from zengo.base.folders import check_folder, write_folder
from zengo.base.garbage import no_collection
from zengo.base.lazy import lazy
from zengo.base.modelfile import FilePath
from zengo.base.sequences import bounds_in, checked_texts
from zengo.base.settings import require_counts
from zengo.base.shards import cut, workers_for
from zengo.base.strings import Strings, as_bytes
from zengo.corpus.files import Encoding, paths_in, portable
from zengo.morph.dictionary.dictionary import Dictionary, lasting_name, open_dictionary
from zengo.morph.dictionary.lexicon import Rows
from zengo.morph.dictionary.settings import listed_user_dictionaries
from zengo.morph.dictionary.spellings import composed, respelt
from zengo.morph.revisions import FIRST_REVISION, REVISION, first_searcher
from zengo.morph.search import normalisation as normalising
from zengo.morph.search.searcher import Found, Rules, Searcher
from zengo.morph.search.viterbi import END, ORIGIN
from zengo.morph.tokens import Token, TokenMaker, Tokens, surfaces_of
from zengo.morph.user_dictionary import read_user_dictionary, user_lexicon

if TYPE_CHECKING:
    from zengo.morph.word_lattice import WordLattice

T = TypeVar("T")
_CHARACTERS_PER_SHARD, _CHARACTERS_PER_TASK = 1 << 15, 1 << 19
_new = tuple.__new__


class Analyzer:
    """Split Japanese text into words, as MeCab does.

    An analyser never changes, so threads may share one.

    Parameters
    ----------
    dictionary : path or str, optional
        A folder, compiled or of sources, or a package's name. The default is IPADIC.
    user_dictionaries : path or iterable of paths
        CSV files, whose ids and costs may be blank, or files that MeCab compiled. A word that is
        written with combining marks, as in NFD, is also found in its composed form.
    split_compounds : bool, default False
        Prefer shorter words, for a search index.
    normalize : bool, default False
        Analyse the NFKC form of each text. Users' words are found in that form too.
    max_grouping : int, optional
        MeCab's `-M`, the limit on a run of unknown characters. The default is 24.
    astral_classes : bool, default False
        Read characters past U+FFFF as kanji or symbols.
    fields : sequence of str, optional
        The names of the features of a dictionary unlike IPADIC, UniDic and JUMAN.
    skip_bad_rows : bool, default False
        Leave out the rows of CSV files that cannot be read.
    encoding : str, default "utf-8"
        The encoding of the CSV files, and of sources whose dicrc declares none.
    n_jobs : int, optional
        The number of threads. The default is one for each core.
    """

    #: The arguments that open the same dictionary again, if it came from files.
    origin: dict[str, Any] | None = None

    def __init__(
        self,
        dictionary: FilePath | Dictionary | None = None,
        user_dictionaries: FilePath | Iterable[FilePath] = (),
        *,
        split_compounds: bool = False,
        normalize: bool = False,
        max_grouping: int | None = None,
        astral_classes: bool = False,
        fields: Sequence[str] | None = None,
        skip_bad_rows: bool = False,
        encoding: Encoding = "utf-8",
        n_jobs: int | None = None,
    ) -> None:
        rules = Rules(max_grouping, astral_classes, split_compounds)
        require_counts(rules, max_grouping=(1, math.inf))
        user_dictionaries = paths_in(user_dictionaries)
        composed_sources: list[Rows] = []
        if not isinstance(dictionary, Dictionary):
            self.origin = {
                "dictionary": lasting_name(dictionary),
                "user_dictionaries": [os.path.abspath(path) for path in user_dictionaries],
                "skip_bad_rows": skip_bad_rows,
                "encoding": portable(encoding),
            }
            dictionary = open_dictionary(dictionary, skip_bad_rows, encoding)
            if dictionary.folder is None:
                composed_sources = respelt([dictionary.system.rows()], [composed])
        self.dictionary, self.normalize, self.n_jobs = dictionary, normalize, n_jobs
        self.fields = dictionary.field_names if fields is None else tuple(fields)
        self.revision = REVISION

        paths = [*listed_user_dictionaries(dictionary.settings), *user_dictionaries]
        parts = [
            read_user_dictionary(dictionary, Path(path), skip_bad_rows, encoding) for path in paths
        ]
        parts += respelt(parts, [composed, normalising.nfkc] if normalize else [composed])
        parts += composed_sources
        user = user_lexicon(Searcher(dictionary), parts) if parts else None
        unknown_features = dictionary.settings.get("unk-feature", "")
        self.searcher = Searcher(dictionary, user, rules, unknown_features)
        #: What training ended up with, for an analyser that `train` gave.
        self.summary: dict[str, Any] = {}

    @lazy
    def _maker(self) -> TokenMaker:
        return TokenMaker(self.searcher, self.fields)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_maker"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "revision" not in state:
            self.revision = FIRST_REVISION
            self.searcher = first_searcher(self.searcher, self.searcher.user)

    def __call__(self, text: str) -> Tokens:
        """One text's words. The whole text is one lattice, whatever its length."""
        if self.normalize or not isinstance(text, str):
            return self.analyze([text])[0]
        features, words = self._maker, self.searcher.find_one(text)
        tokens = Tokens([_new(Token, (text[a:b], features[entry], a, b)) for a, b, entry in words])
        tokens.text = text
        return tokens

    def analyze(self, texts: Iterable[str], *, client: Any = None) -> list[Tokens]:
        """Each text's words, on every core or on the workers of a Dask `client`."""
        return self._each(texts, self._maker.tokens, client)

    def split(self, texts: Iterable[str], *, client: Any = None) -> list[list[str]]:
        """Each text's surfaces."""
        return self._each(texts, lambda found, _: pieces(surfaces_of(found), found.bounds), client)

    def analyze_files(
        self,
        paths: FilePath | Iterable[FilePath] = "-",
        output: Any = None,
        *,
        output_format: str | None = None,
        nbest: int | None = None,
        probabilities: bool = False,
        svg: bool = False,
        encoding: Encoding = "utf-8",
        client: Any = None,
        progress: Callable[[str, float | None], None] | None = None,
    ) -> None:
        """Analyse files line by line and write the result, as `zengo analyze` does."""
        from zengo.morph import streaming
        from zengo.morph.output.writers import Writer

        paths = paths_in(paths)
        if svg:
            drawing = self.lattice(streaming.line_to_draw(paths, encoding)).svg()
            streaming.write_chunks([[as_bytes(drawing.encode())]], output, paths)
            return
        if probabilities and output_format is None:
            output_format = "jsonl"
        writer = Writer(self.searcher, self.fields, output_format, probabilities)
        formatter = partial(self._formatted, writer, nbest)
        with workers_for(client, self.n_jobs) as workers:
            report = progress or (lambda *_: None)
            chunks = streaming.analysed_chunks(paths, encoding, formatter, workers, report)
            streaming.write_chunks(chunks, output, paths)

    def _formatted(self, writer: Any, nbest: int | None, lines: Strings) -> list[Any]:
        from zengo.morph.output.writers import Batch

        if nbest or writer.needs_probabilities:
            return [writer.write(self.lattice(line).batch(nbest)) for line in lines.tolist()]
        if self.normalize:
            texts = lines.tolist()
            return [writer.write(Batch(self.prepared(texts)(), originals=texts))]
        return [writer.write(Batch(self.searcher.find(lines)))]

    @property
    def entry_count(self) -> int:
        """The number of entries: the system's words, the users' and the unknown ones."""
        return int(self.searcher.size)

    @classmethod
    def compile(
        cls,
        source: FilePath,
        output: FilePath,
        user_dictionaries: FilePath | Iterable[FilePath] = (),
        *,
        skip_bad_rows: bool = False,
        encoding: Encoding | None = None,
    ) -> None:
        """Write a compiled dictionary, as `zengo compile` does."""
        from zengo.corpus.outputs import require_not_input

        user_paths = paths_in(user_dictionaries)
        if encoding is None:
            encoding = "utf-8"
        elif isinstance(encoding, str) and not user_paths:
            encoding = {os.fspath(source): encoding}
        require_not_input(output, [source])
        check_folder(output)
        cls(source, user_paths, skip_bad_rows=skip_bad_rows, encoding=encoding).save(output)

    def lattice(
        self,
        text: str,
        *,
        boundaries: Iterable[int] = (),
        words: Iterable[tuple[int, int]] = (),
        theta: float | None = None,
    ) -> "WordLattice":
        """Every reading in which a word ends at each of the `boundaries`, and each (start, end)
        among `words` is one word. `theta` scales the costs; by default, as they were trained."""
        from zengo.morph.word_lattice import WordLattice, marks_for  # Analysis needs no engine.

        [text] = checked_texts([text])
        theta = 1 / self.dictionary.cost_factor if theta is None else theta
        if not 0 <= theta <= 1e6:
            raise InputError(f"theta must be from 0 to a million, not {theta!r}")
        if self.searcher.rules.split_compounds:
            raise InputError("split_compounds distorts the costs, so it has no probabilities")
        boundaries, words = [*boundaries], [*words]
        marks = marks_for(len(text), boundaries, words)
        normal = normalising.nfkc(text) if self.normalize else text
        if places := normalising.origins(text, normal):
            moved = places[0].searchsorted
            spans = [(int(moved(start)), int(moved(end))) for start, end in words]
            marks = marks_for(len(normal), moved(boundaries), spans)

        def tokens(found: Found) -> Tokens:
            return self._maker.tokens(found, [text])[0]

        found = self.searcher.find(Strings.of([normal]), True, marks)
        states = found.words[:, [ORIGIN, END]]
        return WordLattice(
            self.searcher, normalising.in_original(found, [text], [normal]), states, theta, tokens
        )

    def prepared(self, texts: list[str]) -> Callable[[], Found]:
        """A search for the best words as arrays, ready to run on any thread."""
        if not self.normalize:
            return self.searcher.prepared(Strings.of(texts))
        normal = [*map(normalising.nfkc, texts)]
        search = self.searcher.prepared(Strings.of(normal))
        return lambda: normalising.in_original(search(), texts, normal)

    def evaluate(self, gold: Any, *, encoding: Encoding = "utf-8") -> dict[str, Any]:
        """Scores by span against a corpus: a KNP, MeCab or CoNLL-U file, or a folder of them."""
        from zengo.morph.evaluation.gold import Gold
        from zengo.morph.evaluation.scores import score_analyses

        sentences = Gold.of(gold, encoding)
        return score_analyses(sentences, self.analyze(sentences.texts), self.fields)

    def train(
        self,
        corpus: Any,
        *,
        dev: Any = None,
        encoding: Encoding = "utf-8",
        progress: Callable[[str, float], None] = lambda *_: None,
        **options: Any,
    ) -> Self:
        """A new analyser with costs learnt from a corpus. Options are those of `CostOptions`."""
        from zengo.morph.evaluation.gold import Gold
        from zengo.morph.training.fitting import train_costs

        held_out = None if dev is None else Gold.of(dev, encoding)

        def quality(dictionary: Dictionary) -> float:
            levels = self._with_dictionary(dictionary).evaluate(held_out)["levels"]
            return float(levels["segmentation"]["f1"] + [*levels.values()][-1]["f1"]) / 2

        gold = Gold.of(corpus, encoding)
        if self.normalize:
            gold = gold.respelt(normalising.nfkc)
        dictionary, summary = train_costs(
            self.searcher,
            self.fields,
            gold,
            quality if held_out else None,
            options,
            self.n_jobs,
            progress,
        )
        trained = self._with_dictionary(dictionary)
        trained.summary = summary
        return trained

    def _with_dictionary(self, dictionary: Dictionary) -> Self:
        """Return an analyser of another dictionary, with these options and no users' words."""
        rules = self.searcher.rules._asdict()
        return type(self)(
            dictionary, normalize=self.normalize, fields=self.fields, n_jobs=self.n_jobs, **rules
        )

    def save(self, folder: FilePath) -> None:
        """A compiled dictionary in UTF-8, users' words included, that MeCab also loads."""
        write_folder(folder, self.searcher.merged().files())

    def _each(
        self, texts: Iterable[str], finish: Callable[[Found, list[str]], list[T]], client: Any
    ) -> list[T]:
        """Workers search while this thread makes the objects."""
        given = checked_texts(texts)
        size = _CHARACTERS_PER_SHARD if client is None else _CHARACTERS_PER_TASK
        shards = [given[first:last] for first, last in cut(bounds_in(given), size)]
        with workers_for(client, self.n_jobs if len(shards) > 1 else 1) as workers, no_collection():
            if workers.remote:
                found = workers.over(_found_in, shards, self)
            else:
                found = workers.stream(operator.call, map(self.prepared, shards))
            return [*chain.from_iterable(map(finish, found, shards))]


def _found_in(texts: list[str], analyzer: Analyzer) -> Found:
    return analyzer.prepared(texts)()
