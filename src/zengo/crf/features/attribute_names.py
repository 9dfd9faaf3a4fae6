"""Writing out the attribute names that templates give, with few names written twice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, owners
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append, concatenate
from zengo.corpus.views import View

_SEPARATOR = ord("|")
_NO_ROOM = -1
_SCATTER = 0x2545F4914F6CDD1D


class Atom(NamedTuple):
    view: str
    offset: int


class Grid(NamedTuple):
    """A line of cells, on which an atom's offset is a step. Markers for the positions beyond a
    sentence's ends take the ids below 2 · reach, and a view's own values follow them."""

    blank: Array  # The markers, in their cells.
    filled: Array  # The cells that take a view's ids.
    places: Array  # The cells that get attributes.
    reach: int

    @classmethod
    def of_sentences(cls, bounds: Array, reach: int) -> Self:
        shifts, steps = (2 * np.arange(len(bounds) - 1) + 1) * reach, np.arange(reach)
        blank = np.empty(bounds[-1] + 2 * reach * len(shifts), np.int32)
        blank[(bounds[:-1] + shifts - 1)[:, None] - steps] = steps
        blank[(bounds[1:] + shifts)[:, None] + steps] = steps + reach
        places = np.arange(bounds[-1]) + shifts[owners(bounds)]
        return cls(blank, places, places, reach)

    @classmethod
    def of_list(cls, count: int, reach: int) -> Self:
        """Every marker once, then `count` values."""
        places = np.arange(2 * reach + count)
        return cls(places.astype(np.int32), places[2 * reach :], places, reach)

    def lay_out(self, ids: Sequence[Array]) -> Array:
        cells = np.empty((len(ids), len(self.blank)), np.int32)
        cells[:] = self.blank
        for row, own in zip(cells, ids, strict=True):
            row[self.filled] = own + 2 * self.reach
        return cells


class _Plan(NamedTuple):
    """Template i is called `titles[i]`, and has atoms `atoms[i]:atoms[i + 1]`."""

    titles: Strings
    atoms: Array
    views: Array
    offsets: Array


class Namer:
    def __init__(self, templates: Sequence[tuple[str, list[Atom]]], reach: int) -> None:
        atoms = [atom for _, own in templates for atom in own]
        self.views = list(dict.fromkeys(atom.view for atom in atoms))
        self.count, self.reach = len(templates), reach
        self._plan = _Plan(
            Strings.of([title + "=" * bool(own) for title, own in templates]),
            bounds_of([len(own) for _, own in templates]),
            np.array([self.views.index(atom.view) for atom in atoms], np.int64),
            np.array([atom.offset for atom in atoms], np.int64),
        )
        sides = "start-", "end+"
        self._markers = Strings.of([f"<{side}{d + 1}>" for side in sides for d in range(reach)])

    def attributes(
        self, views: list[View], grid: Grid, number: Callable[[Strings], Array]
    ) -> Array:
        """For each place in turn, the number of each template's attribute."""
        values = concatenate([self._markers, *(view.values for view in views)])
        firsts, places = bounds_of([view.values.size for view in views]), len(grid.places)
        tables = values, firsts, grid.lay_out([view.ids for view in views]), grid.places
        chosen = np.empty((self.count, places), np.int32)
        ends, keys = np.empty(chosen.size + 1, np.int64), np.empty(places, np.int64)
        memo = np.zeros(1 << places.bit_length(), np.uint32)
        room = 32 * chosen.size + 64
        made = _NO_ROOM
        while made == _NO_ROOM:
            names, room = np.empty(room, np.uint8), 4 * room
            made = _name(self._plan, *tables, self.reach, keys, memo, names, ends, chosen)
        attributes = np.empty(chosen.size, np.int32)
        _gather(number(Strings.packed(names, ends[: made + 1])), chosen, attributes)
        return attributes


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
    cells: Array,
    places: Array,
    reach: int,
    keys: Array,
    memo: Array,
    names: Array,
    ends: Array,
    chosen: Array,
) -> int:
    """Write attribute names, with `chosen[template, token]` pointing at them. Gives their count.

    A token's values make one key, and the memo remembers a token that had it, to share its name.
    """
    made = ends[0] = 0
    for template in range(len(chosen)):
        atoms = range(plan.atoms[template], plan.atoms[template + 1])
        keys[:], possible = 0, 1.0
        for atom in atoms:
            view = plan.views[atom]
            size = firsts[view + 1] - firsts[view] + 2 * reach
            possible *= size
            for t in range(len(keys)):
                keys[t] = keys[t] * size + cells[view, places[t] + plan.offsets[atom]]
        for t in range(len(keys)):
            slot = (keys[t] * _SCATTER >> 24) & (len(memo) - 1)
            earlier = memo[slot]  # It may be left from another template, so its key is checked.
            if earlier < t and keys[earlier] == keys[t] and possible < 2.0**63:
                chosen[template, t] = chosen[template, earlier]
                continue
            end = _put(names, ends[made], plan.titles, template)
            for atom in atoms:
                value = cells[plan.views[atom], places[t] + plan.offsets[atom]]
                end = _put(
                    names, end, values, value + (value >= 2 * reach) * firsts[plan.views[atom]]
                )
                if end != _NO_ROOM and atom + 1 < atoms.stop:
                    names[end], end = _SEPARATOR, end + 1
            if end == _NO_ROOM:
                return _NO_ROOM
            chosen[template, t], memo[slot] = made, t
            made += 1
            ends[made] = end
    return made


@kernel
def _gather(numbers: Array, chosen: Array, attributes: Array) -> None:
    for t in range(chosen.shape[1]):
        for template in range(len(chosen)):
            attributes[t * len(chosen) + template] = numbers[chosen[template, t]]
