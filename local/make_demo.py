#!/usr/bin/env python3
"""Stage 0, when no corpus was named: a small parallel corpus from a Piper voice and the EL simulator."""

import argparse
import shutil
import tempfile
from pathlib import Path

from elvc.corpus.schema import NL_VOICE_FILE
from elvc.errors import exit_on_error
from elvc.io.text import read_table
from elvc.recipe.run_options import DEMO_CORPUS, Run

SENTENCES = Path(__file__).with_name("demo_sentences.txt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    run = Run.load(parser.parse_args().exp_dir)
    if run.corpus != run.workdir / DEMO_CORPUS or run.corpus.exists():
        return
    from piper_voice import DEFAULT_VOICE, synthesise_sentences
    from simulate_el import simulate_corpus

    from elvc.dsp.simulate import Electrolarynx

    print(f"No --corpus was named: simulating one from the Piper voice {DEFAULT_VOICE} (a 63 MB download).", flush=True)
    with tempfile.TemporaryDirectory() as natural:
        synthesise_sentences(read_table(SENTENCES), DEFAULT_VOICE, Path(natural) / "nl")
        shutil.copyfile(SENTENCES, Path(natural) / "text")
        (Path(natural) / NL_VOICE_FILE).write_text("synthetic\n")
        simulate_corpus(Path(natural), run.corpus, Electrolarynx())


if __name__ == "__main__":
    with exit_on_error():
        main()
