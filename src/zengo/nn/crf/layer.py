"""`CRF`: a layer with the interface of pytorch-crf's, on zengo's engine."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn.crf import queries
from zengo.nn.crf.autograd import differentiable
from zengo.nn.crf.custom_ops import log_likelihood_op
from zengo.nn.crf.likelihood import Likelihood, stack_with_tags
from zengo.nn.crf.parameters import CRFParameters
from zengo.nn.crf.potentials import IGNORED_TAG, Potentials, as_array
from zengo.nn.crf.stacked_batch import StackedBatch
from zengo.spans.labels import SpanLabels
from zengo.spans.span import Span

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SEED_LIMIT = 2**62


def _untraced(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function run eagerly under `torch.compile`.

    Decorating it with `torch.compiler.disable` itself would load the compiler on import.
    """

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        eager = torch.compiler.disable(function) if torch.compiler.is_compiling() else function
        return eager(*args, **kwargs)

    return call


class CRF(CRFParameters):
    """A linear-chain CRF layer, which can replace pytorch-crf's and load its checkpoints.

    Shapes are given here as (length, batch, ...). With `batch_first`, those two axes swap.

    A mask may have any dtype and any pattern. The positions where it is 0 are left out and never
    read, and their neighbours are joined. Paths and the positions of spans count only the unmasked
    tokens.

    Parameters
    ----------
    num_tags : int
        The number of tags.
    batch_first : bool, default=False
        Whether the first axis of every tensor is the batch.
    labels : sequence of str, default=None
        The names of the tags. Span labels allow only the well-formed sequences of their scheme.
    scheme : str, default="auto"
        The scheme of the labels, such as "iob2"; "auto" to infer it; or "none" for no constraints,
        even if a checkpoint has some.
    backend : {"cpu", "triton"}, default="cpu"
        With "triton", the likelihood and `decode` run on the GPU instead of being copied to the
        CPU.
    save_constraints : bool, default=True
        Whether `state_dict` holds the constraints, if there are any. pytorch-crf loads only
        checkpoints without them.

    Attributes
    ----------
    start_transitions, end_transitions : Parameter of shape (num_tags,)
        The scores of a sequence's first tag, and of its last.
    transitions : Parameter of shape (num_tags, num_tags)
        The score of going from the row's tag to the column's.
    labels : list of str
        The names of the tags, which are their numbers if none were given.
    scheme : str or None
        The scheme that the labels follow, or None if they are not span labels.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import CRF
    >>> crf = CRF(3, batch_first=True, labels=["O", "B-X", "I-X"])
    >>> emissions = torch.tensor([[[0.0, 9, 0], [0, 0, 9], [9, 0, 0]]], requires_grad=True)
    >>> loss = -crf(emissions, torch.tensor([[1, 2, 0]]))
    >>> loss.backward()
    >>> crf.decode(emissions)
    [[1, 2, 0]]
    >>> [(span.start, span.end, span.label) for span in crf.spans(emissions)[0]]
    [(0, 2, 'X')]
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
        """Describe the layer as pytorch-crf does.

        Returns
        -------
        str
            The text between the brackets of its `repr`.
        """
        return f"num_tags={self.num_tags}"

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """Return the log likelihood of the tags. The loss is its negative.

        It has first and second derivatives.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        tags : Tensor of shape (length, batch) or (length, batch, num_tags)
            The number of each token's tag, or -100 to mask the token. For partial labels, a
            boolean tensor shaped like the emissions, which marks the tags that are allowed.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.
        reduction : {"none", "sum", "mean", "token_mean"}, default="sum"
            Whether to give each sequence's log likelihood, their sum, or their sum divided by the
            number of sequences or of tokens.

        Returns
        -------
        Tensor of shape (batch,) or ()
            The log likelihood: of each sequence with "none", and otherwise a single number.
        """
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise InputError(f"invalid reduction: {reduction}")
        potentials, mask = self._checked_inputs(emissions, mask)
        tags = self._checked_tags(emissions, tags)
        log_likelihoods = self._log_likelihoods(potentials, tags, mask)
        if reduction == "none":
            return log_likelihoods
        if reduction == "mean":
            return log_likelihoods.mean()
        if reduction == "token_mean":
            n_tokens = _tagged_mask(potentials, mask, tags).sum()
            return log_likelihoods.sum() / n_tokens.clamp(min=1)
        return log_likelihoods.sum()

    @_untraced
    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """Return the best tags of each sequence, by the Viterbi algorithm.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        list of list of int
            For each sequence, the tag of each unmasked token.
        """
        if self.backend == "triton":
            from zengo.nn.crf import gpu

            potentials, mask = self._checked_inputs(emissions, mask)
            return gpu.best_paths(potentials, _mask_tensor(potentials, mask))
        return queries.best_paths(self._stacked(emissions, mask))

    @_untraced
    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return the probability of each tag at each position. It has first derivatives.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        Tensor of shape (length, batch, num_tags)
            The probabilities, which are 0 at masked positions.
        """
        return self._swap_unless_batch_first(queries.marginals(self._stacked(emissions, mask)))

    @_untraced
    def entropy(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return the entropy of each sequence's tags. It has first derivatives.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        Tensor of shape (batch,)
            The entropies, in nats.
        """
        return queries.entropy(self._stacked(emissions, mask))

    @_untraced
    def top(
        self, emissions: Tensor, k: int, mask: Tensor | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """Return the k best paths of each sequence, or all of them if it has fewer.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        k : int
            The most paths to give for a sequence.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        list of list of (list of int, float)
            For each sequence, the tags and the log probability of each path, best first.
        """
        return queries.top_paths(self._stacked(emissions, mask), k)

    @_untraced
    def sample(
        self, emissions: Tensor, n: int = 1, mask: Tensor | None = None, seed: int | None = None
    ) -> list[list[tuple[list[int], float]]]:
        """Draw random paths for each sequence, according to their probabilities.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        n : int, default=1
            The number of paths to draw for each sequence.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.
        seed : int, default=None
            The seed of the draws. By default it comes from PyTorch's random numbers, and so
            follows `torch.manual_seed`.

        Returns
        -------
        list of list of (list of int, float)
            For each sequence, the tags and the log probability of each path.
        """
        if seed is None:
            seed = int(torch.randint(_SEED_LIMIT, (), device="cpu"))
        return queries.sampled_paths(self._stacked(emissions, mask), n, seed)

    @_untraced
    def spans(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[Span]]:
        """Return the spans of the best tags, with their probabilities.

        Without span labels, each token is a span.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        list of list of Span
            The spans of each sequence, in order.
        """
        return queries.best_spans(self._stacked(emissions, mask), self._span_labels())

    @_untraced
    def span_probabilities(
        self,
        emissions: Tensor,
        spans: Sequence[Iterable[tuple[int, int, str]]],
        mask: Tensor | None = None,
    ) -> Tensor:
        """Return the probability of each of the given spans. It has first derivatives.

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        spans : list of list of (int, int, str)
            For each sequence, the start, the exclusive end and the type of each span.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.

        Returns
        -------
        Tensor of shape (n_spans,)
            The probabilities of the spans of all the sequences, in the order given.
        """
        batch = self._stacked(emissions, mask)
        labels = self._span_labels()
        stacked_spans = labels.checked_spans(spans, batch.bounds, "sequence {}".format)
        return queries.span_probabilities(batch, labels, stacked_spans)

    @_untraced
    def expected_f_loss(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, beta: float = 1.0
    ) -> Tensor:
        """Return 1 less the expected F score of the whole batch. It has first derivatives.

        F counts exact spans if the labels are span labels, and otherwise the tokens that are not
        labelled "O".

        Parameters
        ----------
        emissions : Tensor of shape (length, batch, num_tags)
            The score of each tag at each position.
        tags : Tensor of shape (length, batch)
            The number of each token's gold tag, or -100 to mask the token.
        mask : Tensor of shape (length, batch), default=None
            Which positions hold tokens. By default, all.
        beta : float, default=1.0
            How many times as much recall matters as precision.

        Returns
        -------
        Tensor of shape ()
            The loss, from 0 to 1.
        """
        potentials, mask = self._checked_inputs(emissions, mask)
        if tags.dim() != 2:
            raise InputError("expected F needs one tag for each token")
        tags = self._checked_tags(emissions, tags)
        batch, gold = stack_with_tags(potentials, tags, _mask_array(potentials, mask))
        return 1 - queries.expected_f(batch, gold, self._span_labels(), beta)

    def _log_likelihoods(self, potentials: Potentials, tags: Tensor, mask: Tensor | None) -> Tensor:
        """Return each sequence's log likelihood: by Triton, by a custom operator or directly."""
        has_constraints = self._forbidden is not None
        if self.backend == "triton":
            mask = _tagged_mask(potentials, mask, tags)
            return _gpu_log_likelihoods(potentials, tags, mask, has_constraints)
        if torch.compiler.is_compiling():
            mask = _mask_tensor(potentials, mask)
            compiled: Tensor = log_likelihood_op(list(potentials), tags, mask, has_constraints)
            return compiled
        likelihood = Likelihood(potentials, tags, _mask_array(potentials, mask), has_constraints)
        return differentiable(likelihood.derivatives, potentials)

    def _span_labels(self) -> SpanLabels:
        return SpanLabels(self.labels, self.scheme)

    def _swap_unless_batch_first(self, tensor: Tensor) -> Tensor:
        """Convert a tensor from the user's order of axes to batch first, or back."""
        return tensor if self.batch_first else tensor.transpose(0, 1)

    def _checked_inputs(
        self, emissions: Tensor, mask: Tensor | None
    ) -> tuple[Potentials, Tensor | None]:
        """Return the potentials and the mask, both batch first. Messages are pytorch-crf's."""
        if emissions.dim() != 3:
            raise InputError(f"emissions must have dimension of 3, got {emissions.dim()}")
        if emissions.size(2) != self.num_tags:
            raise InputError(
                f"expected last dimension of emissions is {self.num_tags}, got {emissions.size(2)}"
            )
        if mask is not None:
            _require_shape("mask", mask.shape, emissions)
            mask = self._swap_unless_batch_first(mask)
        return self._potentials(self._swap_unless_batch_first(emissions)), mask

    def _checked_tags(self, emissions: Tensor, tags: Tensor) -> Tensor:
        """Return the tags, batch first."""
        is_partial = tags.dtype == torch.bool and tags.shape == emissions.shape
        if not is_partial:
            _require_shape("tags", tags.shape, emissions)
        if tags.is_floating_point():
            raise InputError(f"tags must be integers, got {tags.dtype}")
        return self._swap_unless_batch_first(tags)

    def _stacked(self, emissions: Tensor, mask: Tensor | None) -> StackedBatch:
        potentials, mask = self._checked_inputs(emissions, mask)
        return StackedBatch(potentials, _mask_array(potentials, mask))


def _require_shape(name: str, shape: torch.Size, emissions: Tensor) -> None:
    if emissions.shape[:2] != shape:
        raise InputError(
            f"the first two dimensions of emissions and {name} must match, "
            f"got {tuple(emissions.shape[:2])} and {tuple(shape)}"
        )


def _mask_array(potentials: Potentials, mask: Tensor | None) -> Array:
    """Return the mask as a boolean array, which is all true if there is none."""
    if mask is None:
        return np.ones(potentials.emissions.shape[:2], bool)
    return as_array(mask, torch.bool)


def _mask_tensor(potentials: Potentials, mask: Tensor | None) -> Tensor:
    """Return the mask as a boolean tensor, which is all true if there is none."""
    if mask is None:
        return potentials.emissions.new_ones(potentials.emissions.shape[:2], dtype=torch.bool)
    return mask != 0


def _tagged_mask(potentials: Potentials, mask: Tensor | None, tags: Tensor) -> Tensor:
    """Return the mask as a boolean tensor that also leaves out the tokens whose tag is ignored."""
    mask = _mask_tensor(potentials, mask)
    is_partial = tags.dim() == 3
    return mask if is_partial else mask & (tags.long() != IGNORED_TAG)


@_untraced
def _gpu_log_likelihoods(
    potentials: Potentials, tags: Tensor, mask: Tensor, has_constraints: bool
) -> Tensor:
    from zengo.nn.crf import gpu

    return gpu.log_likelihoods(potentials, tags, mask, has_constraints)
