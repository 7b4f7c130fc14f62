"""Who may use the service: this machine's own pages and programs, or whoever has the token."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from paravox.server.service import RefusalError

# They tell nothing about the model, and a browser must load the page before it can ask for a token.
_OPEN_PATHS = {"/", "/health", "/docs", "/openapi.json"}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Gate:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        refusal = _lacks_token(request, self._token) if self._token else _is_foreign(request)
        if not refusal:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # The handshake ends in 403.
        else:
            await refusal.response()(scope, receive, send)


def _is_foreign(request: HTTPConnection) -> RefusalError | None:
    """Any site can have a browser call loopback, even under a name of its own that leads here."""
    host = request.headers.get("host", "")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        is_local = False
    if is_local and request.headers.get("origin") in (None, f"http://{host}"):
        return None
    return RefusalError(403, "forbidden", "Without a token, only this machine is answered.")


def _lacks_token(request: HTTPConnection, token: str) -> RefusalError | None:
    path = request.scope["path"]
    if path in _OPEN_PATHS or path.startswith("/page/"):
        return None
    given = request.headers.get("authorization", "").partition(" ")[2]
    if request.scope["type"] == "websocket":  # A browser cannot add a header to one.
        given = given or request.query_params.get("token", "")
    if hmac.compare_digest(given.encode(), token.encode()):
        return None
    return RefusalError(401, "unauthorized", "Send the token, as 'Authorization: Bearer TOKEN'.")
