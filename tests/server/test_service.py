import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import paravox
from tests.server.serving import CALL, MODEL, TOKEN, encoded, serving
from tests.test_docs import ROOT, blocks

WAV = encoded(CALL)
PCM = WAV[44:]
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def model():
    return paravox.load_model(MODEL)


def ask(running, path, body=None, headers=BEARER):
    connection = HTTPConnection(running.address, timeout=30)
    connection.request("GET" if body is None else "POST", path, body, headers)
    return answer(connection)


def answer(connection):
    with connection.getresponse() as response:
        status, text = response.status, response.read()
    connection.close()
    return status, json.loads(text)


def begin_upload(running, length):
    connection = HTTPConnection(running.address, timeout=30)
    connection.request("POST", "/predict", None, BEARER | {"Content-Length": length})
    return connection


def listen(running, origin=None, **query):
    query = urlencode({"sampling_rate": 16000, "token": TOKEN} | query)
    return connect(f"ws://{running.address}/stream?{query}", origin=origin, proxy=None)


def heard(live):
    """Return the messages up to the end, and the code that the service closed with."""
    messages = []
    try:
        while True:
            messages.append(json.loads(live.recv(30)))
    except ConnectionClosed as closed:
        return messages, closed.rcvd.code


def assert_rows(rows, expected):
    found = pd.DataFrame(rows).assign(file=expected.file)
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"split": True}, {"window": 2, "hop": 1, "threshold": 0.6, "priors": "calm=0.1"}],
)
def test_answers_equal_those_of_predict(service, model, options):
    status, rows = ask(service, f"/predict?{urlencode(options)}", WAV)

    assert status == 200
    assert_rows(rows, model.predict(WAV, **options))


def test_each_channel_gets_its_rows(service):
    stereo = encoded(np.column_stack([CALL, np.zeros_like(CALL)]))
    _, rows = ask(service, "/predict?split=true&channel=each", stereo)

    assert [(row["channel"], row["prediction"] is None) for row in rows] == [
        ("0", False),
        ("0", False),
        ("1", True),
    ]


def test_clients_at_once_get_their_own_answers(service, model):
    files = [encoded(CALL[16000 : 24000 + 1000 * n]) for n in range(8)] + [b"no audio"]
    with ThreadPoolExecutor(len(files)) as clients:
        *good, bad = clients.map(lambda file: ask(service, "/predict", file), files)

    assert_rows([rows[0] for _, rows in good], model.predict(files[:-1]))
    assert bad[0] == 400


@pytest.mark.parametrize("format", ["int16", "float32"])
def test_live_rows_equal_those_of_the_file(service, model, format):
    samples = PCM if format == "int16" else CALL.tobytes()
    with listen(service, format=format) as live:
        for first in range(0, len(samples), 9001):  # Messages end in the middle of samples.
            live.send(samples[first : first + 9001])
        early = json.loads(live.recv(30))
        live.send("end")
        messages, code = heard(live)

    assert code == 1000
    assert_rows(
        [row for rows in [early, *messages] for row in rows], model.predict(WAV, split=True)
    )


def test_the_guides_examples_run_in_order(service, tmp_path, monkeypatch):
    (tmp_path / "call.wav").write_bytes(encoded(np.column_stack([CALL, CALL])))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    names = {}
    for language, block in blocks(ROOT / "docs/guides/serve.md"):
        if language == "python":
            assert block.count("://") == block.count("://127.0.0.1:8000/")
            exec(block.replace("127.0.0.1:8000", service.address), names)

    assert len(names["heard"]) == 2


def test_it_describes_itself_without_a_path(service, model):
    described, api = ask(service, "/model")[1], ask(service, "/openapi.json")[1]

    assert ask(service, "/health") == (200, {"status": "ok"})
    assert (described["label"], described["classes"]) == ("style", list(model.classes))
    assert described["limits"]["max_megabytes"] == 50
    assert os.sep not in json.dumps(described)
    assert set(api["paths"]) == {"/predict", "/model", "/health"}


@pytest.mark.parametrize(
    ("query", "body", "status", "words"),
    [
        ("", b"", 400, "empty"),
        ("", b"no audio" * 99, 400, "not audio"),
        ("", WAV[:50000], 400, "cut off"),
        ("priors=glum=0.5", WAV, 400, "no class 'glum'"),
        ("channel=3", WAV, 400, "no channel 3"),
        ("split=true&window=2", WAV, 400, "Keep one"),
        ("window=60&hop=0.1", WAV, 422, "hops at most"),
        ("window=nan", WAV, 422, "window"),
        ("cache=folder", WAV, 422, "cache"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why(service, query, body, status, words):
    found, refusal = ask(service, f"/predict?{query}", body)

    assert found == status
    assert words in refusal["error"]


@pytest.mark.parametrize(
    "text", ["{}", "ffconcat version 1.0\nfile '{}'\n", "#EXTM3U\n#EXTINF:7,\n{}\n#EXT-X-ENDLIST\n"]
)
def test_an_upload_that_names_a_file_does_not_open_it(service, tmp_path, text):
    (other := tmp_path / "other.wav").write_bytes(WAV)
    status, refusal = ask(service, "/predict", text.format(other).encode())

    assert (status, refusal["code"]) == (400, "unreadable")
    assert str(tmp_path) not in refusal["error"]


@pytest.mark.parametrize(
    ("query", "message", "code"),
    [
        ({"sampling_rate": 5}, None, "invalid_query"),
        ({"format": "float32"}, np.float32([np.nan]).tobytes(), "invalid_input"),
        ({}, "hello", "invalid_input"),
    ],
)
def test_a_bad_stream_is_told_why(service, query, message, code):
    with listen(service, **query) as live:
        if message:
            live.send(message)
        messages, closed = heard(live)

    assert (messages[-1]["code"], closed) == (code, 1008)


def test_other_sites_pages_are_refused(service):
    for headers in {"Host": "site.invalid"}, {"Origin": "http://site.invalid"}, {"Origin": "null"}:
        assert ask(service, "/predict", WAV, headers)[0] == 403
    with pytest.raises(InvalidStatus, match="403"), listen(service, origin="http://site.invalid"):
        pass
    assert ask(service, "/predict", WAV, {"Origin": service.url})[0] == 200


def test_with_a_token_only_its_holders_are_answered(strict):
    for headers in {}, {"Authorization": "Bearer another"}, {"Authorization": "Bearer é"}:
        assert ask(strict, "/model", None, headers)[0] == 401
        assert ask(strict, "/predict", WAV, headers)[0] == 401
    with pytest.raises(InvalidStatus), listen(strict, token="another"):
        pass
    assert ask(strict, "/health", None, {})[0] == 200
    assert ask(strict, "/predict", WAV, BEARER | {"Host": "behind.a.proxy.invalid"})[0] == 200


def test_beyond_loopback_it_does_not_start_without_a_token(command, monkeypatch):
    monkeypatch.delenv("PARAVOX_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It would listen."))
    status, _, messages = command("serve", MODEL, "--host", "0.0.0.0")

    assert status == 2
    assert "needs a token" in messages


def test_a_port_that_is_taken_is_named(service, command):
    status, _, messages = command("serve", MODEL, "--port", service.address.partition(":")[2])

    assert status == 2
    assert "another --port" in messages


def test_a_large_file_is_refused_before_it_is_sent_or_as_it_grows(strict):
    assert answer(begin_upload(strict, 10**6 + 1))[1]["code"] == "too_large"
    assert ask(strict, "/predict", iter([WAV] * 5))[1]["code"] == "too_large"


@pytest.mark.parametrize(
    ("seconds", "rate", "channels"), [(11, 8000, 1), (3, 192_000, 2), (1, 8000, 9)]
)
def test_a_small_file_that_decodes_to_too_much_is_refused(strict, seconds, rate, channels):
    file = encoded(np.zeros((seconds * rate, channels)), rate, "FLAC" if channels < 9 else "WAV")

    for query in ("", "?split=true&channel=each"):
        status, refusal = ask(strict, f"/predict{query}", file)
        assert (status, refusal["code"]) == (413, "too_long")


def test_idle_clients_fill_it_only_until_they_are_dropped(strict):
    host, port = strict.address.split(":")
    with socket.create_connection((host, port), 30) as mute, listen(strict) as live:
        mute.sendall(b"POST /predict HT")
        stalled = begin_upload(strict, 1000)
        assert ask(strict, "/health")[0] == 200

        assert ask(strict, "/predict", b"")[1]["code"] == "busy"
        assert answer(stalled)[0] == 408
        assert heard(live) == ([{"code": "idle", "error": "No audio came for 1 s."}], 1008)
        assert mute.recv(1) == b""
    assert ask(strict, "/predict", WAV)[0] == 200


def test_sigterm_finishes_what_is_in_flight_and_nothing_is_kept(model, tmp_path):
    places = {"TMPDIR": str(tmp_path), "PARAVOX_CACHE": str(tmp_path)}
    with serving(env=os.environ | places, cwd=tmp_path) as running, listen(running) as live:
        upload = begin_upload(running, len(WAV))
        upload.send(WAV[:1000])
        live.send(PCM[: 2 * 100_000])  # It ends in the second utterance.
        assert len(json.loads(live.recv(30))) == 1

        running.process.terminate()
        messages, code = heard(live)
        time.sleep(0.3)
        upload.send(WAV[1000:])

        assert (messages[0][0]["end"], code) == (6.25, 1001)
        assert_rows(answer(upload)[1], model.predict(WAV))
        assert running.process.wait(30) == 0
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
