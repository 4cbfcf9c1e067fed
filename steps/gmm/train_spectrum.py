#!/usr/bin/env python3
"""Stage 6: GMM1 on iterated DTW, and the GMM of energy, aperiodicity and voicing."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from elvc.corpus.schema import Pair
from elvc.io import kaldi, tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import TRAINING_THREADS, Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for artifacts in (plan.get_artifacts(split) for plan in exp.select_plans(GmmPlan) for split in exp.splits):
        yield Task([artifacts.spectrum], partial(train_spectrum_model, artifacts, exp.device))


def train_spectrum_model(artifacts: GmmArtifacts, device: str) -> None:
    from elvc.dsp.world_features import unstack_frames
    from elvc.systems.gmm.spectrum import train_spectrum

    def read_pair(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
        el, nl = artifacts.get_el_world(pair), artifacts.get_nl_world(pair)
        return unstack_frames(el.read_array()), unstack_frames(nl.read_array())

    trained, paths = train_spectrum(
        [partial(read_pair, pair) for pair in artifacts.split.train], artifacts.spec.spectrum, device
    )
    with artifacts.spectrum.write_atomically() as directory:
        tensors.save_tensors(directory, trained)
        keys = (pair.key for pair in artifacts.split.train)
        kaldi.write_set(directory, artifacts.spectrum.path, "paths", zip(keys, paths, strict=True))


if __name__ == "__main__":
    run_step(list_tasks, threads=TRAINING_THREADS)
