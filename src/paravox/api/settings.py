"""The keywords that say how work runs, shared by every public function."""

import re
from pathlib import Path
from typing import Unpack

from paravox.errors import InputError, require
from paravox.options import RunOptions as RunOptions
from paravox.runtime import Cache, Runtime, cache_root
from paravox.runtime.progress import no_display, on_stderr


def runtime(**options: Unpack[RunOptions]) -> Runtime:
    if strange := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(strange)!r}")
    jobs, scheduler = options.get("jobs"), options.get("scheduler")
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    if scheduler:
        require("distributed", "--scheduler")
    cache = options.get("cache", True)
    if not isinstance(cache, bool) and cache and Path(cache).is_file():
        raise InputError(f"--cache names {cache}, which is a file. Name a folder.")
    return Runtime(
        jobs=jobs,
        scheduler=scheduler,
        cache=Cache(cache_root() if cache is True else Path(cache)) if cache else None,
        device=_checked_device(options.get("device", "cpu"), remote=bool(scheduler)),
        display=no_display if options.get("quiet") else on_stderr,
    )


def _checked_device(device: str, *, remote: bool) -> str:
    if device == "cpu":
        return device
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
        raise InputError(f"--device is {device!r}. Give cpu, cuda or cuda:N.")
    require("torch", "--device cuda")
    import torch

    if not remote and int(match[1] or 0) >= (found := torch.cuda.device_count()):
        raise InputError(
            f"--device is {device}, but PyTorch {torch.__version__} sees {found} CUDA devices. "
            "Leave --device out to use the CPU."
        )
    return device
