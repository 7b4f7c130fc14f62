import os
import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from paravox.errors import InputError
from paravox.runtime import Cache, digest


def entry(number, size=2000):
    return {"values": np.full(size, number, np.float32)}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_entry_comes_back_as_it_was_stored(tmp_path):
    arrays = {
        "turned": np.arange(6.0).reshape(2, 3).T,
        "one": np.array(3),
        "none": np.empty((0, 4)),
    }
    Cache(tmp_path).put(digest("a"), arrays)

    found = Cache(tmp_path).get(digest("a"))

    assert found.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)
    assert Cache(tmp_path).get(digest("b")) is None


def test_keys_tell_apart_what_has_the_same_bytes():
    zeros = np.zeros(4, np.float32)
    keys = digest(zeros), digest(zeros.reshape(2, 2)), digest(zeros.view(np.int32))
    assert len({*keys, digest("ab", "c"), digest("a", "bc")}) == 5


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-4096] + bytes(4096)],
    ids=["emptied", "cut off", "zeroed by a power cut"],
)
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put(digest(1), entry(1))
    largest = max(files_in(tmp_path), key=lambda path: path.stat().st_size)
    largest.write_bytes(damage(largest.read_bytes()))

    assert cache.get(digest(1)) is None


def test_the_cap_holds_across_runs_and_spares_what_is_in_use(tmp_path):
    for number in range(60):
        for path in files_in(tmp_path):  # Time passes.
            os.utime(path, (0, path.stat().st_mtime - 10))
        cache = Cache(tmp_path, most_bytes=100_000)
        cache.put(digest(number), entry(number))
        assert cache.get(digest(0)) is not None
        assert sum(path.stat().st_size for path in files_in(tmp_path)) <= 100_000

    assert cache.get(digest(1)) is None
    assert cache.get(digest(58)) is not None


def test_trimming_takes_what_a_kill_left_behind_and_nobody_elses_files(tmp_path):
    key = digest(0)
    names = "thesis.tex", "entries/notes.txt", f"entries/{key[:2]}/{key}.safetensors"
    others = [tmp_path / name for name in names]
    leftover = tmp_path / f"entries/{key[:2]}/.{key}.paravox-cache.0a1b2c3d.partial"
    for path in [*others, leftover]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(200_000))
        os.utime(path, (0, 0))

    for number in range(30):
        Cache(tmp_path, most_bytes=100_000).put(digest(number), entry(number))

    assert all(path.exists() for path in others)
    assert not leftover.exists()


@pytest.mark.parametrize("occasion", ["trimming", "new scratch"])
def test_old_scratch_files_go_and_those_of_a_running_job_stay(tmp_path, occasion):
    cache = Cache(tmp_path, most_bytes=100_000)
    with cache.scratch(named=True) as closed:
        abandoned = Path(closed.name)
    foreign = tmp_path / "paravox-frames-of-my-thesis.csv"
    with cache.scratch(named=True) as running:
        for path, days in ((abandoned, 8), (foreign, 8), (Path(running.name), 2)):
            path.touch()
            os.utime(path, (0, time.time() - days * 24 * 3600))

        if occasion == "trimming":
            for number in range(30):
                cache.put(digest(number), entry(number))
        else:
            cache.scratch(named=True).close()

        assert set(tmp_path.glob("paravox-frames-*")) == {foreign, Path(running.name)}


def test_a_disk_that_fills_midway_costs_only_the_entry(tmp_path, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    Cache(tmp_path).put(digest(1), entry(1))

    assert files_in(tmp_path) == []


def test_the_last_of_a_disk_is_left_for_the_results(tmp_path, monkeypatch):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=50_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    Cache(tmp_path).put(digest(1), entry(1))

    assert files_in(tmp_path) == []


def test_a_folder_that_cannot_be_made_is_an_empty_cache(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    cache.put(digest(1), entry(1))

    assert cache.get(digest(1)) is None


CHURN = """
import itertools, pathlib, sys, numpy as np
from paravox.runtime import Cache, digest
cache = Cache(pathlib.Path(sys.argv[1]), 100_000)
print(flush=True)
for number in itertools.cycle(range(20)):
    cache.put(digest(number), {"values": np.full(2000, number, np.float32)})
"""


def test_runs_that_share_a_cache_or_are_killed_never_see_a_wrong_entry(tmp_path):
    cache = Cache(tmp_path, most_bytes=100_000)

    def churn(number):
        cache.put(digest(number), entry(number))
        return number, cache.get(digest(number))

    with subprocess.Popen([sys.executable, "-c", CHURN, tmp_path], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        try:
            with ThreadPoolExecutor(3) as pool:
                seen = list(pool.map(churn, [*range(20)] * 15))
            assert other.poll() is None
        finally:
            other.kill()
    seen += [(number, cache.get(digest(number))) for number in range(20)]

    hits = [(number, found["values"]) for number, found in seen if found]
    assert len(hits) > 100
    assert all((values == number).all() for number, values in hits)


def test_the_cap_comes_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAVOX_CACHE_GB", "0.5")
    assert Cache(tmp_path).most_bytes == 500_000_000
    monkeypatch.setenv("PARAVOX_CACHE_GB", "2 GB")
    with pytest.raises(InputError, match="PARAVOX_CACHE_GB"):
        Cache(tmp_path)


def test_a_relative_cache_is_the_same_folder_for_a_worker_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps(Cache(Path("cache")))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    pickle.loads(sent).put("key", {"a": np.ones(1)})

    assert Cache(tmp_path / "cache").get("key")
