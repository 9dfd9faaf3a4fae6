"""From a regular expression to its automaton, by Glushkov's and the subset construction.

Each symbol that the expression spells out is a *position*. A state is the set of positions that
may be matched next, together with whether the sequence may end. Sets are the bits of an integer,
and bit 0 stands for the end.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.errors import InputError
from zengo.engine.automata.automaton import DEAD, MOST_STATES, Automaton
from zengo.engine.automata.parsing import (
    Choice,
    Concatenation,
    Expression,
    Repeat,
    Symbols,
    parse_pattern,
)

_END = 1


class _Fragment(NamedTuple):
    """The positions at which part of an expression can start and end."""

    first: int
    last: int
    may_be_empty: bool


_EMPTY = _Fragment(0, 0, may_be_empty=True)


def compile_pattern(pattern: str, names: Sequence[str], kind: str = "label") -> Automaton:
    """Return the automaton that accepts the whole sequences that match a pattern over these names.

    Messages call a name a `kind`.
    """
    positions = _Positions(pattern)
    whole = positions.add(parse_pattern(pattern, names, kind))
    start = positions.joined(whole, _Fragment(_END, 0, may_be_empty=False)).first

    # Symbols that the pattern never tells apart are worked out once.
    matching = [0] * len(names)
    for members, its_positions in positions.by_symbols.items():
        for symbol in members:
            matching[symbol] |= its_positions
    classes = {each: number for number, each in enumerate(dict.fromkeys(matching))}

    states = [start]
    numbers = {0: DEAD, start: 0}
    rows = []
    for state in states:  # It grows as new states are found.
        row = []
        for its_positions in classes:
            following = positions.following(state & its_positions)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            row.append(numbers[following])
        rows.append(row)
        if len(states) > MOST_STATES:
            raise _too_large(pattern)
    next_states = np.array(rows).T[[classes[each] for each in matching]]
    return Automaton.of(next_states, [bool(state & _END) for state in states])


class _Positions:
    """The positions of an expression, and which may follow which."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._follows = [0]
        #: The positions that match each set of symbols.
        self.by_symbols: dict[frozenset[int], int] = {}

    def add(self, expression: Expression) -> _Fragment:
        """Give an expression new positions."""
        match expression:
            case Symbols(members):
                if len(self._follows) > MOST_STATES:
                    raise _too_large(self._pattern)
                position = 1 << len(self._follows)
                self._follows.append(0)
                self.by_symbols[members] = self.by_symbols.get(members, 0) | position
                return _Fragment(position, position, may_be_empty=False)
            case Concatenation(parts):
                whole = _EMPTY
                for part in reversed(parts):
                    whole = self.joined(self.add(part), whole)
                return whole
            case Choice(options):
                # No two options share a position, so to add their sets is to unite them.
                firsts, lasts, may_be_empty = zip(*map(self.add, options), strict=True)
                return _Fragment(sum(firsts), sum(lasts), any(may_be_empty))
            case Repeat():
                return self._add_repeat(expression)

    def joined(self, before: _Fragment, after: _Fragment) -> _Fragment:
        """Let one fragment follow another, and return the two as one."""
        for position in _members(before.last):
            self._follows[position] |= after.first
        return _Fragment(
            first=before.first | (after.first if before.may_be_empty else 0),
            last=after.last | (before.last if after.may_be_empty else 0),
            may_be_empty=before.may_be_empty and after.may_be_empty,
        )

    def following(self, matched: int) -> int:
        """Return the positions that may follow any of these."""
        positions = 0
        for position in _members(matched):
            positions |= self._follows[position]
        return positions

    def _add_repeat(self, repeat: Repeat) -> _Fragment:
        """Spell out the copies from the last one backward, so that x{1,3} is x (x (x)?)?."""
        n_copies = max(repeat.least, 1) if repeat.most is None else repeat.most
        whole = _EMPTY
        for number in range(n_copies, 0, -1):
            copy = self.add(repeat.part)
            if repeat.most is None and number == n_copies:
                self.joined(copy, copy)
            whole = self.joined(copy, whole)
            if number > repeat.least:
                whole = whole._replace(may_be_empty=True)
        return whole


def _members(positions: int) -> Iterator[int]:
    while positions:
        highest = positions.bit_length() - 1
        yield highest
        positions ^= 1 << highest


def _too_large(pattern: str) -> InputError:
    return InputError(
        f"the pattern {pattern!r} needs an automaton of more than {MOST_STATES:,} states, which is "
        "the limit"
    )
