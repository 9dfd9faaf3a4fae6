"""Reading a regular expression whose symbols are names, such as `AUTHOR DATE? TITLE .*`.

::

    choice   = sequence ("|" sequence)*
    sequence = (atom repeat?)+
    atom     = name | "." | "[" "^"? name+ "]" | "(" choice ")"
    repeat   = "*" | "+" | "?" | "{n}" | "{m,}" | "{,n}" | "{m,n}"
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from zengo.base.errors import InputError

_OPERATORS = "()[]|*+?.^{}"
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_COUNTED_REPEAT = re.compile(r"\{ *(?=,? *\d)(\d{0,9}) *(,?) *(\d{0,9}) *\}")
_QUOTED = re.compile(r"""(["'])(.+?)\1""")
_WORD = re.compile(rf"[^\s{re.escape(_OPERATORS)}]+")
_DEEPEST_NESTING = 50
_MOST_NAMES_LISTED = 30


class Symbols(NamedTuple):
    """Any one of these symbols."""

    members: frozenset[int]


class Concatenation(NamedTuple):
    """Each of these in turn."""

    parts: list["Expression"]


class Choice(NamedTuple):
    """Any one of these."""

    options: list["Expression"]


class Repeat(NamedTuple):
    """From `least` to `most` copies of an expression, where None is no limit."""

    part: "Expression"
    least: int
    most: int | None


Expression = Symbols | Concatenation | Choice | Repeat


class _Token(NamedTuple):
    #: An operator or a repeat as it was written. It is empty for a name, and at the end.
    text: str
    position: int
    symbol: int | None = None


def parse_pattern(pattern: str, names: Sequence[str], kind: str) -> Expression:
    """Return a pattern's tree. Symbol i is `names[i]`, and messages call a name a `kind`."""
    if not isinstance(pattern, str):
        raise InputError(f"the pattern must be a string, not {pattern!r}")
    return _Parser(pattern, names, kind).whole()


class _Parser:
    """A recursive-descent parser, with a method for each line of the grammar."""

    def __init__(self, pattern: str, names: Sequence[str], kind: str) -> None:
        self._pattern = pattern
        self._kind = kind
        self._symbols = {name: symbol for symbol, name in enumerate(names)}
        self._everything = frozenset(range(len(names)))
        # A name may hold operators, as "from.city" does. One that is nothing else needs quotes.
        bare = sorted((name for name in names if _WORD.search(name)), key=len, reverse=True)
        are_letters = all(len(name) == 1 for name in names)
        ending = "" if are_letters else rf"(?!{_WORD.pattern})"
        self._name = re.compile(rf"(?:{'|'.join(map(re.escape, bare)) or '(?!)'}){ending}")
        self._tokens = self._read_tokens()
        self._token = next(self._tokens)

    def whole(self) -> Expression:
        expression = self._choice(depth=0)
        if self._token.text:
            self._fail(f"this {self._token.text} closes nothing")
        return expression

    def _choice(self, depth: int) -> Expression:
        if depth > _DEEPEST_NESTING:
            self._fail(f"brackets are nested more than {_DEEPEST_NESTING} deep")
        options = [self._sequence(depth)]
        while self._take("|"):
            options.append(self._sequence(depth))
        return Choice(options)

    def _sequence(self, depth: int) -> Expression:
        parts = [self._repeated(self._atom(depth))]
        while self._token.symbol is not None or self._token.text not in ("", "|", ")"):
            parts.append(self._repeated(self._atom(depth)))
        return Concatenation(parts)

    def _atom(self, depth: int) -> Expression:
        if self._take("."):
            return Symbols(self._everything)
        if self._take("("):
            inner = self._choice(depth + 1)
            self._require(")")
            return inner
        if self._take("["):
            is_negated = self._take("^")
            members = {self._symbol()}
            while self._token.symbol is not None:
                members.add(self._symbol())
            self._require("]")
            return Symbols(self._everything - members if is_negated else frozenset(members))
        return Symbols(frozenset([self._symbol()]))

    def _repeated(self, atom: Expression) -> Expression:
        text = self._token.text
        counted = _COUNTED_REPEAT.fullmatch(text)
        if text in _REPEATS:
            least, most = _REPEATS[text]
        elif counted:
            low, comma, high = counted.groups()
            least = int(low or 0)
            most = int(high) if high else None if comma else least
            if (high and not comma) or (most is not None and most < max(least, 1)):
                self._fail(f"{text} is no range of counts")
        else:
            return atom
        self._take(text)
        return Repeat(atom, least, most)

    def _symbol(self) -> int:
        symbol = self._token.symbol
        if symbol is None:
            found = f", not {self._token.text}" if self._token.text else ""
            self._fail(f"a {self._kind} is expected{found}")
        self._token = next(self._tokens)
        return symbol

    def _take(self, operator: str) -> bool:
        """Move past an operator if it comes next, and tell whether it did."""
        is_next = self._token.text == operator
        if is_next:
            self._token = next(self._tokens)
        return is_next

    def _require(self, operator: str) -> None:
        if not self._take(operator):
            self._fail(f"a {operator} is missing")

    def _read_tokens(self) -> Iterator[_Token]:
        pattern = self._pattern
        position = 0
        while position < len(pattern):
            if pattern[position].isspace():
                position += 1
                continue
            if match := self._name.match(pattern, position):
                yield _Token("", position, self._symbols[match[0]])
            elif match := _QUOTED.match(pattern, position):
                yield _Token("", position, self._known(match[2], position))
            elif match := _WORD.match(pattern, position):
                yield _Token("", position, self._known(match[0], position))
            else:
                match = _COUNTED_REPEAT.match(pattern, position)
                yield _Token(match[0] if match else pattern[position], position)
            position = match.end() if match else position + 1
        yield _Token("", position)

    def _known(self, name: str, position: int) -> int:
        if name not in self._symbols:
            names = sorted(self._symbols)
            n_others = len(names) - _MOST_NAMES_LISTED
            others = f" and {n_others} more" if n_others > 0 else ""
            listed = ", ".join(names[:_MOST_NAMES_LISTED])
            self._fail(f"there is no {self._kind} {name!r}; there are {listed}{others}", position)
        return self._symbols[name]

    def _fail(self, fault: str, position: int | None = None) -> NoReturn:
        position = self._token.position if position is None else position
        place = "at its end" if position == len(self._pattern) else f"at character {position + 1}"
        raise InputError(f"in the pattern {self._pattern!r}, {place}: {fault}")
