import threading

import pytest

from paravox.runtime import Runtime, spread


def test_two_pieces_of_a_lone_job_run_at_once():
    both = threading.Barrier(2, timeout=30)

    (places,) = Runtime(jobs=2).map(lambda job: list(spread(lambda _: both.wait(), "ab")), [0])

    assert sorted(places) == [0, 1]


def test_busy_workers_are_not_borrowed():
    both = threading.Barrier(2, timeout=30)

    def job(number):
        both.wait()
        used = set(spread(lambda piece: threading.get_ident(), range(20)))
        both.wait()
        return used == {threading.get_ident()}

    assert all(Runtime(jobs=2).map(job, range(2)))


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_pieces_come_in_order_with_any_number_of_workers(jobs):
    def row(first):
        return list(spread(lambda second: (first, second), range(7)))

    tables = Runtime(jobs=jobs).map(lambda size: list(spread(row, range(size))), [30, 0, 1, 9])

    assert list(tables) == [[[(a, b) for b in range(7)] for a in range(n)] for n in (30, 0, 1, 9)]


def test_a_pieces_error_reaches_its_job_and_ends_the_drawing():
    pieces = iter(range(1000))

    with pytest.raises(ZeroDivisionError):
        list(Runtime(jobs=2).map(lambda job: list(spread(lambda n: 1 / n, pieces)), [0]))

    assert next(pieces) < 10


def test_the_making_of_jobs_borrows_workers_too():
    both = threading.Barrier(2, timeout=30)

    assert sorted(Runtime(jobs=2).map(int, spread(lambda _: both.wait(), "ab"))) == [0, 1]


def test_four_long_pieces_go_two_to_each_of_two_workers():
    begun = [threading.Event() for _ in range(4)]
    outlasts = {0: 3, 1: 0, 3: 2}  # Each of these ends only once the other has begun.

    def work(piece):
        begun[piece].set()
        assert begun[outlasts.get(piece, piece)].wait(10)
        return threading.get_ident()

    ((first, second, third, fourth),) = Runtime(2).map(lambda _: [*spread(work, range(4))], [0])

    assert first == third != second == fourth
