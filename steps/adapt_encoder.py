#!/usr/bin/env python3
"""Stage 3: fine-tune the encoder of each adapted system on each speaker. A killed job resumes from its checkpoint."""

import gc
from collections.abc import Iterator
from functools import partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.dsp import audio
from elvc.io import files, tensors
from elvc.io.tables import format_tsv
from elvc.recipe.experiment import Experiment
from elvc.recipe.features import load_nl_features
from elvc.recipe.plans.adapted import AdaptedPlan
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, split in product(exp.select_plans(AdaptedPlan), exp.splits):
        yield Task([plan.get_adapter(split)], partial(train_adapter, exp, plan, split))


def train_adapter(exp: Experiment, plan: AdaptedPlan, split: Split) -> None:
    import torch
    from threadpoolctl import threadpool_limits

    from elvc.encoders import load_encoder
    from elvc.recipe.checkpoint import Checkpoint
    from elvc.systems.adapted.training import AdapterTrainer, Example

    spec, output = plan.spec, plan.get_adapter(split)
    gc.collect()  # frees the previous task's encoder, which its hooks keep in a reference cycle
    torch.set_num_threads(spec.adapt.threads)
    torch.set_flush_denormal(True)
    threadpool_limits(1, "blas")  # numpy's idle threads would spin on torch's cores

    def load_example(pair: Pair) -> Example:
        return Example(audio.read_waveform(exp.get_audio(pair, "el").path), load_nl_features(exp, pair, spec.layers))

    train, dev = list(map(load_example, split.train)), list(map(load_example, split.dev))
    trainer = AdapterTrainer(load_encoder(spec.layers, exp.models, exp.device), train, dev, spec.adapt)
    checkpoint = Checkpoint(output)
    checkpoint.run_training(trainer)
    with output.write_atomically() as directory:
        tensors.save_tensors(directory, trainer.to_tensors())
        rows = ((step, *losses) for step, losses in enumerate(trainer.losses, start=1))
        files.write_text(directory / "losses.tsv", format_tsv([("step", "training", "development"), *rows]))
    checkpoint.remove_file()


def count_threads(exp: Experiment) -> int:
    return max(plan.spec.adapt.threads for plan in exp.select_plans(AdaptedPlan))


if __name__ == "__main__":
    run_step(list_tasks, threads=count_threads)
