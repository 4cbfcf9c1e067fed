#!/usr/bin/env python3
"""Time `elvc.lle_convert` against scikit-learn and batched Cholesky in torch, on real features."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from sklearn.manifold._locally_linear import barycenter_weights
from sklearn.neighbors import NearestNeighbors

import elvc
from elvc import pretrained
from elvc.dsp import audio
from elvc.dsp.audio_search import find_audio
from elvc.encoders import load_encoder
from elvc.io.tables import format_markdown
from elvc.specs import Feature

K, REG = 512, 1e-3
LleInputs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # the arguments of `lle_convert`


def extract_lle_inputs(directories: list[Path], model: str, exemplar_count: int, query_count: int) -> LleInputs:
    """Extract layer 9 as the match set and layer 6 as the weight and target sets. Queries use other utterances."""
    layers = Feature(model=model, layer=9), Feature(model=model, layer=6)
    encoder = load_encoder(layers, {model: pretrained.locate_model(model, download=True)})
    paths = (path for directory in directories for path in find_audio(directory).values())

    def extract_frames(frame_count: int) -> list[np.ndarray]:
        parts: list[list[np.ndarray]] = []
        while sum(len(part[0]) for part in parts) < frame_count:
            path = next(paths, None)
            if path is None:
                raise SystemExit(
                    f"too little speech for --rows {exemplar_count}; give more directories or lower --rows"
                )
            parts.append(list(encoder.encode(audio.read_waveform(path)).values()))
        return [np.concatenate(layer)[:frame_count] for layer in zip(*parts, strict=True)]

    match_set, weight_set = extract_frames(exemplar_count)
    match_query, weight_query = extract_frames(query_count)
    return match_query, weight_query, match_set, weight_set, weight_set


def convert_with_scikit_learn(inputs: LleInputs) -> np.ndarray:
    match_query, weight_query, match_set, weight_set, target_set = inputs
    index = NearestNeighbors(n_neighbors=K, metric="cosine").fit(match_set)
    neighbours = index.kneighbors(match_query, return_distance=False)
    weights = barycenter_weights(weight_query, weight_set, neighbours, reg=REG)
    return np.stack(
        [frame_weights @ target_set[indices] for frame_weights, indices in zip(weights, neighbours, strict=True)]
    )


def convert_with_cholesky(inputs: LleInputs, dtype: torch.dtype = torch.float32, batch_size: int = 8) -> np.ndarray:
    """Convert by batched Cholesky solves. Of `batch_size` 4 to 128 frames, small values are fastest on a CPU."""
    match_query, weight_query, match_set, weight_set, target_set = (
        torch.from_numpy(array).to(dtype) for array in inputs
    )
    neighbours = (match_query @ torch.nn.functional.normalize(match_set).T).topk(K, sorted=False).indices
    output = []
    for indices, queries in zip(neighbours.split(batch_size), weight_query.split(batch_size), strict=True):
        offsets = weight_set[indices].sub_(queries[:, None])
        gram = offsets @ offsets.mT
        diagonal = gram.diagonal(dim1=1, dim2=2)
        diagonal += REG * diagonal.sum(dim=1, keepdim=True)
        weights = torch.cholesky_solve(torch.ones_like(gram[..., :1]), torch.linalg.cholesky(gram))[..., 0]
        weights /= weights.sum(dim=1, keepdim=True)
        output.append(torch.nn.functional.embedding_bag(indices, target_set, mode="sum", per_sample_weights=weights))
    return torch.cat(output).numpy()


def compare_methods(inputs: LleInputs, device: str, repeats: int = 2) -> str:
    methods: dict[str, Callable[[LleInputs], np.ndarray]] = {
        "elvc": lambda arrays: elvc.lle_convert(*arrays, k=K, reg=REG, device=device),
        "torch, batched Cholesky": convert_with_cholesky,
        "scikit-learn": convert_with_scikit_learn,
    }
    expected = convert_with_cholesky(inputs, torch.float64)
    table: list[list[object]] = [["Search and weights", "ms a frame", "Times elvc's", "99th-percentile error"]]
    best_s: dict[str, float] = {}
    for name, method in methods.items():
        method((inputs[0][:8], inputs[1][:8], *inputs[2:]))  # compiles and warms up
        for _ in range(repeats):
            start_s = time.perf_counter()
            output = method(inputs)
            best_s[name] = min(best_s.get(name, np.inf), time.perf_counter() - start_s)
        error = np.percentile(np.linalg.norm(output - expected, axis=1) / np.linalg.norm(expected, axis=1), 99)
        ratio = best_s[name] / best_s["elvc"]
        table.append([name, f"{1e3 * best_s[name] / len(expected):.3g}", f"{ratio:.1f}", f"{error:.1e}"])
    return format_markdown(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="about 15 minutes of speech in all")
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--rows", type=int, default=42_000)
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--device", default="cpu", help="the device for elvc; the peers run on the CPU")
    args = parser.parse_args()
    print(compare_methods(extract_lle_inputs(args.directories, args.model, args.rows, args.frames), args.device))


if __name__ == "__main__":
    main()
