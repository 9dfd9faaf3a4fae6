"""`zengo generate`."""

from typing import Any

import click

import zengo
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import at_least_one, declared_option, sections_by_model
from zengo.cli.parsing.options import DEVICE, ENCODING, JOBS, MODEL, OPTIONAL_FILE
from zengo.cli.terminal.progress import quiet_progress_display
from zengo.tasks.kinds import all_handler_types
from zengo.tasks.kinds.generators.options import ImageOptions

_OPTIONS = [
    click.Option(
        ["-N", "--nbest"],
        type=int,
        callback=at_least_one,
        metavar="N",
        help="Give this many outputs for each line, with their probabilities, as JSON Lines.",
    ),
    click.Option(
        ["--probabilities"],
        is_flag=True,
        help="Give the best output with its probability, as JSON Lines.",
    ),
    click.Option(
        ["--surprisal"],
        is_flag=True,
        help="Have a language model score each line's own tokens, as JSON Lines.",
    ),
    click.Option(
        ["--plots"],
        metavar="FOLDER",
        help="Draw a translator's or a captioner's attention for each line in this folder.",
    ),
    declared_option(ImageOptions, "images"),
    ENCODING,
    JOBS,
    DEVICE,
]
_SEARCH_OPTIONS = [each for handler in all_handler_types() for each in handler.generation_options()]


@command(
    arguments=[MODEL, OPTIONAL_FILE],
    sections=[Section("Options", _OPTIONS), *sections_by_model(_SEARCH_OPTIONS)],
    examples=[
        "zengo generate pronouncer.zengo words.txt --nbest 3",
        "echo 'Once upon' | zengo generate language.zengo --temperature 0.8",
    ],
)
def generate_command(**options: Any) -> None:
    """Pronounce words, continue prompts, translate sentences or caption images.

    MODEL is a g2p, lm, seq2seq or caption model that `zengo train` wrote. Each line of FILE, or of
    standard input, is a word, a prompt, a sentence or an image's path, and gets one line of output.

    An lm model samples its outputs, but with --nbest or --probabilities it ranks the likeliest.
    """
    with quiet_progress_display("generating") as progress:
        zengo.generate(progress=progress, **options)
