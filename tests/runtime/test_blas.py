import threading
from concurrent.futures import ThreadPoolExecutor

import torch

from paravox.runtime.blas import one_torch_thread


def in_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_jobs_that_overlap_or_nest_leave_pytorch_its_threads():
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
