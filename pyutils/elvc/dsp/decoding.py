"""Decoding audio files to their end, whatever length their headers declare.

libsndfile reads the lossless formats, in which it can seek. FFmpeg, through PyAV, reads compressed formats and
streams that have no reliable length.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from elvc.errors import ElvcError

MAX_CHANNELS = 64
RATE_RANGE_HZ = (4000, 768_000)
MAX_SEGMENTED_SECONDS = 4 * 3600  # of a compressed recording that `segments` divides, which is decoded whole
_SEGMENT_OVERSHOOT_SECONDS = 0.5  # as in Kaldi
_UNKNOWN_FRAME_COUNT = 2**62
_CHUNK_LAYOUTS = {b"RIFF": ("<4sI", b"data"), b"RIFX": (">4sI", b"data"), b"FORM": (">4sI", b"SSND")}
_BYTES_PER_SAMPLE = {"PCM_S8": 1, "PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4}

type Span = tuple[float, float]  # start and end in seconds; an end of -1 is the end of the recording


class AudioReader:
    """An open recording. Its `read` may be called for many spans, and nothing is decoded twice."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._decoded: tuple[np.ndarray, int] | None = None

    def read(self, span_s: Span | None, max_seconds: float) -> tuple[np.ndarray, int]:
        """Return the float32 (samples, channels) of `span_s`, or of the whole recording, and their rate in Hz."""
        if self._decoded is None:
            with self._open_decoder() as file, suppress(soundfile.LibsndfileError):
                if result := _read_with_libsndfile(file, span_s, max_seconds):
                    return result
            with self._open_decoder() as file:
                self._decoded = _decode_with_ffmpeg(file, MAX_SEGMENTED_SECONDS if span_s else max_seconds)
        samples, rate_hz = self._decoded
        return samples[_compute_slice(len(samples), rate_hz, span_s, max_seconds)], rate_hz

    def _open_decoder(self) -> BinaryIO:
        if isinstance(self._source, bytes):
            return io.BytesIO(self._source)
        if not self._source.is_file():
            raise ElvcError("no such file; correct the path or the link")
        return self._source.open("rb")


def has_audio_stream(path: Path) -> bool:
    """Return whether the file's content, whatever its name, is audio."""
    with path.open("rb") as file, suppress(ElvcError), _open_audio_stream(file) as stream:
        return next(stream.container.decode(stream), None) is not None
    return False


def check_format(rate_hz: float, channel_count: int) -> None:
    if not RATE_RANGE_HZ[0] <= rate_hz <= RATE_RANGE_HZ[1]:
        raise ElvcError("the sampling rate is {} Hz, expected {} to {}; resample it".format(rate_hz, *RATE_RANGE_HZ))
    if channel_count > MAX_CHANNELS:
        raise ElvcError(f"the audio has {channel_count} channels and the limit is {MAX_CHANNELS}; export fewer")


def check_duration(seconds: float, max_seconds: float) -> None:
    if seconds > max_seconds:
        raise ElvcError(f"the audio lasts at least {seconds:.0f} s and the limit is {max_seconds:g} s; split it")


def _compute_slice(sample_count: int, rate_hz: int, span_s: Span | None, max_seconds: float) -> slice:
    start_s, end_s = span_s or (0, -1)
    duration_s = sample_count / rate_hz
    if span_s and (start_s >= duration_s or end_s > duration_s + _SEGMENT_OVERSHOOT_SECONDS):
        raise ElvcError(f"the segment runs past the recording's {duration_s:.2f} s; correct `segments`")
    start, stop = round(start_s * rate_hz), sample_count if end_s < 0 else round(end_s * rate_hz)
    check_duration((stop - start) / rate_hz, max_seconds)
    return slice(start, stop)


def _read_with_libsndfile(file: BinaryIO, span_s: Span | None, max_seconds: float) -> tuple[np.ndarray, int] | None:
    """Return None if libsndfile would rely on a length that is missing, estimated or stale."""
    with soundfile.SoundFile(file) as sound:
        check_format(sound.samplerate, sound.channels)
        if sound.format in ("MP3", "OGG") or sound.frames >= _UNKNOWN_FRAME_COUNT:
            return None
        if _has_stale_length(file, sound):
            if sound.format in ("WAV", "WAVEX", "RF64", "W64"):
                return None
            raise ElvcError(
                f"its header declares {sound.frames / sound.samplerate:.2f} s but more audio follows, as after an "
                "interrupted recording; repair it in an audio editor"
            )
        frames = _compute_slice(sound.frames, sound.samplerate, span_s, max_seconds)
        if frames.start:
            sound.seek(frames.start)
        return sound.read(frames.stop - frames.start, dtype="float32", always_2d=True), sound.samplerate


def _has_stale_length(file: BinaryIO, sound: soundfile.SoundFile) -> bool:
    """Return whether the declared samples are followed by bytes that are not metadata."""
    position, size = file.tell(), file.seek(0, io.SEEK_END)
    try:
        file.seek(0)
        if layout := _CHUNK_LAYOUTS.get(file.read(4)):
            return _has_bytes_after_samples(file, size, *layout)
        if sound.format == "FLAC" or sound.subtype not in _BYTES_PER_SAMPLE:
            return False
        return size > 1.05 * sound.frames * sound.channels * _BYTES_PER_SAMPLE[sound.subtype] + 2**14
    finally:
        file.seek(position)


def _has_bytes_after_samples(file: BinaryIO, size: int, header_format: str, audio_chunk: bytes) -> bool:
    offset, name = 12, b""
    while name != audio_chunk:
        if offset + 8 > size:
            return False
        file.seek(offset)
        name, length = struct.unpack(header_format, file.read(8))
        offset += 8 + length + length % 2
    for start in (offset, offset - length % 2):  # some writers omit the padding byte
        file.seek(start)
        if len(header := file.read(8)) < 8 or header[:3] in (b"ID3", b"TAG"):
            return False
        name, next_length = struct.unpack(header_format, header)
        if all(32 <= byte < 127 for byte in name) and start + 8 + next_length <= size + 1:
            return False
    return any(block.strip(b"\0") for block in iter(lambda: file.read(2**20), b""))


@contextmanager
def _open_audio_stream(file: BinaryIO) -> Iterator[Any]:
    import av

    # The empty list of protocols keeps a playlist from opening other files or the network.
    options = {"protocol_whitelist": "none"}
    if file.read(4) in (b"RIFF", b"RF64", b"riff"):  # libsndfile has read those whose length is right
        options["ignore_length"] = "1"
    file.seek(0)
    try:
        with av.open(_UnnamedFile(file), "r", container_options=options) as container:
            if not container.streams.audio:
                raise ElvcError("unreadable audio (the file has no audio stream); export it as WAV or FLAC")
            yield container.streams.audio[0]
    except av.FFmpegError as error:
        raise ElvcError(
            f"unreadable audio ({error.strerror}); it is damaged, unfinished or not audio: export it again"
        ) from error


class _UnnamedFile:
    """A file without its name, so that FFmpeg chooses the format by content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


def _decode_with_ffmpeg(file: BinaryIO, max_seconds: float) -> tuple[np.ndarray, int]:
    import av

    blocks: list[np.ndarray] = []
    sample_count, first_format = 0, None
    to_float = av.AudioResampler(format="flt")
    with _open_audio_stream(file) as stream:
        for frame in _decode_frames(stream):
            rate_hz, channel_count = frame_format = frame.sample_rate, frame.layout.nb_channels
            check_format(rate_hz, channel_count)
            if frame_format != (first_format := first_format or frame_format):
                raise ElvcError(f"its rate and channels change from {first_format} to {frame_format}; export it again")
            blocks += [part.to_ndarray().reshape(-1, channel_count) for part in to_float.resample(frame)]
            sample_count += frame.samples
            check_duration(sample_count / rate_hz, max_seconds)
    if not blocks:
        raise ElvcError("the audio is empty; replace or remove it")
    return np.concatenate(blocks), rate_hz


def _decode_frames(stream: Any) -> Iterator[Any]:
    """Yield every frame. An interrupted recording's last packet may be invalid, and so may a tag between MP3s."""
    import av

    format_name = stream.container.format.name
    invalid_count, next_pts, decoded_s = 0, None, 0.0
    for packet in stream.container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            invalid_count += 1
            continue
        for frame in frames:
            has_gap = format_name == "flac" and next_pts not in (None, frame.pts)  # its parser skips damaged frames
            if has_gap or invalid_count > (2 if format_name == "mp3" else 0):
                raise ElvcError(f"unreadable audio (it is damaged at {decoded_s:.2f} s); copy or export it again")
            decoded_s += frame.samples / frame.sample_rate
            next_pts = None if frame.pts is None else frame.pts + frame.samples
            yield frame
