"""The references are generated from the code, so all that is public must be described there."""

import inspect
import re
from functools import cached_property

import pytest
import typer.main

import paravox
from paravox.cli import COMMANDS, make_app

# Functions make these, and users never call them.
RETURNED = {"Comparison", "Corpus", "Description", "EventResult", "Folds", "Model", "Result"}
RETURNED |= {"Stream", "WarningCode"}


def public():
    for name in sorted(set(paravox.__all__) - {"__version__"}):
        yield name, (thing := getattr(paravox, name))
        for own, member in vars(thing).items() if inspect.isclass(thing) else ():
            is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
            if is_code and not own.startswith("_") and own not in {"set_output", "about"}:
                yield f"{name}.{own}", member


def undescribed(thing):
    text = inspect.getdoc(thing) or ""
    described = re.findall(r"^    (\w+): \S", text, re.MULTILINE)
    return [
        name for name in inspect.signature(thing).parameters if name not in ("self", *described)
    ]


@pytest.mark.parametrize(("name", "thing"), [pytest.param(*one, id=one[0]) for one in public()])
def test_a_public_name_and_each_of_its_parameters_is_described(name, thing):
    assert thing.__doc__
    if callable(thing) and name not in RETURNED and "Error" not in name:
        assert not undescribed(thing)


def test_a_parameter_without_a_description_is_found():
    def function(said, unsaid):
        """Do it, and leave something unsaid.

        Args:
            said: What is said.
        """

    assert undescribed(function) == ["unsaid"]


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_a_command_and_each_of_its_options_is_described(name):
    command = typer.main.get_command(make_app([name])).commands[name]
    assert command.help
    assert not [one.name for one in command.params if not one.help]
