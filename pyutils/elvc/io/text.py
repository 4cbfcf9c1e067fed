"""The text files that users write: transcripts, lists and tables."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import islice
from pathlib import Path

from elvc.errors import ElvcError, raise_errors

MAX_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a byte-order mark, with any line ending."""
    if path.stat().st_size > MAX_BYTES:
        raise ElvcError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB; is it the right file?")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ElvcError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    if "\0" in text:
        raise ElvcError(f"{path}: not UTF-8 text (it has NUL bytes, as UTF-16 does); save it as UTF-8")
    return text


def read_lines(path: Path) -> dict[int, str]:
    """Read the stripped, non-blank lines, keyed by line number from 1."""
    # Joining files leaves byte-order marks in the middle, and Ctrl-Z ends some old DOS files.
    lines = (line.strip("\ufeff\x1a").strip() for line in read_text(path).split("\n"))
    return {number: line for number, line in enumerate(lines, start=1) if line}


def normalise_name(name: str) -> str:
    """Normalise `name` to NFC: macOS stores accented file names decomposed, and editors compose them."""
    return unicodedata.normalize("NFC", name)


@cache
def normalise_sentence(text: str | None) -> str:
    """Remove case, spaces and punctuation from a transcript, for comparison."""
    return "".join(filter(str.isalnum, (text or "").casefold()))


def read_table(path: Path, ids: Collection[str] = ()) -> dict[str, str]:
    """Read lines of `<id> <rest>`. An id may hold spaces if it is among `ids`."""
    table: dict[str, str] = {}
    problems = []
    max_word_count = max((len(key.split()) for key in ids), default=1)
    for number, line in read_lines(path).items():
        ends = [match.start() for match in islice(re.finditer(r"\s+|$", line), max_word_count)]
        end = max((end for end in ends if normalise_name(line[:end]) in ids), default=ends[0])
        key, rest = normalise_name(line[:end]), line[end:].strip()
        if table.setdefault(key, rest) != rest:
            problems.append(f"line {number}: {key}")
    raise_errors(f"{path}: ids occur again with other content; keep one line for each:", problems)
    return table
