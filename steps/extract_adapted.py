#!/usr/bin/env python3
"""Stage 3: the features of each EL utterance, from the speaker's adapted encoder."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.dsp import audio
from elvc.encoders import Encoder, load_encoder
from elvc.io import tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.adapted import AdaptedPlan
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, split in product(exp.select_plans(AdaptedPlan), exp.splits):
        for pair in split.train + split.test:
            yield Task(plan.list_source_features(pair, split), partial(encode_utterance, exp, plan, split, pair))


def encode_utterance(exp: Experiment, plan: AdaptedPlan, split: Split, pair: Pair) -> None:
    features = load_adapted_encoder(exp, plan, split).encode(audio.read_waveform(exp.get_audio(pair, "el").path))
    for output, frames in zip(plan.list_source_features(pair, split), features.values(), strict=True):
        output.write_array(frames)


@lru_cache(maxsize=1)
def load_adapted_encoder(exp: Experiment, plan: AdaptedPlan, split: Split) -> Encoder:
    from elvc.systems.adapted.adapter import AdaptedEncoder

    encoder = load_encoder(plan.spec.layers, exp.models, exp.device)
    return AdaptedEncoder(encoder, plan.spec.adapt, tensors.load_tensors(plan.get_adapter(split).path))


if __name__ == "__main__":
    run_step(list_tasks)
