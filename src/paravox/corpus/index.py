"""Finding a corpus's clips by the names and times that other people's tables give them."""

import os
import re
from bisect import bisect
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from paravox.audio.clip import PARTITIONS, Clip
from paravox.corpus.clips import Corpus

SAME_TIME_S = 0.005
_CONTAINER = re.compile(
    r"\.\.|data|(audio|clip|feat|feature|flac|mp3|recording|wav)s?(_?\d+k(hz)?)?"
)


class ClipIndex:
    """Finds the clips that a row of somebody else's table may mean."""

    def __init__(self, corpus: Corpus) -> None:
        self._clips = corpus.clips
        self._by_ending = defaultdict(list)  # In order of start.
        for row, clip in sorted(enumerate(corpus.clips), key=lambda entry: entry[1].start):
            for ending in {PureWindowsPath(clip.file).parts, *_endings(str(clip.path.absolute()))}:
                self._by_ending[ending].append(row)

    def find(
        self,
        file: str,
        times: tuple[float, float | None] | None = None,
        channel: float | None = None,
    ) -> list[int]:
        clips, known = self._clips, self._by_ending
        rows = next((known[ending] for ending in _endings(file) if ending in known), [])
        if times:
            start, end = times
            first, last = (
                bisect(rows, start + margin, key=lambda row: clips[row].start)
                for margin in (-SAME_TIME_S, SAME_TIME_S)
            )
            rows = [
                row
                for row in rows[first:last]
                if end is None or abs((clips[row].end or end) - end) < SAME_TIME_S
            ]
        if len(rows) > 1 and channel is not None:
            rows = [row for row in rows if clips[row].channel == channel]
        return rows


def elsewhere(name: str, clip: Clip) -> bool:
    """Tell whether a path that ends like the clip's puts the file in another folder."""
    theirs, spelled = _folders(name), PureWindowsPath(clip.file)
    # Of an absolute path, all but the last folder may only say where the corpus is kept.
    ours = _folders("/".join(spelled.parts[-2:]) if spelled.anchor else clip.file)
    if not ours and os.path.isfile(name) and Path(name).resolve() != clip.path.resolve():  # noqa: PTH113
        ours = _folders(str(clip.path))[:1]
    if any(one != other for one, other in zip(theirs, ours, strict=False)):
        return True
    partition = PARTITIONS.get(theirs[0]) if theirs else None
    homes = {PARTITIONS.get(folder) for folder in _folders(str(clip.path))[:1]} | {clip.partition}
    return partition is not None and partition not in homes and homes != {None}


def _folders(file: str) -> list[str]:
    """Return a path's folders from the inside out, less those that only say what they hold."""
    path = PureWindowsPath(file)
    folders = (folder.casefold() for folder in reversed(path.parts[bool(path.anchor) : -1]))
    return [folder for folder in folders if not _CONTAINER.fullmatch(folder)]


def _endings(file: str) -> list[tuple[str, ...]]:
    """Return ever shorter ends of a path, without the extension, which tools often change."""
    path = PureWindowsPath(file)  # It takes either kind of slash.
    parts = (*path.parts[:-1], path.stem)
    return [path.parts, *(parts[start:] for start in range(len(parts)))]
