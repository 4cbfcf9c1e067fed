#!/usr/bin/env python3
"""Make a parallel corpus from EL recordings (el/) and their transcripts (text), with a Piper voice as the NL side."""

import argparse
import shutil
from pathlib import Path

from derived_corpus import create_derived_corpus
from piper_voice import DEFAULT_VOICE, synthesise_sentences

from elvc.corpus.file_names import find_named_file, find_side_directory
from elvc.corpus.schema import NL_VOICE_FILE, SIMULATED_MARKER
from elvc.dsp.audio_search import find_audio
from elvc.errors import ElvcError, exit_on_error, raise_errors
from elvc.io import files
from elvc.io.text import normalise_sentence, read_table


def synthesise_corpus(source: Path, corpus: Path, voice: str) -> None:
    el_directory, text_path = find_side_directory(source, "el"), find_named_file(source, "text")
    if not (el_directory.is_dir() and text_path and (recordings := find_audio(el_directory))):
        raise ElvcError(f"{source} needs audio files in el/, and a file `text`; give one speaker's directory")
    texts = read_table(text_path, recordings)
    untranscribed = [key for key in recordings if not normalise_sentence(texts.get(key))]
    raise_errors(f"{text_path} has no words for these recordings; add a line for each:", untranscribed)
    with create_derived_corpus(source, corpus, SIMULATED_MARKER) as directory:
        synthesise_sentences({key: " ".join(texts[key].split()) for key in recordings}, voice, directory / "nl")
        files.write_text(directory / NL_VOICE_FILE, "synthetic\n")
        for path in recordings.values():
            shutil.copyfile(path, directory / "el" / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--voice", default=DEFAULT_VOICE, help="a name in rhasspy/piper-voices, or an .onnx file")
    parser.add_argument("source", type=Path, help="one speaker's EL recordings and transcripts")
    parser.add_argument("corpus", type=Path, help="the new corpus")
    args = parser.parse_args()
    synthesise_corpus(args.source, args.corpus.resolve(), args.voice)


if __name__ == "__main__":
    with exit_on_error():
        main()
