"""Benchmark the F0 paper's training steps."""

import warnings
from collections.abc import Iterator

import kaldi_phones
import numpy as np
from sklearn.mixture import GaussianMixture

from comparisons.timing import BenchmarkInputs, BenchmarkResult, time_call
from elvc.compute.threads import get_thread_count
from elvc.dsp.dtw import find_dtw_path
from elvc.dsp.world_features import unstack_frames
from elvc.io import tensors
from elvc.recipe.lang_directory import read_phones, read_transcripts
from elvc.systems.gmm import mapping, mixture
from elvc.systems.gmm.acoustic_model import hmm

ITERATIONS = 5


def benchmark_gmm_training(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time EM for 64 full-covariance components on real 96-dimensional joint frames, from one initialisation."""
    artifacts, joint_frames = inputs.lppp.list_acoustic_models()[0], []
    for pair in artifacts.split.train[:30]:
        el = unstack_frames(artifacts.get_el_world(pair).read_array())[:, 1:25]
        nl = unstack_frames(artifacts.get_nl_world(pair).read_array())[:, 1:25]
        joint_frames.append(mapping.build_joint_frames(el, nl, find_dtw_path(el, nl, "euclidean")))
    blocks = mixture.group_into_blocks(joint_frames)
    initial = mixture.initialise_mixture(blocks, 64, seed=0)
    peer = GaussianMixture(64, max_iter=ITERATIONS, tol=0, weights_init=initial.weights, means_init=initial.means)
    peer.set_params(precisions_init=np.linalg.inv(initial.covariances), init_params="random_from_data")
    elvc_s, iterations = time_call(lambda: list(mixture.fit_mixture(blocks, initial, ITERATIONS)))
    with warnings.catch_warnings(action="ignore"):  # scikit-learn warns that EM has not converged
        peer_s, _ = time_call(peer.fit, np.concatenate(blocks, dtype=float))
    agreement = f"log-likelihood {iterations[-1][1]:.2f} a frame, against {peer.lower_bound_:.2f}"
    yield BenchmarkResult("GMM, 64 full mixtures", "scikit-learn", elvc_s, peer_s, 4, agreement)


def benchmark_hmm_training(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time training from MFCCs to a triphone model. Kaldi runs one job on each core."""
    if not inputs.kaldi_s5:
        return
    artifacts = inputs.lppp.list_acoustic_models()[0]
    directory, nj = inputs.temporary_directory / "kaldi", get_thread_count()
    kaldi_phones.write_inputs(inputs.lppp, artifacts, directory, inputs.kaldi_s5, nj)
    kaldi_phones.run_kaldi(kaldi_phones.PREPARE_SCRIPT, artifacts, directory)

    def train_hmms() -> hmm.Hmm:
        mfccs = [artifacts.get_mfcc(pair).read_array() for pair in artifacts.transcribed_pairs]
        transcripts = read_transcripts(artifacts.lang.path)
        words = [transcripts[pair.key] for pair in artifacts.transcribed_pairs]
        mono, paths = hmm.train_monophones(
            mfccs, words, len(read_phones(artifacts.lang.path)), artifacts.resolve_size("mono_gaussians")
        )
        return hmm.train_triphones(
            mono, mfccs, words, paths, artifacts.resolve_size("leaves"), artifacts.resolve_size("tri_gaussians")
        )[0]

    elvc_s, model = time_call(train_hmms)
    peer_s, _ = time_call(kaldi_phones.run_kaldi, kaldi_phones.TRAIN_SCRIPT, artifacts, directory, nj)
    is_same_tree = np.array_equal(model.tying, tensors.load_tensors(artifacts.tri.path)["tying"])
    agreement = f"{'the' if is_same_tree else 'not the'} tree of the run that `kaldi_phones.py` scores"
    yield BenchmarkResult("monophones and triphones", "Kaldi", elvc_s, peer_s, 1, agreement)
