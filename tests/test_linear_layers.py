import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from elvc.compute.linear_layers import prepare_for_inference


@given(st.lists(st.integers(1, 70), min_size=2, max_size=4), st.integers(1, 70), st.booleans())
def test_linear_layer_equals_float64_product_on_transposed_input(shape, output_dim, has_bias):
    torch.manual_seed(0)
    inputs = torch.randn(shape).transpose(0, -1)
    [layer] = prepare_for_inference(torch.nn.Sequential(torch.nn.Linear(shape[0], output_dim, bias=has_bias)), "cpu")
    assert type(layer) is not torch.nn.Linear
    expected = inputs.double().numpy() @ layer.weight.double().numpy().T + (layer.bias.numpy() if has_bias else 0)
    with torch.inference_mode():
        np.testing.assert_allclose(layer(inputs), expected, atol=1e-5)


def test_frozen_layer_propagates_gradients_to_its_input_only():
    [layer] = prepare_for_inference(torch.nn.Sequential(torch.nn.Linear(3, 2)), "cpu")
    inputs = torch.ones(1, 3, requires_grad=True)
    layer(inputs).sum().backward()
    torch.testing.assert_close(inputs.grad[0], layer.weight.sum(dim=0))
    assert layer.weight.grad is None
