"""The options of a CRF tagger."""

from dataclasses import dataclass
from typing import Any

from zengo.base.checks import checked_non_negative
from zengo.base.options import option
from zengo.corpus.options import ALL_COLUMNS
from zengo.tasks.tagging.options import TaggerOptions

#: The (c1, c2) to train with: the default, and then the others that dev data chooses among.
PENALTIES = (0.02, 0.5), (0.02, 2.0), (0.3, 0.3), (0.02, 0.1), (0.1, 0.02)
DEFAULT_MAX_ITERATIONS = 150
_DEFAULT_C1, _DEFAULT_C2 = PENALTIES[0]


def _checked_iterations(name: str, value: Any) -> Any:
    """Check a limit, and keep its type. Model files may hold a float, such as 1e3."""
    checked_non_negative(name, value)
    return value


@dataclass(frozen=True)
class CRFOptions(TaggerOptions):
    """The options of a CRF tagger. Dev data chooses those that are left open."""

    c1: float | None = option(
        None,
        "The L1 penalty, which makes the model smaller by setting weights to zero.",
        check=checked_non_negative,
        default_text=f"chosen on dev data, or else {_DEFAULT_C1}",
    )
    c2: float | None = option(
        None,
        "The L2 penalty, which keeps weights small.",
        check=checked_non_negative,
        default_text=f"chosen on dev data, or else {_DEFAULT_C2}",
    )
    max_iterations: int | None = option(
        None,
        "The most iterations of L-BFGS in each fit.",
        check=_checked_iterations,
        default_text=str(DEFAULT_MAX_ITERATIONS),
    )
    objective: str = option(
        "auto",
        "What training optimises. With auto it is likelihood, or f1 if dev data prefers that.",
        choices=("auto", "likelihood", "softmax-margin", "f1"),
    )
    template: str | None = option(
        None,
        "A file of CRF++ feature templates, to use in place of the built-in features.",
        is_path=True,
        metavar="FILE",
    )

    def reading_keywords(self) -> dict[str, Any]:
        keywords = super().reading_keywords()
        # A template counts columns as CRF++ does, so none may be left out.
        if self.template and self.input_columns is None:
            keywords["input_columns"] = ALL_COLUMNS
        return keywords
