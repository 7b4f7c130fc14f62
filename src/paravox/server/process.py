"""The service as a process: its socket, its idle connections and its end."""

import asyncio
import logging
import os
import socket
from contextlib import suppress
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

import paravox
from paravox.errors import InputError
from paravox.options import ServeOptions
from paravox.server.access import Gate, is_loopback
from paravox.server.routes import create_app
from paravox.server.service import MESSAGE_BYTES, Service

logger = logging.getLogger(__name__)

_SHORTEST_TOKEN = 16
_GRACE_S = 120  # For the requests in flight, once the service is told to stop.


def run(model: "paravox.Model", options: ServeOptions) -> None:
    host, token = options["host"], _token(options)
    service = Service(model, options)
    config = uvicorn.Config(
        Gate(create_app(service), token),
        http=_Connection,
        ws_max_size=MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=options["max_idle"],
        timeout_graceful_shutdown=_GRACE_S,
        log_level="warning",  # No log of requests, whose addresses may hold the token.
        server_header=False,
        lifespan="off",
    )
    with _listening(host, options["port"]) as listener, service.workers:
        service.warm_up()
        name = f"[{host}]" if ":" in host else host
        logger.warning("Serving on http://%s:%d. Ctrl-C stops.", name, listener.getsockname()[1])
        with suppress(KeyboardInterrupt):  # Uvicorn raises the signal again when it has finished.
            _Server(config, service).run([listener])


def _token(options: ServeOptions) -> str | None:
    token = options["token"] or os.environ.get("PARAVOX_TOKEN")
    if not token and not is_loopback(options["host"]):
        raise InputError(
            f"--host {options['host']} lets other machines in, so it needs a token. "
            f"Put a secret of {_SHORTEST_TOKEN} characters or more in PARAVOX_TOKEN or --token."
        )
    if token and (len(token) < _SHORTEST_TOKEN or not token.isascii()):
        raise InputError(f"A token takes {_SHORTEST_TOKEN} ASCII characters or more.")
    return token


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} of {host} cannot be opened ({error}). Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Let live streams send their last rows first, since Uvicorn cuts WebSockets off."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._service.end_streams(), _GRACE_S)
        await super().shutdown(sockets)


class _Connection(H11Protocol):
    """Also drops a client that never finishes its headers, which Uvicorn would wait for."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.loop.call_later(self.timeout_keep_alive, self._check, None)

    def _check(self, answered_before: object) -> None:
        if self not in self.connections:  # It is closed, or has become a WebSocket.
            return
        if self.cycle is answered_before:
            self.transport.abort()
        else:
            answered = self.cycle if self.cycle.response_complete else None
            self.loop.call_later(self.timeout_keep_alive, self._check, answered)
