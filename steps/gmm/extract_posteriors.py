#!/usr/bin/env python3
"""Stage 6: fit the PCA of the TDNN's posteriors, and store the training utterances' LPPP."""

from collections.abc import Iterator
from functools import partial

from elvc.io import kaldi, tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import TRAINING_THREADS, Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    return (
        Task([artifacts.posteriors], partial(extract_posteriors, artifacts, exp.device))
        for artifacts in exp.list_acoustic_models()
    )


def extract_posteriors(artifacts: GmmArtifacts, device: str) -> None:
    from elvc.systems.gmm.acoustic_model.posteriors import PosteriorModel, fit_pca
    from elvc.systems.gmm.acoustic_model.tdnn import Tdnn

    settings, pairs, network = artifacts.spec.phonetic, artifacts.split.train, tensors.load_tensors(artifacts.tdnn.path)
    count = min(settings.pca_utterances, len(pairs))
    sample = (artifacts.get_hires_mfcc(pairs[index * len(pairs) // count]).read_array() for index in range(count))
    pca = fit_pca(Tdnn.from_tensors(network, settings, device), sample, artifacts.resolve_size("pca_dim"))
    model = PosteriorModel(tensors.nest_tensors(tdnn=network, pca=pca), settings, device)
    with artifacts.posteriors.write_atomically() as directory:
        tensors.save_tensors(directory, pca)
        features = ((pair.key, model.compute_lppp(artifacts.get_hires_mfcc(pair).read_array())) for pair in pairs)
        kaldi.write_set(directory, artifacts.posteriors.path, "feats", features)


if __name__ == "__main__":
    run_step(list_tasks, threads=TRAINING_THREADS)
