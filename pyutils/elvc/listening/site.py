"""The static pages of a listening test. They contain no system name."""

import secrets
from collections.abc import Callable
from pathlib import Path

import numpy as np
import yaml

from elvc.dsp import audio
from elvc.grid import HOP_SAMPLES
from elvc.io import files
from elvc.io.html import render_template
from elvc.listening.design import FORMAT, Item, Key, Trial

WORDING = Path(__file__).with_name("wording.yaml")
_MAX_AMPLITUDE = 0.95

Clip = tuple[Item, str | None]  # a system's speech, or with None the natural reference


def write_site(
    output_directory: Path, key: Key, page_lang: str, find_audio_path: Callable[[Item, str | None], Path]
) -> None:
    """Write one page for each listener, and the audio clips under random names."""
    all_trials = [trial for trials in key.trials.values() for trial in trials]
    names = {clip: secrets.token_hex(8) for trial in all_trials for clip in _list_clips(key, trial)}
    # All clips have the same RMS: `audio.LEVEL_DB`, or less if a peak would exceed `_MAX_AMPLITUDE`.
    peak = max(np.abs(_normalise_speech_rms(audio.read_waveform(find_audio_path(*clip)))).max() for clip in names)
    gain = min(10 ** (audio.LEVEL_DB / 20), _MAX_AMPLITUDE / peak)
    for clip in sorted(names, key=names.__getitem__):  # so that modification times do not reveal the system
        audio.write_waveform(
            output_directory / "audio" / f"{names[clip]}.wav",
            gain * _normalise_speech_rms(audio.read_waveform(find_audio_path(*clip))),
        )
    wording = yaml.safe_load(WORDING.read_bytes())[page_lang]
    for listener, trials in key.trials.items():
        clips = [[f"audio/{names[clip]}.wav" for clip in _list_clips(key, trial)] for trial in trials]
        header = {"format": FORMAT, "test": key.test, "listener": listener}
        page = render_template("listening.html", kind=key.kind, lang=page_lang, say=wording, header=header, clips=clips)
        files.write_text(output_directory / f"listener-{listener}.html", page)


def _list_clips(key: Key, trial: Trial) -> list[Clip]:
    clips: list[Clip] = [(trial.item, system) for system in trial.systems]
    if key.kind == "mos":
        clips.append((trial.item, None))
    return clips


def _normalise_speech_rms(waveform: np.ndarray) -> np.ndarray:
    """Scale `waveform` to an RMS of 1 over its speech frames, since systems differ in their ratio of silence."""
    power = np.square(waveform[: len(waveform) // HOP_SAMPLES * HOP_SAMPLES]).reshape(-1, HOP_SAMPLES).mean(axis=1)
    return waveform / np.sqrt(power[power >= 0.03 * power.mean()].mean())
