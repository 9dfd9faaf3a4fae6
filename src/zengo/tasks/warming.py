"""`warm`: compiling every kernel ahead of its first use.

A kernel is compiled for the types that it is called with, so each is reached here as users reach
it, through the public calls of a tiny job. A test checks that no kernel is missed.
"""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import zengo
from zengo.base.kernel_cache import KernelCache

_TOKENS = [["Anna", "lives", "in", "New", "York"], ["Oslo", "likes", "Anna"]]
_LABELS = [["B-PER", "O", "O", "B-LOC", "I-LOC"], ["B-LOC", "O", "B-PER"]]
#: So many copies of those sentences count as bulk work, which has kernels of its own.
_COPIES_FOR_BULK_WORK = 1000
#: So many types of span give a tagger parts and sparse transitions.
_MANY_TYPES = 32
_SEQUENCES_IN_A_GROUP = 16
#: The sources of the smallest dictionary that MeCab's format allows.
_DICTIONARY_FILES = {
    "dicrc": "cost-factor = 100\nbos-feature = BOS/EOS\n",
    "char.def": "DEFAULT 0 1 0\nSPACE 0 1 0\n0x0020 SPACE\n",
    "unk.def": "DEFAULT,0,0,900,X\nSPACE,0,0,900,X\n",
    "matrix.def": "1 1\n0 0 0\n",
    "words.csv": "犬,0,0,300,N\nと,0,0,300,P\n",
}


def warm(progress: Callable[[str], None] = lambda _: None) -> None:
    """Compile every kernel into the cache, so that no later process has to.

    Run it while building an image, or before a service starts its workers. It takes a minute
    or two, or a few seconds if the cache is full already. The kernels of `zengo.nn` are included
    if PyTorch is installed.

    Parameters
    ----------
    progress : callable, optional
        It is given the name of each group of kernels as that group starts.

    Raises
    ------
    OSError
        If the cache cannot be written.
    """
    with tempfile.TemporaryDirectory() as folder, _quietly():
        for group, warm_group in _GROUPS.items():
            progress(group)
            warm_group(Path(folder))
            if KernelCache.failure is not None:
                raise OSError(KernelCache.failure)


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep back what the tiny jobs would say of their made-up data."""
    reading_logger = logging.getLogger("zengo.reading")
    level = reading_logger.level
    reading_logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        reading_logger.setLevel(level)


def _warm_reading(folder: Path) -> None:
    corpus = folder / "columns.txt"
    corpus.write_text("Anna B-PER\nlives O\n\n")
    zengo.read(corpus)


def _warm_taggers(folder: Path) -> None:
    corpus = folder / "to-tag.txt"
    corpus.write_text("Anna B-PER\nlives O\n\n")
    text_file = folder / "text.txt"
    text_file.write_text("Anna lives in Oslo.\n")
    for model in ("crf", "hmm"):
        tagger = zengo.Tagger(model, max_iterations=2)
        tagger.fit(_TOKENS * 3, _LABELS * 3, dev=(_TOKENS, _LABELS))
        tagger.spans(["Anna lives in Oslo."])
        tagger.predict(_TOKENS[:1])
        zengo.tag(tagger, text_file, io.BytesIO(), format="text")
        tagger.annotate(["Anna lives in Oslo."])
        tagger.predict(_TOKENS * _COPIES_FOR_BULK_WORK)
        tagger.entropy(_TOKENS)
        tagger.top(_TOKENS, 2)
        tagger.count(_TOKENS, "PER")
        zengo.tag(tagger, corpus, io.BytesIO())
    rows = [[(word, word[0]) for word in words] for words in _TOKENS]
    zengo.Tagger(max_iterations=2).fit(rows, _LABELS).predict(rows)
    nested = zengo.Document("to New York", [(3, 11, "LOC"), (7, 11, "LOC")])
    zengo.Tagger(max_iterations=2).fit([nested] * 3).annotate([nested.text])


def _warm_rules(folder: Path) -> None:
    tagger = zengo.Tagger(max_iterations=2).fit(_TOKENS * 3, _LABELS * 3)
    ruled = tagger.with_rules(once="all", pattern="LOC .*")
    ruled.spans(_TOKENS)
    ruled.count(_TOKENS, "PER")


def _warm_many_labels(folder: Path) -> None:
    words = [f"w{number}" for number in range(_MANY_TYPES)]
    # Two tokens of each type give it a label that opens it, and one that closes it.
    sentence = [word for word in words for _ in "BI"]
    labels = [f"{prefix}-{word}" for word in words for prefix in "BI"]
    for copies in (1, _SEQUENCES_IN_A_GROUP):  # One sequence has kernels of its own.
        tagger = zengo.Tagger(max_iterations=2, objective="f1")
        tagger.fit([sentence] * copies * 4, [labels] * copies * 4)
        tagger.spans([sentence] * copies)
        tagger.entropy([sentence] * copies)
        tagger.count([sentence] * copies, words[0])


def _warm_segmenter(folder: Path) -> None:
    segmenter = zengo.Segmenter(max_iterations=2).fit([["犬", "と", "猫", "。"]] * 3)
    segmenter.annotate(["犬と猫。"])
    segmenter.boundaries(["犬と猫。"])


def _warm_crfs(folder: Path) -> None:
    features = [[{"word": word, "length": len(word)} for word in tokens] for tokens in _TOKENS]
    for algorithm in ("lbfgs", "arow"):
        crf = zengo.CRF(algorithm, max_iterations=2).fit(features, _LABELS)
        crf.predict(features)
        crf.predict_marginals(features)
    crf.save(folder / "model", format="crfsuite")


def _warm_engine(folder: Path) -> None:
    chain = zengo.Chain(np.arange(6.0).reshape(3, 2), np.eye(2))
    lattice = zengo.Lattice([0, 1, 0], [1, 2, 2], [0.0, 0.0, 1.0])
    per_position = zengo.Chain(np.arange(6.0).reshape(3, 2), np.zeros((3, 2, 2)))
    ring = [((0, 1), np.eye(2)), ((1, 2), np.eye(2)), ((2, 0), np.eye(2))]
    graph = zengo.FactorGraph([2, 2, 2], ring)
    graph.approximate().best()
    # No simple order suits so large a clique, so the others are tried too.
    zengo.FactorGraph([_MANY_TYPES] * 3, [((0, 1, 2), np.zeros([_MANY_TYPES] * 3))]).marginals()
    constrained = chain.constrained("A* B*", ["A", "B"])
    for structure in (chain, per_position, lattice, graph, constrained):
        structure.log_partition()
        structure.log_prob(structure.best().steps, gradient=True)
        structure.entropy(gradient=True)
        structure.sample(1)
        structure.top(2)
        structure.covariance(1, 1)
        structure.distribution(1)
        structure.moments(1, 3, method="direct", gradient=True)
        structure.moments(1, 3, method="fft")
        structure.expected_ratio(1, 1, 1.0, method="taylor", gradient=True)
        structure.expected_ratio(1, 1, 1.0, method="quadrature", gradient=True)


def _warm_hmms(folder: Path) -> None:
    frames = np.random.default_rng(0).normal(size=(20, 2))
    symbols = (frames[:, :1] > 0).astype(int)
    models_and_data = [
        (zengo.hmm.CategoricalHMM(2, n_iter=2), symbols),
        (zengo.hmm.GaussianHMM(2, "diag", n_iter=2), frames),
        (zengo.hmm.GaussianHMM(2, "full", n_iter=2), frames),
    ]
    for model, data in models_and_data:
        model.fit(data)
        model.score(data)
        model.decode(data)
        model.predict_proba(data)
        model.filter(data)
        model.sample(2)
    # So uncertain a count as this has a kernel of its own.
    model.means_ = np.zeros((2, 2))
    model.covars_ = np.tile(np.eye(2), (2, 1, 1))
    model.transmat_ = np.full((2, 2), 0.5)
    model.switches(np.zeros((2000, 2))).interval()


def _warm_analyzer(folder: Path) -> None:
    sources = folder / "sources"
    sources.mkdir()
    for name, text in _DICTIONARY_FILES.items():
        (sources / name).write_text(text, "utf-8")
    user_words = folder / "user.csv"
    user_words.write_text("猫,0,0,300,N\n", "utf-8")
    text_file = folder / "japanese.txt"
    text_file.write_text("犬と猫\n", "utf-8")

    zengo.Analyzer.compile(sources, folder / "compiled", [user_words])
    analyzer = zengo.Analyzer(folder / "compiled", [user_words])
    analyzer("犬と猫")
    analyzer.analyze(["犬と猫", "鳥"])
    analyzer.lattice("犬と猫").top(2)
    analyzer.analyze_files(text_file, io.BytesIO())

    segmenter = zengo.Segmenter(max_iterations=2).fit([["犬", "と", "猫"]] * 4)
    zengo.Analyzer(folder / "compiled", [user_words], segmenter=segmenter)("犬と猫")


def _warm_layer(folder: Path) -> None:
    if find_spec("torch") is None:
        return
    import torch

    for dtype in (torch.float32, torch.float64):
        layer = zengo.nn.CRF(2).to(dtype)
        emissions = torch.zeros(3, 1, 2, dtype=dtype, requires_grad=True)
        tags = torch.zeros(3, 1, dtype=torch.long)
        layer(emissions, tags).backward()
        layer.decode(emissions)
        layer.marginals(emissions).square().sum().backward()
        with torch.no_grad():
            layer(emissions, tags)


#: Each function is given a folder for its files.
_GROUPS = {
    "files": _warm_reading,
    "taggers": _warm_taggers,
    "taggers of many labels": _warm_many_labels,
    "rules": _warm_rules,
    "segmenters": _warm_segmenter,
    "CRFs": _warm_crfs,
    "chains, lattices and factor graphs": _warm_engine,
    "HMMs": _warm_hmms,
    "Japanese": _warm_analyzer,
    "networks": _warm_layer,
}
