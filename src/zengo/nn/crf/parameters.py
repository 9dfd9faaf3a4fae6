"""The state of the CRF layer: its transition scores, its constraints, and how both are loaded."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn.crf.potentials import Potentials
from zengo.spans.scheme import SCHEMES, forbidden, require_span_labels, schemes_for

_INITIAL_RANGE = 0.1  # As in pytorch-crf, so that a seed gives the same layer.
#: The name of the buffer in which a checkpoint holds the constraints.
_CONSTRAINTS = "constraints"
#: Labels are taken for span labels if any has one of these prefixes.
_SPAN_PREFIXES = "B-", "I-", "S-", "U-"


class _Forbidden(NamedTuple):
    """Boolean tensors that are true for what is forbidden, each shaped like its scores."""

    start: Tensor
    end: Tensor
    transitions: Tensor

    def as_table(self) -> Tensor:
        """Return the form that a checkpoint holds: the transitions, then the start and the end.

        It is of floats, with 1 for what is forbidden, so that checkpoints can be averaged.
        """
        return torch.vstack([self.transitions, self.start, self.end]).float()

    @classmethod
    def from_table(cls, table: Tensor) -> Self:
        """Read the form that a checkpoint holds."""
        is_forbidden = table.cpu() > 0.5
        return cls(start=is_forbidden[-2], end=is_forbidden[-1], transitions=is_forbidden[:-2])


class CRFParameters(nn.Module):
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
        self._forbidden: _Forbidden | None = None
        if self.scheme is not None:
            transitions, start, end = map(torch.from_numpy, forbidden(self.labels, self.scheme))
            self._constrain(_Forbidden(start, end, transitions))
        self.reset_parameters()
        self._prepare_for_allocation()

    @property
    def forbidden_start(self) -> Tensor | None:
        """Which tags cannot come first.

        Returns
        -------
        Tensor of shape (num_tags,) or None
            True for each such tag, or None if there are no constraints.
        """
        return None if self._forbidden is None else self._forbidden.start.clone()

    @property
    def forbidden_end(self) -> Tensor | None:
        """Which tags cannot come last.

        Returns
        -------
        Tensor of shape (num_tags,) or None
            True for each such tag, or None if there are no constraints.
        """
        return None if self._forbidden is None else self._forbidden.end.clone()

    @property
    def forbidden_transitions(self) -> Tensor | None:
        """Which tags cannot follow which.

        Returns
        -------
        Tensor of shape (num_tags, num_tags) or None
            True where the column's tag cannot follow the row's, or None if there are no
            constraints.
        """
        return None if self._forbidden is None else self._forbidden.transitions.clone()

    def reset_parameters(self) -> None:
        """Draw new start, end and transition scores, uniformly from -0.1 to 0.1."""
        for parameter in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(parameter, -_INITIAL_RANGE, _INITIAL_RANGE)

    def __getstate__(self) -> dict[str, Any]:
        # Pickles hold the constraints as a plain list, which is empty if there are none.
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        return state | {"_forbidden": list(self._forbidden or ())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from before 0.4.0 goes on saving no constraints.
        super().__setstate__({"_saves_constraints": False} | state)  # type: ignore[no-untyped-call]
        self._forbidden = _Forbidden(*state["_forbidden"]) if state["_forbidden"] else None

    def _potentials(self, emissions: Tensor) -> Potentials:
        """Return the emissions together with the layer's scores, under its constraints."""
        if self._forbidden is None:
            return Potentials(
                emissions, self.start_transitions, self.end_transitions, self.transitions
            )
        return Potentials(
            emissions,
            start=_constrained(self.start_transitions, self._forbidden.start),
            end=_constrained(self.end_transitions, self._forbidden.end),
            transitions=_constrained(self.transitions, self._forbidden.transitions),
        )

    def _constrain(self, constraints: _Forbidden) -> None:
        self._forbidden = constraints
        if self._saves_constraints:
            self.register_buffer(_CONSTRAINTS, constraints.as_table().to(self.transitions))

    # PyTorch documents the next two methods as the place for a subclass to change how it is saved
    # and loaded.

    def _save_to_state_dict(self, checkpoint: Any, prefix: str, keep_vars: bool) -> None:
        """Save the constraints that apply, whatever has become of their buffer."""
        super()._save_to_state_dict(checkpoint, prefix, keep_vars)
        key = prefix + _CONSTRAINTS
        if self._forbidden is not None and key in checkpoint:
            checkpoint[key] = self._forbidden.as_table().to(checkpoint[key])

    def _load_from_state_dict(self, checkpoint: Any, prefix: str, *arguments: Any) -> None:
        """Make a checkpoint and the layer agree on the constraints, and then load it."""
        key = prefix + _CONSTRAINTS
        table = checkpoint.pop(key, None)
        # transformers 4 loads one entry at a time, with uninitialised memory for a missing one.
        comes_with_scores = prefix + "transitions" in checkpoint
        if table is not None and comes_with_scores and not table.is_meta:
            self._load_constraints(table)
        if self._saves_constraints and self._forbidden is not None:
            like = checkpoint.get(prefix + "transitions", self.transitions)
            checkpoint[key] = self._forbidden.as_table().to(like)
        super()._load_from_state_dict(checkpoint, prefix, *arguments)

    def _load_constraints(self, table: Tensor) -> None:
        """Adopt a checkpoint's constraints, or check them if the layer has a scheme of its own."""
        if table.shape != (self.num_tags + 2, self.num_tags):
            return  # PyTorch reports that the scores are of another size too.
        saved = _Forbidden.from_table(table)
        if self.scheme is None:
            if self._saves_constraints:
                self._constrain(saved)
            return
        assert self._forbidden is not None
        if not torch.equal(saved.as_table(), self._forbidden.as_table()):
            raise InputError(
                f"the checkpoint's constraints are not those of the scheme {self.scheme} on these "
                "labels; give the layer the labels that it was trained with, in the same order"
            )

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


def _constrained(scores: Tensor, is_forbidden: Tensor) -> Tensor:
    return scores.masked_fill(is_forbidden.to(scores.device), -torch.inf)


def _scheme_of(labels: list[str], requested: str) -> str | None:
    """Return the scheme that constrains these labels, or None if none does."""
    checked_choice("scheme", requested, "auto", "none", *SCHEMES)
    has_spans = any(label.startswith(_SPAN_PREFIXES) for label in labels)
    if requested == "none" or (requested == "auto" and not has_spans):
        return None
    require_span_labels(labels, np.arange(len(labels)), "label {}".format)
    fitting = schemes_for(labels)
    if requested not in ("auto", *fitting):
        raise InputError(f"the labels do not fit the scheme {requested}")
    return fitting[0] if requested == "auto" else requested
