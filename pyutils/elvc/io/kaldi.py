"""Kaldi archives. Only binary matrices and vectors are read, so an archive cannot run code."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from kaldiio import matio

from elvc.errors import ElvcError, add_error_context
from elvc.io.text import read_table

_BYTES_PER_VALUE = {b"FM": 4, b"FV": 4, b"DM": 8, b"DV": 8, b"CM": 1, b"CM2": 2, b"CM3": 1}


def write_ark(path: Path, key: str, array: np.ndarray) -> None:
    """Write an archive of one float32 matrix or vector."""
    with path.open("wb") as file:
        _append_entry(file, key, array)


def write_set(temporary_path: Path, directory: Path, name: str, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write `<name>.ark` and `<name>.scp` under `temporary_path`, which will be renamed to `directory`."""
    with (temporary_path / f"{name}.ark").open("wb") as file:
        lines = [f"{key} {directory / name}.ark:{_append_entry(file, key, array)}\n" for key, array in arrays]
    (temporary_path / f"{name}.scp").write_text("".join(sorted(lines)), "utf-8")


def format_scp_line(path: Path, key: str) -> str:
    """Format the scp line that points into an archive from `write_ark`."""
    return f"{key} {path}:{len(key.encode()) + 1}\n"


def read_ark(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with path.open("rb") as file, add_error_context(path):
        while key := matio.read_token(file):
            yield key, _read_array(file)


def read_indices(path: Path) -> dict[str, np.ndarray]:
    """Read an archive of integer-valued floats, such as alignments, as int32 arrays."""
    return {key: array.astype(np.int32) for key, array in read_ark(path)}


def read_scp(path: Path) -> dict[str, tuple[Path, int]]:
    """Read the archive path and byte offset of each key."""
    entries = {}
    for key, location in read_table(path).items():
        name, _, offset = location.rpartition(":")
        if not (name and offset.isdecimal()):
            raise ElvcError(f"{path}: {key} is not `FILE.ark:OFFSET`; write the features with `copy-feats ark,scp:`")
        entries[key] = Path(name), int(offset)
    return entries


def read_entry(path: Path, offset: int) -> np.ndarray:
    with path.open("rb") as file, add_error_context(f"{path}:{offset}"):
        file.seek(offset)
        return _read_array(file)


def compute_entry_digest(path: Path, offset: int, hash_file: Callable[[Path], str]) -> str:
    return f"{hash_file(path)}:{offset}"


def _append_entry(file: BinaryIO, key: str, array: np.ndarray) -> int:
    """Append `array` under `key` and return its byte offset."""
    if not np.isfinite(array).all():
        raise ElvcError(f"{key}: NaN or infinite values were computed; check its audio and the model")
    file.write(f"{key} ".encode())
    offset = file.tell()
    matio.write_array(file, np.ascontiguousarray(array, dtype=np.float32))
    return offset


def _read_array(file: BinaryIO) -> np.ndarray:
    start = file.tell()
    header = file.read(32)
    kind, _, sizes = header[2:].partition(b" ")
    if header[:2] != b"\0B" or kind not in _BYTES_PER_VALUE:
        raise ElvcError("not a binary Kaldi matrix or vector; write it with `copy-feats`, without `,t`")
    try:
        shape = struct.unpack_from("<8xii" if kind[:1] == b"C" else "<xixi" if kind[1:] == b"M" else "<xi", sizes)
        # Checked before reading, so that a damaged header cannot cause an unbounded allocation.
        if min(shape) < 0 or np.prod(shape) * _BYTES_PER_VALUE[kind] > os.fstat(file.fileno()).st_size - start:
            raise ValueError(shape)
        file.seek(start)
        array = matio.read_matrix_or_vector(file).astype(np.float32)
        return array.reshape(shape)
    except (AssertionError, ValueError, struct.error) as error:
        raise ElvcError("the archive is cut short or damaged; write it again") from error
