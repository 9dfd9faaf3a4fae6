"""A file that a command trains or scores on."""

from dataclasses import dataclass
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.corpus.pairs import read_lines


@dataclass(frozen=True)
class Data:
    """A file to train or score on, with what else its kind of model may need."""

    path: str
    encoding: str
    targets: str | None = None
    images: str | None = None

    def read(self, kind: str) -> Any:
        for name, owner in (("targets", "seq2seq"), ("images", "caption")):
            if getattr(self, name) is not None and kind != owner:
                raise InputError(f"--{name} is only for a {owner} model")
        if kind == "g2p":
            return zengo.read_lexicon(self.path, encoding=self.encoding)
        if kind == "seq2seq":
            return zengo.read_pairs(self.path, self.targets, encoding=self.encoding)
        if kind == "caption":
            return zengo.read_captions(self.path, self.images, encoding=self.encoding)
        return "\n".join(read_lines(self.path, self.encoding))
