"""`zengo train`. Each model's options come from its declarations, so none is listed here."""

from typing import Any

import click

import zengo
from zengo.cli.cluster import connected
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import sections_by_model
from zengo.cli.parsing.options import CLUSTER, JOBS, reading_section
from zengo.cli.terminal.progress import progress_display
from zengo.corpus.options import CorpusOptions
from zengo.tasks.kinds import all_handler_types
from zengo.tasks.workflows.train import DEFAULT_MODEL

_OPTIONS = [
    click.Option(
        ["-o", "--output"],
        required=True,
        metavar="FILE",
        help="The model file to write, or for morph the folder.",
    ),
    click.Option(
        ["--dev"],
        multiple=True,
        metavar="FILE",
        help="Held-out data, used to choose the settings that are left open. It may be repeated.",
    ),
    click.Option(
        ["--model"],
        metavar="NAME",
        help=f"Which of the models above to train.  [default: {DEFAULT_MODEL}]",
    ),
    JOBS,
    CLUSTER,
]
_MODELS = [entry for handler in all_handler_types() for entry in handler.model_choices()]
_MODEL_OPTIONS = [each for handler in all_handler_types() for each in handler.training_options()]


@command(
    arguments=[click.Argument(["files"], nargs=-1, required=True, metavar="TRAIN...")],
    sections=[
        Section("Options", _OPTIONS),
        reading_section(),
        *sections_by_model(_MODEL_OPTIONS, without=CorpusOptions.names()),
    ],
    examples=[
        "zengo train train.conll --dev dev.conll -o model.zengo",
        "zengo train train.conll --model bilstm --minutes 10 -o model.zengo",
        "zengo train cmudict.dict --model g2p -o pronouncer.zengo",
    ],
    glossaries={"Models": [(", ".join(each.names), each.help) for each in _MODELS]},
)
def train_command(files: list[str], cluster: str | None = None, **options: Any) -> None:
    """Train a model on the files and folders TRAIN, and save it.

    A network that is stopped leaves OUTPUT.checkpoint, and the same command resumes from it.
    """
    with connected(cluster) as client, progress_display("reading", "training") as progress:
        zengo.train(files, client=client, progress=progress, **options)
