"""Speech from text by a Piper voice. Piper is GPL software, so it runs as a program of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import huggingface_hub as hub
import numpy as np

from elvc.dsp import audio
from elvc.errors import ElvcError
from elvc.grid import RATE_HZ

DEFAULT_VOICE = "en_US-ljspeech-medium"


def find_voice(voice: str) -> Path:
    """Return the .onnx file of `voice`: a path, or a name such as en_US-john-medium in rhasspy/piper-voices."""
    if Path(voice).is_file():
        return Path(voice)
    name = f"{voice.partition('_')[0]}/{voice.replace('-', '/')}/{voice}.onnx"
    try:
        for file_name in (f"{name}.json", name):
            path = hub.try_to_load_from_cache("rhasspy/piper-voices", file_name)
            if not isinstance(path, str):
                path = hub.hf_hub_download("rhasspy/piper-voices", file_name)
    except (OSError, hub.errors.HTTPError) as error:
        raise ElvcError(f"cannot get the Piper voice {voice} from the Hugging Face hub; check the network") from error
    return Path(str(path))


def synthesise_sentences(sentences: Mapping[str, str], voice: str, output_directory: Path) -> None:
    """Write `<id>.wav` for each sentence. Piper's noise is disabled, so the audio is deterministic."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        command = [
            sys.executable,
            "-m",
            "piper",
            "--model",
            str(find_voice(voice)),
            "--output-dir",
            temporary_directory,
        ]
        command += ["--noise-scale", "0", "--noise-w-scale", "0"]
        process = subprocess.run(
            command, input="\n".join(sentences.values()), capture_output=True, text=True, check=False
        )
        wav_paths = sorted(
            Path(temporary_directory).iterdir(), key=lambda path: int(path.stem)
        )  # named by a monotonic clock
        if process.returncode or len(wav_paths) != len(sentences):
            raise ElvcError(
                f"Piper failed after {len(wav_paths)} of {len(sentences)} sentences:\n{process.stderr[-1000:]}"
            )
        for key, path in zip(sentences, wav_paths, strict=True):
            audio.write_waveform(
                output_directory / f"{key}.wav",
                audio.normalise_for_playback(np.pad(audio.read_waveform(path), RATE_HZ // 5)),
            )
