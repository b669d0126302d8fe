import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from rhexis.configs import load_settings
from rhexis.models.attention import AttentionNetwork
from rhexis.models.blocks import relative_light
from rhexis.models.encoder import Encoder
from rhexis.models.tcn import Tcn
from rhexis.models.tracker import Tracker, cell_centres, find_peaks

PICTURE = torch.zeros(1, 192, 256, 3, dtype=torch.uint8)


def millions_of_weights(network):
    return sum(parameter.numel() for parameter in network.parameters()) / 1e6


def test_the_paper_preset_is_hrnet_w32_and_resnet_50():
    paper = load_settings("paper")
    assert millions_of_weights(Tracker(paper.tracker)) == pytest.approx(28.5, abs=0.1)
    assert millions_of_weights(Encoder(paper.attention)) == pytest.approx(23.5, abs=0.05)


def test_the_default_encoder_takes_under_half_a_gflop():
    with FlopCounterMode(display=False) as counter:
        Encoder(load_settings().attention).eval()(PICTURE)
    assert 0 < counter.get_total_flops() < 0.5e9


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_tracker_gives_peaks_and_three_maps(preset):
    peaks, eye = Tracker(load_settings(preset).tracker).eval()(PICTURE)
    assert (peaks.shape, eye.shape) == ((1, 4, 3), (1, 3, 48, 64))


def test_peaks_are_found_on_the_device_that_holds_the_maps():
    """The meta device refuses a CPU's tensors, as a GPU does."""
    assert find_peaks(torch.zeros(1, 48, 64, device="meta")).is_meta


def test_the_tracker_sees_much_the_same_under_another_lamp_and_nothing_in_the_padding():
    torch.manual_seed(0)
    picture = torch.randint(90, 250, (1, 64, 64, 3), dtype=torch.uint8)
    picture[:, 40:] = 0
    seen, tinted = relative_light(picture), relative_light((picture * torch.tensor([1, 0.8, 0.5])).byte())
    assert (seen - tinted).std() < 0.06 * seen.std()
    assert not seen[:, :, 40:].any()


def test_peaks_are_found_between_cells():
    torch.manual_seed(0)
    wanted = 20 + torch.rand(200, 2, 2) * 60 + torch.tensor([[0, 0], [120, 80]])
    x, y = cell_centres(64)[None], cell_centres(48)[:, None]
    bumps = (-((x - wanted[..., 0, None, None]) ** 2 + (y - wanted[..., 1, None, None]) ** 2) / 50).exp()
    peaks = find_peaks((0.9 * bumps[:, 0] + 0.6 * bumps[:, 1]).logit(1e-6))
    assert (peaks[:, :2, :2] - wanted).norm(dim=2).max() < 0.25
    assert (peaks[:, 2:, 2] < 1e-3).all()


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("attention", [True, False])
def test_the_attention_network_and_its_plain_variant_learn_end_to_end(preset, attention):
    torch.manual_seed(0)
    network = AttentionNetwork(load_settings(preset).attention.model_copy(update={"attention": attention}), classes=3)
    attended = network(torch.randint(256, (2, 5, 64, 64, 3), dtype=torch.uint8))
    assert attended.logits.shape == (2, 3)
    assert torch.allclose(attended.spatial.sum((2, 3)), torch.ones(2, 5))
    assert torch.allclose(attended.temporal.sum(1), torch.ones(2))
    assert bool(attended.spatial.std() > 0) == attention
    assert bool((attended.temporal[:, :-1] > 0).any()) == attention
    attended.logits[:, 0].sum().backward()
    assert [name for name, weights in network.named_parameters() if weights.grad is None] == []


@pytest.mark.parametrize("steps", [1, 256, 5000])
def test_the_tcn_pools_any_length(steps):
    assert Tcn(load_settings().tcn).eval()(torch.ones(3, steps, 2)).shape == (3, 2)
