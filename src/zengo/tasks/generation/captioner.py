"""`Captioner`: a decoder conditioned on an image."""

import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, FilePath
from zengo.corpus.images import opened, square_pixels
from zengo.nn.conditioning import ImageReader, Writer
from zengo.nn.decoder import Source
from zengo.nn.vision import ImageEncoder
from zengo.nn.weights import checked_device, threads
from zengo.tasks.generation.conditional import (
    Attention,
    Conditional,
    Example,
    checked_pairs,
    numbered,
)
from zengo.tasks.generation.generator import Reporter
from zengo.tasks.generation.options import CaptionerOptions
from zengo.tasks.generation.symbols import Symbols
from zengo.tasks.saving import undone_on_failure
from zengo.tasks.tagging.options import Progress

Captions = Iterable[tuple[Any, str]]
_USUAL_LIMIT = {"words": 40, "characters": 200}
_IMAGES_AT_ONCE, _IMAGES_PER_SEARCH = 8, 256


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """What an encoder made of an image. It can stand for that image with the same encoder."""

    grid: Array
    encoder: str


class Captioner(Conditional):
    """Show, Attend and Tell; or without attention, Show and Tell. Keyword options are those of
    `CaptionerOptions`.

    An image is a path, a Pillow image, an array of bytes or its `ImageFeatures`. Captions are in
    lower case with no punctuation, and stop at 40 words unless `max_length` says otherwise.
    """

    KIND, OPTIONS = "caption", CaptionerOptions

    @lazy
    def _encoder(self) -> ImageEncoder:
        encoder = ImageEncoder.download(self.options.encoder)
        encoder.model.to(checked_device(self.options.device))
        return encoder

    def features(
        self, images: Iterable[Any], progress: Reporter = lambda _: None
    ) -> list[ImageFeatures]:
        """For use with several models, since the encoder is most of the work."""
        given, grids = _listed(images), list[Array]()
        for number, image in enumerate(given if len(given) > _IMAGES_PER_SEARCH else ()):
            if not isinstance(image, ImageFeatures):
                opened(image, number)  # A broken image shows before the long wait.
        for grid in self._grids(given):
            grids.append(grid)
            progress(Progress(0, 1, "encoding images", len(grids), len(given)))
        return [ImageFeatures(grid, self.options.encoder) for grid in grids]

    @undone_on_failure
    def fit(
        self,
        pairs: Captions | Iterable[Any],
        captions: Iterable[str] | None = None,
        *,
        dev: Captions | None = None,
        progress: Reporter = lambda _: None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train on (image, caption) pairs, in which an image may recur; or on images and their
        `captions`. Each image is encoded once."""
        images, texts = _by_image(pairs, captions)
        if not images:
            raise InputError("there is nothing to train on: there are no captions")
        every, self._network = [text for each in texts for text in each], None
        target = Symbols.learn(every, self.options.level, self.options.min_count)
        self._symbols, (more, more_texts) = {"target": target}, _by_image(dev or (), None)
        tokens = [[numbered(target, x, "a caption") for x in each] for each in texts + more_texts]
        grids = [each.grid for each in self.features(images + more, progress)]
        examples, self._channels = [*map(Example, grids, tokens)], grids[0].shape[1]
        held_out = None if dev is None else examples[len(images) :]
        return self._learn(examples[: len(images)], held_out, progress, checkpoint)

    def score(
        self, pairs: Captions | Iterable[Any], captions: Iterable[str] | None = None, **search: Any
    ) -> dict[str, Any]:
        """sacrebleu's BLEU-4, with its brevity penalty, of each image against all its captions."""
        images, references = _by_image(pairs, captions)
        return self._bleu(self.generate(images, **search), references)

    def to(self, device: str) -> Self:
        self._encoder.model.to(checked_device(device))
        return super().to(device)

    def contents(self) -> Contents:
        kind, config, arrays = super().contents()
        own = {"encoder": self._encoder.facts, "channels": self._channels}
        return Contents(kind, config | own, arrays | self._encoder.arrays())

    def _restore(self, contents: Contents) -> None:
        self._encoder = ImageEncoder(contents.config["encoder"], contents.arrays)
        self._channels = int(contents.config["channels"])

    def _grids(self, images: list[Any]) -> Iterator[Array]:
        """A blank name has an empty grid."""
        for first in range(0, len(images), _IMAGES_AT_ONCE):
            part = dict(enumerate(images[first : first + _IMAGES_AT_ONCE], first))
            grids = {
                n: np.empty((0, 0)) for n, x in part.items() if isinstance(x, str) and not x.strip()
            }
            for n, image in part.items():
                if isinstance(image, ImageFeatures):
                    if image.encoder != self.options.encoder:
                        raise InputError(f"image {n}: these are the features of {image.encoder!r}")
                    grids[n] = image.grid
            if new := [n for n in part if n not in grids]:
                pixels = np.stack([square_pixels(part[n], n, self._encoder.side) for n in new])
                with threads(self.n_jobs):
                    grids |= zip(new, self._encoder.grids(pixels), strict=True)
            yield from (grids[n] for n in part)

    def _sources(self, inputs: Iterable[Any]) -> Iterator[list[Array]]:
        grids = self._grids(_listed(inputs))
        while part := [*islice(grids, _IMAGES_PER_SEARCH)]:
            yield part

    def _read(self, network: Writer, sources: Sequence[Array]) -> Source:
        grids = torch.from_numpy(np.stack(sources)).to(network.decoder.bias.device)
        return network.read(grids.float())

    def _usual_limit(self, source: Array) -> int:
        return _USUAL_LIMIT[self._target.level]

    def _attention(self, tokens: list[str], weights: Array, item: Any) -> Attention:
        side = math.isqrt(weights.shape[1])
        picture = None if isinstance(item, ImageFeatures) else opened(item)
        return Attention(tokens, weights.reshape(len(tokens), side, side), picture)

    def _build(self) -> Writer:
        options = self.options
        reader = ImageReader(self._channels, options.hidden, options.attention, options.dropout)
        return Writer(self._decoder(reader.width, options.attention), reader)


def _plain(caption: str) -> str:
    """In lower case, without the punctuation around its words."""
    marks = "".join({x for x in caption if unicodedata.category(x)[0] == "P"})
    return " ".join(filter(None, (word.strip(marks) for word in caption.lower().split())))


def _listed(images: Iterable[Any]) -> list[Any]:
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable):
        raise InputError("pass a list of images; for one, pass [image]")
    return list(images)


def _by_image(
    pairs: Iterable[Any], captions: Iterable[str] | None
) -> tuple[list[Any], list[list[str]]]:
    """The different images, and each one's captions."""
    groups: dict[Any, tuple[Any, list[str]]] = {}
    for number, (image, caption) in enumerate(checked_pairs(pairs, captions)):
        key = os.fspath(image) if isinstance(image, str | os.PathLike) else id(image)
        if key == "":
            raise InputError(f"pair {number} has no image")
        groups.setdefault(key, (image, []))[1].append(_plain(caption))
    return [image for image, _ in groups.values()], [texts for _, texts in groups.values()]
