"""Pictures of speech: small ones for the report, and the papers' figures."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw

from elvc.dsp import audio, world
from elvc.grid import RATE_HZ

COLUMNS_PER_S = 100
F0_RANGE_HZ = (50, 400)
_SPECTRUM_ROWS, _F0_ROWS = 100, 50
_RANGE_DB = (-55, 20)
_SHADES = 64
_BACKGROUND, _GRID, _CONTOUR = range(_SHADES, _SHADES + 3)


def compute_spectrogram(waveform: np.ndarray, size: int = 400) -> np.ndarray:
    """Return (bins from 0 Hz, columns) from 0 to 1, on one scale for all speech, after RMS normalisation."""
    frames = sliding_window_view(np.pad(audio.normalise_rms(waveform), size // 2), size)[:: RATE_HZ // COLUMNS_PER_S]
    level_db = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(size)))[:, :-1] + 1e-9)
    return ((level_db.T - _RANGE_DB[0]) / np.ptp(_RANGE_DB)).clip(0, 1)


def draw_speech(path: Path, waveform: np.ndarray) -> None:
    """Draw a spectrogram above an F0 contour, as pixels, since a report may have thousands."""
    shades = compute_spectrogram(waveform).reshape(_SPECTRUM_ROWS, 2, -1).max(axis=1)[::-1] * (_SHADES - 1)
    pixels = np.vstack([shades, np.full((_F0_ROWS, shades.shape[1]), _BACKGROUND)]).astype(np.uint8)
    image = Image.fromarray(pixels)
    image.putpalette(_build_palette())
    canvas = ImageDraw.Draw(image)

    def compute_row(f0_hz: float) -> float:
        return len(pixels) - 2 - (_F0_ROWS - 3) * np.log2(f0_hz / F0_RANGE_HZ[0]) / 3

    for octave_hz in (100, 200):
        canvas.line([0, compute_row(octave_hz), image.width, compute_row(octave_hz)], _GRID)
    for column in range(0, image.width, COLUMNS_PER_S):
        canvas.line([column, len(pixels) - 5, column, len(pixels)], _GRID, 2)
    for column, f0_hz in enumerate(world.extract_f0_dio(waveform, F0_RANGE_HZ, 1000 / COLUMNS_PER_S)):
        if f0_hz:
            canvas.line([column, compute_row(f0_hz) - 0.5, column, compute_row(f0_hz) + 0.5], _CONTOUR)
    image.save(path, compress_level=1)


def draw_panels(path: Path, panels: Mapping[str, np.ndarray], columns: int) -> None:
    """Draw titled spectrograms with axes, for publication."""
    from matplotlib.figure import Figure

    rows = -(-len(panels) // columns)
    figure = Figure((4.2 * columns, 2.5 * rows), layout="constrained")
    for number, (title, waveform) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, number, xlabel="Time (s)", ylabel="Frequency (kHz)")
        extent = (0, len(waveform) / RATE_HZ, 0, RATE_HZ / 2000)
        axes.imshow(
            compute_spectrogram(waveform, 512), "magma", vmin=0, vmax=1, origin="lower", aspect="auto", extent=extent
        )
        axes.set_title(title, fontsize=10, parse_math=False)
    figure.savefig(path, dpi=150)


@cache
def _build_palette() -> list[int]:
    anchors = [(0, 0, 4), (81, 18, 124), (183, 55, 121), (252, 137, 97), (252, 253, 191)]  # along magma
    shades = [np.interp(np.linspace(0, 4, _SHADES), range(5), channel) for channel in np.transpose(anchors)]
    return (
        np.vstack([np.transpose(shades), (244, 246, 249), (190, 198, 210), (31, 95, 191)]).astype(int).ravel().tolist()
    )
