#!/usr/bin/env python3
"""Stage 2: an ark/scp set for each encoder and layer, from one pass of each encoder over each utterance."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import batched

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.encoders import Encoder, load_encoder
from elvc.encoders.base import get_batch_size, trim_or_pad_frames
from elvc.grid import count_frames
from elvc.io import kaldi
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.step import Task, run_step
from elvc.recipe.utterance_artifacts import Variant, get_side
from elvc.specs import WORLD_FEATURE, Feature

type Batch = dict[tuple[Pair, Variant], dict[Feature, Artifact]]  # the archives of each utterance


def list_tasks(exp: Experiment) -> Iterator[Task]:
    """A task is one utterance on a CPU, and a batch of utterances on a GPU."""
    by_encoder: dict[Feature, Batch] = defaultdict(lambda: defaultdict(dict))
    for feature, pair, variant in exp.list_required_features():
        if feature != WORLD_FEATURE:
            by_encoder[feature.encoder][pair, variant][feature] = exp.get_features(feature, pair, variant)
    for encoder, utterances in by_encoder.items():
        layers = tuple(dict.fromkeys(feature for archives in utterances.values() for feature in archives))
        for batch in map(dict, batched(utterances.items(), get_batch_size(exp.device))):
            outputs = [output for archives in batch.values() for output in archives.values()]
            worker = partial(import_batch, exp) if encoder.is_archive else partial(encode_batch, exp, layers)
            yield Task(outputs, partial(worker, batch))


def encode_batch(exp: Experiment, layers: tuple[Feature, ...], batch: Batch) -> None:
    waveforms = [audio.read_waveform(exp.get_audio(pair, variant).path) for pair, variant in batch]
    encoded = load_cached_encoder(exp, layers).encode_batch(waveforms)
    for archives, features in zip(batch.values(), encoded, strict=True):
        for feature, output in archives.items():
            if not output.is_finished():
                output.write_array(features[feature])


def import_batch(exp: Experiment, batch: Batch) -> None:
    """Copy the user's `scp:` features, trimmed or padded to the frame grid."""
    for (pair, variant), archives in batch.items():
        frame_count = count_frames(exp.get_audio_info(pair, variant).n_samples)
        for feature, output in archives.items():
            if not output.is_finished():
                frames = kaldi.read_entry(*exp.external.find_entry(feature, pair, get_side(variant)))
                output.write_array(trim_or_pad_frames(frames, frame_count, f"{feature.model} ({variant})"))


@lru_cache(maxsize=1)
def load_cached_encoder(exp: Experiment, layers: tuple[Feature, ...]) -> Encoder:
    return load_encoder(layers, exp.models, exp.device)


if __name__ == "__main__":
    run_step(list_tasks)
