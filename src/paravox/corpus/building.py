"""From a layout's table to clips: the one place where the options take effect."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from paravox.audio import Recording
from paravox.audio.clip import PARTITIONS, Clip
from paravox.corpus.channels import channels_of, read_channels
from paravox.corpus.clips import Corpus
from paravox.corpus.curation import Curator
from paravox.corpus.events import is_event
from paravox.corpus.labels import label_columns, read_labels
from paravox.corpus.layouts import Listing
from paravox.corpus.paths import locate
from paravox.corpus.pattern import columns_from_names
from paravox.corpus.probes import Probes
from paravox.corpus.roles import files_in, is_none, partition_column, partitions_in, with_files
from paravox.corpus.segments import read_segments
from paravox.corpus.speakers import similar_speakers, speaker_columns, speakers_in
from paravox.corpus.traces import with_traces
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables.table import Table, column_key, template_fields
from paravox.text import listing

T = TypeVar("T")
KeepMissing = bool | Literal["some"]


class _Audio(NamedTuple):
    """What each row means, by columns: an object per row would keep the garbage collector busy."""

    files: Sequence[str]
    paths: Sequence[Path]
    starts: Sequence[float]
    ends: Sequence[float | None]
    channels: Sequence[int | None]

    def take(self, rows: Sequence[int]) -> "_Audio":
        columns: list[Any] = [[column[row] for row in rows] for column in self]
        return _Audio(*columns)

    def keys(self, *owners: Sequence[str]) -> Sequence[Hashable]:
        """Return what is the same for the same samples of the same speaker or other owner."""
        names = list(map(str, self.paths))
        if len(set(names)) == len(names):
            return range(len(names))
        return list(zip(names, self.starts, self.ends, self.channels, *owners, strict=True))


def with_columns(found: Listing, options: CorpusOptions) -> Listing:
    """Settle the column of files, and add those that a pattern reads from it."""
    table, column = (found.table, found.file) if found.file else with_files(found.table, options)
    if options["pattern"]:
        table = table.with_columns(columns_from_names(options["pattern"], files_in(table, column)))
    return replace(found, table=table, file=column)


@dataclass(frozen=True)
class Builder:
    found: Listing  # With its columns.
    options: CorpusOptions
    curator: Curator
    keep_missing: KeepMissing
    for_splitting: bool  # A gap in who speaks matters to a split, but not to an extraction.

    def corpus(self) -> Corpus:
        label, columns = self._label()
        table = self.found.table
        cells = (cell for column in columns for cell in table.columns[column])
        table = table.take(self.curator.select(table, label, cells))
        table, audio, missing = self._audio(table, columns)
        speaker, doubtful = self._speaker_column(table, audio, columns)
        partition = self._partition_column(table, columns)
        owners = (table.columns[column] for column in (speaker, partition) if column)
        keys = audio.keys(*owners)
        final, rows, labels, votes, raters = read_labels(table, label, columns, keys, self.curator)
        if len(rows) < len(table):
            table, audio = table.take(rows), audio.take(rows)
        self._check_found(table, audio.files, missing)

        filled = _fill_background_speakers(table, speaker, audio, labels)
        speakers = self._speakers(filled, speaker, audio)
        sets = self._role("partition", partitions_in, table, partition)
        files, paths, starts, ends, channels = audio
        clips = (
            Clip(
                files[row],
                paths[row],
                starts[row],
                ends[row],
                speaker=speakers[row],
                partition=sets[row][0] if sets else None,
                test_set=sets[row][1] if sets else None,
                label=labels[row],
                votes=votes[row],
                columns=cells,
                channel=channels[row],
                corpus=table.source,
            )
            for row, cells in enumerate(final.rows())
        )
        cautions = [*self.found.cautions]
        if self.for_splitting:
            cautions += similar_speakers(filter(None, speakers)) if speaker else []
            cautions += _doubtful_speakers(table, doubtful, has_partitions=bool(partition))
        corpus = Corpus(
            tuple(clips),
            table.source,
            label,
            challenge=self.found.challenge,
            tables=self.found.files,
            cautions=tuple(cautions),
            curation=self.curator.record(raters),
            roles=(*columns, *filter(None, (speaker, partition))),
        )
        if self.found.without_intervals and corpus:
            blank = self._without_intervals(corpus.clips[0], speaker, partition)
            corpus = replace(corpus, without_intervals=tuple(blank))
        return with_traces(corpus, self.options) if self.options["traces"] else corpus

    def _without_intervals(
        self, other: Clip, speaker_column: str | None, partition_column: str | None
    ) -> Iterator[Clip]:
        """Their names may tell speaker and partition. If not, each is a stranger to learn from."""
        for file, path in self.found.without_intervals:
            cells = {}
            if pattern := self.options["pattern"]:
                with suppress(InputError):
                    named = columns_from_names(pattern, [file])
                    cells = {column_key(name): cell for name, (cell,) in named.items()}
            if self.curator.admits(cells):
                speaker = other.speaker and cells.get(column_key(speaker_column or "speaker"), file)
                word = cells.get(column_key(partition_column or "partition"), "").casefold()
                partition = other.partition and PARTITIONS.get(word, "train")
                yield Clip(file, path, speaker=speaker, partition=partition, corpus=other.corpus)

    def _label(self) -> tuple[str | None, list[str]]:
        """Return the label's name, and its column or its raters' columns."""
        if not (asked := self.options["label"]) or self.options["traces"]:
            return None, []
        columns = label_columns(self.found.table, asked) or [self._required(asked)]
        if len(columns) == 1:
            return columns[0], columns
        return asked if self.found.table.find("label") else "label", columns

    def _audio(self, table: Table, labels: list[str]) -> tuple[Table, _Audio, list[str]]:
        """Return the rows, the audio that each means, and the names of the missing files."""
        found, options = self.found, self.options
        assert found.file is not None
        files = files_in(table, found.file)
        paths, missing = found.located or locate(files, found.roots, options["audio_root"])
        probes = Probes([paths[file] for file in files])
        roles = [options["speaker"] or "speaker", options["partition"] or "partition"]
        if not table.find(file := options["file"] or ""):
            roles += template_fields(file)  # Times in a file's name are those of its source.
        taken = [found.file, *labels, *filter(None, map(table.find, roles))]
        channels = read_channels(table, probes, options, taken)
        starts, ends = read_segments(table, probes, options, taken)
        audio = _Audio(files, probes.paths, starts, ends, channels)
        if options["channel"] == "each":
            each = cache(lambda path, own: channels_of(Recording(path, channel=own), "each"))
            own = map(each, probes.paths, channels)
            pairs = [(row, channel) for row, listed in enumerate(own) for channel in listed]
            rows, channels = [row for row, _ in pairs], [channel for _, channel in pairs]
            table = table.take(rows).with_columns({"channel": [str(c or 0) for c in channels]})
            audio = audio.take(rows)._replace(channels=channels)
        return table, audio, missing

    def _speaker_column(
        self, table: Table, audio: _Audio, labels: list[str]
    ) -> tuple[str | None, list[str]]:
        if named := self.options["speaker"]:
            return None if is_none(named) else self._required(named), []
        return speaker_columns(table, audio.keys(), labels)

    def _speakers(self, table: Table, column: str | None, audio: _Audio) -> Sequence[str | None]:
        if is_none(self.options["speaker"]):
            first_spelling: dict[Path, str] = {}
            return list(map(first_spelling.setdefault, audio.paths, audio.files))
        return self._role("speaker", speakers_in, table, column) or [None] * len(table)

    def _partition_column(self, table: Table, labels: list[str]) -> str | None:
        if named := self.options["partition"]:
            return None if is_none(named) else self._required(named)
        return partition_column(table, labels) if self.for_splitting else table.find("partition")

    def _role(
        self, role: str, read: Callable[[Table, str], Sequence[T]], table: Table, column: str | None
    ) -> Sequence[T]:
        try:
            return read(table, column) if column else ()
        except InputError:
            if self.for_splitting or self.options.get(role):
                raise
            return ()

    def _required(self, name: str) -> str:
        try:
            return self.found.table.require(name)
        except InputError as error:
            raise InputError(f"{error}{self.found.advice}") from None

    def _check_found(self, table: Table, names: Sequence[str], missing: list[str]) -> None:
        files = set(names)
        missing = [name for name in missing if name in files]
        none_found = len(missing) == len(files)  # Then the paths are wrong as a whole.
        if missing and (not self.keep_missing or (self.keep_missing == "some" and none_found)):
            root = self.options["audio_root"]
            roots = self.found.roots if root is None else [Path(root)]
            first = table.places[names.index(missing[0])]
            raise InputError(
                f"{table.source}: {len(missing)} of {len(files)} audio files cannot be found: "
                f"{listing(missing, most=20)}. The first is named in {first}. They were looked for "
                f"in {' and in '.join(str(root.absolute()) for root in roots)}. Name their folder "
                "with --audio-root, or correct the paths. In Python, keep_missing=True keeps such "
                "clips."
            )


def _fill_background_speakers(
    table: Table, speaker: str | None, audio: _Audio, labels: Sequence[str | None]
) -> Table:
    """In a table of events, a recording that has none needs no speaker: its file stands in."""
    if not speaker or all(end is None for end in audio.ends):
        return table
    names = list(table.columns[speaker])
    for row, label in enumerate(labels):
        if not (names[row] or audio.starts[row] or audio.ends[row] or is_event(label)):
            names[row] = audio.files[row]
    return replace(table, columns=table.columns | {speaker: names})


def _doubtful_speakers(table: Table, columns: list[str], *, has_partitions: bool) -> list[str]:
    """Without partitions, `evaluate` asks for the speakers anyway."""
    message = (
        f"{table.source}: {listing(map(repr, columns))} may say who speaks. Name the speakers' "
        "column with --speaker, or say --speaker none if every file is another person."
    )
    if columns and has_partitions:
        raise InputError(message)
    return [message] if columns else []
