"""Device selection, and the precision and determinism of CUDA arithmetic. torch is imported only for a GPU."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from elvc.errors import ElvcError

PRECISION_VARIABLE = "ELVC_GPU_PRECISION"


def check_device(device: str) -> str:
    """Return `device` if it exists; there is no fallback to the CPU.

    Call this before the first kernel runs: it also limits oneDNN's kernel caches in the whole process and, for a GPU,
    disables TF32 and half-precision accumulation. By default, cuDNN rounds the operands of float32 convolutions to
    TF32's 10-bit mantissa.
    """
    # A kernel is compiled for each input length. oneDNN and torch would each cache 1,024: half a gigabyte in all.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
    if device == "cpu":
        return device
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
        raise ElvcError(f"unknown device {device!r}; use cpu, cuda or cuda:N")
    import torch

    if int(match[1] or 0) >= torch.cuda.device_count():
        raise ElvcError(f"torch {torch.__version__} sees no GPU {device!r}; use the CPU, or a machine with a GPU")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # deterministic cuBLAS; read at its first call
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch.backends.cuda.enable_cudnn_sdp(False)  # cuDNN's attention compiles a kernel for each sequence length
    return device


def uses_mixed_precision(device: str) -> bool:
    """Return whether `device` is a GPU on which `ELVC_GPU_PRECISION` allows 16-bit matrix products."""
    if device == "cpu":
        return False
    precision = os.environ.get(PRECISION_VARIABLE) or "float32"
    if precision not in ("mixed", "float32"):
        raise ElvcError(f"{PRECISION_VARIABLE} must be mixed or float32, got {precision!r}")
    return precision == "mixed"


@contextmanager
def require_determinism(device: str) -> Iterator[None]:
    """Within the block, restrict a GPU to deterministic algorithms. An operator that has none raises an error."""
    if device == "cpu":
        yield
        return
    import torch
    from torch.utils import deterministic

    was_enabled = torch.are_deterministic_algorithms_enabled()
    was_warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    was_filling, was_autotuning = deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True)
    deterministic.fill_uninitialized_memory = torch.backends.cudnn.benchmark = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_enabled, warn_only=was_warn_only)
        deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark = was_filling, was_autotuning  # type: ignore[attr-defined]
