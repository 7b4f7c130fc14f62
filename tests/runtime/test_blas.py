import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paravox.runtime import Runtime, blas
from paravox.runtime.blas import one_torch_thread


def in_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_jobs_that_overlap_or_nest_leave_pytorch_its_threads():
    torch = pytest.importorskip("torch")
    usual, entered, released, seen = torch.get_num_threads(), *(threading.Event() for _ in "ab"), []

    def late_job():
        with one_torch_thread():
            entered.set()
            released.wait()
            seen.append(torch.get_num_threads())

    torch.set_num_threads(3)
    try:
        with one_torch_thread():
            with one_torch_thread():
                (late := threading.Thread(target=late_job)).start()
                entered.wait()
            seen.append(torch.get_num_threads())
        released.set()
        late.join()
        assert [*seen, torch.get_num_threads(), in_new_thread(torch.get_num_threads)] == [
            1,
            1,
            3,
            3,
        ]
    finally:
        torch.set_num_threads(usual)


class Accelerate(threading.local):
    """Stands in for Apple's library, whose setting belongs to the calling thread."""

    single = 0

    def BLASGetThreading(self):  # noqa: N802
        return self.single

    def BLASSetThreading(self, single):  # noqa: N802
        self.single = single


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_job_holds_accelerate_to_one_thread(jobs, monkeypatch):
    library = Accelerate()
    monkeypatch.setattr(blas, "_accelerate", lambda: library)

    assert list(Runtime(jobs=jobs).map(lambda job: library.single, range(3))) == [1, 1, 1]
    assert library.single == 0


def test_a_blas_that_is_loaded_during_a_job_is_limited_too(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = """
import numpy, threadpoolctl
from paravox.runtime import one_blas_thread
with one_blas_thread():
    import scipy.linalg
    with one_blas_thread():
        assert {one["num_threads"] for one in threadpoolctl.threadpool_info()} == {1}
"""
    subprocess.run([sys.executable, "-c", code], check=True)
