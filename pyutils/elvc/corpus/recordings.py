"""The source of an utterance's samples: a file, an archive entry, a `wav.scp` command, or a segment of one."""

import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pydantic

from elvc.dsp import audio
from elvc.dsp.decoding import AudioReader
from elvc.errors import ElvcError, add_error_context
from elvc.specs import Spec

_STATUS_MARKER = "\0pipe statuses:"


class Recording(Spec):
    model_config = pydantic.ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    source: str  # a path or a command
    # The command's working directory; None for a file. The alias is its key in corpus.json.
    pipe_directory: Path | None = pydantic.Field(
        default=None, validation_alias="pipe_folder", serialization_alias="pipe_folder"
    )
    offset: int | None = None  # in bytes, of an entry in an archive
    span_s: tuple[float, float] | None = None
    digest: str = ""

    @property
    def location(self) -> str:
        """The source as `wav.scp` writes it."""
        return self.source if self.offset is None else f"{self.source}:{self.offset}"

    @property
    def label(self) -> str:
        return f"{self.id} ({self.location})" if self.pipe_directory or self.span_s or self.offset else self.source


class RecordingDecoder:
    """Decodes recordings. Consecutive segments of one source share one run of its command."""

    def __init__(self) -> None:
        self._source_key: tuple | None = None
        self._reader: AudioReader | ElvcError

    def decode(self, recording: Recording) -> tuple[np.ndarray, int]:
        """Return its (samples, channels) and rate, as stored."""
        if self._source_key != _get_source_key(recording):
            self._source_key = _get_source_key(recording)
            try:
                self._reader = AudioReader(_load_source(recording))
            except ElvcError as error:
                self._reader = error
        with add_error_context(recording.label):
            if isinstance(self._reader, ElvcError):
                raise self._reader
            return self._reader.read(recording.span_s, audio.MAX_PAIRED_SECONDS)


def group_by_source[Item](items: Iterable[tuple[Recording, Item]]) -> list[list[tuple[Recording, Item]]]:
    """Group items whose recordings are segments of one file or command, so that `RecordingDecoder` opens it once."""
    groups = defaultdict(list)
    for recording, item in items:
        groups[_get_source_key(recording)].append((recording, item))
    return list(groups.values())


def _get_source_key(recording: Recording) -> tuple:
    return recording.location, recording.pipe_directory


def _load_source(recording: Recording) -> Path | bytes:
    if recording.pipe_directory:
        return _run_pipe(recording.source.removesuffix("|"), recording.pipe_directory)
    if recording.offset is None:
        return Path(recording.source)
    return _read_archive_entry(Path(recording.source), recording.offset)


def _run_pipe(command: str, directory: Path) -> bytes:
    """Return the command's output. A writer whose reader closed the pipe early has not failed, as in Kaldi."""
    script = f"{command}\nprintf '\\0{_STATUS_MARKER[1:]}%s' \"${{PIPESTATUS[*]}}\" >&2"
    process = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script], cwd=directory, stdin=subprocess.DEVNULL, capture_output=True
    )
    messages, _, status_list = process.stderr.decode(errors="replace").partition(_STATUS_MARKER)
    statuses = [int(word) for word in status_list.split() if word.isdecimal()] or [process.returncode]
    failures = [status for status in statuses if status not in (0, 128 + signal.SIGPIPE)]
    # Some programs, FFmpeg among them, catch the signal and report it themselves.
    is_closed_pipe = len(failures) == 1 and statuses[-1] == 0 and "Broken pipe" in messages
    if failures and not is_closed_pipe:
        raise ElvcError(f"the command failed with status {failures[0]}; correct wav.scp: {messages.strip()[-300:]}")
    return process.stdout


def _read_archive_entry(path: Path, offset: int) -> bytes:
    """Return the audio file that Kaldi (a bare WAV) or kaldiio (any format, after a length) stored at `offset`."""
    with path.open("rb") as file:
        file.seek(offset)
        header = file.read(16)
        if header.startswith(b"RIFF"):
            start, length = 0, 8 + int.from_bytes(header[4:8], "little")
        elif header.startswith(b"AUDIO") and len(header) > 5:
            start = 6 + header[5]
            length = int.from_bytes(header[6:start], "little")
        else:
            raise ElvcError(f"no audio starts at byte {offset}; write the archive and its wav.scp again")
        if offset + start + length > path.stat().st_size:
            raise ElvcError("the archive is truncated; write it again")
        file.seek(offset + start)
        return file.read(length)
