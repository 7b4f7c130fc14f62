"""The service's addresses."""

import asyncio
from functools import partial
from importlib.resources import files
from typing import Annotated, Any

import jinja2
from fastapi import FastAPI, Query, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

import paravox
from paravox.server.live import listen
from paravox.server.queries import FileQuery, StreamQuery, explained
from paravox.server.service import RefusalError, Rows, Service

_UPLOAD_IDLES = 10  # A whole upload may take so many times the idle limit.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The file is not readable audio, or an option does not fit the model."},
    401: {"description": "The token is missing or wrong."},
    403: {"description": "There is no token, and the request names or comes from another site."},
    408: {"description": "The upload stalled."},
    413: {"description": "The file is too large, or lasts too long."},
    415: {"description": "The body is a form, or its format needs the extra 'media'."},
    422: {"description": "A parameter is unknown or out of range."},
    503: {"description": "The service is busy or stopping."},
}


def create_app(service: Service) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from other sites.
    app = FastAPI(title="Paravox", version=paravox.__version__, docs_url=None, redoc_url=None)

    @app.post(
        "/predict",
        response_model=Rows,
        responses=_REFUSALS,
        openapi_extra={"requestBody": _FILE_BODY},
    )
    async def predict(request: Request, query: Annotated[FileQuery, Query()]) -> Response:
        """Send an audio file as the body. The answer lists the rows of `paravox predict`."""
        with service.admitted():
            content = await _upload(request, service.limits)
            rows = await service.run(partial(service.predict, content, query.options()))
        return JSONResponse(rows)

    @app.websocket("/stream")
    async def stream(socket: WebSocket) -> None:
        await listen(service, socket)

    @app.get("/model")
    async def model() -> dict[str, Any]:
        """What the model predicts and was trained on, and the service's limits."""
        return {**service.model.description, "limits": service.limits}

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the service runs."""
        return {"status": "ok"}

    @app.exception_handler(RefusalError)
    async def refused(request: Request, refusal: RefusalError) -> Response:
        return refusal.response()

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return RefusalError(422, "invalid_query", explained(error.errors())).response()

    _add_pages(app, service)
    return app


async def _upload(request: Request, limits: dict[str, int]) -> bytes:
    """Return the body, which is held in memory only."""
    megabytes, idle_s = limits["max_megabytes"], limits["max_idle"]
    too_large = RefusalError(413, "too_large", f"The file is larger than {megabytes} MB.")
    if int(request.headers.get("content-length", 0)) > megabytes * 10**6:
        raise too_large
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise RefusalError(415, "form", "Send the file itself as the body, not a form.")
    content = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_IDLES * idle_s), asyncio.timeout(idle_s) as idle:
            async for chunk in request.stream():
                content += chunk
                if len(content) > megabytes * 10**6:
                    raise too_large
                idle.reschedule(asyncio.get_running_loop().time() + idle_s)
    except (TimeoutError, ClientDisconnect):
        raise RefusalError(408, "idle", "The upload stalled. Send the file again.") from None
    return bytes(content)


def _add_pages(app: FastAPI, service: Service) -> None:
    """Every page is read now and gets an address of its own, so no request leads to a file."""

    def add(path: str, text: str, kind: str) -> None:
        async def send(request: Request) -> Response:
            return Response(text, media_type=_MEDIA_TYPES[kind], headers=_PAGE_HEADERS)

        app.add_route(path, send, ["GET"], include_in_schema=False)

    folder = files(__package__)
    for file in (folder / "page").iterdir():
        path = "/" if file.name == "index.html" else f"/page/{file.name}"
        add(path, file.read_text("utf-8"), file.name.rpartition(".")[2])
    docs = jinja2.Template((folder / "docs.html").read_text("utf-8"), autoescape=True)
    live = StreamQuery.model_fields
    add("/docs", docs.render(api=app.openapi(), live=live, limits=service.limits), "html")
