"""The options of `zengo generate`."""

from typing import Annotated

from typer import Option

import zengo
from zengo.cli.options import Device, Encoding, File, Images, Jobs, Model


def generate(
    model: Model,
    file: File = "-",
    nbest: Annotated[
        int | None, Option("--nbest", "-N", min=1, help="Give this many outputs, as JSON Lines.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Give probabilities, as JSON Lines.")
    ] = False,
    beam: Annotated[int | None, Option(help="The search's width.  [default: 5]")] = None,
    length_penalty: Annotated[
        float | None, Option(help="Rank by log probability / length to this power.")
    ] = None,
    max_length: Annotated[int | None, Option(help="The most tokens in an output.")] = None,
    temperature: Annotated[
        float | None, Option(help="[lm] Of the samples; 0 is greedy.  [default: 1]")
    ] = None,
    seed: Annotated[int | None, Option(help="[lm] Of the samples.")] = None,
    lines: Annotated[
        int | None, Option(help="[lm] Lines to write for each prompt.  [default: 1]")
    ] = None,
    surprisal: Annotated[
        bool, Option("--surprisal", help="[lm] Score each line's own tokens, as JSON Lines.")
    ] = False,
    plots: Annotated[
        str | None, Option(metavar="FOLDER", help="Draw each line's attention there.")
    ] = None,
    images: Images = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    device: Device = "cpu",
) -> None:
    """Pronounce words, continue prompts, translate sentences or caption images.

    Each line of input is a word, a prompt, a sentence or an image's path, and gets one line.
    """
    from zengo.cli.encoding import encodings
    from zengo.cli.generating import Detail, generate_file, kind_of

    given = {"beam": beam, "length_penalty": length_penalty, "max_length": max_length}
    given |= {"temperature": temperature, "seed": seed, "lines": lines}
    loaded = zengo.load(model)
    if kind_of(loaded):
        loaded.to(device).n_jobs = jobs
    search = {name: value for name, value in given.items() if value is not None}
    generate_file(
        loaded,
        file,
        encodings(encoding),
        Detail(nbest, probabilities, surprisal, plots, images),
        search,
    )
