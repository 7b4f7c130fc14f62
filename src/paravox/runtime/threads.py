"""This machine's workers, and how a job borrows those that have nothing to do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import chain, pairwise
from typing import Any, ParamSpec, TypeVar

from paravox.runtime.blas import one_blas_thread

P = ParamSpec("P")
Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

_END: Any = object()
_lender: ContextVar["Threads | None"] = ContextVar("lender", default=None)


class Threads(ThreadPoolExecutor):
    """A pool whose jobs may `spread` their work, if it `lends`."""

    def __init__(self, count: int, *, lends: bool) -> None:
        super().__init__(count)
        self.count, self._lends = count, lends
        self._unfinished: set[Future] = set()

    @property
    def has_idle(self) -> bool:
        return len(self._unfinished) < self.count

    def submit(
        self, work: Callable[P, Outcome], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[Outcome]:
        future = super().submit(self._lending, partial(work, *args, **kwargs))
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def helping(self, items: Iterable[Piece]) -> Iterator[Piece]:
        """Yield items whose making, on the calling thread, may `spread` as a job does."""
        return iter(partial(self._lending, partial(next, iter(items), _END)), _END)

    def _lending(self, work: Callable[[], Outcome]) -> Outcome:
        token = _lender.set(self if self._lends else None)
        try:
            return work()
        finally:
            _lender.reset(token)


def spread(
    work: Callable[[Piece], Outcome],
    pieces: Iterable[Piece],
    elsewhere: Callable[[], AbstractContextManager] = nullcontext,
) -> Iterator[Outcome]:
    """Like `map`, but inside a job it hands pieces to the workers that are idle.

    The pieces are drawn, and their outcomes come, in order and on the calling thread. So as long
    as `work` changes nothing that pieces share, the result is the same with any number of workers.
    `elsewhere` gives a borrowed thread the settings that the calling thread has.
    """
    if (threads := _lender.get()) is None:
        yield from map(work, pieces)
        return

    def lent(piece: Piece) -> Outcome:
        with one_blas_thread(), elsewhere():
            return work(piece)

    def oldest() -> Outcome:
        piece, future = begun.popleft()
        # Another job may have taken the worker first. Waiting only for work that runs cannot hang.
        return work(piece) if future.cancel() else future.result()

    begun: deque[tuple[Piece, Future[Outcome]]] = deque()
    try:
        for piece, following in pairwise(chain(pieces, [_END])):
            # A worker that began a piece before our last one is about to want another.
            is_due = begun and begun[-1][1].done() and any(one.running() for _, one in begun)
            # The last piece stays here, or this thread would only wait.
            if (threads.has_idle or is_due) and following is not _END:
                future = threads.submit(lent, piece)
            else:
                future = Future()
                future.set_result(work(piece))
            begun.append((piece, future))
            # One at a time, so that the workers have pieces while the caller uses an outcome.
            if begun[0][1].done() or len(begun) > 2 * threads.count:
                yield oldest()
        while begun:
            yield oldest()
    finally:
        wait([future for _, future in begun if not future.cancel()])
