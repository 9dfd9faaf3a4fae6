"""Feature templates: attributes made from views of a token and its neighbours."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append, concatenate
from zengo.crf.features import ALL_ONES, Features
from zengo.crf.views import VIEW_NAME, View, make_views

_ATOM = re.compile(rf"(?P<view>{VIEW_NAME.pattern})\[(?P<offset>[-+]?[0-8])\]")
_SEPARATOR = ord("|")
_NO_ROOM = -1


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


class _Plan(NamedTuple):
    """Template i is called `titles[i]`, and has atoms `atoms[i]:atoms[i + 1]`."""

    titles: Strings
    atoms: Array
    views: Array
    offsets: Array


class Templates:
    """A template is "bias", or atoms such as "lower[-1]" joined by "|". It gives each token the
    attribute "template=values", such as "lower[-1]|lower[0]=new|york"."""

    def __init__(self, templates: Sequence[str], columns: int) -> None:
        self.templates, self.columns = list(templates), columns
        parsed = [[] if t == "bias" else [self._atom(a) for a in t.split("|")] for t in templates]
        atoms = [atom for template in parsed for atom in template]
        self._views = list(dict.fromkeys(view for view, _ in atoms))
        self._plan = _Plan(
            Strings.of([template + "=" * (template != "bias") for template in templates]),
            bounds_of([len(template) for template in parsed]),
            np.array([self._views.index(view) for view, _ in atoms], np.int64),
            np.array([offset for _, offset in atoms], np.int64),
        )
        self._reach = max((abs(offset) for _, offset in atoms), default=0)
        distances = range(1, self._reach + 1)
        self._markers = Strings.of(
            [f"<{side}{d}>" for side in ("start-", "end+") for d in distances]
        )

    def features(
        self,
        columns: Sequence[Strings],
        bounds: Array,
        usual: Callable[[View], View],
        number: Callable[[Strings], Array],
    ) -> Features:
        """`number` turns attribute names into numbers. It sees few names twice."""
        views, tokens, count = (
            make_views(self._views, columns, usual),
            bounds[-1],
            len(self.templates),
        )
        values = concatenate([self._markers, *(view.values for view in views)])
        firsts = bounds_of([view.values.size for view in views])
        padded = np.empty((len(views), tokens + self._markers.size * (len(bounds) - 1)), np.int32)
        places = np.empty(tokens, np.int64)
        _pad(np.array([view.ids for view in views], np.int32, ndmin=2), bounds, padded, places)

        chosen, ends = np.empty((count, tokens), np.int32), np.empty(count * tokens + 1, np.int64)
        keys, memo = np.empty(tokens, np.int64), np.empty(16 * tokens + 64, np.int32)
        tables, room, made = (values, firsts, padded, places), 32 * chosen.size + 64, _NO_ROOM
        while made == _NO_ROOM:
            names, room = np.empty(room, np.uint8), 4 * room
            made = _name(self._plan, *tables, self._reach, keys, memo, names, ends, chosen)
        attributes = np.empty(chosen.size, np.int32)
        _gather(number(Strings.packed(names, ends[: made + 1])), chosen, attributes)
        return Features(bounds, np.arange(tokens + 1) * count, attributes, ALL_ONES)

    def _atom(self, text: str) -> tuple[str, int]:
        if not (match := _ATOM.fullmatch(text)):
            raise InputError(f"{text!r} is not a view with an offset from -8 to 8, like lower[-1]")
        if match["view"].startswith("column") and int(match["view"][6:]) > self.columns:
            raise InputError(f"{text!r} is beyond the {self.columns} input columns")
        return match["view"], int(match["offset"])


@kernel
def _pad(ids: Array, bounds: Array, padded: Array, places: Array) -> None:
    """Put the markers around each sentence. They take the lowest ids, and values follow them."""
    reach = (padded.shape[1] - bounds[-1]) // max(2 * (len(bounds) - 1), 1)
    for s in range(len(bounds) - 1):
        shift = (2 * s + 1) * reach
        for t in range(bounds[s], bounds[s + 1]):
            places[t] = t + shift
        for view in range(len(padded)):
            for d in range(reach):
                padded[view, bounds[s] + shift - 1 - d] = d
                padded[view, bounds[s + 1] + shift + d] = reach + d
            for t in range(bounds[s], bounds[s + 1]):
                padded[view, t + shift] = ids[view, t] + 2 * reach


@helper
def _put(names: Array, at: int, strings: Strings, i: int) -> int:
    if at == _NO_ROOM or at + strings.ends[i] - strings.starts[i] >= len(names):
        return _NO_ROOM
    return append(names, at, strings.data, strings.starts[i], strings.ends[i])


@kernel
def _name(
    plan: _Plan,
    values: Strings,
    firsts: Array,
    padded: Array,
    places: Array,
    reach: int,
    keys: Array,
    memo: Array,
    names: Array,
    ends: Array,
    chosen: Array,
) -> int:
    """Write attribute names, with `chosen[template, token]` pointing at them. Gives their count.

    Where a template has few possible values, a memo keyed by them lets tokens share a name.
    """
    made = ends[0] = 0
    for template in range(len(chosen)):
        atoms = range(plan.atoms[template], plan.atoms[template + 1])
        keys[:], possible = 0, 1
        for atom in atoms:
            view = plan.views[atom]
            size = firsts[view + 1] - firsts[view] + 2 * reach
            possible = min(possible * size, len(memo) + 1)
            if possible <= len(memo):
                for t in range(len(keys)):
                    keys[t] = keys[t] * size + padded[view, places[t] + plan.offsets[atom]]
        remembered = possible <= len(memo)
        memo[: possible * remembered] = -1
        for t in range(len(keys)):
            if remembered and memo[keys[t]] >= 0:
                chosen[template, t] = memo[keys[t]]
                continue
            end = _put(names, ends[made], plan.titles, template)
            for atom in atoms:
                value = padded[plan.views[atom], places[t] + plan.offsets[atom]]
                end = _put(
                    names, end, values, value + (value >= 2 * reach) * firsts[plan.views[atom]]
                )
                if end != _NO_ROOM and atom + 1 < atoms.stop:
                    names[end], end = _SEPARATOR, end + 1
            if end == _NO_ROOM:
                return _NO_ROOM
            chosen[template, t] = memo[keys[t]] = made
            made += 1
            ends[made] = end
    return made


@kernel
def _gather(numbers: Array, chosen: Array, attributes: Array) -> None:
    for t in range(chosen.shape[1]):
        for template in range(len(chosen)):
            attributes[t * len(chosen) + template] = numbers[chosen[template, t]]
