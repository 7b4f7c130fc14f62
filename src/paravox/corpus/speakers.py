"""Who speaks: the column that says so, and the names that may be one person's."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from paravox.corpus.roles import merge_spellings
from paravox.errors import InputError
from paravox.tables.cells import NO_NUMBER
from paravox.tables.table import Table, column_key
from paravox.text import listing

_NOT_GIVEN = NO_NUMBER | {
    *("none", "nil", "unknown", "unk", "unknownspeaker", "speakerunknown", "notknown"),
    *("unidentified", "unspecified", "undefined", "missing", "notgiven", "notavailable"),
    *("anonymous", "anon", "tbd"),
}
_ID = "(?:id|ids|idx|name|no|nr|num|number|code|label)"
_PERSON = "subject|subj|client|patient|person|actor|user|child|infant|baby|singer|reader|informant"
_PLAIN = re.compile(f"(?:speaker|spkr?|talker|participant){_ID}?|(?:{_PERSON}){_ID}")
_VAGUE = re.compile(
    f".*(?:speakers?|spkr?|talker|participant|{_PERSON}|voice|caller|volunteer|proband|sprecher|"
    f"locuteur|hablante|interviewee|respondent|performer|student|learner|author|individual){_ID}?|[psu]id|sub|who"
)
_SPEAKING = re.compile("speak|spk|talk")
_NO_PERSON = re.compile("^(?:n|num|numberof|is|has|same|native)(?:speaker|patient|child|actor)")


@lru_cache(maxsize=1 << 16)
def speaker_key(name: str) -> str:
    """Return what the names share that differ only in case, accents, punctuation or leading zeros.

    >>> {speaker_key(name) for name in ("P01", "p-1", "P_001.")}
    {'p1'}
    """
    return "".join(word.lstrip("0") or "0" for word in _words(name)) or name


def speaker_keys(name: str) -> set[str]:
    """Return both keys of a name such as 1-01, which may be `1-1` or `101` written another way."""
    return {speaker_key(name), speaker_key("".join(_words(name)) or name)}


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name).casefold()
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return re.findall(r"\d+|[^\d ]+", re.sub("[\u0300-\u036f]", "", "".join(kept)))


def speaker_columns(
    table: Table, clips: Sequence[Hashable], label: Sequence[str]
) -> tuple[str | None, list[str]]:
    """Return the column of speakers if that is plain, and else those that it could be.

    `clips` tells the rows that mean the same audio: whoever differs among those is a rater.
    """
    if column := table.find("speaker"):
        return column, []
    names = [
        name
        for name, cells in table.columns.items()
        if (_VAGUE.fullmatch(key := column_key(name).strip("()")) and not _NO_PERSON.match(key))
        and name not in label
        and not all(map(is_not_given, set(cells)))
        and (_SPEAKING.search(key) or not _are_raters(cells, clips))
    ]
    plain = sorted(name for name in names if _PLAIN.fullmatch(column_key(name)))
    pairings = len(set(zip(*(table.columns[name] for name in plain), strict=True)))
    if plain and all(len(set(table.columns[name])) == pairings for name in plain):
        return plain[0], []
    return None, plain or sorted(names)


def _are_raters(cells: list[str], clips: Sequence[Hashable]) -> bool:
    return len(set(zip(clips, cells, strict=True))) >= 1.5 * len(set(clips))


def speakers_in(table: Table, column: str) -> list[str]:
    cells = table.columns[column]
    if nobody := set(filter(is_not_given, set(cells))):
        first, *more = (row for row, cell in enumerate(cells) if cell in nobody)
        others = f", nor on {len(more)} more" if more else ""
        said = f" ({cells[first]!r} is no person)" if cells[first] else ""
        row = next(filter(None, (other[first] for other in table.columns.values())), "")
        raise InputError(
            f"{table.places[first]}: there is no speaker in column {column!r} on the row of "
            f"{row!r}{said}{others}. An unknown speaker could end up on both sides of a split: "
            "fill in such rows, or leave them out with "
            f"--drop '{column}={','.join(sorted(nobody))}'."
        )
    return merge_spellings(table.source, "speakers", cells)


def is_not_given(cell: str) -> bool:
    return "".join(_words(cell)) in _NOT_GIVEN or cell == "-1"


def similar_speakers(names: Iterable[str]) -> list[str]:
    """Return a caution if some of the names may be one person's."""
    by_key = defaultdict(list)
    for name in sorted(set(names)):
        for key in speaker_keys(name):
            by_key[key].append(name)
    alike = sorted({" = ".join(map(repr, own)) for own in by_key.values() if len(own) > 1})
    message = (
        f"Some speakers' names differ only in case, punctuation or leading zeros: {listing(alike)}."
        " They may be one person, so they stay on one side of every split. If they are different "
        "people, give them different names."
    )
    return [message] if alike else []
