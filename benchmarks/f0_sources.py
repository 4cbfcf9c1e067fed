#!/usr/bin/env python3
"""Measure how much F0 information of a finished `lppp` run is in the phonetic state, and how much in the spectrum.

Each source gets the same small F0 GMM. "State means" replaces each frame's CVMCC by the mean of the tied states,
weighted by the TDNN's posteriors, which leaves only phonetic information. "True states" takes the states from a
forced alignment, as an error-free ASR model would, and gives each its mean F0. Pauses are not scored.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from pitchless_corpus import compute_forced_alignments

from elvc.dsp import audio
from elvc.dsp.world_features import LOG_F0, VOICED, extract_world_frames, unstack_frames
from elvc.io import tensors
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.specs import GmmSettings
from elvc.systems.gmm import mapping, pitch, spectrum
from elvc.systems.gmm.acoustic_model.graphs import SILENCE_ID
from elvc.systems.gmm.acoustic_model.tdnn import Tdnn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    exp = Experiment(parser.parse_args().exp_dir)
    artifacts = exp.list_acoustic_models()[0]
    network = Tdnn.from_tensors(tensors.load_tensors(artifacts.tdnn.path), artifacts.spec.phonetic, "cpu")
    spectrum_mapping = mapping.GmmMapping(
        tensors.select_tensors(tensors.load_tensors(artifacts.spectrum.path), "spectrum"), spectrum.ORDER
    )
    train_count, pca = len(artifacts.split.train), tensors.load_tensors(artifacts.posteriors.path)
    cepstra, posteriors, targets, states, speech_paths = [], [], [], [], []
    for pair, hmm, alignment in compute_forced_alignments(exp):
        if pair in artifacts.split.train:
            el = unstack_frames(artifacts.get_el_world(pair).read_array())
            nl = unstack_frames(artifacts.get_nl_world(pair).read_array())
        else:  # the recipe keeps no WORLD features of the NL test speech
            el = extract_world_frames(audio.read_waveform(artifacts.get_el_world(pair).inputs[0].path))
            nl = extract_world_frames(audio.read_waveform(artifacts.get_nl_world(pair).inputs[0].path))
        cepstra.append(spectrum_mapping(el[:, spectrum.CEPSTRA]))
        log_posteriors = torch.cat([*network.compute_log_posteriors(artifacts.get_hires_mfcc(pair).read_array())])
        posteriors.append(log_posteriors.clamp(min=-30).exp()[: len(el)].numpy())
        path = spectrum.align_frames(el, nl, spectrum_mapping)
        path = path[nl[path[:, 1], VOICED] > 0]
        targets.append((nl, path))
        alignment = alignment[np.minimum(np.arange(len(el)) // 2, len(alignment) - 1)]
        states.append(hmm.tying[tuple(alignment.T)])
        speech_paths.append(path[alignment[path[:, 0], 1] != SILENCE_ID])

    train_posteriors = posteriors[:train_count]
    weighted_sums = sum(weights.T @ frames for weights, frames in zip(train_posteriors, cepstra, strict=False))
    occupancies = np.sum([weights.sum(axis=0) for weights in train_posteriors], axis=0)
    state_means = weighted_sums / occupancies[:, None]
    train_states = np.concatenate([states[index][path[:, 0]] for index, (_, path) in enumerate(targets[:train_count])])
    log_f0 = np.concatenate([nl[path[:, 1], LOG_F0] for nl, path in targets[:train_count]])
    counts = np.bincount(train_states, minlength=len(state_means)) + 1  # an unseen state gets the mean
    state_f0 = np.bincount(train_states, log_f0 - log_f0.mean(), len(counts)) / counts
    sources = {
        "CVMCC": cepstra,
        "CVMCC, state means": [probabilities @ state_means for probabilities in posteriors],
        "LPPP": [(probabilities - pca["mean"]) @ pca["components"] for probabilities in posteriors],
        "true states": [state_f0[state_ids, None] for state_ids in states],
    }
    range_hz = pitch.estimate_f0_range_hz(nl for nl, _ in targets[:train_count])
    settings = GmmSettings(mixtures=12, iterations=10)
    rows = [["Source", "F0 CORR, training sentences", "F0 CORR, test sentences"]]
    for name, features in sources.items():
        pairs = [(source, *target) for source, target in zip(features, targets, strict=True)]
        model = pitch.PitchModel(pitch.train_pitch(pairs[:train_count], range_hz, settings, "cpu"))
        scores = [
            np.corrcoef(model.predict_f0_hz(source)[path[:, 0]], np.exp(nl[path[:, 1], LOG_F0]))[0, 1]
            for (source, nl, _), path in zip(pairs, speech_paths, strict=True)
        ]
        rows.append([name, f"{np.mean(scores[:train_count]):.2f}", f"{np.mean(scores[train_count:]):.2f}"])
    print(format_markdown(rows))


if __name__ == "__main__":
    main()
