#!/usr/bin/env python3
"""Measure stage 6's time and peak memory at the F0 paper's size, by repeating the data of a finished `lppp` run.

A step that holds the data in memory runs on all of it, for a few iterations if it iterates. A step that
streams runs on a sample. The measured time is then extrapolated, and the table gives the scale factor.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from elvc.dsp import audio, world_features
from elvc.io import kaldi, tensors
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import read_phones, read_transcripts
from elvc.specs import GmmSettings, PhoneticSettings

SAMPLE_PAIR_COUNT = 12
# The function to time, and the factor that scales its time to the whole step.
Workload = tuple[Callable[[], object], float]


class PaperSizeWorkloads:
    """Prepare the workload of each step. Each repeat of a pair is read again, so it allocates its own memory."""

    def __init__(self, exp_dir: Path, hours: float) -> None:
        exp = Experiment(exp_dir)
        self.artifacts = exp.list_acoustic_models()[0]
        alignments = kaldi.read_indices(self.artifacts.tri.path / "ali.ark")
        pairs = [pair for pair in self.artifacts.transcribed_pairs if pair.key in alignments]
        mean_duration_s = np.mean([exp.get_audio_info(pair, "nl").n_samples for pair in pairs]) / 16_000
        self.pairs = list(islice(cycle(pairs), round(3600 * hours / mean_duration_s)))
        self.sample_pairs, self.sample_scale = self.pairs[:SAMPLE_PAIR_COUNT], len(self.pairs) / SAMPLE_PAIR_COUNT
        self.paths = kaldi.read_indices(self.artifacts.spectrum.path / "paths.ark")

    def prepare_feature_extraction(self) -> Workload:
        from elvc.dsp.mfcc import compute_centred_mfcc
        from elvc.dsp.spectral_subtraction import remove_buzz

        def extract_features() -> None:
            for pair in self.sample_pairs:
                el = audio.read_waveform(self.artifacts.get_el_world(pair).inputs[0].path)
                nl = audio.read_waveform(self.artifacts.get_nl_world(pair).inputs[0].path)
                el = remove_buzz(el)[0]
                world_features.extract_world_frames(el)
                world_features.extract_world_frames(nl)
                compute_centred_mfcc(el, "mfcc")
                compute_centred_mfcc(el, "mfcc_hires")

        return extract_features, self.sample_scale

    def prepare_dtw_passes(self) -> Workload:
        from elvc.systems.gmm import mapping, spectrum

        spectrum_tensors = tensors.select_tensors(tensors.load_tensors(self.artifacts.spectrum.path), "spectrum")
        spectrum_mapping = mapping.GmmMapping(spectrum_tensors, spectrum.ORDER)

        def align_pairs() -> list[np.ndarray]:
            pairs = self._read_aligned_frames(self.sample_pairs)
            return [spectrum.align_frames(el, nl, spectrum_mapping) for el, nl, _ in pairs]

        return align_pairs, 3 * self.sample_scale

    def prepare_spectrum_gmm(self) -> Workload:
        return self._prepare_em_iteration(slice(1, 25), slice(1, 25)), 120

    def prepare_excitation_gmm(self) -> Workload:
        from elvc.systems.gmm.spectrum import EXCITATION

        return self._prepare_em_iteration(slice(25), EXCITATION), 100

    def prepare_monophones(self) -> Workload:
        from elvc.systems.gmm.acoustic_model import hmm

        phone_count = len(read_phones(self.artifacts.lang.path))
        return lambda: hmm.train_monophones(*self._read_mfccs_and_transcripts(), phone_count, 1000), 1

    def prepare_triphones(self) -> Workload:
        from elvc.systems.gmm.acoustic_model import hmm

        mono = hmm.Hmm.from_tensors(tensors.load_tensors(self.artifacts.mono.path))
        alignments = kaldi.read_indices(self.artifacts.mono.path / "ali.ark")
        paths = [alignments[pair.key].copy() for pair in self.pairs]
        return lambda: hmm.train_triphones(mono, *self._read_mfccs_and_transcripts(), paths, 2500, 15_000), 1

    def prepare_tdnn(self) -> Workload:
        from elvc.systems.gmm.acoustic_model.tdnn import TdnnTrainer

        mfccs = [self.artifacts.get_hires_mfcc(pair).read_array() for pair in self.pairs]
        states = [np.arange(len(mfcc) // 2) % 2500 for mfcc in mfccs]  # the labels do not affect the cost
        trainer = TdnnTrainer(mfccs, states, 2500, PhoneticSettings(), "cpu")
        trainer.step()
        return lambda: [trainer.step() for _ in range(10)], trainer.total_steps / 10

    def prepare_pca(self) -> Workload:
        from elvc.systems.gmm.acoustic_model.posteriors import fit_pca
        from elvc.systems.gmm.acoustic_model.tdnn import Tdnn

        mfccs = (self.artifacts.get_hires_mfcc(pair).read_array() for pair in self.pairs[:50])
        return lambda: fit_pca(Tdnn(PhoneticSettings(), 2500).eval(), mfccs, 100), 1000 / 50

    def prepare_posteriors(self) -> Workload:
        from elvc.systems.gmm.acoustic_model.posteriors import PosteriorModel
        from elvc.systems.gmm.acoustic_model.tdnn import Tdnn

        pca = {"mean": np.zeros(2500, np.float32), "components": np.ones((2500, 100), np.float32)}
        model = PosteriorModel(
            tensors.nest_tensors(tdnn=Tdnn(PhoneticSettings(), 2500).to_tensors(), pca=pca), PhoneticSettings(), "cpu"
        )

        def compute_lppp() -> list[np.ndarray]:
            return [model.compute_lppp(self.artifacts.get_hires_mfcc(pair).read_array()) for pair in self.sample_pairs]

        return compute_lppp, self.sample_scale

    def prepare_f0_gmm(self) -> Workload:
        from elvc.systems.gmm.pitch import estimate_f0_range_hz, train_pitch

        # The run's LPPP has fewer than the paper's 100 dimensions, so cepstra at three delays are substituted.
        pairs = (
            (np.hstack([np.roll(el[:, :40], delay, axis=0) for delay in (0, 9, 18)])[:, :100], nl, path)
            for el, nl, path in self._read_aligned_frames(self.pairs)
        )
        range_hz = estimate_f0_range_hz(nl for _, nl, _ in self._read_aligned_frames(self.sample_pairs))
        return lambda: train_pitch(pairs, range_hz, GmmSettings(mixtures=64, iterations=1), "cpu"), 100

    def _prepare_em_iteration(self, source: slice, target: slice | list[int]) -> Callable[[], object]:
        from elvc.systems.gmm import mapping, mixture

        blocks = mixture.group_into_blocks(
            mapping.build_joint_frames(el[:, source], nl[:, target], path)
            for el, nl, path in self._read_aligned_frames(self.pairs)
        )
        initial_mixture = mixture.initialise_mixture(blocks, 64, 0)
        *_, (warmed_up_mixture, _) = mixture.fit_mixture(blocks[:2], initial_mixture, 3, mapping.PRIOR_FRAMES)
        return lambda: next(mixture.fit_mixture(blocks, warmed_up_mixture, 1, mapping.PRIOR_FRAMES))

    def _read_aligned_frames(self, pairs: list) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for pair in pairs:
            el = world_features.unstack_frames(self.artifacts.get_el_world(pair).read_array())
            nl = world_features.unstack_frames(self.artifacts.get_nl_world(pair).read_array())
            yield el, nl, self.paths[pair.key]

    def _read_mfccs_and_transcripts(self) -> tuple[list[np.ndarray], list[list[list[int]]]]:
        transcripts = read_transcripts(self.artifacts.lang.path)
        mfccs = [self.artifacts.get_mfcc(pair).read_array() for pair in self.pairs]
        return mfccs, [transcripts[pair.key] for pair in self.pairs]


STEPS: dict[str, Callable[[PaperSizeWorkloads], Workload]] = {
    "denoising_world_and_mfccs": PaperSizeWorkloads.prepare_feature_extraction,
    "three_dtw_passes": PaperSizeWorkloads.prepare_dtw_passes,
    "gmm1": PaperSizeWorkloads.prepare_spectrum_gmm,
    "excitation_gmm": PaperSizeWorkloads.prepare_excitation_gmm,
    "monophones": PaperSizeWorkloads.prepare_monophones,
    "triphones": PaperSizeWorkloads.prepare_triphones,
    "tdnn": PaperSizeWorkloads.prepare_tdnn,
    "pca": PaperSizeWorkloads.prepare_pca,
    "posteriors": PaperSizeWorkloads.prepare_posteriors,
    "gmm2": PaperSizeWorkloads.prepare_f0_gmm,
}


def measure_step(exp_dir: Path, hours: float, step: str) -> list[object]:
    run_workload, scale = STEPS[step](PaperSizeWorkloads(exp_dir, hours))
    start_s = time.perf_counter()
    run_workload()
    seconds = time.perf_counter() - start_s
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [
        step.replace("_", " "),
        f"{seconds:.1f}",
        f"{scale:.0f}",
        f"{seconds * scale / 60:.0f}",
        f"{peak_gb:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    parser.add_argument(
        "--hours", type=float, default=5, help="duration of the NL speech; the EL side is as long or longer"
    )
    parser.add_argument("--steps", nargs="+", default=list(STEPS), choices=list(STEPS))
    args = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:  # peak memory is per process
        rows = [pool.apply(measure_step, (args.exp_dir, args.hours, step)) for step in args.steps]
    print(format_markdown([["Step", "Measured (s)", "Scaled by", "Whole step (min)", "Peak memory (GB)"], *rows]))


if __name__ == "__main__":
    main()
