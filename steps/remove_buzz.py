#!/usr/bin/env python3
"""Stage 1: spectral subtraction of the device's buzz and stationary noise, for systems with `denoise: true`."""

from collections.abc import Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step
from elvc.report.diagnostics import build_buzz_rows


def list_tasks(exp: Experiment) -> Iterator[Task]:
    if any(plan.is_denoised for plan in exp.selected_plans):
        for pair in exp.corpus.pairs:
            yield Task([exp.get_audio(pair, "el_denoised"), exp.get_buzz(pair)], partial(denoise_utterance, exp, pair))


def denoise_utterance(exp: Experiment, pair: Pair) -> None:
    from elvc.dsp.spectral_subtraction import remove_buzz

    waveform, buzz = remove_buzz(audio.read_waveform(exp.get_audio(pair, "el").path))
    with exp.get_audio(pair, "el_denoised").write_atomically() as path:
        audio.write_waveform(path, waveform, "FLOAT")
    exp.get_buzz(pair).write_json(buzz._asdict())


if __name__ == "__main__":
    run_step(list_tasks, summarise=lambda exp: format_markdown(build_buzz_rows(exp)))
