"""CUDA graphs for inference. For one sentence, launching a network's kernels takes longer than running them."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch


def round_up_length(frame_count: int) -> int:
    """Round up to one of eight lengths an octave, 16 or more apart. Each length needs a graph and cuDNN plans."""
    step = 2 ** max(4, frame_count.bit_length() - 4)
    return -(-frame_count // step) * step


class _Capture(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    outputs: list[torch.Tensor]


class GraphedFunction:
    """Run `function` from one CUDA graph for each input shape. On a CPU, or outside inference mode, call it directly.

    `function` must not synchronise with the host, and the weights that it reads must not be replaced.
    """

    def __init__(self, function: Callable[..., list[torch.Tensor]]) -> None:
        self._function = function
        self._captures: dict[object, _Capture] = {}

    def __call__(self, *inputs: torch.Tensor) -> list[torch.Tensor]:
        if not (inputs[0].is_cuda and torch.is_inference_mode_enabled()):
            return self._function(*inputs)
        key = torch.is_autocast_enabled("cuda"), *((tensor.shape, tensor.dtype) for tensor in inputs)
        with torch.cuda.device(inputs[0].device):
            if key not in self._captures:
                self._captures[key] = self._capture_graph([tensor.clone() for tensor in inputs])
            capture = self._captures[key]
            for static_input, tensor in zip(capture.inputs, inputs, strict=True):
                static_input.copy_(tensor)
            capture.graph.replay()
            return [output.clone() for output in capture.outputs]  # the next replay reuses their memory

    def clear_cache(self) -> None:
        self._captures.clear()

    def _capture_graph(self, inputs: list[torch.Tensor]) -> _Capture:
        graph = torch.cuda.CUDAGraph()
        memory_pool = next((capture.graph.pool() for capture in self._captures.values()), None)
        if not self._captures:
            self._stream = torch.cuda.Stream()
        self._stream.wait_stream(torch.cuda.current_stream())
        # A graph cannot copy from the host, so tensors that `function` creates must default to the GPU.
        with torch.cuda.stream(self._stream), inputs[0].device, _pause_garbage_collection():
            self._function(*inputs)  # builds cuDNN's plans, which cannot happen during capture
            self._stream.synchronize()
            graph.capture_begin(memory_pool, capture_error_mode="thread_local")
            try:
                outputs = self._function(*inputs)
            finally:
                graph.capture_end()
        return _Capture(graph, inputs, outputs)


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Destroying an unreachable graph during a capture would invalidate the capture."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
