"""The catalogue of systems and presets as text."""

from typing import NamedTuple

from paravox.errors import EXTRAS
from paravox.systems.catalog import PRESETS, SYSTEMS
from paravox.systems.robustness import Robustness
from paravox.systems.settings import settings_of
from paravox.systems.system import System


class SystemInfo(NamedTuple):
    name: str
    kind: str  # "preset" or "system".
    description: str
    source: str
    needs: str
    settings: str


def list_systems() -> list[SystemInfo]:
    """Return every preset and system, with its source, its settings and the extras it needs."""
    rows = []
    for name, preset in PRESETS.items():
        members = preset.recipe.systems
        text = f"{preset.description}: {', '.join(system.name for system in members)}"
        rows.append(SystemInfo(name, "preset", text, preset.source, _needs(*members), ""))
    return rows + [
        SystemInfo(one.name, "system", one.description, one.source, _needs(one), _settings(one))
        for one in SYSTEMS.values()
    ]


def _needs(*members: System) -> str:
    extras = sorted({EXTRAS[module] for system in members for module in system.needs})
    return " ".join(f"paravox[{extra}]" for extra in extras)


def _settings(system: System) -> str:
    # Every system has the settings of `Robustness`. They are listed where they are on.
    shown = system.settings if system.robustness != Robustness() else settings_of(system.learner)
    return " ".join(
        f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in shown.items()
    )
