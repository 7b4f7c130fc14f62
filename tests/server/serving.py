"""The real service, as a process of its own on a free port of loopback."""

import io
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import soundfile

from tests.inference.freeze import MODELS
from tests.sounds import conversation

MODEL = MODELS / "format-1-svms.paravox"
TOKEN = "a-token-for-the-tests"
CALL = conversation([(1, 2.3), (5, 6.3)], 7)


class Running(NamedTuple):
    address: str  # Host and port.
    process: subprocess.Popen

    @property
    def url(self):
        return f"http://{self.address}"


@contextmanager
def serving(*options, model=MODEL, **how):
    command = [sys.executable, "-m", "paravox", "serve", *map(str, [model, "--port", 0, *options])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **how) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving on"))
            yield Running(line.split()[2].removeprefix("http://").rstrip("."), process)
        finally:
            process.terminate()
            messages = process.communicate(timeout=60)[1]
    assert "Traceback" not in messages, messages


def encoded(signal, rate=16000, format="WAV"):
    soundfile.write(content := io.BytesIO(), signal, rate, format=format)
    return content.getvalue()
