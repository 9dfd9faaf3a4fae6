"""The state of the CRF layer: its transition scores, its constraints, and how both are loaded."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.errors import InputError, checked_choice
from zengo.spans.scheme import SCHEMES, forbidden, require_span_labels, schemes_for

_INITIAL_RANGE = 0.1  # As in pytorch-crf, so that a seed gives the same layer.
_CONSTRAINTS = "forbidden_transitions", "forbidden_start", "forbidden_end"


class TransitionScores(nn.Module):
    """The parameters and buffers of `CRF`, which documents the arguments."""

    forbidden_transitions: Tensor | None
    forbidden_start: Tensor | None
    forbidden_end: Tensor | None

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
        self._register_constraints(save_constraints and scheme != "none")
        self.reset_parameters()
        self._prepare_for_allocation()

    def reset_parameters(self) -> None:
        """Draw new transition scores, and set the constraints to those of the labels' scheme."""
        for parameter in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(parameter, -_INITIAL_RANGE, _INITIAL_RANGE)
        for name, table in self._scheme_constraints().items():
            self._set_constraint(name, table)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        if vars(self).pop("_forbidden", None) is not None:  # A pickle from before 0.4.0.
            self._register_constraints(saved=True)

    def _constrained_scores(self) -> list[Tensor]:
        """Return the start, end and transition scores, with -inf for what is forbidden."""
        pairs = (
            (self.start_transitions, self.forbidden_start),
            (self.end_transitions, self.forbidden_end),
            (self.transitions, self.forbidden_transitions),
        )
        return [
            scores if table is None else scores.masked_fill(table.to(scores.device), -torch.inf)
            for scores, table in pairs
        ]

    def _scheme_constraints(self) -> dict[str, Tensor]:
        if self.scheme is None:
            return {}
        tables = map(torch.from_numpy, forbidden(self.labels, self.scheme))
        return dict(zip(_CONSTRAINTS, tables, strict=True))

    def _register_constraints(self, saved: bool) -> None:
        self._saves_constraints = saved
        for name in _CONSTRAINTS:
            self.register_buffer(name, None, persistent=saved)
        for name, table in self._scheme_constraints().items():
            self._set_constraint(name, table)
        self.register_load_state_dict_pre_hook(TransitionScores._reconcile_constraints)  # type: ignore[no-untyped-call]

    def _set_constraint(self, name: str, table: Tensor) -> None:
        # On the meta device the values would be lost.
        device = "cpu" if self.transitions.is_meta else self.transitions.device
        self.register_buffer(name, table.to(device, copy=True), self._saves_constraints)

    def _reconcile_constraints(self, checkpoint: dict[str, Tensor], prefix: str, *_: Any) -> None:
        """Make a checkpoint and the layer agree on the constraints, when only one has any."""
        of_scheme = self._scheme_constraints()
        for name in _CONSTRAINTS:
            saved = checkpoint.pop(prefix + name, None)
            if name in of_scheme:
                self._require_same(saved, of_scheme[name])
                self._set_constraint(name, of_scheme[name])
            elif saved is not None and self._saves_constraints:
                self._set_constraint(name, saved.bool())
            if self._saves_constraints and getattr(self, name) is not None:
                checkpoint[prefix + name] = getattr(self, name)

    def _require_same(self, saved: Tensor | None, table: Tensor) -> None:
        if saved is not None and not saved.is_meta and not torch.equal(saved.cpu().bool(), table):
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
        if torch.get_default_device().type == "meta":
            for name, table in list(self.named_buffers()):
                setattr(self, name, table.as_subclass(_UnallocatedConstraint))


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


class _UnallocatedConstraint(Tensor):
    """A table of constraints, for which `torch.empty_like` gives a copy."""

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = super().__torch_function__(function, types, args, kwargs)  # type: ignore[no-untyped-call]
        if function is torch.empty_like:
            return result.copy_(args[0]).as_subclass(Tensor)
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
