"""Live audio over a WebSocket: raw samples in, rows out."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

import paravox
from paravox.server.queries import StreamQuery, explained
from paravox.server.service import STREAM_S, RefusalError, Service

_DONE, _GOING_AWAY, _REFUSED, _TRY_LATER = 1000, 1001, 1008, 1013


async def listen(service: Service, socket: WebSocket) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            with service.admitted():
                await _Session(service, socket).run()
        except RefusalError as refusal:
            await socket.send_json(refusal.body)
            await socket.close(_TRY_LATER if refusal.status == 503 else _REFUSED)


class _Session:
    def __init__(self, service: Service, socket: WebSocket) -> None:
        self._service, self._socket = service, socket
        self._waiting: asyncio.Timeout | None = None
        try:
            self._query = StreamQuery.model_validate(dict(socket.query_params))
        except ValidationError as error:
            raise RefusalError(422, "invalid_query", explained(error.errors())) from None

    async def run(self) -> None:
        service, task = self._service, cast(asyncio.Task[Any], asyncio.current_task())
        service.streams[task] = self._stop_waiting
        try:
            await self._hear()
            await self._socket.close(_GOING_AWAY if service.stopping else _DONE)
        finally:
            del service.streams[task]

    async def _hear(self) -> None:
        service, query = self._service, self._query
        options = {"device": service.device, **query.options()}
        stream = await service.run(partial(service.model.stream, query.sampling_rate, **options))
        frame = np.dtype(("<i2" if query.format == "int16" else "<f4", (query.channels,)))
        held, frames = b"", 0
        try:
            while (message := await self._receive()) is not None:
                held += message  # A message may end in the middle of a sample.
                block = np.frombuffer(held, frame, len(held) // frame.itemsize)
                held, frames = held[block.nbytes :], frames + len(block)
                if frames > STREAM_S * query.sampling_rate:
                    raise RefusalError(413, "too_long", "A stream may last a day. Start another.")
                await self._send(await service.run(partial(stream.feed, block)))
        except RefusalError:  # What was heard before it still gets its rows.
            await self._send(await service.run(stream.flush) if frames else [])
            raise
        await self._send(await service.run(stream.flush))

    async def _receive(self) -> bytes | None:
        """Return the next samples, or None at the end."""
        idle_s = self._service.limits["max_idle"]
        if self._service.stopping:
            return None
        try:
            async with asyncio.timeout(idle_s) as self._waiting:
                message = await self._socket.receive()
        except TimeoutError:
            if self._service.stopping:
                return None
            raise RefusalError(408, "idle", f"No audio came for {idle_s} s.") from None
        finally:
            self._waiting = None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if message.get("text") not in (None, "end"):
            raise RefusalError(400, "invalid_input", "Send samples as binary, and then 'end'.")
        return message.get("bytes")

    def _stop_waiting(self) -> None:
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    async def _send(self, rows: list["paravox.Prediction"]) -> None:
        if not rows:
            return
        try:
            async with asyncio.timeout(self._service.limits["max_idle"]):
                await self._socket.send_json(self._service.model.records(rows))
        except TimeoutError:  # The client reads nothing.
            raise WebSocketDisconnect from None
