"""Discovery of the recordings in a directory. No file is skipped silently."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from elvc.dsp.decoding import has_audio_stream
from elvc.errors import raise_errors
from elvc.io.text import normalise_name

AUDIO_SUFFIXES = {f".{name.lower()}" for name in soundfile.available_formats()} - {".raw", ".mat4", ".mat5"}
AUDIO_SUFFIXES |= {".aif", ".aifc", ".opus", ".oga", ".sph", ".wave", ".bwf", ".mp2", ".ape", ".wv", ".spx", ".wma"}
AUDIO_SUFFIXES |= {".m4a", ".m4b", ".mp4", ".aac", ".mov", ".3gp", ".3ga", ".amr", ".webm", ".weba", ".mka", ".mkv"}
BACKUP_ENDINGS = ("~", ".bak", ".old", ".orig", ".edited")
_UNUSABLE_SUFFIXES = {".raw", ".pcm", ".ds2", ".aup3", ".silk", ".icloud", ".crdownload", ".part"}
_TEXT_SUFFIXES = {".txt", ".lab", ".textgrid", ".tsv", ".csv", ".json", ".scp", ".list", ".md"}


def is_hidden(path: Path) -> bool:
    """Return whether an operating system or a file server, not the user, put this here."""
    return path.name.startswith((".", "__MACOSX", "@eaDir")) and path.suffix != ".icloud"


def list_files(directory: Path, recursive: bool = True) -> Iterator[Path]:
    """Yield the files that are not hidden, in sorted order. Links to directories are followed, except upwards."""
    for path in sorted(directory.iterdir()):
        if is_hidden(path):
            continue
        if not path.is_dir():
            yield path
        elif recursive and not directory.resolve().is_relative_to(path.resolve()):
            yield from list_files(path)


def list_recordings(directory: Path, problems: list[str], recursive: bool = True) -> list[Path]:
    """Return the audio files. Any other file that looks like a recording is described in `problems`."""
    recordings = []
    for path in list_files(directory, recursive):
        suffix = path.suffix.lower()
        if suffix in AUDIO_SUFFIXES:
            recordings.append(path)
        elif suffix in _UNUSABLE_SUFFIXES:
            problems.append(f"{path} is an unfinished download or has no audio header; save it as WAV, or move it away")
        elif suffix in _TEXT_SUFFIXES or path.name.endswith(BACKUP_ENDINGS) or not path.is_file():
            continue
        elif has_audio_stream(path):
            problems.append(f"{path} is audio with an unknown suffix; end its name in .wav, or move it away")
    return recordings


def find_audio(directory: Path, problems: list[str] | None = None, recursive: bool = True) -> dict[str, Path]:
    """Return the audio files by id, the name without its suffix. Errors are raised, or added to `problems`."""
    errors: list[str] = []
    found: dict[str, Path] = {}
    for path in list_recordings(directory, errors, recursive):
        first = found.setdefault(normalise_name(path.stem), path)
        if first != path:
            errors.append(f"{first} and {path.relative_to(directory)} share an id; keep one")
    if problems is None:
        raise_errors(f"{directory} has recordings that cannot be used:", errors)
    else:
        problems += errors
    return found
