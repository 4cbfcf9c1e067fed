#!/usr/bin/env python3
"""Stage 6: a monophone HMM-GMM from a flat start, and its alignments."""

from collections.abc import Iterator
from functools import partial

from elvc.io import kaldi, tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import read_phones, read_transcripts
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    return (
        Task([artifacts.mono], partial(train_monophone_model, artifacts)) for artifacts in exp.list_acoustic_models()
    )


def train_monophone_model(artifacts: GmmArtifacts) -> None:
    from elvc.systems.gmm.acoustic_model import hmm

    transcripts, mfccs = read_transcripts(artifacts.lang.path), {}
    for pair in artifacts.transcribed_pairs:
        if hmm.can_align(len(mfcc := artifacts.get_mfcc(pair).read_array()), transcripts[pair.key]):
            mfccs[pair.key] = mfcc
        else:
            print(f"{pair.key} is left out: its transcript is empty, or too long for its audio")
    phone_count = len(read_phones(artifacts.lang.path))
    model, paths = hmm.train_monophones(
        [*mfccs.values()], [transcripts[key] for key in mfccs], phone_count, artifacts.resolve_size("mono_gaussians")
    )
    with artifacts.mono.write_atomically() as directory:
        tensors.save_tensors(directory, model.to_tensors())
        kaldi.write_set(directory, artifacts.mono.path, "ali", zip(mfccs, paths, strict=True))


if __name__ == "__main__":
    run_step(list_tasks)
