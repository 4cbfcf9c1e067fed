"""Reading `pairs.tsv`, whether typed or exported from a spreadsheet."""

import csv
import re
import unicodedata
from pathlib import Path

from elvc.errors import ElvcError
from elvc.io.text import normalise_name, read_text

_COLUMNS = ("speaker", "sentence", "el", "nl")


def read_pairs(path: Path) -> list[list[str]]:
    """Read rows of speaker, sentence, EL id and NL id.

    An optional header gives the column order; lines above it are ignored.
    """
    text = read_text(path)
    delimiter = next((candidate for candidate in "\t;," if candidate in text), " ")
    lines = csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True)
    column_indices = list(range(4))
    rows_by_line: dict[int, list[str]] = {}
    try:
        for fields in lines:
            titles = [re.sub("id$", "", _normalise_label(field)) for field in fields]
            if set(_COLUMNS) <= set(titles):
                column_indices, rows_by_line = list(map(titles.index, _COLUMNS)), {}
            elif any(map(str.strip, fields)):
                rows_by_line[lines.line_num] = [
                    normalise_name(fields[index].strip()) if index < len(fields) else "" for index in column_indices
                ]
    except csv.Error as error:
        raise ElvcError(f"{path}, line {lines.line_num}: {error}; close any open quote") from error

    rows: dict[tuple[str, ...], list[str]] = {}
    nl_ids: dict[tuple[str, str], str] = {}
    spellings: dict[str, str] = {}
    for line_number, row in rows_by_line.items():
        if not all(row[:3]) or not any(other[3] for other in rows_by_line.values()):
            raise ElvcError(f"{path}, line {line_number}: write speaker, sentence, EL id and NL id, with tabs between")
        rows[tuple(row)] = row
        if (nl_id := nl_ids.setdefault((row[0], row[1]), row[3])) != row[3]:
            raise ElvcError(
                f"{path}, line {line_number}: {row[0]} has sentence {row[1]} twice, with the NL ids `{nl_id}` and "
                f"`{row[3]}`; takes of one sentence share one NL recording"
            )
        if (first_spelling := spellings.setdefault(_normalise_label(row[0]), row[0])) != row[0]:
            raise ElvcError(
                f"{path}, line {line_number}: is {row[0]} the speaker {first_spelling}? "
                "Use one spelling, or names that differ in a letter or digit"
            )
    if not rows:
        raise ElvcError(f"{path} lists no pairs; fill it in or remove it")
    return list(rows.values())


def _normalise_label(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
