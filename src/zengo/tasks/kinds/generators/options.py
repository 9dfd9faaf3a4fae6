"""The options that say where the rest of a generator's examples are."""

from dataclasses import dataclass

from zengo.base.options import Options, option


@dataclass(frozen=True)
class TargetOptions(Options):
    """Where a translator's targets are."""

    targets: str | None = option(
        None,
        "The file of targets, line for line with the file of sources.",
        default_text="each follows its source, after a tab",
        is_path=True,
        metavar="FILE",
    )
    dev_targets: str | None = option(
        None,
        "The file of targets for the sources of the dev data.",
        is_path=True,
        metavar="FILE",
    )


@dataclass(frozen=True)
class ImageOptions(Options):
    """Where a captioner's images are. It is no input to guard, as a model may be kept there."""

    images: str | None = option(
        None, "The folder in which the paths of images start.", metavar="FOLDER"
    )
