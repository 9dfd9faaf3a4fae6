"""From what `Tagger.fit` is given to the trainer of its kind of model."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.shards import Workers
from zengo.corpus.options import ReadOptions
from zengo.tasks.tagging.backends import is_network
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.labeller import Labeller
from zengo.tasks.tagging.options import Progress
from zengo.tasks.tagging.training_data import TrainingData

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


class Job(NamedTuple):
    model: str
    options: Any
    analyzer: "Analyzer | None"
    #: Is given the result; by a network, also the best so far, however training ends.
    adopt: Callable[[Labeller, dict[str, Any], ReadOptions], None]
    progress: Callable[[Progress], None]
    checkpoint: FilePath | None
    contents: Callable[[], Contents]  # The model file of what was last adopted.


def train_tagger(
    job: Job, sentences: Any, labels: Any, dev: Any, text: Any, workers: Workers, n_jobs: int | None
) -> None:
    options, network = job.options, is_network(job.model)
    if text is not None and job.model != "hmm":
        raise InputError("only an hmm tagger learns from unlabelled text")
    if job.checkpoint is not None and not network:
        raise InputError("only networks are trained with a checkpoint")
    if workers.remote and network:
        raise InputError("networks are not trained on a cluster")
    gazetteer = Gazetteer.read(options.gazetteer, options.encoding) if options.gazetteer else None
    data = TrainingData.of(sentences, labels, options, job.analyzer, workers)
    corpus: Any = data.table
    held_out = None if dev is None else data.held_out(dev)
    if held_out is not None and gazetteer is not None:
        held_out = gazetteer.marked(held_out)

    def adopt(labeller: Labeller, summary: dict[str, Any]) -> None:
        job.adopt(replace(labeller, gazetteer=gazetteer), summary, data.reading)

    if network:
        from zengo.tasks.tagging.backends.neural.training import NetworkFitting

        table = gazetteer.marked(corpus) if gazetteer else corpus
        NetworkFitting(job.model, options, table, held_out, n_jobs).run(
            adopt, job.progress, job.checkpoint, job.contents
        )
    elif job.model == "crf":
        from zengo.tasks.tagging.backends.crf.training import Fitting

        adopt(*Fitting(corpus, gazetteer, held_out, options, workers, job.progress).run())
    else:
        from zengo.tasks.tagging.backends.hmm.training import MarkovFitting

        markov = MarkovFitting(corpus, gazetteer, options, workers)
        unlabelled = None if text is None else data.unlabelled(text, markov.coding.names, workers)
        adopt(*markov.run(unlabelled, held_out, job.progress))
