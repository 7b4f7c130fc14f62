import pytest

import paravox
from tests.events.scenes import write_corpus


@pytest.fixture(scope="session")
def events_table(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("events"))


@pytest.fixture(scope="session")
def model_path(events_table):
    corpus, path = paravox.load_corpus(events_table), events_table.with_name("events.paravox")
    paravox.train(corpus, task="events", output=path)
    return path


@pytest.fixture(scope="session")
def model(model_path):
    return paravox.load_model(model_path)
