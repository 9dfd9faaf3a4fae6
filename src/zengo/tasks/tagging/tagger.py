"""`Tagger`: making one, training it, scoring it and describing it.

Its queries are inherited from `sentence_queries` and `file_queries`, and its state from `base`.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from zengo.base import modelfile
from zengo.base.checks import checked_count
from zengo.base.joint_labels import SEPARATOR
from zengo.base.modelfile import Contents
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.options import CorpusOptions
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.evaluation import Evaluation, with_column_names
from zengo.tasks.description import Description, listed_settings
from zengo.tasks.progress import ProgressCallback
from zengo.tasks.tagging import dictionaries
from zengo.tasks.tagging.backend_docstrings import backend_option_entries, model_entries
from zengo.tasks.tagging.base import predictor_of, read_options_for
from zengo.tasks.tagging.file_queries import FileQueries
from zengo.tasks.tagging.model_file import restore_training, tagger_contents
from zengo.tasks.tagging.options import DictionaryOptions, TaggerOptions
from zengo.tasks.tagging.registry import backend_for
from zengo.tasks.tagging.rules.options import RuleOptions
from zengo.tasks.tagging.sentence_queries import Labels, Sentences

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


@with_docstring_entries(
    models=model_entries(),
    dictionary_options=docstring_entries(DictionaryOptions),
    shared_options=docstring_entries(TaggerOptions),
    backend_options=backend_option_entries(),
)
class Tagger(FileQueries):
    """A sequence labeller, which learns from labelled sentences and gives exact probabilities.

    Wherever a method takes sentences, each may be:

    - a list of words, or of rows that hold a word and its extra input columns;
    - a raw text, which the tagger splits as its training data was split;
    - a `Sentence` or a `Document`;
    - for a network, a matrix of frames, shaped (tokens, width).

    In place of a list of those, most methods also take a `DataFrame`, a `Dataset`, a list of
    dicts, or one `pathlib.Path` or several, and read that as `zengo.read` does. A string is always
    a text and never a path, except to the methods that are named for files.

    Among training labels and fixed labels, None leaves a token free and a set allows any of its
    labels.

    Parameters
    ----------
    model : str, default="crf"
        The kind of model:

        {models}
    n_jobs : int, default=None
        The number of threads. None and -1 mean every core. It may be set at any time.
    {dictionary_options}
    **options
        The options below. One that the model does not have is refused.

    Other Parameters
    ----------------
    {shared_options}
    {backend_options}

    Attributes
    ----------
    options : dataclass
        The value of every option. To change one, make a new tagger.
    summary : dict
        What training saw and what it chose, such as "tokens", "c2" and "dev_score". For nested
        spans, "layers" has such a dict for each layer.
    tokeniser : object
        The rules or the segmenter by which it splits raw text, which `tokenise` applies.

    Notes
    -----
    In Python, `dictionary` may also be an `Analyzer`.

    Examples
    --------
    >>> from zengo import Tagger
    >>> sentences = [["Anna", "lives", "in", "New", "York"], ["Bo", "lives", "in", "Oslo"]] * 5
    >>> labels = [["B-PER", "O", "O", "B-LOC", "I-LOC"], ["B-PER", "O", "O", "B-LOC"]] * 5
    >>> tagger = Tagger().fit(sentences, labels)
    >>> tagger.predict(["Bo lives in New York"])
    [['B-PER', 'O', 'O', 'B-LOC', 'I-LOC']]
    >>> [(span.start, span.end, span.label) for span in tagger.spans(["Anna lives in Oslo"])[0]]
    [(0, 1, 'PER'), (3, 4, 'LOC')]
    >>> tagger.evaluate(sentences, labels)["f1"]
    1.0
    >>> tagger.save("people.zengo")
    """

    _FIXED_ARGUMENTS = "model", "dictionary", "user"

    def __init__(
        self,
        model: str = "crf",
        *,
        n_jobs: int | None = None,
        dictionary: "FilePath | Analyzer | None" = None,
        user: FilePath | Iterable[FilePath] = (),
        skip_bad_rows: bool = False,
        **options: Any,
    ) -> None:
        self.model = model
        self.n_jobs = n_jobs
        self.options = backend_for(model).checked_options(model, options)
        self.summary = {}
        self.tokeniser = Tokeniser()
        self._analyzer = dictionaries.open_analyzer(
            DictionaryOptions(dictionary=dictionary, user=user, skip_bad_rows=skip_bad_rows),
            self.options.encoding,
        )

    def fit(
        self,
        sentences: Sentences,
        labels: Labels | None = None,
        *,
        dev: Sentences | tuple[Any, Any] | None = None,
        progress: ProgressCallback | None = None,
        unlabelled_text: Sentences | None = None,
        checkpoint: FilePath | None = None,
        client: Any = None,
    ) -> Self:
        """Train on labelled sentences or on annotated documents.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The training data, in any of the forms that `Tagger` lists.
        labels : list of list, default=None
            A label for each token, unless the sentences have their own. With `whole_sequence`,
            it is one label for each sentence.
        dev : list, DataFrame, Dataset, Path or (sentences, labels), default=None
            Held-out labelled data. It chooses the options that were left open, and calibrates
            the probabilities.
        progress : callable, default=None
            It is called with a `Progress` at each step of training.
        unlabelled_text : list, DataFrame, Dataset or Path, default=None
            Text without labels, on which an HMM goes on training by EM.
        checkpoint : path, default=None
            A file in which a network keeps its best weights so far, and which `zengo.load` opens.
            If the file is there, training resumes from it. For nested spans it holds only the
            outermost layer until training ends, and the others have files beside it until then.
        client : distributed.Client, default=None
            A Dask client, whose workers then train a CRF or an HMM. If the data is given as paths,
            they read the files for themselves.

        Returns
        -------
        Tagger
            This tagger. A network whose training is interrupted keeps its best weights so far.
        """
        from zengo.tasks.tagging.fitting import fit_tagger  # Tagging starts sooner without it.

        fit_tagger(
            self,
            sentences,
            labels,
            dev=dev,
            unlabelled_text=unlabelled_text,
            progress=progress,
            checkpoint=checkpoint,
            client=client,
        )
        return self

    def evaluate(
        self,
        sentences: Sentences,
        labels: Labels | None = None,
        *,
        strict: bool = False,
        scheme: str = "auto",
        report: FilePath | None = None,
        title: str = "zengo report",
        **reading: Any,
    ) -> Evaluation:
        """Tag labelled sentences, and score the result as `zengo.evaluate` does.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The held-out data, in any of the forms that `Tagger` lists.
        labels : list of list, default=None
            The true labels, unless the sentences have their own.
        strict : bool, default=False
            Count only the spans that are well formed in their scheme.
        scheme : str, default="auto"
            The scheme to score in, or "none" for plain labels. With "auto" it is the tagger's.
        report : path, default=None
            An HTML file to write, with intervals, confusions, calibration and the worst errors.
        title : str, default="zengo report"
            The heading of that page.
        **reading
            The options of `zengo.read` for files and tables, such as `column` and `encoding`.

        Returns
        -------
        dict
            The scores that `zengo.evaluate` gives, such as "accuracy" and "f1".
        """
        from zengo.tasks.tagging.data.corpora import held_out_table
        from zengo.tasks.tagging.evaluation import ReportPage, evaluate_tagger

        page = None
        if report is not None:
            page = ReportPage(report, title)
            page.check(sentences)
        read_options = read_options_for(self, reading, needs_labels=True)
        table = held_out_table(sentences, labels, read_options, scheme, self.options.unlabelled)
        scores = evaluate_tagger(self, table, strict, scheme, page)
        return with_column_names(scores, read_options.column or self._layout.column)

    def describe(self, top: int = 20, label: str | None = None) -> Description:
        """Return the tagger's settings and heaviest weights, as `zengo inspect` shows them.

        Parameters
        ----------
        top : int, default=20
            The most rows in each table of weights. Only a CRF has such tables.
        label : str, default=None
            List only the weights of this label or type of span.

        Returns
        -------
        Description
            Its `lines` of text, and its `tables`.
        """
        predictor = predictor_of(self)
        description = predictor.describe(self.model, checked_count("top", top), label)
        labels = " ".join(label.replace(SEPARATOR, "/") for label in self.labels)
        summary = dict(self.summary)
        layers = summary.pop("layers", {})
        lines = [
            *description.lines,
            f"{self.scheme or 'plain'} labels: {labels}",
            f"trained with {listed_settings(summary)}",
            *(f"{name}: trained with {listed_settings(own)}" for name, own in layers.items()),
            f"decoding: {self.decoding}",
            *([f"rules: {'; '.join(predictor.rules.names)}"] if predictor.rules else []),
            *(["has skip chains within documents"] if predictor.has_skip_chains else []),
            f"splits raw text {self.tokeniser.describe()}",
            f"ends sentences {self.tokeniser.describe_sentences()}",
        ]
        if not description.tables:
            options = {
                name: value
                for name, value in self.options.values().items()
                if value is not None and name not in CorpusOptions.names() + RuleOptions.names()
            }
            lines.append(f"options: {listed_settings(options)}")
        elif self.scheme:
            lines.append(
                "Below, S- is a span of one token; B-, I- and E- are first, inner and last."
            )
        return Description(lines, description.tables)

    def to(self, device: str) -> Self:
        """Move a network to a PyTorch device. A loaded one starts on the CPU.

        Parameters
        ----------
        device : str
            Such as "cpu", "cuda", "cuda:1" or "mps". Other models take only "cpu".

        Returns
        -------
        Tagger
            This tagger.
        """
        if self.capabilities.devices:
            for chain in predictor_of(self).chains:
                chain.scorer.move_to(device)
        elif device != "cpu":
            raise self._unsupported("runs only on the CPU")
        return self

    def with_rules(
        self,
        *,
        once: str | Iterable[str] | None = None,
        require: str | Iterable[str] | None = None,
        pattern: str | None = None,
        rule_tolerance: float | None = None,
    ) -> Self:
        """Return a tagger whose predictions obey these rules, and whose probabilities assume them.

        Each argument that is given replaces the option of the same name, and the others stay. An
        empty string drops a rule.

        Parameters
        ----------
        once : str or list of str, default=None
            The types of span that a sentence has at most one of, or "all".
        require : str or list of str, default=None
            The types of span that a sentence has at least one of.
        pattern : str, default=None
            A regular expression that the types of a sentence's spans match, in order.
        rule_tolerance : float, default=None
            The most by which a probability may differ from the exact one given the rules.

        Returns
        -------
        Tagger
            A new tagger, which shares this one's weights.

        Examples
        --------
        >>> from zengo import Tagger
        >>> tagger = Tagger().fit([["Anna", "met", "Bo"]] * 9, [["B-PER", "O", "B-PER"]] * 9)
        >>> [labels] = tagger.with_rules(once="PER").predict([["Anna", "met", "Bo"]])
        >>> labels.count("B-PER")
        1
        """
        given = {"once": once, "require": require, "pattern": pattern}
        changes: dict[str, Any] = given | {"rule_tolerance": rule_tolerance}
        tagger = self._copy()
        tagger.options = replace(
            self.options, **{name: value for name, value in changes.items() if value is not None}
        )
        tagger._predictor = predictor_of(self).with_rules(tagger.options)
        tagger.decoding = tagger.options.decoding  # What "auto" means depends on the rules.
        return tagger

    def without_skip_chains(self) -> Self:
        """Return a tagger that labels each sentence by itself, whatever document it is in.

        Returns
        -------
        Tagger
            A new tagger, which shares this one's weights and its decoding.
        """
        tagger = self._copy()
        tagger._predictor = predictor_of(self).with_skip_chains(None)
        return tagger

    def with_analyzer(self, analyzer: "Analyzer") -> Self:
        """Return a tagger that splits raw Japanese text with this analyser.

        Parameters
        ----------
        analyzer : Analyzer
            If the tagger was trained with a dictionary, this must have the same one.

        Returns
        -------
        Tagger
            A new tagger, which shares this one's weights.
        """
        n_columns = predictor_of(self).n_columns
        tagger = self._copy()
        tagger.tokeniser = dictionaries.with_analyzer(self.tokeniser, analyzer, n_columns)
        return tagger

    def with_dictionary(
        self,
        dictionary: FilePath | None = None,
        user: FilePath | Iterable[FilePath] = (),
        *,
        encoding: Encoding = "utf-8",
    ) -> Self:
        """Return a tagger that splits raw Japanese text with the dictionary in these files.

        This is for a dictionary that has moved since training. The analyser's other settings stay
        as they were in training.

        Parameters
        ----------
        dictionary : path or str, default=None
            The dictionary's folder or name, if that has changed.
        user : path or list of paths, default=()
            The user dictionaries, if those have moved.
        encoding : str, default="utf-8"
            The encoding of the user dictionaries.

        Returns
        -------
        Tagger
            A new tagger that shares this one's weights, or this one if no file is named.
        """
        files = DictionaryOptions(dictionary=dictionary, user=user)
        if files.dictionary is None and not files.user:
            return self
        return self.with_analyzer(dictionaries.reopen_analyzer(self.tokeniser, files, encoding))

    def _contents(self) -> Contents:
        """Return what this tagger's model file holds."""
        return tagger_contents(self)

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        """Rebuild a tagger from what `_contents` gave."""
        model = contents.config["model"]
        tagger = cls(model, **contents.keywords("options", backend_for(model).options_type.accepts))
        restore_training(tagger, contents)
        return tagger

    def _unsaved(self) -> dict[str, Any]:
        if not self.tokeniser.has_dictionary:
            return super()._unsaved()
        # The analyser may have been made in Python, so that no file names it.
        return super()._unsaved() | {"tokeniser": self.tokeniser}


def _unpickle(data: bytes) -> Tagger:  # Released pickles use this name.
    return Tagger._from_contents(modelfile.from_bytes(data, "pickle"))
