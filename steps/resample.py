#!/usr/bin/env python3
"""Stage 1: each recording, pipe or segment as a 16 kHz mono file."""

from collections.abc import Iterator
from functools import partial

from elvc.corpus.recordings import Recording, RecordingDecoder, group_by_source
from elvc.corpus.schema import SIDES
from elvc.dsp import audio
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    """A task is one file or command with all its segments, so that a command runs once."""
    sides = ((pair.get_recording(side), pair, side) for pair in exp.corpus.pairs for side in SIDES)
    for group in group_by_source(
        (recording, exp.get_audio(pair, side)) for recording, pair, side in sides if recording
    ):
        yield Task([output for _, output in group], partial(resample_source, group))


def resample_source(segments: list[tuple[Recording, Artifact]]) -> None:
    decoder = RecordingDecoder()
    for recording, output in segments:
        if not output.is_finished():
            with output.write_atomically() as path:
                # Floats, so that the recipe sees exactly the samples that `elvc convert` would.
                audio.write_waveform(path, audio.convert_to_mono_16k(*decoder.decode(recording)), "FLOAT")


if __name__ == "__main__":
    run_step(list_tasks)
