"""Linear layers through oneDNN. They take most of the run time of every encoder and ASR model.

torch dispatches them to MKL, which leaves AVX-512 unused on AMD's CPUs. oneDNN, which torch also ships, is twice
as fast there, in the same float32. With AVX2 the two are within about 30% of each other.
"""

from functools import cached_property

import torch
from torch import nn

from elvc.compute.devices import check_device, uses_mixed_precision

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def trains_in_bfloat16(device: str) -> bool:
    """Return whether training on `device` uses bfloat16. Without native instructions it is slower than float32."""
    if device == "cpu":
        return _HAS_ONEDNN and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return uses_mixed_precision(device) and torch.cuda.get_device_capability(device) >= (8, 0)


def uses_onednn(inputs: torch.Tensor) -> bool:
    """Return whether `inputs` go through oneDNN: only in inference mode, since the operator has no gradient."""
    return _HAS_ONEDNN and inputs.is_cpu and torch.is_inference_mode_enabled()


def apply_linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """Multiply `inputs`, (..., dim), by `weight`, (outputs, dim), and add `bias`. Return (..., outputs)."""
    if uses_onednn(inputs):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight.contiguous(), bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


class _Linear(nn.Linear):
    """A linear layer that shares the parameters of `layer` and runs through `apply_linear`."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, bias=False, device="meta")
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.is_cuda and torch.is_inference_mode_enabled() and torch.is_autocast_enabled("cuda"):
            return apply_linear(input, *self.float16_weights)
        return apply_linear(input, self.weight, self.bias)

    @cached_property
    def float16_weights(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The weight and bias in float16. Autocast would convert them again at every call."""
        return self.weight.half(), None if self.bias is None else self.bias.half()


def clear_float16_weights(network: nn.Module) -> None:
    """Discard the cached float16 weights of a network from `prepare_for_inference`."""
    for layer in network.modules():
        vars(layer).pop("float16_weights", None)


def prepare_for_inference[Network: nn.Module](network: Network, device: str) -> Network:
    """Move `network` to `device`, freeze it in evaluation mode and replace its `nn.Linear` submodules, in place."""
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                parent.register_module(name, _Linear(child))
    return network.to(check_device(device)).eval().requires_grad_(False)
