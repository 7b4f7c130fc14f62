"""The errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Self

from paravox.text import listing

EXTRAS = {"torch": "deep", "transformers": "deep", "av": "media", "distributed": "cluster"}
EXTRAS |= dict.fromkeys(["fastapi", "uvicorn", "websockets"], "serve")


class InputError(Exception):
    """The input is at fault. The message says where, what was found and what to do."""

    code = "invalid_input"  # For programs, which should not have to read the message.
    subject: str | None = None

    def about(self, subject: str) -> Self:
        """Make the message start with the name of what is at fault, unless it has one."""
        self.subject = self.subject or subject
        return self

    def __str__(self) -> str:
        return f"{self.subject}: {super().__str__()}" if self.subject else super().__str__()


class UnreadableAudioError(InputError):
    """A recording is missing, damaged or in a format that cannot be read."""

    code = "unreadable"


class TooLongError(InputError):
    """A recording lasts longer than a stated limit."""

    code = "too_long"


class TooShortError(InputError):
    """A clip is shorter than one frame of its features."""

    code = "too_short"


class SilentAudioError(InputError):
    """A clip holds only digital silence."""

    code = "silent"


class NoSpeechError(InputError):
    """A recording has no utterance. That is a finding, so its row has a warning and no error."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


class MissingExtraError(InputError):
    """An optional package is not installed. The message gives the command that installs it."""

    code = "missing_extra"


def unknown(kind: str, name: str, known: Iterable[str], *, where: str = "") -> InputError:
    """Return the error for a name that is not among `known`, offering the nearest one."""
    by_case = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_case, n=1, cutoff=0.5)
    guess = f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""
    place = f"{where}: there" if where else "There"
    return InputError(
        f"{place} is no {kind} {name!r}.{guess} Known: {listing(by_case.values(), most=40)}."
    )


def installed(module: str) -> bool:
    return find_spec(module) is not None


def require(module: str, purpose: str) -> None:
    """Name the install command if an extra's module is missing. Imports nothing."""
    if not installed(module):
        raise MissingExtraError(
            f"{purpose} needs {module}, which is not installed. In Paravox's source folder, "
            f'run: pip install ".[{EXTRAS[module]}]"'
        )
