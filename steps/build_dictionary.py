#!/usr/bin/env python3
"""Stage 3: each system's exemplar dictionary for each speaker, as a model directory."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.dsp import audio
from elvc.io import tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.features import load_nl_features, load_without_pauses
from elvc.recipe.plans.adapted import AdaptedPlan
from elvc.recipe.plans.exemplar import ExemplarPlan
from elvc.recipe.step import Task, run_step
from elvc.systems.model_directory import save_model


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for exemplar_plan, split in product(exp.select_plans(ExemplarPlan), exp.splits):
        yield Task([exemplar_plan.get_model(split)], partial(build_from_aligned_pairs, exp, exemplar_plan, split))
    for adapted_plan, split in product(exp.select_plans(AdaptedPlan), exp.splits):
        yield Task([adapted_plan.get_model(split)], partial(build_from_nl_frames, exp, adapted_plan, split))


def build_from_aligned_pairs(exp: Experiment, plan: ExemplarPlan, split: Split) -> None:
    from elvc.systems.exemplar.model import build_tensors

    pairs = (
        (
            [archive.read_array() for archive in plan.list_source_features(pair, split)],
            plan.get_target_features(pair).read_array(),
            remove_silent_steps(exp, pair, plan.get_alignment(pair).read_array()),
        )
        for pair in split.train
    )
    with plan.get_model(split).write_atomically() as directory:
        save_model(directory, plan.spec, build_tensors(plan.spec, pairs), exp.models)


def remove_silent_steps(exp: Experiment, pair: Pair, alignment: np.ndarray) -> np.ndarray:
    """Drop the DTW steps whose NL frame is digital silence, which is not an example of the voice."""
    is_silent = audio.find_digital_silence(audio.read_waveform(exp.get_audio(pair, "nl").path))
    return alignment[~is_silent[alignment[:, 1].astype(np.int64)]]


def build_from_nl_frames(exp: Experiment, plan: AdaptedPlan, split: Split) -> None:
    from elvc.systems.adapted.model import build_tensors

    spec = plan.spec
    natural = [load_nl_features(exp, pair, spec.layers) for pair in split.train]
    adapted = (
        load_without_pauses(exp.get_audio(pair, "el"), plan.list_source_features(pair, split)) for pair in split.train
    )
    target = np.concatenate([load_nl_features(exp, pair, [spec.vocoder.features])[0] for pair in split.train])
    adapter = tensors.nest_tensors(adapter=tensors.load_tensors(plan.get_adapter(split).path))
    with plan.get_model(split).write_atomically() as directory:
        save_model(directory, spec, build_tensors(spec, natural, adapted, target) | adapter, exp.models)


if __name__ == "__main__":
    run_step(list_tasks)
