"""A generator's words or characters, and their numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

from zengo.base.arrays import Array
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings
from zengo.nn.decoder import UNKNOWN

LEVELS = "words", "characters"
_RESERVED = "\n", "<unk>"  # At END and UNKNOWN.
_WORD = re.compile(r"\n|\S+")
_FEWEST_TO_PRUNE, _MOST_SYMBOLS = 50_000, 50_000
#: Anything longer counts as unknown, so that a limit on an output's tokens limits its size too.
_LONGEST_WORD = 1024


class Symbols:
    """Words are what spaces part. A line feed is a symbol at either level: the end."""

    def __init__(self, names: list[str], level: str) -> None:
        self.names, self.level = names, level
        self._numbers = {name: number for number, name in enumerate(names)}

    @classmethod
    def learn(cls, texts: Sequence[str], level: str, min_count: int | None) -> Self:
        """With "auto", text that has next to no spaces is read by character. By default, in all
        but a small corpus, words seen once stand for unknown ones."""
        if level == "auto":
            sample = "\n".join(texts[:: len(texts) // 1000 + 1])[:100_000]
            level = LEVELS[len(re.findall(r"\S[^\S\n]+\S", sample)) < len(sample) / 40]
        counts = Counter(chain.from_iterable(map(cls([], level).split, texts)))
        least = min_count or 1 + (level == "words" and counts.total() > _FEWEST_TO_PRUNE)
        common = [
            symbol
            for symbol, count in counts.most_common(_MOST_SYMBOLS)
            if count >= least and symbol not in _RESERVED and len(symbol) <= _LONGEST_WORD
        ]
        return cls([*_RESERVED, *common], level)

    def split(self, text: str) -> Sequence[str]:
        text = text.replace("\r\n", "\n")
        return _WORD.findall(text) if self.level == "words" else text

    def numbers(self, text: str) -> list[int]:
        number = self._numbers.get
        return [number(symbol, UNKNOWN) for symbol in self.split(text)]

    def spell(self, numbers: Iterable[int]) -> str:
        names = [self.names[number] for number in numbers]
        return re.sub(" ?\n ?", "\n", " ".join(names)) if self.level == "words" else "".join(names)

    def arrays(self, name: str) -> dict[str, Array]:
        return string_arrays(name, Strings.of(self.names))

    @classmethod
    def from_contents(cls, contents: Contents, name: str) -> Self:
        names, level = contents.strings(name).tolist(), contents.config[f"{name}_level"]
        require(tuple(names[:2]) == _RESERVED and level in LEVELS, name)
        return cls(names, level)
