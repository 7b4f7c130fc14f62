import pytest

from tests.chromium import launched


@pytest.fixture(scope="module")
def browser():
    with launched("--autoplay-policy=no-user-gesture-required") as browser:
        yield browser
