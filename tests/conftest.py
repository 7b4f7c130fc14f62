import logging
import os
import re
import signal
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

# The suite runs the kernels with every index checked. Numba reads this when it is imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# Whichever test came first on a cold cache would find the notice of compiling among its messages.
logging.getLogger("paravox.simd.compiler").disabled = True

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

HAS_TORCH = find_spec("torch") is not None
NEEDS_TORCH = re.compile("No module named 'torch'|needs torch, which|metadata was found for torch")
_IMPORT_TORCH = ["learners/networks", "*/tiny.py", "*/test_contract.py", "*/test_selection.py"]
collect_ignore_glob = [] if HAS_TORCH else _IMPORT_TORCH


def pytest_addoption(parser):
    parser.addoption("--require-browser", action="store_true", help="Fail if a browser test skips.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and not HAS_TORCH and NEEDS_TORCH.search(str(call.excinfo.value)):
        report.outcome, report.longrepr = "skipped", (*item.location[:2], "needs PyTorch")
    if report.skipped and "browser" in item.fixturenames and item.config.option.require_browser:
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and files, which are read in place."""
    root = Path(os.environ.get("PARAVOX_DATA", Path(__file__).parents[2] / "shared"))
    if not (root / "corpora").is_dir():
        pytest.skip(f"needs the real data, which is not in {root}: set PARAVOX_DATA")
    return root.resolve()


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """Keep the tests' features and fits out of the user's cache, and theirs out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARAVOX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """The table of a synthetic corpus: 6 speakers, 3 styles, 4 takes."""
    from paravox.demo import write_corpus

    return write_corpus(tmp_path_factory.mktemp("voices"), speakers=6, takes=4)


@pytest.fixture
def command(capfd):
    """Run the command line in this process. Return its exit status, output and messages."""
    from paravox.cli import main

    def run(*arguments):
        capfd.readouterr()
        logger, on_term = logging.getLogger("paravox"), signal.getsignal(signal.SIGTERM)
        with (
            mock.patch.object(sys, "argv", ["paravox", *map(str, arguments)]),
            mock.patch.dict(os.environ),
            mock.patch.object(logger, "handlers", []),
            ExitStack() as undo,
        ):
            undo.callback(logger.setLevel, logger.level)
            undo.callback(signal.signal, signal.SIGTERM, on_term)
            with pytest.raises(SystemExit) as stop:
                main()
        return stop.value.code or 0, *capfd.readouterr()

    return run


@pytest.fixture
def table(voices):
    """The synthetic corpus as a DataFrame with absolute paths, free to change."""
    import pandas as pd

    table = pd.read_csv(voices)
    return table.assign(file=[str(voices.parent / file) for file in table.file])
