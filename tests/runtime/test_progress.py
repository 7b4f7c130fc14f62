import sys

import pytest

from paravox.runtime import progress


@pytest.fixture
def work(monkeypatch):
    """Do ten steps of so many seconds each, on a clock of our own."""

    def run(step_s):
        now = 0.0
        monkeypatch.setattr(progress.time, "monotonic", lambda: now)
        with progress.on_stderr("Features [1]", 10) as advance:
            for _ in range(10):
                now += step_s
                advance(1)

    return run


def test_a_log_gets_a_line_a_minute_with_the_time_left(work, capsys):
    work(step_s=20)

    assert capsys.readouterr().err.splitlines() == [
        "Features [1]: 20%, about 3 min left",
        "Features [1]: 50%, about 2 min left",
        "Features [1]: 80%, about 40 s left",
    ]


@pytest.mark.parametrize(("step_s", "shown"), [(0.05, False), (5, True)])
def test_a_terminal_gets_a_bar_unless_the_work_is_quick(work, capsys, monkeypatch, step_s, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    work(step_s)
    output, messages = capsys.readouterr()

    assert output == ""
    assert ("Features [1]" in messages, "about 5 s left" in messages) == (shown, shown)
