"""Where values do not mean what their names say. openSMILE's stay so, and `extract` warns."""

import logging
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from paravox.audio.cutting import Cutting
from paravox.text import count, listing

logger = logging.getLogger(__name__)


class Caution(StrEnum):
    NO_VOICE = "No frame is voiced, so pitch, jitter and shimmer are 0 and not measurements"
    HIGH_PITCH = (
        "The pitch is probably above the set's range (620 Hz for compare, 1,000 Hz for egemaps and "
        "gemaps), and then reads an octave or more too low"
    )
    NO_SPEECH = "No speech was found, so the row is empty"
    CLIPPED = "Samples beyond full scale (±1) were clipped"


class CautionLog:
    """Gathers the cautions of rows as they come, to name each one's recordings at the end."""

    def __init__(self, cutting: Cutting | None = None) -> None:
        self._cutting = cutting
        self._parts: dict[str, int] = {}
        self._found: dict[str, Counter[str]] = {}

    def add(self, name: str, cautions: Iterable[str]) -> None:
        self._parts[name] = self._parts.get(name, 0) + 1
        for caution in sorted(cautions):
            self._found.setdefault(caution, Counter())[name] += 1

    def warn(self) -> None:
        for caution, counts in self._found.items():
            names = []
            for name, parts in counts.items():
                if self._cutting and caution not in (Caution.CLIPPED, Caution.NO_SPEECH):
                    total = count(self._parts[name], self._cutting.noun)
                    names.append(f"{name} ({parts:,} of {total})")
                # Streamed frames come in parts, of which some may be pauses.
                elif caution != Caution.NO_VOICE or parts == self._parts[name]:
                    names.append(name)
            if names:
                # What a set says itself can be seen in its values, so a few names will do.
                most = len(names) if isinstance(caution, Caution) else 5
                logger.warning("%s: %s.", caution, listing(names, most=most))
