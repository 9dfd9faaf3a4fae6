"""The list of errors, each shown in its sentence as it was predicted and as it should be."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from zengo.base.arrays import locate
from zengo.base.strings import Strings
from zengo.spans.span import Spans
from zengo.tasks.diagnosis.error_analysis import ErrorAnalysis
from zengo.tasks.diagnosis.html.markup import escaped

_MOST_ERRORS = 30
#: Tokens shown on each side of an error.
_CONTEXT_TOKENS = 12
#: A whole text that has one label counts as a token, so a token can be very long.
_MOST_TOKEN_CHARACTERS = 400


@dataclass(frozen=True)
class ErrorList:
    """The worst errors of an analysis, and what is needed to show them."""

    analysis: ErrorAnalysis
    tokens: Strings
    #: A function that gives the file and line of a token.
    place: Callable[[int], str]
    has_spans: bool

    def items(self) -> str:
        """Return a list item for each error."""
        return "".join(map(self._item, self.analysis.worst_errors(_MOST_ERRORS).tolist()))

    def _item(self, index: int) -> str:
        """Return the list item for the predicted span that has this index."""
        analysis = self.analysis
        error = range(analysis.predicted.starts[index], analysis.predicted.ends[index])
        caption = escaped(self.place(error.start))
        if analysis.probabilities is not None:
            caption = f"probability {analysis.probabilities[index]:.4f}, {caption}"
        predicted = self._excerpt(analysis.predicted, error, css_class="wrong")
        gold = self._excerpt(analysis.all_gold, error, css_class="true")
        return (
            f"<li><p>{caption}</p>"
            f"<div><small>predicted</small> <bdi>{predicted}</bdi></div>"
            f"<div><small>true</small> <bdi>{gold}</bdi></div></li>"
        )

    def _excerpt(self, spans: Spans, error: range, css_class: str) -> str:
        """Return the tokens around an error, with an ellipsis where the sentence goes on."""
        bounds = self.analysis.bounds
        sentence, _ = locate(bounds, error.start)
        sentence_start, sentence_end = bounds[sentence : sentence + 2].tolist()
        shown = range(
            max(sentence_start, error.start - _CONTEXT_TOKENS),
            min(sentence_end, error.stop + _CONTEXT_TOKENS),
        )
        words = self._marked_words(spans, shown, error, css_class)
        if shown.start > sentence_start:
            words.insert(0, "…")
        if shown.stop < sentence_end:
            words.append("…")
        return " ".join(words)

    def _marked_words(self, spans: Spans, shown: range, error: range, css_class: str) -> list[str]:
        """Return each shown token as HTML.

        Spans that overlap the error are coloured by the CSS class, and the others are grey. Plain
        labels away from the error are left out, since every token has one.
        """
        words = {
            token: escaped(self.tokens.text(token)[:_MOST_TOKEN_CHARACTERS]) for token in shown
        }
        starts = np.maximum(spans.starts, shown.start)
        ends = np.minimum(spans.ends, shown.stop)
        spans = Spans(starts, ends, spans.type_ids).take(starts < ends)
        # An inner span is marked first, so that the outer one's mark goes round it.
        for index in np.argsort(spans.ends - spans.starts, kind="stable"):
            start = spans.starts[index]
            end = spans.ends[index]
            overlaps_error = start < error.stop and end > error.start
            if not (overlaps_error or self.has_spans):
                continue
            colour = css_class if overlaps_error else ""
            type_name = escaped(self.analysis.types[spans.type_ids[index]])
            words[start] = f'<mark class="{colour}">{words[start]}'
            words[end - 1] += f"<small>{type_name}</small></mark>"
        return list(words.values())
