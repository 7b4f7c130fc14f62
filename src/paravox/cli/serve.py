"""`paravox serve`"""

import paravox
from paravox.cli.parameters import ModelPath
from paravox.options import ServeOptions


def serve(model: ModelPath, options: ServeOptions) -> None:
    """Put a model behind HTTP, with a page for files and the microphone."""
    paravox.serve(model, **options)
