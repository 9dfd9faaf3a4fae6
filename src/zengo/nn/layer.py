"""`CRF`: pytorch-crf's layer, on zengo's engine."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn import queries
from zengo.nn.autograd import differentiable
from zengo.nn.likelihood import IGNORED, Likelihood, log_likelihood_op, read_tags
from zengo.nn.packed import Packed, as_array
from zengo.nn.transitions import TransitionScores
from zengo.spans.expected import pooled_f
from zengo.spans.labels import SpanLabels
from zengo.spans.probability import found_spans
from zengo.spans.scheme import Span

F = TypeVar("F", bound=Callable[..., Any])


def _untraced(method: F) -> F:
    """Under torch.compile, run the method eagerly. Decorating with `torch.compiler.disable`
    itself would load the compiler on import."""

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        eager = torch.compiler.disable(method) if torch.compiler.is_compiling() else method
        return eager(*args, **kwargs)

    return cast(F, call)


class CRF(TransitionScores):
    """A linear-chain CRF over emission scores of shape (length, batch, num_tags), or batch first.

    A mask may have any 0/1 pattern: masked positions are left out, and their neighbours joined.

    Parameters
    ----------
    num_tags : int
        The number of tags.
    batch_first : bool
        Whether the first dimension of every tensor is the batch.
    labels : sequence of str, optional
        The names of the tags. Span labels allow only the well-formed sequences of their scheme.
    scheme : str
        The scheme of the labels, such as "iob2"; "auto" to infer it; or "none" for no constraints,
        even if a checkpoint has some.
    backend : {"cpu", "triton"}
        With "triton", the loss and `decode` run on the GPU instead of being copied to the CPU.
    save_constraints : bool
        Whether `state_dict` holds the constraints, if there are any. pytorch-crf loads only
        checkpoints without them.

    Attributes
    ----------
    start_transitions, end_transitions, transitions : Parameter
        The scores of a first tag, of a last tag, and of going from tag i to tag j.
    forbidden_start, forbidden_end, forbidden_transitions : Tensor or None
        Boolean tensors of the same shapes, true for what is forbidden; None without constraints.
    """

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        labels: Sequence[str] | None = None,
        scheme: str = "auto",
        backend: str = "cpu",
        save_constraints: bool = True,
    ) -> None:
        super().__init__(num_tags, labels, scheme, save_constraints)
        self.batch_first = batch_first
        self.backend = checked_choice("backend", backend, "cpu", "triton")

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log likelihood (not the loss), reduced by "none", "sum", "mean" or "token_mean".

        A tag of -100 masks its token. For partial labels, `tags` is a boolean tensor shaped like
        the emissions that marks the allowed tags.
        """
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise InputError(f"invalid reduction: {reduction}")
        parameters, live = self._inputs(emissions, mask)
        tags = self._checked_tags(emissions, tags)
        emissions = parameters[0]
        scheme = bool(self._forbidden)
        if self.backend == "triton":
            each = _on_gpu(parameters, tags, _live_tensor(emissions, live, tags), scheme)
        elif torch.compiler.is_compiling():
            each = log_likelihood_op(parameters, tags, _live_tensor(emissions, live), scheme)
        else:
            given = read_tags(parameters, tags, _live_array(emissions, live))
            each = differentiable(Likelihood(*given, scheme).stages, parameters)
        if reduction == "token_mean":
            return each.sum() / _live_tensor(emissions, live, tags).sum().clamp(min=1)
        return each if reduction == "none" else each.sum() if reduction == "sum" else each.mean()

    @_untraced
    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The best tags of each sequence's unmasked positions."""
        if self.backend == "triton":
            from zengo.nn import gpu

            parameters, live = self._inputs(emissions, mask)
            return gpu.best_paths(parameters, _live_tensor(parameters[0], live))
        return queries.best_paths(self._packed(emissions, mask)[1])

    @_untraced
    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """The probability of each tag, shaped like the emissions, and 0 where masked."""
        parameters, packed = self._packed(emissions, mask)
        return self._batch_first(differentiable(queries.marginals(packed), parameters))

    @_untraced
    def entropy(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Of each sequence, in nats."""
        parameters, packed = self._packed(emissions, mask)
        return differentiable(queries.numbers(packed, packed.chain().entropy), parameters)

    @_untraced
    def top(
        self, emissions: Tensor, k: int, mask: Tensor | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """Each sequence's k best (tags, log probability), or all of them if there are fewer."""
        return queries.with_log_probabilities(
            self._packed(emissions, mask)[1], lambda chain: chain.top(k)
        )

    @_untraced
    def sample(
        self, emissions: Tensor, n: int = 1, mask: Tensor | None = None, seed: int | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """n random (tags, log probability) for each sequence. The default seed is PyTorch's."""
        seed = int(torch.randint(2**62, (), device="cpu")) if seed is None else seed
        return queries.with_log_probabilities(
            self._packed(emissions, mask)[1], lambda chain: chain.sample(n, seed)
        )

    @_untraced
    def spans(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[Span]]:
        """The spans of the best tags, with their probabilities. Positions count unmasked tokens."""
        batch = self._packed(emissions, mask)[1].chain().batch
        return found_spans(batch, self._span_labels(), batch.best().arcs % self.num_tags)

    @_untraced
    def span_probabilities(
        self,
        emissions: Tensor,
        spans: Sequence[Iterable[tuple[int, int, str]]],
        mask: Tensor | None = None,
    ) -> Tensor:
        """For each sequence's (start, end, type), as in `spans`, in one flat tensor."""
        (parameters, packed), labels = self._packed(emissions, mask), self._span_labels()
        asked = labels.stacked(spans, packed.bounds, "sequence {}".format)
        return differentiable(queries.span_probabilities(packed, labels, asked), parameters)

    @_untraced
    def expected_f_loss(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, beta: float = 1.0
    ) -> Tensor:
        """1 - expected F, with counts pooled over the batch: of exact spans if the labels are span
        labels, and otherwise of the tokens not labelled "O"."""
        parameters, live = self._inputs(emissions, mask)
        if tags.dim() != 2:
            raise InputError("expected F needs one tag for each token")
        packed, gold = read_tags(
            parameters, self._checked_tags(emissions, tags), _live_array(parameters[0], live)
        )
        labels = self._span_labels()
        query = functools.partial(
            pooled_f, packed.chain(), gold, labels, beta=beta, tolerance=1e-11
        )
        return 1 - differentiable(queries.numbers(packed, query), parameters)[0]

    def _span_labels(self) -> SpanLabels:
        return SpanLabels(self.labels, self.scheme)

    def _batch_first(self, tensor: Tensor) -> Tensor:
        return tensor if self.batch_first else tensor.transpose(0, 1)

    def _inputs(self, emissions: Tensor, mask: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        """The emissions and the start, end and transition scores; and the mask. Batch first."""
        if emissions.dim() != 3:
            raise InputError(f"emissions must have dimension of 3, got {emissions.dim()}")
        if emissions.size(2) != self.num_tags:
            raise InputError(
                f"expected last dimension of emissions is {self.num_tags}, got {emissions.size(2)}"
            )
        if mask is not None:
            _require_shape("mask", emissions, mask.shape)
        live = None if mask is None else self._batch_first(mask)
        return [self._batch_first(emissions), *self._constrained_scores()], live

    def _checked_tags(self, emissions: Tensor, tags: Tensor) -> Tensor:
        partial = tags.dtype == torch.bool and tags.shape == emissions.shape
        _require_shape("tags", emissions, tags.shape[:2] if partial else tags.shape)
        if tags.is_floating_point():
            raise InputError(f"tags must be integers, got {tags.dtype}")
        return self._batch_first(tags)

    def _packed(self, emissions: Tensor, mask: Tensor | None) -> tuple[list[Tensor], Packed]:
        parameters, live = self._inputs(emissions, mask)
        return parameters, Packed(parameters, _live_array(parameters[0], live))


def _require_shape(name: str, emissions: Tensor, shape: torch.Size) -> None:
    if emissions.shape[:2] != shape:
        raise InputError(
            f"the first two dimensions of emissions and {name} must match, "
            f"got {tuple(emissions.shape[:2])} and {tuple(shape)}"
        )


def _live_array(emissions: Tensor, mask: Tensor | None) -> Array:
    return np.ones(emissions.shape[:2], bool) if mask is None else as_array(mask, torch.bool)


def _live_tensor(emissions: Tensor, mask: Tensor | None, tags: Tensor | None = None) -> Tensor:
    live = emissions.new_ones(emissions.shape[:2], dtype=torch.bool) if mask is None else mask != 0
    return live if tags is None or tags.dim() == 3 else live & (tags.long() != IGNORED)


@_untraced
def _on_gpu(parameters: list[Tensor], tags: Tensor, live: Tensor, scheme: bool) -> Tensor:
    from zengo.nn import gpu

    return gpu.log_likelihood(parameters, tags, live, scheme)
