"""`Captioner`: a decoder that is conditioned on an image."""

import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from PIL import Image

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.writing import FilePath
from zengo.corpus.resources.images import open_image, square_pixels
from zengo.nn.decoding.decoder import EncodedInputs
from zengo.nn.decoding.input_encoders import GridEncoder
from zengo.nn.decoding.network import GeneratorNetwork
from zengo.nn.pretrained.image_encoder import ImageEncoder
from zengo.nn.runtime.devices import checked_device
from zengo.nn.runtime.threads import threads
from zengo.tasks.generation.bleu import BleuReport, bleu_report
from zengo.tasks.generation.conditional import Attention, ConditionalGenerator
from zengo.tasks.generation.generator import FIT_ENTRIES, N_JOBS_ENTRY, SUMMARY_ENTRY
from zengo.tasks.generation.options import CaptionerOptions
from zengo.tasks.generation.pairs import Example, checked_ids, checked_pairs
from zengo.tasks.generation.symbol_table import SymbolTable
from zengo.tasks.progress import Progress, ProgressCallback, ignore_progress
from zengo.tasks.saving import undone_on_failure

#: The most tokens in a caption at each level, if the user sets no limit.
_DEFAULT_MAX_LENGTHS = {"words": 40, "characters": 200}
#: The images that the pretrained encoder reads at once, and whose grids are searched at once.
_IMAGES_PER_ENCODING = 8
_IMAGES_PER_SEARCH = 256
#: More images than this take so long to encode that all are opened first, to find broken ones.
_MOST_IMAGES_UNCHECKED = 256


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """What a pretrained encoder made of an image, as `Captioner.features` gives it.

    It can stand for that image in any captioner that has the same encoder.

    Parameters
    ----------
    grid : ndarray of shape (n_cells, n_channels)
        A float16 vector for each cell of a square grid over the image, row by row.
    encoder : str
        The name of the encoder.

    Examples
    --------
    >>> import zengo
    >>> [features] = zengo.Captioner().features(["dog.jpg"])  # doctest: +SKIP
    >>> features.grid.shape  # doctest: +SKIP
    (49, 2048)
    """

    grid: Array
    encoder: str


#: The forms in which a user may give an image.
ImageLike = str | os.PathLike[str] | Image.Image | Array | ImageFeatures


class _CaptionedImage(NamedTuple):
    """An image with all its captions, in the form that the model writes."""

    image: ImageLike
    captions: list[str]


@with_docstring_entries(
    n_jobs=N_JOBS_ENTRY, options=docstring_entries(CaptionerOptions), summary=SUMMARY_ENTRY
)
class Captioner(ConditionalGenerator[ImageLike]):
    """A decoder that describes images, over a frozen pretrained encoder.

    With attention it is Show, Attend and Tell, and without it Show and Tell.

    An image is a path, a Pillow image, an array of bytes shaped (height, width) or
    (height, width, channels), or its `ImageFeatures`. Captions are in lower case with no
    punctuation, and stop at 40 words or 200 characters unless `max_length` says otherwise.

    Parameters
    ----------
    {n_jobs}
    **options
        Any of the other parameters below.

    Other Parameters
    ----------------
    {options}

    Attributes
    ----------
    {summary}

    Examples
    --------
    The first `fit` downloads the encoder.

    >>> import zengo
    >>> pairs = [("dog.jpg", "A dog runs."), ("cat.jpg", "A cat sleeps.")]
    >>> captioner = zengo.Captioner(min_count=1)
    >>> captioner.fit(pairs).generate(["dog.jpg"])  # doctest: +SKIP
    ['a dog runs']
    """

    _KIND = "caption"
    _OPTIONS = CaptionerOptions

    options: CaptionerOptions
    #: The size of the vector in each cell of an image's grid.
    _channels: int

    def features(
        self, images: Iterable[ImageLike], progress: ProgressCallback = ignore_progress
    ) -> list[ImageFeatures]:
        """Run the pretrained encoder on some images. The model need not be trained.

        That is most of a captioner's work, so it is worth sharing among several.

        Parameters
        ----------
        images : iterable of images
            The images.
        progress : callable, optional
            A function that is given a `Progress` after each image.

        Returns
        -------
        list of ImageFeatures
            The features of each image, which can be given in its place.
        """
        images = _listed_images(images)
        if len(images) > _MOST_IMAGES_UNCHECKED:
            _require_readable(images)
        features = []
        for n_done, grid in enumerate(self._grids(images), 1):
            features.append(ImageFeatures(grid, self.options.encoder))
            progress(
                Progress(
                    stage=0,
                    stages=1,
                    description="encoding images",
                    iteration=n_done,
                    iterations=len(images),
                )
            )
        return features

    @undone_on_failure
    @with_docstring_entries(fit=FIT_ENTRIES)
    def fit(
        self,
        pairs: Iterable[tuple[ImageLike, str]] | Iterable[ImageLike],
        captions: Iterable[str] | None = None,
        *,
        dev: Iterable[tuple[ImageLike, str]] | None = None,
        progress: ProgressCallback = ignore_progress,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train the model on images and their captions.

        Parameters
        ----------
        pairs : iterable of (image, str), or iterable of images
            Pairs of an image and a caption, as `zengo.read_captions` gives them. With `captions`,
            the images alone. An image may recur, and is encoded only once.
        captions : iterable of str, default=None
            The caption of each image.
        dev : iterable of (image, str), default=None
            Held-out pairs, used to choose the best epoch. Without them, a twentieth of a large
            set of images is held out for that.
        {fit}

        Returns
        -------
        self
            The trained model.
        """
        training_set = _grouped_by_image(pairs, captions)
        if not training_set:
            raise InputError("there is nothing to train on: there are no captions")
        dev_set = [] if dev is None else _grouped_by_image(dev)
        all_captions = [caption for each in training_set for caption in each.captions]
        table = SymbolTable.learn(all_captions, self.options.level, self.options.min_count)
        self._network = None
        self._symbols = {"target": table}

        examples = self._examples(training_set + dev_set, progress)
        _, self._channels = examples[0].source.shape
        n_training = len(training_set)
        dev_examples = None if dev is None else examples[n_training:]
        self._train_on_examples(examples[:n_training], dev_examples, progress, checkpoint)
        return self

    def score(
        self,
        pairs: Iterable[tuple[ImageLike, str]] | Iterable[ImageLike],
        captions: Iterable[str] | None = None,
        **search: Any,
    ) -> BleuReport:
        """Caption some images, and measure sacrebleu's BLEU-4 against all the captions of each.

        Parameters
        ----------
        pairs : iterable of (image, str), or iterable of images
            Pairs of an image and a reference caption. With `captions`, the images alone.
        captions : iterable of str, default=None
            The reference caption of each image.
        **search
            The keywords `beam`, `max_length` and `length_penalty` of `generate`.

        Returns
        -------
        dict
            The number of distinct images as "inputs", the "bleu" from 0 to 100, its
            "brevity_penalty", and sacrebleu's "signature".
        """
        test_set = _grouped_by_image(pairs, captions)
        outputs = self.generate([each.image for each in test_set], **search)
        references = [each.captions for each in test_set]
        return bleu_report(outputs, references, self._target.level)

    def to(self, device: str) -> Self:
        self._encoder.model.to(checked_device(device))
        return super().to(device)

    def _contents(self) -> Contents:
        contents = super()._contents()
        config = contents.config | {"encoder": self._encoder.facts, "channels": self._channels}
        return contents._replace(config=config, arrays=contents.arrays | self._encoder.arrays())

    def _restore(self, contents: Contents) -> None:
        self._encoder = ImageEncoder(contents.config["encoder"], contents.arrays)
        self._channels = int(contents.config["channels"])

    @lazy
    def _encoder(self) -> ImageEncoder:
        """The pretrained encoder, which is downloaded on first use unless a file held it."""
        encoder = ImageEncoder.download(self.options.encoder)
        encoder.model.to(checked_device(self.options.device))
        return encoder

    def _build_network(self) -> GeneratorNetwork:
        options = self.options
        encoder = GridEncoder(
            self._channels, options.hidden, attention=options.attention, dropout=options.dropout
        )
        return GeneratorNetwork(self._build_decoder(encoder.width, options.attention), encoder)

    def _examples(self, images: list[_CaptionedImage], progress: ProgressCallback) -> list[Example]:
        table = self._symbols["target"]
        # The captions are checked before the long wait for the images.
        targets = [
            [checked_ids(table, caption, "a caption") for caption in each.captions]
            for each in images
        ]
        features = self.features([each.image for each in images], progress)
        return [Example(each.grid, ids) for each, ids in zip(features, targets, strict=True)]

    def _grids(self, images: list[ImageLike]) -> Iterator[Array]:
        """Yield the grid of each image, encoding a few at a time."""
        for first in range(0, len(images), _IMAGES_PER_ENCODING):
            numbers = range(first, min(first + _IMAGES_PER_ENCODING, len(images)))
            grids = {}
            pixels = {}
            for number in numbers:
                grid = self._known_grid(images[number], number)
                if grid is None:
                    pixels[number] = square_pixels(images[number], number, self._encoder.side)
                else:
                    grids[number] = grid
            if pixels:
                with threads(self.n_jobs):
                    new_grids = self._encoder.grids(np.stack(list(pixels.values())))
                grids.update(zip(pixels, new_grids, strict=True))
            yield from (grids[number] for number in numbers)

    def _known_grid(self, image: ImageLike, number: int) -> Array | None:
        """Return an image's grid, or None if it needs encoding. A blank name's grid is empty."""
        if isinstance(image, ImageFeatures):
            if image.encoder != self.options.encoder:
                raise InputError(f"image {number}: these are the features of {image.encoder!r}")
            return image.grid
        if isinstance(image, str) and not image.strip():
            return np.empty((0, 0))
        return None

    def _sources(self, inputs: Iterable[ImageLike]) -> Iterator[list[Array]]:
        grids = self._grids(_listed_images(inputs))
        while some_grids := list(islice(grids, _IMAGES_PER_SEARCH)):
            yield some_grids

    def _encode(self, network: GeneratorNetwork, sources: Sequence[Array]) -> EncodedInputs:
        grids = torch.from_numpy(np.stack(sources)).to(network.decoder.device)
        return network.encode(grids.float())

    def _default_max_length(self, source: Array) -> int:
        return _DEFAULT_MAX_LENGTHS[self._target.level]

    def _attention_over(self, item: ImageLike, tokens: list[str], weights: Array) -> Attention:
        side = math.isqrt(weights.shape[1])
        image = None if isinstance(item, ImageFeatures) else open_image(item)
        return Attention(tokens, weights.reshape(len(tokens), side, side), source=image)


def _listed_images(images: Iterable[ImageLike]) -> list[ImageLike]:
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable):
        raise InputError("pass a list of images; for one, pass [image]")
    return list(images)


def _require_readable(images: list[ImageLike]) -> None:
    for number, image in enumerate(images):
        if not isinstance(image, ImageFeatures):
            open_image(image, number)


def _grouped_by_image(
    pairs: Iterable[Any], captions: Iterable[str] | None = None
) -> list[_CaptionedImage]:
    """Return the distinct images of a user's pairs: those with other paths, or other objects."""
    groups: dict[str | int, _CaptionedImage] = {}
    raw_pairs = checked_pairs(pairs, captions, file_reader="zengo.read_captions")
    for number, (image, caption) in enumerate(raw_pairs):
        key = os.fspath(image) if isinstance(image, str | os.PathLike) else id(image)
        if key == "":
            raise InputError(f"pair {number} has no image")
        group = groups.setdefault(key, _CaptionedImage(image, captions=[]))
        group.captions.append(_normalised(caption))
    return list(groups.values())


def _normalised(caption: str) -> str:
    """Return a caption in lower case, without the punctuation around its words."""
    punctuation = "".join(
        character for character in set(caption) if unicodedata.category(character).startswith("P")
    )
    words = [word.strip(punctuation) for word in caption.lower().split()]
    return " ".join(word for word in words if word)
