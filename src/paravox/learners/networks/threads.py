"""Networks on several cores, with the last bit of every weight as on one.

PyTorch's own threads would split sums in ways that depend on their number. So each operation runs
on one thread, whole pieces go to idle workers, and their gradients are added in a fixed order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import torch
from torch import Tensor

from paravox.runtime import spread
from paravox.runtime.blas import one_torch_thread

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")
Gradients = Sequence[Tensor | None]


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute on the calling thread alone, with denormal numbers taken as zero.

    Gradients fade into that range on their way back through a long clip, where they would cost
    a hundred times as much.
    """
    with one_torch_thread():
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def side_by_side(work: Callable[[Piece], Outcome], pieces: Iterable[Piece]) -> Iterator[Outcome]:
    """`spread`, from within `one_thread`. `work` must draw no random numbers."""
    with_gradients = torch.is_grad_enabled()

    @contextmanager
    def as_here() -> Iterator[None]:
        with one_thread(), torch.set_grad_enabled(with_gradients):
            yield

    return spread(work, pieces, as_here)


def backward(terms: Iterable[Tensor], weights: Sequence[Tensor]) -> Iterator[Tensor]:
    """Add each term's gradients to the weights', and yield its value.

    The forward passes, which make the terms and draw their dropout, stay on this thread.
    """

    def differentiate(term: Tensor) -> tuple[Tensor, Gradients]:
        return term.detach(), torch.autograd.grad(term, weights, allow_unused=True)

    for value, gradients in side_by_side(differentiate, terms):
        used = {w: d for w, d in zip(weights, gradients, strict=True) if d is not None}
        torch.autograd.backward(list(used), list(used.values()))
        yield value


def each(
    work: Callable[[int], Sequence[Tensor]], parts: Sequence[Tensor], *shared: Tensor
) -> list[Sequence[Tensor]]:
    """Return `work(n)` for every part n, side by side both forwards and backwards.

    Gradients reach `parts[n]` and the `shared` tensors, and nothing else that `work` reads.
    """
    if not torch.is_grad_enabled():
        return list(side_by_side(work, range(len(parts))))
    return _grouped(_Each.apply(work, len(parts), *parts, *shared), len(parts))


class _Each(torch.autograd.Function):
    """Autograd goes through a graph on one thread, so each part gets a graph of its own."""

    @staticmethod
    def forward(
        ctx: Any, work: Callable[[int], Sequence[Tensor]], count: int, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        with torch.enable_grad():
            ctx.outputs = list(side_by_side(work, range(count)))
        ctx.parts, ctx.shared = inputs[:count], inputs[count:]
        return tuple(output.detach() for output in chain(*ctx.outputs))

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        d_grouped = _grouped(d_outputs, len(ctx.parts))

        def differentiate(number: int) -> Gradients:
            part, outputs = ctx.parts[number], ctx.outputs[number]
            if part.requires_grad:
                return torch.autograd.grad(outputs, [part, *ctx.shared], d_grouped[number])
            return None, *torch.autograd.grad(outputs, ctx.shared, d_grouped[number])

        d_parts: list[Tensor | None] = []
        d_shared: list[Any] = [0] * len(ctx.shared)
        # From the last part to the first, as autograd would add them.
        for d_part, *own in side_by_side(differentiate, reversed(range(len(ctx.parts)))):
            d_parts.insert(0, d_part)
            d_shared = [total + one for total, one in zip(d_shared, own, strict=True)]
        return None, None, *d_parts, *d_shared


def _grouped(values: Sequence[Tensor], groups: int) -> list[Sequence[Tensor]]:
    size = len(values) // groups
    return [values[first : first + size] for first in range(0, len(values), size)]
