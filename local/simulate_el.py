#!/usr/bin/env python3
"""Turn a natural corpus (nl/, with optional text and lists) into a parallel one with simulated EL speech."""

import argparse
import shutil
import zlib
from pathlib import Path

import numpy as np
from derived_corpus import create_derived_corpus
from tqdm import tqdm

from elvc.compute.threads import map_in_threads
from elvc.corpus.file_names import find_side_directory
from elvc.corpus.schema import NL_VOICE_FILE, SIMULATED_MARKER
from elvc.dsp import audio
from elvc.dsp.audio_search import find_audio
from elvc.dsp.simulate import Electrolarynx
from elvc.errors import ElvcError, exit_on_error
from elvc.io import files


def simulate_corpus(source: Path, corpus: Path, device: Electrolarynx) -> None:
    nl_directory = find_side_directory(source, "nl")
    nl_paths = find_audio(nl_directory if nl_directory.is_dir() else source)
    if not nl_paths:
        raise ElvcError(f"{source} holds no audio files, nor does its nl/; give a directory of natural speech")
    with (
        create_derived_corpus(source, corpus, NL_VOICE_FILE) as directory,
        tqdm(total=len(nl_paths), desc="simulating", disable=None, leave=False) as progress_bar,
    ):
        files.write_text(directory / SIMULATED_MARKER, f"The speech in el/ is simulated: {device}\n")

        def simulate_utterance(key: str) -> None:
            rng = np.random.default_rng([device.seed, zlib.crc32(key.encode())])
            audio.write_waveform(
                directory / "el" / f"{key}.wav", device.simulate_speech(audio.read_waveform(nl_paths[key]), rng)
            )
            shutil.copyfile(nl_paths[key], directory / "nl" / nl_paths[key].name)
            progress_bar.update()

        map_in_threads(simulate_utterance, nl_paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--f0-hz", type=float, default=Electrolarynx.f0_hz, help="the device's pitch")
    parser.add_argument("--buzz-db", type=float, default=Electrolarynx.buzz_db, help="leak, relative to the speech")
    parser.add_argument("--slowdown", type=float, default=Electrolarynx.slowdown, help="EL length over NL length")
    parser.add_argument("--seed", type=int, default=Electrolarynx.seed, help="picks the resonances and the timing")
    parser.add_argument("source", type=Path, help="the natural corpus")
    parser.add_argument("corpus", type=Path, help="the new corpus")
    options = vars(parser.parse_args())
    simulate_corpus(options.pop("source"), options.pop("corpus").resolve(), Electrolarynx(**options))


if __name__ == "__main__":
    with exit_on_error():
        main()
