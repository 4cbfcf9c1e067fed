"""Decoding each recording once in stage 0: its metadata, and the errors that only the audio shows."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from elvc import grid
from elvc.corpus.recordings import Recording, RecordingDecoder, group_by_source
from elvc.corpus.schema import SIDES, Corpus, Pair
from elvc.dsp import audio
from elvc.errors import ElvcError, add_error_context
from elvc.io import files

MAX_CLIPPED_RATIO = 0.01
_AUDIO_INFO_FILE = "data/audio_facts.json"
_CONFIRMATION_ADVICE = "if the pairs are right, list them in confirmed.list"


class AudioInfo(NamedTuple):
    n_samples: int  # at 16 kHz
    samples_digest: str
    rate_hz: int
    channels: int
    clipped_ratio: float
    has_speech: bool
    monotone_f0_hz: float | None


def inspect_audio(corpus: Corpus, workdir: Path) -> tuple[dict[str, AudioInfo], list[str]]:
    """Return the metadata by recording digest, and the errors found. A cache avoids decoding twice."""
    audio_info, decoder, problems = load_audio_info(workdir), RecordingDecoder(), []
    uninspected = ((recording, None) for _, recording in _list_recordings(corpus) if recording.digest not in audio_info)
    recordings = [recording for group in group_by_source(uninspected) for recording, _ in group]
    for recording in tqdm(recordings, desc="checking audio", unit="file", disable=None, leave=False):
        try:
            audio_info[recording.digest] = _inspect_recording(recording, decoder)
        except ElvcError as error:
            problems.append(str(error))
    files.write_json(workdir / _AUDIO_INFO_FILE, audio_info)
    pairs = [pair for pair in corpus.pairs if pair.el.digest in audio_info and not pair.is_confirmed]
    problems += [
        f"{pair.el.label}: no speech was found, only noise; replace it, or use exclude.list; {_CONFIRMATION_ADVICE}"
        for pair in pairs
        if not audio_info[pair.el.digest].has_speech
    ]
    return audio_info, [*problems, *_find_duplicates(corpus, audio_info), *_find_wrong_sides(pairs, audio_info)]


def load_audio_info(workdir: Path) -> dict[str, AudioInfo]:
    rows = json.loads(path.read_bytes()) if (path := workdir / _AUDIO_INFO_FILE).exists() else {}
    return {digest: AudioInfo(*row) for digest, row in rows.items() if len(row) == len(AudioInfo._fields)}


def describe_audio(corpus: Corpus, audio_info: Mapping[str, AudioInfo]) -> Iterator[str]:
    """Yield notes on usable recordings: resampling, downmixing and clipping."""
    known = [(recording, audio_info[recording.digest]) for _, recording in _list_recordings(corpus)]
    if resampled := sum(info.rate_hz != grid.RATE_HZ for _, info in known):
        yield f"{resampled} files are resampled to 16 kHz."
    if mixed := sum(info.channels > 1 for _, info in known):
        yield f"{mixed} files are mixed down to mono."
    for recording, info in known:
        if info.clipped_ratio > MAX_CLIPPED_RATIO:
            yield f"{recording.label} is clipped in {info.clipped_ratio:.0%} of its samples; consider exclude.list."


def _list_recordings(corpus: Corpus) -> list[tuple[Pair, Recording]]:
    return [(pair, recording) for pair in corpus.pairs for side in SIDES if (recording := pair.get_recording(side))]


def _inspect_recording(recording: Recording, decoder: RecordingDecoder) -> AudioInfo:
    from elvc.dsp.pitch_range import find_monotone_f0_hz
    from elvc.dsp.vad import detect_speech

    samples, rate_hz = decoder.decode(recording)
    with add_error_context(recording.label):
        waveform = audio.convert_to_mono_16k(samples, rate_hz)
        audio.check_not_silent(waveform)
    return AudioInfo(
        n_samples=len(waveform),
        samples_digest=hashlib.sha256(waveform.tobytes()).hexdigest(),
        rate_hz=rate_hz,
        channels=samples.shape[1],
        clipped_ratio=float(np.mean(np.abs(samples) >= 0.999 * max(1.0, np.abs(samples).max()))),
        has_speech=bool(detect_speech(waveform).any()),
        monotone_f0_hz=find_monotone_f0_hz(waveform),
    )


def _find_duplicates(corpus: Corpus, audio_info: Mapping[str, AudioInfo]) -> Iterator[str]:
    """Report audio that occurs under two sentences, a test-set leak. Speakers and takes may share an NL recording."""
    first_uses: dict[str, tuple[Pair, Recording]] = {}
    for pair, recording in _list_recordings(corpus):
        if info := audio_info.get(recording.digest):
            first_pair, first = first_uses.setdefault(info.samples_digest, (pair, recording))
            if first_pair.sentence != pair.sentence:
                yield f"{recording.label} is the same audio as {first.label}; replace one, or use exclude.list"
            elif first_pair is pair and first is not recording:
                yield f"{recording.label} is a copy of {first.label}; nl/ must hold natural speech, and el/ EL speech"


def _find_wrong_sides(pairs: list[Pair], audio_info: Mapping[str, AudioInfo]) -> Iterator[str]:
    """Report EL speech on the NL side, which its constant F0 reveals."""
    swapped, both_el = [], []
    for pair in pairs:
        if not (pair.nl and (nl := audio_info.get(pair.nl.digest)) and nl.monotone_f0_hz):
            continue
        el = audio_info[pair.el.digest]
        if el.monotone_f0_hz is None:
            swapped.append(f"{pair.speaker}/{pair.name}")
        elif abs(nl.monotone_f0_hz / el.monotone_f0_hz - 1) < 0.02 and nl.samples_digest != el.samples_digest:
            both_el.append(f"{pair.speaker}/{pair.name}")
    if swapped:
        yield (
            f"el/ and nl/ seem to be swapped in {' '.join(swapped)}: the NL recording has a device's constant pitch "
            f"and the EL recording does not; swap them back; {_CONFIRMATION_ADVICE}"
        )
    if both_el:
        yield (
            f"nl/ seems to hold EL speech in {' '.join(both_el)}: both recordings have the same constant pitch; "
            f"put natural speech there; {_CONFIRMATION_ADVICE}"
        )
