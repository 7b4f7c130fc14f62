"""A model behind HTTP. Like the command line, this package calls only the public API."""

import os
from typing import Unpack

import paravox
from paravox.errors import require
from paravox.options import ServeOptions, keywords, pick


@keywords
def serve(model: "paravox.Model | str | os.PathLike[str]", **options: Unpack[ServeOptions]) -> None:
    """Answer over HTTP with a model, until Ctrl-C or SIGTERM.

    The service has a page at `/`, and describes its interface at `/docs`.

    Args:
        model: A model, or the path of a saved one.
    """
    for module in ("fastapi", "uvicorn", "websockets"):
        require(module, "The service")
    from paravox.server.process import run

    loaded = model if isinstance(model, paravox.Model) else paravox.load_model(model)
    run(loaded, pick(ServeOptions, options))
