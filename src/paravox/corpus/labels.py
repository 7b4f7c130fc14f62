"""From the rows of a table to one label for each clip."""

import logging
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from paravox.corpus.curation import Curator
from paravox.corpus.raters import Raters, Rule, Votes, decide
from paravox.corpus.roles import labels_in
from paravox.tables.cells import differ_within, is_quantity, with_decimal_points
from paravox.tables.table import Table, column_key, match_columns

logger = logging.getLogger(__name__)

_RATER = re.compile(r"(?:rater|annotator|coder|judge|listener|labell?er|evaluator|worker)(?:id)?")


class Labelled(NamedTuple):
    table: Table  # A row for each clip, with its final label in the label's column.
    rows: Sequence[int]  # The first row that each clip had before.
    labels: Sequence[str | None]
    votes: Sequence[Votes]  # Empty but for the clips whose label is their raters' choice.
    raters: Raters | None


def label_columns(table: Table, label: str) -> list[str]:
    """Return the column of that name, or else the raters' columns: "r1,r2" or "rater*"."""
    return [column] if (column := table.find(label)) else match_columns(table.columns, label)


def read_labels(
    table: Table, label: str | None, columns: list[str], clips: Sequence[Hashable], curator: Curator
) -> Labelled:
    """Rename the labels, merge raters, cut ratings, and select by the outcome, in that order."""
    if label is None:
        return Labelled(table, range(len(table)), [None] * len(table), [()] * len(table), None)
    cells = [cell for column in columns for cell in table.columns[column]]
    given = [one or "" for one in labels_in(table.source, cells)]
    names = curator.rename(given)
    groups = _rows_of_raters(table, clips, given[: len(table)])
    rows = [group[0] for group in groups] or range(len(table))
    before, labels = given, [names[one] for one in given]
    votes: list[Votes] = [()] * len(rows)
    raters = None
    if len(given) > len(rows):
        groups = groups or [[row] for row in rows]
        labels = with_decimal_points(labels)
        votes = [
            tuple(sorted(filter(None, (one for row in group for one in labels[row :: len(table)]))))
            for group in groups
        ]
        rule = _rule(set(labels) - {""}, cut=bool(curator.bins))
        before = labels = [decide(own, rule) or "" for own in votes]
        raters = Raters.of(votes, rule)
        logger.info("%s: %s", table.source, raters.sentence())
        table = _merged(table, groups, columns)
    if curator.bins:
        ratings = Table(table.source, {label: with_decimal_points(labels)}, table.places)
        labels, votes = curator.cut(ratings.numbers(label)), [()] * len(rows)
    table = replace(table, columns=table.columns | {label: labels})
    kept = curator.select_labels(table, label, before, labels)
    rows, votes = [rows[n] for n in kept], [votes[n] for n in kept]
    return Labelled(table.take(kept), rows, [labels[n] or None for n in kept], votes, raters)


def _rows_of_raters(table: Table, clips: Sequence[Hashable], labels: list[str]) -> list[list[int]]:
    """Return each clip's rows, or nothing if none are raters'. The audit reports mere repeats."""
    if len(set(clips)) == len(clips):
        return []
    raters = [cells for name, cells in table.columns.items() if _RATER.match(column_key(name))]
    if not any(differ_within(cells, clips) for cells in (labels, *raters)):
        return []
    groups = defaultdict(list)
    for row, clip in enumerate(clips):
        groups[clip].append(row)
    return list(groups.values())


def _rule(labels: set[str], *, cut: bool) -> Rule:
    """Two numbers, or codes such as 01, are classes. Others are ratings, until a task is set."""
    if not all(map(is_quantity, labels)):
        return "majority"
    return "mean" if cut or len(labels) > 2 else "majority"


def _merged(table: Table, groups: list[list[int]], raters_columns: list[str]) -> Table:
    """Keep the columns that describe a clip, and not those that describe one rater's answer."""
    columns = {
        name: [cells[group[0]] for group in groups]
        for name, cells in table.columns.items()
        if name not in raters_columns
        and all(cells[row] == cells[group[0]] for group in groups for row in group[1:])
    }
    return Table(table.source, columns, [table.places[group[0]] for group in groups])
