"""Resolving the ids of a transcript file or a list to pairs. With `pairs.tsv`, a pair has three ids."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from elvc.corpus.schema import get_pair_name
from elvc.errors import ElvcError

_COLUMN_TITLES = {"el": "an EL id", "nl": "an NL id", "sentence": "a sentence"}


class Entry(NamedTuple):
    """A speaker's take of a sentence, which may lack a recording."""

    speaker: str
    sentence: str
    el_id: str
    nl_id: str
    directory: Path  # holds el/ and nl/
    take: str | None = None

    @property
    def name(self) -> str:
        return get_pair_name(self.sentence, self.take)


class IdIndex:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._columns: dict[str, dict[str, set[Entry]]] = {column: defaultdict(set) for column in _COLUMN_TITLES}
        self._qualified: dict[str, set[Entry]] = defaultdict(set)
        for entry in entries:
            for column, key in {"el": entry.el_id, "nl": entry.nl_id, "sentence": entry.sentence}.items():
                self._columns[column][key].add(entry)
                self._qualified[f"{column}:{key}"].add(entry)
            self._qualified[f"{entry.speaker}/{entry.sentence}"].add(entry)
            self._qualified[f"{entry.speaker}/{entry.name}"].add(entry)
        self.ids = set(self._qualified).union(*self._columns.values())

    def resolve(self, path: Path, keys: Collection[str], own_column: str | None = None) -> dict[str, set[Entry]]:
        """Return the entries of each known key of the file `path`, read in the one column that has all those keys.

        If several columns or none has them all, each key must resolve to the same entries in every such column.
        `own_column` decides between several, for a file inside `el/` or `nl/`.
        """
        resolved = {key: self._qualified[key] for key in keys if key in self._qualified}
        unqualified_keys = [key for key in keys if key in self.ids and key not in resolved]
        complete_columns = [
            column for column, table in self._columns.items() if all(key in table for key in unqualified_keys)
        ]
        columns = [own_column] if own_column in complete_columns else complete_columns or list(self._columns)
        for key in unqualified_keys:
            matches = {str(column): self._columns[column][key] for column in columns if key in self._columns[column]}
            # A take's EL id may equal its sentence's id, and then names all the takes.
            largest = max(matches, key=lambda column: len(matches[column]))
            sentences = {entry.sentence for entry in matches[largest]}
            for column, entries in matches.items():
                if {entry.sentence for entry in entries} != sentences or not entries <= matches[largest]:
                    raise ElvcError(
                        f"{path}: `{key}` is {_COLUMN_TITLES[largest]} of {_describe_entries(matches[largest])} and "
                        f"{_COLUMN_TITLES[column]} of {_describe_entries(entries)}; write `{largest}:{key}` or "
                        f"`{column}:{key}`, and the other ids likewise"
                    )
            resolved[key] = matches[largest]
        return resolved


def _describe_entries(entries: set[Entry]) -> str:
    return min(f"the pair {entry.speaker}/{entry.name}" for entry in entries)
