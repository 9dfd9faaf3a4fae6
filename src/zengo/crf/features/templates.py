"""Feature templates: attributes made from views of a token and its neighbours."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load
from zengo.base.strings import Strings
from zengo.corpus.views import VIEW_NAME, View, WordViews
from zengo.crf.feature_matrix import ALL_ONES, FeatureMatrix
from zengo.crf.features.attribute_names import Atom, Grid, Namer
from zengo.crf.model import CRFModel

_ATOM = re.compile(rf"(?P<view>{VIEW_NAME.pattern})\[(?P<offset>[-+]?[0-8])\]")
TAG_DICTIONARY_VIEW = "usual"
_WORTH_FACTORING = 256  # Tokens. Among fewer, too few words recur.


def default_templates(columns: int) -> list[str]:
    """Language-neutral templates for a word and `columns - 1` extra columns."""
    templates = ["bias", "word[0]", "pattern[0]"]
    templates += [f"{affix}{size}[0]" for affix in ("prefix", "suffix") for size in (1, 2, 3, 4)]
    templates += ["usual[0]|shape[0]", "usual[-1]|usual[0]", "usual[0]|usual[1]"]
    templates += [f"usual[{offset}]" for offset in (-2, -1, 1, 2)]
    extras = [f"column{number}" for number in range(2, columns + 1)]
    for view in ("lower", "shape", *extras):
        windows = [[-2], [-1], [0], [1], [2], [-1, 0], [0, 1]]
        windows += [] if view == "lower" else [[-1, 0, 1]]
        templates += ["|".join(f"{view}[{offset}]" for offset in window) for window in windows]
    crossings = (0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)
    return templates + [f"lower[{i}]|{view}[{j}]" for view in extras for i, j in crossings]


class FeatureTemplates:
    """A template is "bias", or atoms such as "lower[-1]" joined by "|". It gives each token the
    attribute "template=values", such as "lower[-1]|lower[0]=new|york". One written
    "title@atoms" has that title in its attributes instead."""

    def __init__(self, templates: Sequence[str], columns: int) -> None:
        self.templates, self.columns = list(templates), columns
        parsed = [*map(self._parsed, templates)]
        reach = max((abs(atom.offset) for _, atoms in parsed for atom in atoms), default=0)
        self._all = Namer(parsed, reach)

        # Most templates look at one word alone. Their scores are summed once for each word.
        groups: dict[int | None, list[tuple[str, list[Atom]]]] = {}
        for title, atoms in parsed:
            groups.setdefault(_word_offset(atoms), []).append((title, atoms))
        self._by_token = Namer(groups.pop(None, []), reach)
        self._offsets = np.array(list(groups), np.int64)
        self._group_sizes = np.array([len(group) for group in groups.values()], np.int64)
        by_word = [template for group in groups.values() for template in group]
        self._by_word = Namer(
            [(t, [Atom(a.view, 0) for a in atoms]) for t, atoms in by_word], reach
        )

    def features(
        self,
        columns: Sequence[Strings],
        bounds: Array,
        usual: View | None,
        number: Callable[[Strings], Array],
    ) -> FeatureMatrix:
        """For training, where each token has its own `usual` view. `number` numbers names."""
        words = WordViews(columns[0])
        views = [
            usual if name == "usual" and usual else _token_view(name, words, columns)
            for name in self._all.views
        ]
        return _features(
            self._all, views, Grid.of_sentences(bounds, self._all.reach), bounds, number
        )

    def scores(
        self,
        columns: Sequence[Strings],
        bounds: Array,
        usual: Callable[[Strings], View],
        model: CRFModel,
    ) -> Array:
        """What the model makes of these features. `usual` looks lower-case words up."""
        words, number = WordViews(columns[0], usual), model.attributes.find
        namer = self._by_token if bounds[-1] >= _WORTH_FACTORING else self._all
        grid = Grid.of_sentences(bounds, namer.reach)
        views = [_token_view(name, words, columns) for name in namer.views]
        scores = model.scores(_features(namer, views, grid, bounds, number))
        if namer is self._by_token:
            listing = Grid.of_list(words.count, namer.reach)
            attributes = self._by_word.attributes(
                [*map(words.view, self._by_word.views)], listing, number
            )
            items = bounds_of(np.tile(self._group_sizes, len(listing.places)))
            table = model.scores(FeatureMatrix(np.zeros(1, np.int64), items, attributes, ALL_ONES))
            _add_words(table, grid.lay_out([words.ids])[0], grid.places, self._offsets, scores)
        return scores

    def _parsed(self, template: str) -> tuple[str, list[Atom]]:
        title, _, atoms = template.rpartition("@")
        return title or atoms, [] if atoms in ("bias", "") else [*map(self._atom, atoms.split("|"))]

    def _atom(self, text: str) -> Atom:
        if not (match := _ATOM.fullmatch(text)):
            raise InputError(f"{text!r} is not a view with an offset from -8 to 8, like lower[-1]")
        if match["view"].startswith("column") and int(match["view"][6:]) > self.columns:
            raise InputError(f"{text!r} is beyond the {self.columns} input columns")
        return Atom(match["view"], int(match["offset"]))


def _word_offset(atoms: list[Atom]) -> int | None:
    """The offset of the one word that a template looks at, if that is all it looks at."""
    offsets = {None if atom.view.startswith("column") else atom.offset for atom in atoms} or {0}
    return offsets.pop() if len(offsets) == 1 else None


def _token_view(name: str, words: WordViews, columns: Sequence[Strings]) -> View:
    if name.startswith("column"):
        return View(*columns[int(name[6:]) - 1].distinct())
    values, ids = words.view(name)
    return View(values, ids[words.ids])


def _features(
    namer: Namer, views: list[View], grid: Grid, bounds: Array, number: Callable[[Strings], Array]
) -> FeatureMatrix:
    items = np.arange(bounds[-1] + 1) * namer.count
    return FeatureMatrix(bounds, items, namer.attributes(views, grid, number), ALL_ONES)


@kernel
def _add_words(table: Array, words: Array, places: Array, offsets: Array, scores: Array) -> None:
    """Row w · len(offsets) + n of the table is what word w gives the token offsets[n] before it."""
    for t in range(len(scores)):
        for n, offset in enumerate(offsets):
            row = words[places[t] + offset] * len(offsets) + n
            for j in range(0, table.shape[1], lanes(table)):
                accumulate(scores, t, j, load(table, row, j))
