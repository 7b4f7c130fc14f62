"""Columns read from file names, by a pattern such as `{speaker}_{label}_{}.wav`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import Formatter

from paravox.errors import InputError
from paravox.tables.cells import is_audio_name
from paravox.text import listing


def columns_from_names(pattern: str, files: Sequence[str]) -> dict[str, list[str]]:
    """Match the end of each path. `{x:2}` takes two characters, `{x:a|b}` one of the choices.

    >>> columns_from_names("{speaker:2}{:3}{label:1}{}.wav", ["wav/03a01Fa.wav"])
    {'speaker': ['03'], 'label': ['F']}
    """
    fields, shortest = _compile(pattern, "?")
    _, longest = _compile(pattern, "")
    names = [re.sub(r"\\(?!udc[89a-f][0-9a-f])", "/", file) for file in files]  # See `spelled`.
    if not is_audio_name(pattern) and not re.search(r"\.\{\w*\}$", pattern):
        names = [name.rpartition(".")[0] or name for name in names]
    readings = [_reading(shortest, name) for name in names]
    if misfits := [file for file, values in zip(files, readings, strict=True) if not values]:
        raise InputError(
            f"{len(misfits)} of {len(files)} file names do not fit the pattern {pattern!r}: "
            f"{listing(misfits)}. Write {{}} for a part that varies and does not matter."
        )
    _check_unambiguous(fields, files, readings, [_reading(longest, name) for name in names])
    return dict(zip(fields, map(list, zip(*readings, strict=True)), strict=True))


def _reading(expression: re.Pattern[str], name: str) -> tuple[str, ...]:
    match = expression.search(name)
    return match.groups() if match else ()


def _compile(pattern: str, laziness: str) -> tuple[list[str], re.Pattern[str]]:
    try:
        parts = list(Formatter().parse(pattern.replace("\\", "/")))
    except ValueError as error:
        raise InputError(f"The pattern {pattern!r} is malformed: {error}.") from None
    fields = [field for _, field, _, _ in parts if field]
    if not fields or len(set(fields)) < len(fields):
        raise InputError(
            f"The pattern {pattern!r} must name one field or more, each once, "
            "as in {speaker}_{label}_{}.wav."
        )
    for (_, _, spec, _), (between, field, next_spec, _) in pairwise(parts):
        if field is not None and not (between or spec or next_spec):
            raise InputError(
                f"In the pattern {pattern!r}, nothing tells where one field ends and the next "
                "begins. Give a width, as in {speaker:2}{label}.wav."
            )
    expression = ""
    for literal, field, spec, _ in parts:
        expression += re.escape(literal)
        if field is not None:
            group = "(" if field else "(?:"
            expression += f"{group}{_field_expression(field, spec or '', laziness)})"
    return fields, re.compile(f"(?:^|/){expression}$", re.IGNORECASE)


def _field_expression(field: str, spec: str, laziness: str) -> str:
    if re.fullmatch(r"[0-9]{1,3}", spec):
        return f"[^/]{{{spec}}}"
    if spec:
        return "|".join(map(re.escape, sorted(spec.split("|"), key=len, reverse=True)))
    return f"[^/]{'+' if field else '*'}{laziness}"


def _check_unambiguous(
    fields: list[str],
    files: Sequence[str],
    shortest: list[tuple[str, ...]],
    longest: list[tuple[str, ...]],
) -> None:
    """Refuse to read the label `belly` in s1_belly_pain_01.wav, beside s1_hungry_01.wav.

    Fields take as little as they can. Where some names can be split in one way only, the others
    must then give values that those gave; except speakers, whom a shorter name can only merge.
    """
    certain = [short for short, long in zip(shortest, longest, strict=True) if short == long]
    for index, field in enumerate(fields):
        known = {values[index].casefold() for values in certain}
        if not known or field.casefold() == "speaker":
            continue
        for file, short, long in zip(files, shortest, longest, strict=True):
            if short[index].casefold() not in known:
                raise InputError(
                    f"{file}: the name fits the pattern in several ways, so its {field} may be "
                    f"{short[index]!r}, {long[index]!r} or something between. List the possible "
                    f"values in the pattern, as in {{{field}:{min(known)}|...}}."
                )
