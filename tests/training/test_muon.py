import copy

import pytest
import torch

from omrkit.training.muon import Muon


def optimizer(weights, orthogonal=True):
    return Muon([{"params": weights, "lr": 0.01, "weight_decay": 0, "orthogonal": orthogonal}], "float32")


def step_of(stepping, weight, gradient):
    before, weight.grad = weight.detach().clone(), gradient.clone()
    stepping.step()
    return before - weight.detach()


def lopsided(shape):
    """A gradient that is thirty times as steep in some directions as in others."""
    torch.manual_seed(0)
    return torch.randn(shape) * torch.logspace(0, -1.5, shape[0])[:, None, None, None]


@pytest.mark.parametrize("shape", [(32, 16, 3, 3), (400, 24, 1, 1)])
def test_a_kernel_steps_downhill_and_about_as_far_in_every_direction(shape):
    weight = torch.nn.Parameter(torch.zeros(shape).to(memory_format=torch.channels_last))
    step = step_of(optimizer([weight]), weight, lopsided(shape))
    lengths = torch.linalg.svdvals(step.flatten(1))
    assert (step * lopsided(shape)).sum() > 0
    assert lengths.max() < 2 * lengths.min()
    assert step.square().mean().sqrt() == pytest.approx(0.002, rel=0.25)


@pytest.mark.parametrize(("shape", "orthogonal"), [((2, 32, 1, 1), True), ((32, 16, 3, 3), False)])
def test_a_predictor_and_a_fine_tuned_kernel_take_adams_step(shape, orthogonal):
    weight, gradient = torch.nn.Parameter(torch.zeros(shape)), lopsided(shape)
    assert torch.allclose(step_of(optimizer([weight], orthogonal), weight, gradient), 0.01 * gradient.sign(), atol=1e-4)


@pytest.mark.parametrize("make", [optimizer, lambda weights: torch.optim.AdamW(weights, 0.01)], ids=["Muon", "AdamW"])
def test_a_saved_run_goes_on_as_it_began(make):
    gradient, weight = lopsided((32, 16, 3, 3)), torch.nn.Parameter(torch.zeros(32, 16, 3, 3))
    step_of(first := make([weight]), weight, gradient.flip(0))
    resumed = optimizer([twin := copy.deepcopy(weight)])
    resumed.load_state_dict(copy.deepcopy(first.state_dict()))
    assert torch.allclose(step_of(resumed, twin, gradient), step_of(first, weight, gradient))
