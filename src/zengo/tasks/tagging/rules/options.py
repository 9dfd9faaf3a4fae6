"""The options that state a tagger's rules."""

from dataclasses import dataclass
from typing import Any

from zengo.base.checks import checked_names, checked_positive
from zengo.base.errors import InputError
from zengo.base.options import Options, option


def _checked_types(name: str, value: Any) -> tuple[str, ...]:
    """Return the types in one entry. An empty string has none, which drops a model's rule."""
    if value == ",":  # It is a part of speech.
        return (value,)
    return () if value == "" else checked_names(name, value)


def _checked_pattern(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, such as 'AUTHOR DATE? TITLE .*', not {value!r}")
    return value


def _checked_tolerance(name: str, value: Any) -> float:
    if checked_positive(name, value) >= 1:
        raise InputError(f"{name} must be below 1, not {value!r}")
    return float(value)


@dataclass(frozen=True)
class RuleOptions(Options):
    """What the spans of each sentence must satisfy. With plain labels, each token is a span."""

    once: Any = option(
        (),
        "The types of span that a sentence has at most one of, or all for every type.",
        check=_checked_types,
        repeatable=True,
        needed_to_load=True,
        metavar="TYPE,...",
    )
    require: Any = option(
        (),
        "The types of span that a sentence has at least one of.",
        check=_checked_types,
        repeatable=True,
        needed_to_load=True,
        metavar="TYPE,...",
    )
    pattern: str | None = option(
        None,
        "A regular expression that the types of a sentence's spans match, in order, such as "
        "'AUTHOR DATE? TITLE .*'. Tokens in no span are passed over.",
        check=_checked_pattern,
        needed_to_load=True,
        metavar="RULE",
    )
    rule_tolerance: float = option(
        0.01,
        "The most by which a probability may differ from the exact one given the rules. It "
        "matters only with many rules, where a smaller one takes longer.",
        check=_checked_tolerance,
        needed_to_load=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("once", "require"):
            types = {each for entry in getattr(self, name) for each in entry}
            object.__setattr__(self, name, sorted(types))

    @property
    def has_rules(self) -> bool:
        """Whether any rule is stated."""
        return bool(self.once or self.require or self.pattern)
