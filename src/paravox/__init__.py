"""Features, trained systems and a speaker-independent score from labelled recordings."""

from importlib import import_module
from typing import TYPE_CHECKING

from paravox.errors import InputError
from paravox.version import __version__

if TYPE_CHECKING:
    from paravox.api.evaluation import check, evaluate, fuse
    from paravox.api.extraction import extract, extract_to
    from paravox.api.model import Model, load_model
    from paravox.api.result import Result
    from paravox.api.training import train
    from paravox.api.transformer import FeatureExtractor
    from paravox.corpus import Corpus, load_corpus

# Each is imported on first use, so that nobody waits for libraries that they do not need.
_MODULES = {
    "Corpus": "corpus",
    "FeatureExtractor": "api.transformer",
    "Model": "api.model",
    "Result": "api.result",
    "check": "api.evaluation",
    "evaluate": "api.evaluation",
    "extract": "api.extraction",
    "extract_to": "api.extraction",
    "fuse": "api.evaluation",
    "load_corpus": "corpus",
    "load_model": "api.model",
    "train": "api.training",
}

__all__ = [
    "Corpus",
    "FeatureExtractor",
    "InputError",
    "Model",
    "Result",
    "__version__",
    "check",
    "evaluate",
    "extract",
    "extract_to",
    "fuse",
    "load_corpus",
    "load_model",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'paravox' has no attribute {name!r}")
        globals()[name] = found = getattr(import_module(f"paravox.{_MODULES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return __all__
