#!/usr/bin/env python3
"""Build, from a finished `lppp` run on simulated speech, a corpus whose EL side has no natural F0 information.

The simulator keeps each utterance's spectral envelope, which correlates with its F0. Here every phone is replaced by
the same tied triphone from another sentence, chosen at random. Only the phones and their durations are preserved.
"""

import argparse
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from elvc.corpus.schema import SIMULATED_MARKER, Pair
from elvc.dsp import audio, world
from elvc.dsp.simulate import Electrolarynx
from elvc.dsp.time_stretch import interpolate_frames
from elvc.dsp.world_features import MEL_CEPSTRA, unstack_frames
from elvc.io import files, tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import look_up_transcripts, read_phones
from elvc.systems.gmm.acoustic_model.graphs import build_transcript_graph
from elvc.systems.gmm.acoustic_model.hmm import Hmm

Phone = tuple[int, np.ndarray]  # its middle tied state, and its (5 ms frames, mel-cepstra)


def compute_forced_alignments(exp: Experiment) -> Iterator[tuple[Pair, Hmm, np.ndarray]]:
    """Yield every pair, the triphone model, and the pair's forced alignment at a 10 ms hop."""
    artifacts = exp.list_acoustic_models()[0]
    hmm, phones = Hmm.from_tensors(tensors.load_tensors(artifacts.tri.path)), read_phones(artifacts.lang.path)
    pairs = artifacts.split.train + artifacts.split.test
    for pair, words in zip(pairs, look_up_transcripts(exp, pairs).values(), strict=True):
        graph = build_transcript_graph(
            [[phones.index(phone) if phone in phones else 1 for phone in word.phones] for word in words]
        )
        yield pair, hmm, hmm.align(hmm.compute_features(artifacts.get_mfcc(pair).read_array()), graph)


def segment_phones(exp: Experiment) -> dict[Pair, list[Phone]]:
    artifacts, phones_by_pair = exp.list_acoustic_models()[0], {}
    for pair, hmm, path in compute_forced_alignments(exp):
        starts = np.flatnonzero(np.diff(path[:, 3], prepend=9) < 0)
        segments = np.split(unstack_frames(artifacts.get_el_world(pair).read_array())[:, MEL_CEPSTRA], 2 * starts[1:])
        phones_by_pair[pair] = [
            (hmm.tying[(*path[start, :3], 1)], segment)
            for start, segment in zip(starts, segments, strict=True)
            if len(segment)
        ]
    return phones_by_pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    parser.add_argument("corpus", type=Path, help="a new directory")
    args = parser.parse_args()
    exp, rng, segments_by_state = Experiment(args.exp_dir), np.random.default_rng(0), defaultdict(list)
    phones_by_pair = segment_phones(exp)
    for pair, phones in phones_by_pair.items():
        for state, frames in phones:
            segments_by_state[state].append((pair.text, frames))
    args.corpus.mkdir(parents=True)
    for pair, phones in phones_by_pair.items():
        segments = []
        for state, original in phones:
            candidates = [frames for text, frames in segments_by_state[state] if text != pair.text] or [
                original.mean(axis=0)[None]
            ]
            replacement = candidates[rng.integers(len(candidates))]
            segments.append(interpolate_frames(replacement, np.linspace(0, len(replacement) - 1, len(original))))
        envelope = world.compute_power_spectrum(gaussian_filter1d(np.concatenate(segments), 2, axis=0))
        ones = np.ones(len(envelope))
        waveform = world.synthesise_waveform(Electrolarynx.f0_hz * ones, envelope, -40 * ones)
        audio.write_waveform(args.corpus / "el" / f"{pair.name}.wav", audio.normalise_for_playback(waveform))
        (args.corpus / "nl").mkdir(exist_ok=True)
        shutil.copyfile(exp.get_audio(pair, "nl").path, args.corpus / "nl" / f"{pair.name}.wav")
    files.write_text(args.corpus / "text", "".join(f"{pair.name} {pair.text}\n" for pair in phones_by_pair))
    files.write_text(args.corpus / "test.list", "".join(f"{pair.name}\n" for pair in exp.test_pairs))
    files.write_text(args.corpus / SIMULATED_MARKER, "The speech in el/ is simulated, and spliced phone by phone.\n")


if __name__ == "__main__":
    main()
