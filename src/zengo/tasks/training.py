"""From what `Tagger.fit` is given to the trainer of its kind of model."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.shards import Workers
from zengo.corpus.block import Request
from zengo.corpus.remote import RemoteTable, read_corpus
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tokeniser import Tokeniser
from zengo.tasks.gazetteer import Gazetteer
from zengo.tasks.inputs import labelled_table, plain_table, tokeniser_for
from zengo.tasks.labeller import Labeller
from zengo.tasks.options import Progress


class Job(NamedTuple):
    model: str
    options: Any
    #: Is given the result; by a network, also the best so far, however training ends.
    adopt: Callable[[Labeller, dict[str, Any], Tokeniser], None]
    progress: Callable[[Progress], None]
    checkpoint: FilePath | None
    contents: Callable[[], Contents]  # The model file of what was last adopted.


class UnreadText(NamedTuple):
    """A file that can be read only once the labelled data has shown how."""

    path: FilePath
    encoding: str = "utf-8"


def train_tagger(
    job: Job, sentences: Any, labels: Any, dev: Any, text: Any, workers: Workers, n_jobs: int | None
) -> None:
    options, network = job.options, job.model not in ("crf", "hmm")
    if text is not None and job.model != "hmm":
        raise InputError("only an hmm tagger learns from unlabelled text")
    if job.checkpoint is not None and not network:
        raise InputError("only networks are trained with a checkpoint")
    if workers.remote and network:
        raise InputError("networks are not trained on a cluster")
    whole = network and options.whole_sequence
    gazetteer = Gazetteer.read(options.gazetteer) if options.gazetteer else None
    corpus: Any = _labelled(sentences, labels, whole, workers)
    if not corpus.tokens:
        raise InputError("there is nothing to train on: the data has no tokens")
    paired = isinstance(dev, tuple) and len(dev) == 2 and not isinstance(dev[0], Sentence)
    dev, dev_labels = dev if paired else (dev, None)
    held_out: Any = None if dev is None else _labelled(dev, dev_labels, whole, Workers(1))
    if held_out is not None and gazetteer is not None:
        held_out = gazetteer.marked(held_out)

    def adopt(labeller: Labeller, summary: dict[str, Any]) -> None:
        job.adopt(replace(labeller, gazetteer=gazetteer), summary, tokeniser)

    if network:
        from zengo.tasks.networks.fitting import NetworkFitting

        tokeniser = tokeniser_for([corpus], workers)
        table = gazetteer.marked(corpus) if gazetteer else corpus
        NetworkFitting(job.model, options, table, held_out, n_jobs).run(
            adopt, job.progress, job.checkpoint, job.contents
        )
    elif job.model == "crf":
        from zengo.tasks.fitting import Fitting

        fitting = Fitting(corpus, gazetteer, held_out, options, workers, job.progress)
        tokeniser = fitting.tokeniser
        adopt(*fitting.run())
    else:
        from zengo.tasks.markov_fitting import MarkovFitting

        markov = MarkovFitting(corpus, gazetteer, options, workers)
        tokeniser = markov.tokeniser
        request = Request(
            inputs=corpus.width, known_labels=markov.coding.names, tokeniser=tokeniser
        )
        adopt(
            *markov.run(
                None if text is None else _unlabelled(text, request, workers),
                held_out,
                job.progress,
            )
        )


def _labelled(given: Any, labels: Any, whole: bool, workers: Workers) -> Table | RemoteTable:
    if isinstance(given, os.PathLike):
        return read_corpus(given, Request(labelled=True, whole_sequence=whole), "utf-8", workers)[0]
    return (
        given
        if isinstance(given, RemoteTable)
        else labelled_table(given, labels, Tokeniser(), whole)
    )


def _unlabelled(given: Any, request: Request, workers: Workers) -> Table | RemoteTable:
    given = UnreadText(given) if isinstance(given, os.PathLike) else given
    if isinstance(given, UnreadText):
        return read_corpus(given.path, request, given.encoding, workers)[0]
    return plain_table(given, request.tokeniser)
