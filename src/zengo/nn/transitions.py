"""The state of the CRF layer: its transition scores, its constraints, and how both are loaded."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.spans.scheme import SCHEMES, forbidden, require_span_labels, schemes_for

_INITIAL_RANGE = 0.1  # As in pytorch-crf, so that a seed gives the same layer.
#: The buffer that a checkpoint holds: 1 for what is forbidden, with a row for each previous tag and
#: then the rows of the start and the end. It is of floats, so that checkpoints can be averaged.
_SAVED = "constraints"


class TransitionScores(nn.Module):
    """The parameters and constraints of `CRF`, which documents the arguments.

    The constraints that apply are kept outside the buffers, where `to_empty` and loaders cannot
    reach them. The buffer only gives them a name in checkpoints.
    """

    def __init__(
        self, num_tags: int, labels: Sequence[str] | None, scheme: str, save_constraints: bool
    ) -> None:
        if num_tags <= 0:
            raise InputError(f"invalid number of tags: {num_tags}")
        super().__init__()
        self.num_tags = num_tags
        self.labels = [str(tag) for tag in range(num_tags)] if labels is None else list(labels)
        if not len(self.labels) == len(set(self.labels)) == num_tags:
            raise InputError(f"labels must be {num_tags} different names")
        self.scheme = _scheme_of(self.labels, scheme)
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self._saves_constraints = save_constraints and scheme != "none"
        #: The tables of the start, the end and the transitions, or none.
        self._forbidden: list[Tensor] = []
        if self.scheme is not None:
            transitions, start, end = map(torch.from_numpy, forbidden(self.labels, self.scheme))
            self._constrain([start, end, transitions])
        self.reset_parameters()
        self._prepare_for_allocation()

    @property
    def forbidden_start(self) -> Tensor | None:
        """Which tags cannot come first, or None if there are no constraints."""
        return self._forbidden[0].clone() if self._forbidden else None

    @property
    def forbidden_end(self) -> Tensor | None:
        """Which tags cannot come last, or None if there are no constraints."""
        return self._forbidden[1].clone() if self._forbidden else None

    @property
    def forbidden_transitions(self) -> Tensor | None:
        """Whether tag i cannot be followed by tag j, or None if there are no constraints."""
        return self._forbidden[2].clone() if self._forbidden else None

    def reset_parameters(self) -> None:
        """Draw new transition scores."""
        for parameter in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(parameter, -_INITIAL_RANGE, _INITIAL_RANGE)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from before 0.4.0 goes on saving no constraints.
        super().__setstate__({"_saves_constraints": False} | state)  # type: ignore[no-untyped-call]

    def _constrained_scores(self) -> list[Tensor]:
        """Return the start, end and transition scores, with -inf for what is forbidden."""
        scores: list[Tensor] = [self.start_transitions, self.end_transitions, self.transitions]
        if not self._forbidden:
            return scores
        pairs = zip(scores, self._forbidden, strict=True)
        return [each.masked_fill(table.to(each.device), -torch.inf) for each, table in pairs]

    def _constrain(self, tables: list[Tensor]) -> None:
        self._forbidden = tables
        if self._saves_constraints:
            self.register_buffer(_SAVED, self._saved_constraints().to(self.transitions))

    def _saved_constraints(self) -> Tensor:
        start, end, transitions = self._forbidden
        return torch.vstack([transitions, start, end]).float()

    def _save_to_state_dict(self, checkpoint: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(checkpoint, prefix, keep_vars)
        if prefix + _SAVED in checkpoint:
            checkpoint[prefix + _SAVED] = self._saved_constraints().to(checkpoint[prefix + _SAVED])

    def _load_from_state_dict(self, checkpoint: Any, prefix: str, *arguments: Any) -> None:
        """Make a checkpoint and the layer agree on the constraints, and then load it."""
        saved = checkpoint.pop(prefix + _SAVED, None)
        # transformers 4 loads one entry at a time, with uninitialised memory for a missing one.
        is_with_scores = prefix + "transitions" in checkpoint
        if saved is not None and is_with_scores and not saved.is_meta:
            self._take_constraints(saved.cpu() > 0.5)
        if self._saves_constraints and self._forbidden:
            like = checkpoint.get(prefix + "transitions", self.transitions)
            checkpoint[prefix + _SAVED] = self._saved_constraints().to(like)
        super()._load_from_state_dict(checkpoint, prefix, *arguments)

    def _take_constraints(self, saved: Tensor) -> None:
        if saved.shape != (self.num_tags + 2, self.num_tags):
            return  # PyTorch reports that the scores are of another size too.
        if self.scheme is not None and not torch.equal(saved, self._saved_constraints().bool()):
            raise InputError(
                f"the checkpoint's constraints are not those of the scheme {self.scheme} on these "
                "labels; give the layer the labels that it was trained with, in the same order"
            )
        if self.scheme is None and self._saves_constraints:
            self._constrain([saved[-2], saved[-1], saved[:-2]])

    def _prepare_for_allocation(self) -> None:
        """Arrange that a layer built on the meta device gets values along with its memory.

        transformers' `from_pretrained` builds a model there, and allocates whatever the checkpoint
        lacks by `torch.empty_like`, as `to_empty` does. It then initialises only the kinds of
        layer that it knows, and has no hook for others.
        """
        for name, parameter in list(self.named_parameters()):
            if parameter.is_meta:
                setattr(self, name, _UnallocatedScores(parameter.detach()))


class _UnallocatedScores(nn.Parameter):
    """A parameter on the meta device, for which `torch.empty_like` draws initial scores."""

    def __new__(cls, data: Tensor, requires_grad: bool = True) -> Any:
        # Loaders wrap the real values in the class of the parameter that they replace.
        if not data.is_meta:
            return nn.Parameter(data, requires_grad)
        return super().__new__(cls, data, requires_grad)

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = super().__torch_function__(function, types, args, kwargs or {})  # type: ignore[no-untyped-call]
        if function is torch.empty_like:
            return result.uniform_(-_INITIAL_RANGE, _INITIAL_RANGE)
        if function is Tensor.detach:  # transformers 4 allocates from the entries of `state_dict`.
            return result.as_subclass(cls)
        return result


def _scheme_of(labels: list[str], wanted: str) -> str | None:
    checked_choice("scheme", wanted, "auto", "none", *SCHEMES)
    has_spans = any(label[:2] in ("B-", "I-", "S-", "U-") for label in labels)
    if wanted == "none" or (wanted == "auto" and not has_spans):
        return None
    require_span_labels(labels, np.arange(len(labels)), "label {}".format)
    fitting = schemes_for(labels)
    if wanted not in ("auto", *fitting):
        raise InputError(f"the labels do not fit the scheme {wanted}")
    return fitting[0] if wanted == "auto" else wanted
