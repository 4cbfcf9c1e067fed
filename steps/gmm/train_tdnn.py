#!/usr/bin/env python3
"""Stage 6: the TDNN, on the triphone alignments. A killed job resumes from its last checkpoint."""

from collections.abc import Iterator
from functools import partial

from elvc.io import files, kaldi, tensors
from elvc.io.tables import format_tsv
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import TRAINING_THREADS, Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    return (
        Task([artifacts.tdnn], partial(train_tdnn, artifacts, exp.device)) for artifacts in exp.list_acoustic_models()
    )


def train_tdnn(artifacts: GmmArtifacts, device: str) -> None:
    from elvc.recipe.checkpoint import Checkpoint
    from elvc.systems.gmm.acoustic_model.hmm import Hmm
    from elvc.systems.gmm.acoustic_model.tdnn import TdnnTrainer

    hmm, aligned = (
        Hmm.from_tensors(tensors.load_tensors(artifacts.tri.path)),
        kaldi.read_indices(artifacts.tri.path / "ali.ark"),
    )
    mfccs = [artifacts.get_hires_mfcc(pair).read_array() for pair in artifacts.transcribed_pairs if pair.key in aligned]
    trainer = TdnnTrainer(
        mfccs, list(map(hmm.get_tied_states, aligned.values())), len(hmm.loop_probs), artifacts.spec.phonetic, device
    )

    checkpoint = Checkpoint(artifacts.tdnn)
    checkpoint.run_training(trainer)
    with artifacts.tdnn.write_atomically() as directory:
        tensors.save_tensors(directory, trainer.network.to_tensors())
        files.write_text(
            directory / "losses.tsv", format_tsv([("step", "cross_entropy"), *enumerate(trainer.losses, start=1)])
        )
    checkpoint.remove_file()


if __name__ == "__main__":
    run_step(list_tasks, threads=TRAINING_THREADS)
