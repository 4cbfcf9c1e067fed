"""Reading and writing Kaldi data directories."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from elvc.corpus.file_names import find_named_file
from elvc.corpus.recordings import Recording
from elvc.corpus.schema import Pair, Side, escape_kaldi_id
from elvc.dsp.audio_search import find_audio
from elvc.errors import ElvcError
from elvc.io import files
from elvc.io.text import read_table


def read_recordings(
    directory: Path, hash_file: Callable[[Path], str], problems: list[str] | None = None
) -> dict[str, Recording]:
    """Read the utterances, by id, of a Kaldi data directory or of a directory of audio files."""
    if not (wav_scp := find_named_file(directory, "wav.scp")):
        return {
            key: _build_recording(key, str(path), directory, hash_file)
            for key, path in find_audio(directory, problems).items()
        }
    recordings = {
        key: _build_recording(key, source, directory, hash_file) for key, source in read_table(wav_scp).items()
    }
    if not (segments := find_named_file(directory, "segments")):
        return recordings
    utterances = {}
    for key, fields in read_table(segments).items():
        try:
            name, start, end = fields.split()
            span_s = float(start), float(end)
            if not (0 <= span_s[0] < 1e9 and (span_s[0] < span_s[1] < 1e9 or span_s[1] == -1)):
                raise ValueError(span_s)
            changes = {"id": key, "span_s": span_s, "digest": files.compute_digest([recordings[name].digest, span_s])}
        except (ValueError, KeyError) as error:
            raise ElvcError(
                f"{segments}: `{key} {fields}` must be an utterance, a recording of wav.scp, "
                "and a start and a later end in seconds"
            ) from error
        utterances[key] = recordings[name].model_copy(update=changes)
    return utterances


def write_data_directory(directory: Path, pairs: Iterable[Pair], side: Side) -> None:
    """Write one `side` of `pairs` as a Kaldi data directory."""
    tables: dict[str, dict[str, str]] = {"wav.scp": {}, "utt2spk": {}, "spk2utt": {}, "text": {}, "segments": {}}
    recorded_pairs = [(pair, recording) for pair in pairs if (recording := pair.get_recording(side))]
    has_segments = any(recording.span_s for _, recording in recorded_pairs)
    for pair, recording in sorted(recorded_pairs, key=lambda item: item[0].key):
        speaker = escape_kaldi_id(pair.speaker)
        pipe = f"cd {shlex.quote(str(recording.pipe_directory))} && " if recording.pipe_directory else ""
        tables["wav.scp"][pair.key] = pipe + recording.location
        tables["utt2spk"][pair.key] = speaker
        tables["spk2utt"][speaker] = f"{tables['spk2utt'].get(speaker, '')} {pair.key}".strip()
        if pair.text:
            tables["text"][pair.key] = " ".join(pair.text.split())
        if has_segments:
            tables["segments"][pair.key] = " ".join(map(str, [pair.key, *(recording.span_s or (0, -1))]))
    directory.mkdir()
    for name, table in tables.items():
        if table:
            (directory / name).write_text("".join(f"{key} {table[key]}\n" for key in sorted(table)), "utf-8")


def _build_recording(key: str, source: str, directory: Path, hash_file: Callable[[Path], str]) -> Recording:
    """Build a recording from a `wav.scp` value. A command's digest covers its text and the files that it names."""
    is_pipe = source.endswith("|")
    offset = None
    if entry := re.fullmatch(r"(.+):([0-9]{1,15})", source):  # FILE.ark:OFFSET
        source, offset = entry[1], int(entry[2])
    words = [source]
    if is_pipe:
        try:
            lexer = shlex.shlex(source, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = [part for word in lexer for part in {word, word.rpartition("=")[2]} if len(part) < 4000]
        except ValueError as error:
            raise ElvcError(f"{directory / 'wav.scp'}: the command of {key} has an open quote; close it") from error
    # Kaldi's relative paths are resolved against the root of the recipe that holds the data directory.
    relative_paths = [word for word in words if not Path(word).is_absolute()]
    base = Path.cwd()
    for candidate in [directory, *directory.parents]:
        if any(os.path.isfile(candidate / path) for path in relative_paths):
            base = candidate
            break
    hashes = sorted(hash_file(base / word) for word in words if os.path.isfile(base / word))
    if is_pipe:
        return Recording(id=key, source=source, pipe_directory=base, digest=files.compute_digest([source, hashes]))
    if offset is not None and hashes:
        return Recording(
            id=key, source=str(base / source), offset=offset, digest=files.compute_digest([hashes, offset])
        )
    return Recording(id=key, source=str(base / source), digest=files.compute_digest(hashes))
