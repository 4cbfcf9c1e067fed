#!/usr/bin/env python3
"""Stage 6: GMM2, from LPPP or from GMM1's output; then the whole system as a model directory."""

from collections.abc import Callable, Iterator
from functools import partial

from elvc.corpus.schema import Pair
from elvc.io import kaldi, tensors
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import TRAINING_THREADS, Task, run_step
from elvc.report.notes import describe_system
from elvc.systems import model_directory


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan in exp.select_plans(GmmPlan):
        for split in exp.splits:
            output = plan.get_model(split)
            yield Task([output], partial(train_f0_model, plan.get_artifacts(split), output, exp.device))


def train_f0_model(artifacts: GmmArtifacts, output: Artifact, device: str) -> None:
    from elvc.dsp.world_features import unstack_frames
    from elvc.systems.gmm.pitch import estimate_f0_range_hz, train_pitch
    from elvc.systems.gmm.spectrum import SpectrumModel

    def read_frames(get_archive: Callable[[Pair], Artifact]) -> Iterator:
        return (unstack_frames(get_archive(pair).read_array()) for pair in artifacts.split.train)

    trained = tensors.load_tensors(artifacts.spectrum.path)
    sources: Iterator = map(SpectrumModel(trained).convert_cepstra, read_frames(artifacts.get_el_world))
    if artifacts.spec.uses_posteriors:
        trained |= tensors.nest_tensors(
            tdnn=tensors.load_tensors(artifacts.tdnn.path), pca=tensors.load_tensors(artifacts.posteriors.path)
        )
        sources = (array for _, array in kaldi.read_ark(artifacts.posteriors.path / "feats.ark"))
    pairs = zip(
        sources,
        read_frames(artifacts.get_nl_world),
        kaldi.read_indices(artifacts.spectrum.path / "paths.ark").values(),
        strict=True,
    )
    settings = artifacts.spec.spectrum.model_copy(update={"mixtures": artifacts.spec.f0_mixtures})
    trained |= tensors.nest_tensors(
        pitch=train_pitch(pairs, estimate_f0_range_hz(read_frames(artifacts.get_nl_world)), settings, device)
    )
    with output.write_atomically() as directory:
        model_directory.save_model(directory, artifacts.spec, trained, {})


def describe_models(exp: Experiment) -> str:
    return "".join(f"{plan.name}: {describe_system(plan)}\n" for plan in exp.select_plans(GmmPlan))


if __name__ == "__main__":
    run_step(list_tasks, threads=TRAINING_THREADS, summarise=describe_models)
