import json

import pytest

from paravox import demo


def test_the_demo_trains_the_networks_of_su2018(tmp_path, command):
    pytest.importorskip("torch")
    status, output, messages = command("demo", "-o", tmp_path, "--epochs", 1)
    results = json.loads((tmp_path / "results.json").read_text())

    assert status == 0, messages
    assert "blstm-modattn" in output
    assert results["command"].startswith("paravox demo ")
    assert f"Report: {tmp_path / 'report.html'}" in messages


def test_without_pytorch_the_demo_runs_the_default_and_says_so(tmp_path, command, monkeypatch):
    monkeypatch.setattr(demo, "installed", lambda module: False)
    status, output, messages = command("demo", "-o", tmp_path)

    assert (status, "runs 'standard'" in messages, "fusion" in output) == (0, True, True)
    assert "The voices are synthetic" in messages
    assert "Synthetic voices, not people" in (tmp_path / "report.html").read_text("utf-8")
