#!/usr/bin/env python3
"""Stage 6: a triphone HMM-GMM with tied states, from the monophone alignments."""

from collections.abc import Iterator
from functools import partial

from elvc.io import kaldi, tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import read_transcripts
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    return (Task([artifacts.tri], partial(train_triphone_model, artifacts)) for artifacts in exp.list_acoustic_models())


def train_triphone_model(artifacts: GmmArtifacts) -> None:
    from elvc.systems.gmm.acoustic_model import hmm

    transcripts, aligned = read_transcripts(artifacts.lang.path), kaldi.read_indices(artifacts.mono.path / "ali.ark")
    model, paths = hmm.train_triphones(
        hmm.Hmm.from_tensors(tensors.load_tensors(artifacts.mono.path)),
        [artifacts.get_mfcc(pair).read_array() for pair in artifacts.transcribed_pairs if pair.key in aligned],
        [transcripts[key] for key in aligned],
        list(aligned.values()),
        artifacts.resolve_size("leaves"),
        artifacts.resolve_size("tri_gaussians"),
    )
    with artifacts.tri.write_atomically() as directory:
        tensors.save_tensors(directory, model.to_tensors())
        kaldi.write_set(directory, artifacts.tri.path, "ali", zip(aligned, paths, strict=True))


if __name__ == "__main__":
    run_step(list_tasks)
