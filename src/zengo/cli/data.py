"""The files that a command trains or scores on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.corpus.files import Encoding, files_of
from zengo.corpus.opening import corpus_name
from zengo.corpus.summary import LOGGER, counted

_KINDS = {
    "g2p": ("a lexicon of words and their phonemes", "pronunciation"),
    "seq2seq": ("sources and their targets", "pair"),
    "caption": ("images and their captions", "pair"),
    "lm": ("raw text", "line"),
}


@dataclass(frozen=True)
class Data:
    """Files to train or score on, with what else their kind of model may need."""

    names: list[str]
    encoding: Encoding
    targets: str | None = None
    images: str | None = None

    @property
    def name(self) -> str:
        return corpus_name(self.names)

    @property
    def paths(self) -> list[Path]:
        """The files as a tagger takes them, since to it a string is a text."""
        return [*map(Path, self.names)]

    def files(self) -> list[Any]:
        return [file for name in self.names for file in files_of(name)]

    def read(self, kind: str) -> Any:
        """Return the data of a kind of generator."""
        for name, owner in (("targets", "seq2seq"), ("images", "caption")):
            if getattr(self, name) is not None and kind != owner:
                raise InputError(f"--{name} is only for a {owner} model")
        files = self.files()
        if self.targets is not None and len(files) > 1:
            raise InputError("--targets goes with one file of sources")
        entries = [entry for file in files for entry in self._entries(file, kind)]
        description, unit = _KINDS[kind]
        LOGGER.info("read %s as %s; %s", self.name, description, counted(len(entries), unit))
        return "\n".join(entries) if kind == "lm" else entries

    def _entries(self, file: str, kind: str) -> list[Any]:
        from zengo.corpus.formats.pairs import read_lines

        if kind == "g2p":
            return zengo.read_lexicon(file, encoding=self.encoding)
        if kind == "seq2seq":
            return zengo.read_pairs(file, self.targets, encoding=self.encoding)
        if kind == "caption":
            return zengo.read_captions(file, self.images, encoding=self.encoding)
        return read_lines(file, self.encoding)
