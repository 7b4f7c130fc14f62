"""A model shared among clients, within limits."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
from starlette.responses import JSONResponse

import paravox
from paravox.errors import InputError
from paravox.options import ServeOptions

T = TypeVar("T")
Rows = list[dict[str, Any]]

MESSAGE_BYTES = 1 << 20  # Of live audio.
STREAM_S = 24 * 3600
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_STATUS_OF_CODE = {"too_long": 413, "missing_extra": 415}


class RefusalError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.body = status, {"code": code, "error": message}

    @classmethod
    def of(cls, error: InputError) -> "RefusalError":
        message = str(error).removeprefix(f"{error.subject}: ")
        return cls(_STATUS_OF_CODE.get(error.code, 400), error.code, message)

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, _HEADERS.get(self.status))


class Service:
    """Its counts are touched by the event loop alone. The model runs on `workers`."""

    def __init__(self, model: "paravox.Model", options: ServeOptions) -> None:
        self.model, self.device = model, options["device"]
        self.limits = {
            name: cast(int, value) for name, value in options.items() if name.startswith("max_")
        }
        if min(self.limits.values()) < 1:
            raise InputError(f"The limits must be 1 or more, but they are {self.limits}.")
        # A few more than the cores, so that two long files do not hold up every short one.
        self.workers = ThreadPoolExecutor((os.cpu_count() or 1) + 2)
        self.stopping = False
        self.streams: dict[asyncio.Task[Any], Callable[[], object]] = {}  # And how to end each.
        self._clients = 0

    def warm_up(self) -> None:
        """Load, download and compile now, so that no request starts any of it."""
        noise = np.random.default_rng(0).normal(0, 0.1, 48000)
        self.model.predict(noise, 16000, device=self.device)
        self.model.stream(16000, device=self.device).feed(noise)

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self.stopping or self._clients >= self.limits["max_clients"]:
            state = "stopping" if self.stopping else "busy"
            raise RefusalError(503, state, f"The service is {state}. Try again in a moment.")
        self._clients += 1
        try:
            yield
        finally:
            self._clients -= 1

    async def run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self.workers, work)
        except InputError as error:
            raise RefusalError.of(error) from None

    def predict(self, content: bytes, options: dict[str, Any]) -> Rows:
        """Only bytes ever reach the model, so no request can name a file."""
        options = options | {"max_seconds": self.limits["max_seconds"], "device": self.device}
        rows = []
        for row in self.model.iter_predict(content, quiet=True, jobs=1, **options):
            rows.append(row)
            if row.error and paravox.WarningCode.UNREADABLE in row.warnings:
                raise row.error
        return self.model.records(rows)

    async def end_streams(self) -> None:
        self.stopping = True
        for end in self.streams.values():
            end()
        if self.streams:
            await asyncio.wait(self.streams)
