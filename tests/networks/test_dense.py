import pytest
import torch

from igpl_engine.networks.dense import ACTIVATIONS, dense, through_sparse
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.kernels.dense import _in_tiles


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(2, 16, 16), (33, 32, 48), (71, 22, 32), (1, 16, 16)]
)
@pytest.mark.parametrize("has_bias", [True, False])
def test_a_compiled_layer_equals_torch(activation, rows, inputs, outputs, has_bias):
    generator = torch.Generator().manual_seed(0)
    shapes = (rows, inputs), (inputs, outputs), (outputs,) if has_bias else (rows, outputs), (rows, outputs)
    x, weight, start, grad = (2 * torch.randn(shape, generator=generator) for shape in shapes)
    leaves = [one.requires_grad_() for one in ([x] if inputs % 16 == 0 else []) + [weight, start]]
    ours, wanted = dense(x, weight, start, activation), ACTIVATIONS[activation](start + x @ weight)
    torch.testing.assert_close(ours, wanted, atol=1e-4, rtol=1e-5)
    gradients = (torch.autograd.grad(output, leaves, grad) for output in (ours, wanted))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)
    with torch.inference_mode():
        torch.testing.assert_close(dense(x, weight, start, activation), ours)


@pytest.mark.parametrize("silent", [0, 13, 22])
def test_skipping_columns_of_zeros_changes_nothing(silent):
    generator, layer = torch.Generator().manual_seed(0), torch.nn.Linear(22, 32)
    x = torch.randn(9, 22, generator=generator)
    x[:, torch.randperm(22, generator=generator)[:silent]] *= 0
    x[1:, 0] = 0
    with torch.inference_mode():
        torch.testing.assert_close(through_sparse(layer, x.numpy()), layer(x).numpy(), atol=1e-5, rtol=1e-5)


def test_the_mixer_gives_a_list_what_it_gives_in_training():
    torch.manual_seed(0)
    mixer = Mixer(["first_guess.guess", "taste.fame_excess", *"abcdefg"])
    torch.nn.init.normal_(mixer.first_out.weight)
    features = torch.randn(11, 9) * (torch.arange(9) != 4)
    for ours, wanted in zip(mixer.first_of_rows(features.numpy()), mixer.first(features), strict=True):
        torch.testing.assert_close(torch.from_numpy(ours), wanted, atol=1e-5, rtol=1e-5)


def test_tiles_of_each_width_have_a_name_of_their_own():
    assert len({_in_tiles(width).py_func.__qualname__ for width in (8, 16, 32)}) == 3
