"""A generator's vocabulary of words or characters, and the splitting of text into them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

from zengo.base.arrays import Array
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings
from zengo.nn.decoding.decoder import UNKNOWN
from zengo.tasks.generation.options import LEVELS

#: The tokens that have the ids END and UNKNOWN.
RESERVED_TOKENS = "\n", "<unk>"

_WORD = re.compile(r"\n|\S+")
_SPACE_BETWEEN_WORDS = re.compile(r"\S[^\S\n]+\S")
#: The level is guessed from about this many texts, and at most this many characters.
_SAMPLED_TEXTS = 1000
_SAMPLED_CHARACTERS = 100_000
#: Text that has more characters than this for each space is read character by character.
_MOST_CHARACTERS_PER_SPACE = 40

#: In a corpus of more words than this, those seen once teach the model about unknown ones.
_LARGE_CORPUS = 50_000
_MOST_TOKENS = 50_000
#: Anything longer counts as unknown, so that a limit on an output's tokens limits its size too.
_LONGEST_WORD = 1024


class SymbolTable:
    """The tokens that a generator knows, each with its place in `tokens` as its id.

    At the level of "words", tokens are what white space separates. At either level a line feed is
    a token, which ends an output.
    """

    def __init__(self, tokens: list[str], level: str) -> None:
        self.tokens = tokens
        self.level = level
        self._ids = {token: token_id for token_id, token in enumerate(tokens)}

    @classmethod
    def learn(cls, texts: Sequence[str], level: str, min_count: int | None) -> Self:
        """Return the table of the tokens that occur often enough, with the commonest first."""
        if level == "auto":
            level = _guessed_level(texts)
        counts = Counter(chain.from_iterable(_split(text, level) for text in texts))
        if min_count is None:
            is_large = level == "words" and counts.total() > _LARGE_CORPUS
            min_count = 2 if is_large else 1
        common = [
            token
            for token, count in counts.most_common(_MOST_TOKENS)
            if count >= min_count and token not in RESERVED_TOKENS and len(token) <= _LONGEST_WORD
        ]
        return cls([*RESERVED_TOKENS, *common], level)

    def split(self, text: str) -> Sequence[str]:
        """Return a text's tokens, whether they are known or not."""
        return _split(text, self.level)

    def encode(self, text: str) -> list[int]:
        """Return the ids of a text's tokens."""
        id_of = self._ids.get
        return [id_of(token, UNKNOWN) for token in self.split(text)]

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text that has these ids."""
        tokens = [self.tokens[token_id] for token_id in ids]
        if self.level == "characters":
            return "".join(tokens)
        return re.sub(" ?\n ?", "\n", " ".join(tokens))

    def arrays(self, name: str) -> dict[str, Array]:
        """Return the tokens as arrays for a model file, which knows this table by the name."""
        return string_arrays(name, Strings.of(self.tokens))

    @classmethod
    def from_contents(cls, contents: Contents, name: str) -> Self:
        """Return the table that a model file holds under this name."""
        tokens = contents.strings(name).tolist()
        level = contents.config[f"{name}_level"]
        require(tuple(tokens[: len(RESERVED_TOKENS)]) == RESERVED_TOKENS and level in LEVELS, name)
        return cls(tokens, level)


def _split(text: str, level: str) -> Sequence[str]:
    text = text.replace("\r\n", "\n")
    return _WORD.findall(text) if level == "words" else text


def _guessed_level(texts: Sequence[str]) -> str:
    """Return "characters" if the texts have almost no spaces, and otherwise "words"."""
    stride = len(texts) // _SAMPLED_TEXTS + 1
    sample = "\n".join(texts[::stride])[:_SAMPLED_CHARACTERS]
    n_spaces = len(_SPACE_BETWEEN_WORDS.findall(sample))
    return "characters" if len(sample) > n_spaces * _MOST_CHARACTERS_PER_SPACE else "words"
