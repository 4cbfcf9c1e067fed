#!/usr/bin/env python3
"""Stage 0: check the corpus, and write its description, its splits and its Kaldi data directories."""

import argparse
from pathlib import Path

from elvc.corpus.audio_info import describe_audio, inspect_audio
from elvc.corpus.data_directory import write_data_directory
from elvc.corpus.schema import SIDES
from elvc.corpus.splits import Split, make_splits
from elvc.errors import exit_on_error, raise_errors
from elvc.io import files
from elvc.recipe.artifact import Artifact
from elvc.recipe.checked_pairs import describe_unchecked_speakers
from elvc.recipe.plans import validate_split
from elvc.recipe.run_options import Run
from elvc.recipe.verification import check_corpus_unchanged, read_corpus


def write_split(directory: Path, split: Split) -> None:
    directory.mkdir()
    for part, pairs in {"train": split.train, "dev": split.dev, "test": split.test}.items():
        if pairs:
            files.write_text(directory / f"{part}.list", "".join(dict.fromkeys(f"{pair.sentence}\n" for pair in pairs)))
            for side in SIDES:
                write_data_directory(directory / f"{side}_{part}", pairs, side)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verify", action="store_true", help="reject a corpus that changed since stage 0")
    parser.add_argument("exp_dir", type=Path)
    args = parser.parse_args()
    run = Run.load(args.exp_dir)
    data = run.workdir / "data"

    corpus, problems = read_corpus(run)
    description = Artifact(data / "corpus.json", 0, "prepare", files.compute_digest(corpus.model_dump(mode="json")))
    if args.verify:
        check_corpus_unchanged(run, corpus)

    audio_info, audio_problems = inspect_audio(corpus, run.workdir)
    problems += audio_problems
    splits = make_splits(corpus, run.config.split, run.config.train_pairs)
    for split in splits:
        problems += validate_split(run, corpus, split, audio_info)
    raise_errors(f"the corpus {run.corpus} has errors:", list(dict.fromkeys(problems)))

    if not description.is_up_to_date():
        description.write_json(corpus.model_dump(mode="json"))
    for split in splits:
        output = Artifact(data / split.name, 0, "data directories", run.config.train_pairs, (description,))
        if not output.is_up_to_date():
            with output.write_atomically() as directory:
                write_split(directory, split)
        if not args.verify:
            print(f"{run.corpus}, split {split.name}: {len(split.train)} training and {len(split.test)} test pairs")
            for pair in split.repeats:
                print(f"note: {pair.key} is left out of training, because a held-out sentence has the same words.")
    if not args.verify:
        for note in (
            *corpus.notes,
            *describe_audio(corpus, audio_info),
            *describe_unchecked_speakers(run, corpus, audio_info),
        ):
            print(f"note: {note}")


if __name__ == "__main__":
    with exit_on_error():
        main()
