"""An archive of the results that holds no one's voice: no audio, no spectrograms and no models."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from elvc.errors import ElvcError
from elvc.io import files

_ARCHIVE_COMMENT = b"elvc results"
_MEMBER_NAME = re.compile(
    r"results\.tsv|RESULTS\.md|report\.html|tables/\w+\.(md|tsv|tex)|utterances/.+\.tsv", re.DOTALL
)


def check_destination(path: Path) -> None:
    """Raise an error unless `path` is a new .zip file or an earlier export."""
    if path.suffix.lower() != ".zip":
        raise ElvcError(f"{path}: end the name after --export in .zip")
    if path.exists() and not (path.is_file() and zipfile.is_zipfile(path) and _is_earlier_export(path)):
        raise ElvcError(f"{path} exists and is not an earlier export; give --export another name")


def write_export(path: Path, texts: Mapping[str, str]) -> None:
    check_destination(path)
    with files.write_atomically(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _ARCHIVE_COMMENT
        for name, text in texts.items():
            archive.writestr(name, text)


def _is_earlier_export(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _ARCHIVE_COMMENT and all(map(_MEMBER_NAME.fullmatch, archive.namelist()))
