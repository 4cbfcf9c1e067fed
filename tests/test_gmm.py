import numpy as np
import pytest
from helpers import make_vowel
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.mixture import GaussianMixture

from elvc.dsp import audio
from elvc.dsp.simulate import Electrolarynx
from elvc.dsp.spectral_subtraction import remove_buzz
from elvc.specs import GmmSettings
from elvc.systems.gmm import mapping, mixture
from elvc.systems.gmm.mlpg import append_deltas, solve_mlpg


def make_random_trajectory(frame_count, dim, seed):
    rng = np.random.default_rng(seed)
    return np.sin(np.cumsum(rng.normal(0, 0.2, (frame_count, dim)), axis=0))


def fit_mapping(source, target, **settings):
    path = np.tile(np.arange(len(source))[:, None], 2)
    trained = mapping.train_mapping([mapping.build_joint_frames(source, target, path)], GmmSettings(**settings))
    return mapping.GmmMapping(trained, target.shape[1])


def test_em_matches_scikit_learn_from_same_initialisation():
    frames = (5 + append_deltas(make_random_trajectory(6000, 6, 0))).astype(np.float32)
    start = mixture.initialise_mixture([frames], 8, seed=0)
    steps = list(mixture.fit_mixture([frames[:2500], frames[2500:]], start, 15))
    initial_parameters = {
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": np.linalg.inv(start.covariances),
    }
    with pytest.warns(UserWarning, match="did not converge"):
        reference = GaussianMixture(8, max_iter=len(steps), tol=0, **initial_parameters).fit(frames.astype(float))
    assert steps[-1][1] == pytest.approx(reference.lower_bound_, abs=1e-3)
    np.testing.assert_allclose(steps[-1][0].covariances, reference.covariances_, atol=1e-3)


@given(st.integers(1, 12), st.integers(1, 4), st.integers(0, 99))
def test_mlpg_equals_a_dense_solve(frame_count, dim, seed):
    rng = np.random.default_rng(seed)
    means, roots = rng.normal(size=(frame_count, 2 * dim)), rng.normal(size=(frame_count, 2 * dim, 2 * dim))
    precisions = roots @ roots.swapaxes(1, 2) + 0.1 * np.eye(2 * dim)
    windows = np.stack(
        [append_deltas(unit.reshape(frame_count, dim)).ravel() for unit in np.eye(frame_count * dim)], axis=1
    )
    weighted = windows.T @ block_diag(*precisions)
    dense = np.linalg.solve(weighted @ windows, weighted @ means.ravel())
    np.testing.assert_allclose(solve_mlpg(means, precisions).ravel(), dense, atol=1e-8)


def test_mapping_learns_nonlinear_function_between_unequal_dimensions(monkeypatch):
    def compute_target(source):
        return np.abs(source[:, :1]) + 0.5 * source[:, 2:]

    source, unseen = make_random_trajectory(8000, 3, 0), make_random_trajectory(600, 3, 1)
    convert = fit_mapping(source, compute_target(source), mixtures=8)
    unwindowed = convert(unseen)
    assert np.corrcoef(unwindowed[:, 0], compute_target(unseen)[:, 0])[0, 1] > 0.9
    np.testing.assert_array_equal(fit_mapping(source, compute_target(source), mixtures=8)(unseen), unwindowed)
    monkeypatch.setattr(mapping, "_WINDOW_FRAMES", 400)
    monkeypatch.setattr(mapping, "_CONTEXT_FRAMES", 150)
    np.testing.assert_allclose(convert(unseen), unwindowed, atol=1e-3)


@pytest.mark.parametrize(
    "source",
    [
        make_random_trajectory(1, 24, 0),
        make_random_trajectory(5, 24, 0),
        np.ones((300, 24)),
        1e4 * np.repeat(make_random_trajectory(300, 1, 0), 24, axis=1),
    ],
)
def test_mapping_is_finite_on_small_or_degenerate_data(source):
    assert np.isfinite(fit_mapping(source, source[:, :2], mixtures=64)(make_random_trajectory(50, 24, 1))).all()


@pytest.mark.parametrize("f0_hz", [75, 100, 160])
def test_buzz_removal_estimates_device_pitch_and_preserves_speech(speech, f0_hz):
    clean, buzzing = (
        Electrolarynx(f0_hz, level).simulate_speech(speech, np.random.default_rng(0)) for level in (-60, -3)
    )
    cleaned, buzz = remove_buzz(buzzing)
    assert buzz.pitch_hz == pytest.approx(f0_hz, rel=0.02)
    assert buzz.level_db == pytest.approx(-4.8, abs=3) and remove_buzz(clean)[1].level_db < -10

    def compute_spectral_distance(waveform):
        spectra = [
            np.abs(np.fft.rfft(audio.normalise_rms(x)[: len(x) // 512 * 512].reshape(-1, 512)))
            for x in (waveform, clean)
        ]
        return np.linalg.norm(spectra[0] - spectra[1])

    assert len(cleaned) == len(buzzing) and compute_spectral_distance(cleaned) < 0.8 * compute_spectral_distance(
        buzzing
    )


def test_buzz_removal_accepts_shortest_input():
    assert np.isfinite(remove_buzz(make_vowel()[:400])[0]).sum() == 400
