"""`paravox serve`: what it adds to a clip's time, and how it holds under many clients.

    python -m benchmarks.service [overhead] [load] [--clients N] [--seconds S] [--model FILE]

The service is started here, on loopback. By default the model is `standard`, trained on EmoDB.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import soundfile

import paravox
from benchmarks.common import EMODB, row, table
from tests.server.serving import encoded, serving

CLIP_S = 3


def post(connection, clip):
    connection.request("POST", "/predict", clip)
    with connection.getresponse() as response:
        return response.status, response.read()


def used(process):
    """Return a process's CPU seconds and its resident megabytes, on Linux."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / 100, int(fields[23]) * 4096 / 1e6


def overhead(service, model, clip, options):
    connection, times, rounds = HTTPConnection(service.address), [], 300
    model.predict(clip)
    served, own = used(service.process)[0], 0.0
    for _ in range(rounds):
        began, cpu = time.perf_counter(), time.process_time()
        model.predict(clip)
        middle, own = time.perf_counter(), own + time.process_time() - cpu
        assert post(connection, clip)[0] == 200
        times.append((middle - began, time.perf_counter() - middle))
    cpus = own, used(service.process)[0] - served
    table(f"A {CLIP_S} s clip", "Wall, median (ms)", "CPU, mean (ms)")
    for name, wall, cpu in zip(
        ("`predict`", "The service"), np.median(times, 0), cpus, strict=True
    ):
        row(name, f"{1000 * wall:.1f}", f"{1000 * cpu / rounds:.1f}")


def load(service, model, clip, options):
    expected, end = model.predict(clip).prediction[0], time.perf_counter() + options.seconds

    def client(_):
        connection, latencies, errors = HTTPConnection(service.address, timeout=60), [], 0
        while (began := time.perf_counter()) < end:
            status, answer = post(connection, clip)
            errors += status != 200 or json.loads(answer)[0]["prediction"] != expected
            latencies.append(time.perf_counter() - began)
        return latencies, errors

    with ThreadPoolExecutor(options.clients) as clients:
        running, megabytes = clients.map(client, range(options.clients)), []
        for _ in range(5):
            time.sleep(options.seconds / 5)
            megabytes.append(f"{used(service.process)[1]:.0f}")
        latencies, errors = zip(*running, strict=True)
    latencies = np.concatenate(latencies)
    table("Clients", "Seconds", "Errors", "Clips a second", "50, 95, 99 % (ms)", "MB at each fifth")
    percentiles = ", ".join(f"{1000 * s:.0f}" for s in np.percentile(latencies, [50, 95, 99]))
    rate = f"{len(latencies) / options.seconds:.0f}"
    row(options.clients, options.seconds, sum(errors), rate, percentiles, ", ".join(megabytes))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, load)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--model")
    options = parser.parse_args()
    corpus = paravox.load_corpus(EMODB, "emotion")
    speech = np.concatenate([soundfile.read(clip.path)[0] for clip in corpus.clips[:3]])
    with tempfile.TemporaryDirectory() as folder:
        path = options.model or paravox.train(corpus).save(Path(folder) / "model.paravox")
        model, clip = paravox.load_model(path), encoded(speech[: CLIP_S * 16000])
        with serving(model=path) as service:
            for part in options.parts:
                parts[part](service, model, clip, options)
