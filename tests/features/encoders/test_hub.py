"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from paravox.errors import InputError
from paravox.features.encoders import hub
from tests.features.encoders.planted import write_whisper

COMMIT = "9876543210" * 4


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body = self.answer()
        if self.path.endswith(".safetensors") and self.server.drops:
            body = body[: self.server.drops.pop()]
        self.wfile.write(body)

    def answer(self):
        self.server.requests.append((self.command, self.path, self.headers["Range"]))
        file = self.server.folder / self.path.rpartition("/")[2]
        content = file.read_bytes() if file.exists() else b""
        first = int((self.headers["Range"] or "bytes=0-")[6:-1])
        self.send_response((206 if first else 200) if file.exists() else 404)
        if not file.exists():
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content) - first)
        self.end_headers()
        return content[first:]

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """`drops` holds the numbers of bytes after which the next downloads of weights break off."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.folder = write_whisper(tmp_path / "served", width=128)
        (server.folder / "preprocessor_config.json").write_text("{}")
        server.requests, server.drops = [], []
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "DOWNLOAD_CHUNK_SIZE": 100_000,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub.download.cache_clear()
        yield server
        server.shutdown()


def test_a_download_says_its_size_shows_progress_and_survives_a_drop(server, caplog, monkeypatch):
    weights, steps = (server.folder / "model.safetensors").read_bytes(), []

    @contextmanager
    def display(title, total):
        yield lambda amount: steps.append(amount / total)

    monkeypatch.setattr(hub, "on_stderr", display)
    server.drops = [500_000, 1_000_000]

    folder = hub.download("someone/tiny", "main")

    assert (folder / "model.safetensors").read_bytes() == weights
    assert f"someone/tiny ({len(weights) / 1e6:.0f} MB)" in caplog.text
    assert server.requests[-1][2] == "bytes=1500000-"
    assert len(steps) > 10
    assert sum(steps) == pytest.approx(1)


def test_a_download_that_keeps_dropping_is_a_message_and_can_be_tried_again(server):
    server.drops = [0] * 100
    with pytest.raises(InputError, match=r"could not be downloaded.*Try again"):
        hub.download("someone/tiny", COMMIT)

    server.drops.clear()
    assert (hub.download("someone/tiny", COMMIT) / "model.safetensors").exists()


def test_shards_are_fetched_and_then_no_network_is_needed(server, noise, encode, caplog):
    expected, whole = encode(server.folder, noise), server.folder / "model.safetensors"
    weights = load_file(whole)
    shards = {name: f"model-{place % 2}.safetensors" for place, name in enumerate(weights)}
    for shard in set(shards.values()):
        save_file({k: v for k, v in weights.items() if shards[k] == shard}, server.folder / shard)
    (server.folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    whole.unlink()
    (server.folder / "preprocessor_config.json").rename(server.folder / "processor_config.json")

    assert np.array_equal(encode("someone/sharded", noise), expected)

    hub.download.cache_clear()
    server.requests.clear()
    caplog.clear()
    hub.download("someone/sharded", COMMIT)
    assert not server.requests
    assert not caplog.text


def test_a_model_without_safetensors_is_refused(server):
    (server.folder / "model.safetensors").rename(server.folder / "pytorch_model.bin")

    with pytest.raises(InputError, match="can run code"):
        hub.download("someone/pickled", "main")
