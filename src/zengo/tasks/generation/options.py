"""The options of the generators: those for training one, and those for generating with it."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from zengo.base.checks import checked_count, checked_fraction, checked_non_negative
from zengo.base.errors import InputError
from zengo.base.options import Options, option
from zengo.tasks.neural.options import MOST_LAYERS, RecurrentOptions

#: What a generator may take as its tokens.
LEVELS = "words", "characters"
#: A language model's truncation if it is given none, since a whole text's steps would not fit.
LONGEST_TRUNCATION = 512
#: These limit the memory and the time that one search can ask for.
_WIDEST_BEAM = 1024
_LONGEST_OUTPUT = 100_000
_HIGHEST_LENGTH_PENALTY = 10

_checked_max_length = partial(checked_count, least=0, most=_LONGEST_OUTPUT)


def _checked_length_penalty(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= _HIGHEST_LENGTH_PENALTY):
        raise InputError(f"{name} must be from 0 to {_HIGHEST_LENGTH_PENALTY}, not {value!r}")
    return float(value)


@dataclass(frozen=True)
class GeneratorOptions(RecurrentOptions):
    """The options that every generator has."""

    hidden: int = 256
    embedding: int = 256
    dropout: float = 0.3
    level: str = option(
        "auto",
        "Whether tokens are words or characters. With auto, they are characters if the text has "
        "almost no spaces.",
        choices=("auto", *LEVELS),
    )
    min_count: int | None = option(
        None,
        "A token that occurs fewer times than this in training counts as unknown.",
        check=checked_count,
        default_text="2 for words, or 1 for characters and in a small corpus",
    )


@dataclass(frozen=True)
class LanguageModelOptions(GeneratorOptions):
    """The options of a `LanguageModel`."""

    hidden: int = 384
    layers: int | None = option(
        2,
        "The number of recurrent layers.",
        check=partial(checked_count, most=MOST_LAYERS),
        needed_to_load=True,
    )
    embedding: int = 128
    dropout: float = 0.2
    truncation: int | None = option(
        64,
        "The most steps that a gradient goes back through time. "
        f"In Python, None means {LONGEST_TRUNCATION}.",
        check=checked_count,
    )


@dataclass(frozen=True)
class TranslatorOptions(GeneratorOptions):
    """The options of a `Translator`."""

    batch_size: int = 128
    attention: bool = option(
        True,
        "Whether the decoder attends to each part of the input, or sees only a summary of it.",
        needed_to_load=True,
    )
    smoothing: float = option(
        0.1,
        "Label smoothing: the share of each target that training spreads over all tokens.",
        check=checked_fraction,
    )


@dataclass(frozen=True)
class CaptionerOptions(TranslatorOptions):
    """The options of a `Captioner`."""

    batch_size: int = option(
        24,
        "The number of images in each training step, each with all its captions.",
        check=checked_count,
    )
    learning_rate: float = 0.002
    patience: int = 5
    encoder: str = option(
        "microsoft/resnet-50",
        "The pretrained image encoder: a Hugging Face model's name, or its folder.",
        is_path=True,
        needed_to_load=True,
        metavar="NAME",
    )


@dataclass(frozen=True)
class BeamSearchOptions(Options):
    """How a translator or a captioner searches for its outputs."""

    beam: int = option(
        5,
        "The number of unfinished outputs that the beam search keeps at each step.",
        check=partial(checked_count, most=_WIDEST_BEAM),
    )
    max_length: int | None = option(
        None,
        "The most tokens in an output.",
        check=_checked_max_length,
        default_text="a limit that suits the input",
    )
    length_penalty: float = option(
        1.0,
        "Outputs are ranked by their log probability divided by their length to this power.",
        check=_checked_length_penalty,
    )


@dataclass(frozen=True)
class PromptSearchOptions(BeamSearchOptions):
    """How a language model searches for the likeliest ends of a prompt's line."""

    max_length: int = option(200, "The most tokens in an output.", check=_checked_max_length)
    length_penalty: float = 0.0


@dataclass(frozen=True)
class SamplingOptions(Options):
    """How a language model draws random continuations of a prompt."""

    temperature: float = option(
        1.0,
        "The temperature of sampling. A lower one favours likelier tokens, and 0 always takes the "
        "likeliest.",
        check=checked_non_negative,
    )
    seed: int | None = option(
        None,
        "The seed of the random draws.",
        check=partial(checked_count, least=0),
        default_text="a new one each time",
    )
    max_length: int = option(200, "The most tokens in an output.", check=_checked_max_length)
    lines: int = option(1, "The number of lines to write after each prompt.", check=checked_count)
