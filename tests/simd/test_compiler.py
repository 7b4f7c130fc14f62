"""The cache of compiled kernels, each time in a new process."""

import os
import subprocess
import sys
import time

import pytest

MAIN = """
import numba, numpy as np
{tampering}
from paravox.simd import LANES, kernel, lanes
from other.constants import FACTOR
from other.part import value
settings = dict(vars(numba.config))
@kernel
def answer(out): lanes(out)[0] = FACTOR * value()
answer(out := np.zeros(LANES, np.float32))
print(int(out[-1]), settings == vars(numba.config))
"""


@pytest.fixture
def program(tmp_path):
    """Run a kernel whose helper and constant lie in another package."""
    other = tmp_path / "package" / "other"
    other.mkdir(parents=True)

    def run(value, factor=1, cache=tmp_path / "cache", tampering=""):
        (other.parent / "main.py").write_text(MAIN.format(tampering=tampering))
        (other / "constants.py").write_text(f"FACTOR = {factor}")
        (other / "part.py").write_text(
            f"from paravox.simd import helper\n@helper\ndef value(): return {value}"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", other.parent / "main.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.stdout.split() == [str(value * factor), "True"], done.stderr
        return done.stderr

    return run


def test_a_kernel_compiles_anew_only_if_what_it_uses_changed_or_its_file_is_cut(program, tmp_path):
    assert "Compiling" in program(1)
    assert "Compiling" in program(2)
    assert "Compiling" in program(2, factor=3)
    assert program(1) == ""  # Two installations leave each other's code alone.

    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:20])
    assert "Compiling" in program(2)
    assert program(2) == ""


def test_superseded_kernels_are_deleted_once_they_have_long_been_unused(program, tmp_path):
    kernels, month_ago = tmp_path / "cache" / "kernels", time.time() - 30 * 24 * 3600
    program(1)
    kept = {*kernels.iterdir(), kernels / f"another.module-{'0' * 32}", kernels / "notes"}
    for folder in {*kept, kernels / f"__main__-{'0' * 32}", kernels / ("0" * 32)}:
        folder.mkdir(exist_ok=True)
        os.utime(folder, (month_ago, month_ago))

    assert program(1) == ""
    assert set(kernels.iterdir()) == kept


def test_a_cache_that_cannot_be_written_costs_only_a_warning(program, tmp_path):
    (tmp_path / "file").touch()

    assert "NUMBA_CACHE_DIR" in program(1, cache=tmp_path / "file" / "cache")


@pytest.mark.parametrize(
    "tampering",
    [
        "del numba.core.caching.IndexDataCacheFile, numba.core.cpu.CPUTargetOptions",
        "del numba.core.compiler.CompileResult._reduce",
        "numba.core.caching.IndexDataCacheFile.save = lambda self: None",
    ],
)
def test_kernels_still_run_if_numbas_internals_change(program, tampering):
    assert "cannot be kept" in program(2, tampering=tampering)
