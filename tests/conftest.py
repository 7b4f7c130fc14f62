import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and files, which are read in place."""
    root = Path(os.environ.get("PARAVOX_DATA", Path(__file__).parents[2] / "shared"))
    if not (root / "corpora").is_dir():
        pytest.skip(f"needs the real data, which is not in {root}: set PARAVOX_DATA")
    return root.resolve()
