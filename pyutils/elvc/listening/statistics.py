"""Estimates whose unit is the listener, because one listener's answers are not independent of each other."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

_MAX_EXACT_LISTENERS = 16


class Estimate(NamedTuple):
    mean: float
    low: float | None  # the 95% interval; one listener gives none
    high: float | None


def estimate_mean(by_listener: Collection[float], limits: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    """Return the mean over listeners and its 95% Student interval, clipped to `limits`."""
    values = np.array(list(by_listener), float)
    if len(values) < 2:
        return Estimate(values.mean(), None, None)
    half_width = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(values.mean(), *np.clip([values.mean() - half_width, values.mean() + half_width], *limits))


def compute_sign_flip_p(differences: Collection[float]) -> float:
    """Return the two-sided p-value of a sign-flip permutation test on the listeners' `differences`.

    The test is exact for up to 16 listeners, and uses 65,536 seeded resamples for more.
    """
    values = np.array(list(differences), float)
    if len(values) < 2:  # SciPy requires two observations; both signs of one are equally extreme
        return 1.0
    result = stats.permutation_test(
        [values],
        _compute_absolute_sum,
        permutation_type="samples",
        vectorized=True,
        n_resamples=2**_MAX_EXACT_LISTENERS,
        alternative="greater",
        rng=0,
    )
    return float(result.pvalue)


def _compute_absolute_sum(values: np.ndarray, axis: int) -> np.ndarray:
    """Return the test statistic, rounded so that floating-point error does not break ties."""
    return np.abs(values.sum(axis=axis)).round(9)


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return `p_values` adjusted for multiple comparisons by Holm's method, in their original order."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected[np.argsort(order)].tolist()
