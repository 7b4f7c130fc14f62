import pytest

from tests.server.serving import TOKEN, serving


@pytest.fixture(scope="session")
def service():
    with serving() as running:
        yield running


@pytest.fixture(scope="session")
def strict():
    """With a token, and limits that are easy to reach."""
    limits = ["--max-megabytes", 1, "--max-seconds", 10, "--max-clients", 2, "--max-idle", 1]
    with serving("--token", TOKEN, *limits) as running:
        yield running
