"""What a user can set for a generator."""

import math
from dataclasses import dataclass

from zengo.base.checks import checked_choice
from zengo.base.settings import keep_as_text, require_counts, require_fractions
from zengo.tasks.neural.options import RecurrentOptions


@dataclass(frozen=True)
class GeneratorOptions(RecurrentOptions):
    hidden: int = 256
    embedding: int = 256
    dropout: float = 0.3
    #: "words", "characters", or "auto": characters if the text has next to no spaces.
    level: str = "auto"
    #: Rarer words count as unknown. By default 2, or 1 in a small corpus.
    min_count: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_choice("level", self.level, "auto", "words", "characters")
        require_counts(self, min_count=(1, math.inf))


@dataclass(frozen=True)
class LanguageOptions(GeneratorOptions):
    hidden: int = 384
    layers: int | None = 2
    embedding: int = 128
    dropout: float = 0.2
    truncation: int | None = 64


@dataclass(frozen=True)
class TranslatorOptions(GeneratorOptions):
    batch_size: int = 128
    attention: bool = True
    #: The share of each token's target that training spreads over all tokens.
    smoothing: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_fractions(self, "smoothing")


@dataclass(frozen=True)
class CaptionerOptions(TranslatorOptions):
    #: Images in a step, each with all its captions.
    batch_size: int = 24
    learning_rate: float = 0.002
    patience: int = 5
    encoder: str = "microsoft/resnet-50"

    def __post_init__(self) -> None:
        super().__post_init__()
        keep_as_text(self, "encoder")
