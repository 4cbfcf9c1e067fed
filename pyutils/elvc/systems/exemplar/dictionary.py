"""The exemplar dictionary: EL frames, each paired with the NL frame that DTW aligns with it."""

from typing import Literal

import numpy as np

from elvc.dsp.dtw import find_dtw_path, normalise_rows

Rows = Literal["frame", "step"]


def align_pair(el_content: np.ndarray, nl_content: np.ndarray) -> np.ndarray:
    """Return the cosine DTW path of two (frames, dim) arrays as (steps, 3): EL frame, NL frame, distance."""
    path = find_dtw_path(el_content, nl_content, "cosine")
    cosines = np.einsum("ij,ij->i", normalise_rows(el_content)[path[:, 0]], normalise_rows(nl_content)[path[:, 1]])
    return np.column_stack([path, 1 - cosines]).astype(np.float32)


def select_dictionary_rows(alignment: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's EL and NL frame index: for every step of the path, or for each EL frame's closest step."""
    if rows == "frame":
        by_distance = alignment[np.lexsort((alignment[:, 2], alignment[:, 0]))]
        alignment = by_distance[np.unique(by_distance[:, 0], return_index=True)[1]]
    return alignment[:, 0].astype(np.int64), alignment[:, 1].astype(np.int64)
