"""Against real `dask scheduler` and `dask worker` processes, on loopback."""

import gc
import socket
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import pytest
from distributed import Client

import paravox
from paravox.runtime import cluster

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SCORES = ["score_calm", "score_lively", "score_tense"]


@pytest.fixture
def dask(tmp_path):
    """Yield a scheduler's client, and a function that starts a worker in another folder."""
    contact, processes = tmp_path / "scheduler.json", []

    def start(*arguments):
        line = [*DASK, *arguments, *LOCAL, "--scheduler-file", contact]
        processes.append(subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        with Client(scheduler_file=str(contact), timeout=60) as client:
            yield (
                client,
                lambda name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name),
            )
    finally:
        gc.collect()  # A runtime that a traceback still holds would try to reconnect.
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_though_a_worker_dies_midway(dask, voices, monkeypatch):
    client, start_worker = dask
    victim, _ = start_worker("victim"), start_worker("survivor")
    client.wait_for_workers(2, timeout=60)
    (doomed,) = (
        at for at, w in client.scheduler_info()["workers"].items() if w["name"] == "victim"
    )
    done = threading.Event()

    def kill_at_work():
        while not done.wait(0.01):
            if client.processing()[doomed]:
                return victim.kill()
        return None

    monkeypatch.chdir(voices.parent)
    corpus = paravox.load_corpus("labels.csv", "style")
    options = {"systems": "standard,blstm-attn", "folds": 2, "epochs": 1, "cache": False}
    killer = threading.Thread(target=kill_at_work)
    killer.start()
    try:
        remote = paravox.evaluate(corpus, scheduler=client.scheduler.address, **options)
    finally:
        done.set()
        killer.join()
    assert victim.poll() is not None
    local = paravox.evaluate(corpus, **options).predictions[SCORES].to_numpy()
    assert remote.predictions[SCORES].to_numpy() == pytest.approx(local, abs=1e-5)


def test_a_worker_that_cannot_see_the_audio_is_an_error_and_no_skipped_clip(
    dask, voices, command, tmp_path
):
    client, start_worker = dask
    start_worker("blind")
    client.wait_for_workers(1, timeout=60)
    client.run(
        lambda: (
            mock.patch.object(Path, "exists", lambda path: path.suffix != ".wav").start() and None
        )
    )
    remote = "--scheduler", client.scheduler.address, "-o", tmp_path / "out.csv"
    for line in (
        ("evaluate", voices, "--label", "style", "--skip-unreadable"),
        ("extract", voices, "--features", "egemaps"),
    ):
        status, _, messages = command(*line, *remote)
        assert (status, f"cannot see {voices.parent}" in messages) == (2, True)


def test_an_address_without_a_scheduler_is_named(voices, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound, so nobody else has the port, but not listening.
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(paravox.InputError, match=f"No Dask scheduler answers at '{address}'"):
            paravox.check(paravox.load_corpus(voices, "style"), scheduler=address)
