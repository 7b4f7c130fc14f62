"""Features, trained systems and a speaker-independent score from labelled recordings."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that nobody waits
# for libraries that they do not need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
