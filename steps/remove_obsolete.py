#!/usr/bin/env python3
"""Before the stages: remove what came from another corpus or from a deleted recording, and back up earlier models."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from elvc.errors import ElvcError, exit_on_error
from elvc.recipe.artifact import Artifact
from elvc.recipe.cleanup import clean_dump, clean_experiment, clean_shared_models
from elvc.recipe.experiment import Experiment
from elvc.recipe.summaries import back_up_unrecorded_summaries
from elvc.report import media


def list_report_outputs(exp: Experiment) -> Iterator[Artifact]:
    """Yield the audio and pictures that a report on this corpus could show."""
    for system in exp.config.systems:
        with suppress(ElvcError):  # a system that was not selected may lack its external files
            for pair in exp.test_pairs:
                for sample in media.list_audio_samples(exp, {(system, pair.speaker): ()}, pair):
                    yield from (sample.audio, sample.picture)
    results = dict.fromkeys(product(exp.run.selected_systems, exp.corpus.speakers), ())
    yield from (figure.output for figure in media.list_paper_figures(exp, results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    exp = Experiment(parser.parse_args().exp_dir)
    back_up_unrecorded_summaries(exp.run)
    clean_experiment(exp, list_report_outputs(exp))
    clean_dump(exp)
    clean_shared_models(exp)


if __name__ == "__main__":
    with exit_on_error():
        main()
