#!/usr/bin/env python3
"""Stage 8: a spectrogram with its F0 for each test utterance, and each paper's Figure 2."""

from collections.abc import Iterator
from functools import partial

from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step
from elvc.report import media
from elvc.report.results import load_current_results


def list_tasks(exp: Experiment) -> Iterator[Task]:
    results = load_current_results(exp)
    for sample in (sample for pair in exp.test_pairs for sample in media.list_audio_samples(exp, results, pair)):
        yield Task([sample.picture, *([sample.audio] if sample.audio.stage == 8 else [])], partial(draw_sample, sample))
    for figure in media.list_paper_figures(exp, results):
        yield Task([figure.output], partial(draw_figure, figure))


def draw_sample(sample: media.AudioSample) -> None:
    from elvc.dsp import audio
    from elvc.report.pictures import draw_speech

    waveform = audio.read_waveform(sample.picture.inputs[0].path)
    if sample.audio.stage == 8:  # a recording, which is played at the systems' level
        with sample.audio.write_atomically() as path:
            audio.write_waveform(path, audio.normalise_for_playback(waveform))
    with sample.picture.write_atomically() as path:
        draw_speech(path, waveform)


def draw_figure(figure: media.PaperFigure) -> None:
    from elvc.dsp import audio
    from elvc.report.pictures import draw_panels

    waveforms = (audio.read_waveform(source.path) for source in figure.output.inputs)
    with figure.output.write_atomically() as path:
        draw_panels(path, dict(zip(figure.panels, waveforms, strict=True)), figure.columns)


if __name__ == "__main__":
    run_step(list_tasks)
