import _thread
import signal
import threading
import time
from concurrent.futures import CancelledError
from contextlib import contextmanager

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from paravox.runtime import Runtime, atomic_path, one_blas_thread


def test_outcomes_come_in_order_though_jobs_end_out_of_order():
    second_ended = threading.Event()

    def work(job):
        assert job or second_ended.wait(30)
        second_ended.set()
        return job

    assert list(Runtime(jobs=2).map(work, range(5))) == [0, 1, 2, 3, 4]


def test_a_slow_reader_holds_the_workers_back():
    taken = []
    outcomes = Runtime(jobs=2).map(str, (taken.append(job) for job in range(1000)), ahead=3)
    next(outcomes)
    assert len(taken) == 6


def test_a_runtime_keeps_its_workers():
    runtime = Runtime(jobs=2)
    threads = [set(runtime.map(lambda _: threading.current_thread(), "abcd")) for _ in range(5)]
    assert len(set.union(*threads)) <= 2


def test_one_job_means_no_other_thread():
    assert set(Runtime(jobs=1).map(lambda _: threading.get_ident(), "ab")) == {
        threading.get_ident()
    }


def test_blas_keeps_to_one_thread_until_the_last_of_overlapping_users_is_done():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(limits=2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_parts_add_up_and_stop_their_jobs_once_the_bar_is_closed():
    amounts = []

    @contextmanager
    def display(title, total):
        yield amounts.append

    with Runtime(display=display).track("work", 10) as tracker:
        part = tracker.part(8)
        part.part(0.5).reach(0.5)
        part.reach(1)
    assert amounts == [2, 6]
    with pytest.raises(CancelledError):
        part.reach(1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic_path(tmp_path / "file") as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_interrupt_that_wakes_no_wait_still_ends_it(request):
    """`interrupt_main` sets Python's flag and sends no signal, as Ctrl-C does on Windows."""
    # A shell starts its background jobs with Ctrl-C ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    released, timed_out = threading.Event(), []

    def work(job):
        time.sleep(0.1)
        _thread.interrupt_main()
        timed_out.append(not released.wait(5))

    with pytest.raises(KeyboardInterrupt):
        list(Runtime(jobs=2).map(work, [0]))
    assert timed_out == []
    released.set()
