from functools import partial

import pytest
import torch
from rich.progress import Progress

from rhexis.configs import load_settings
from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.eval.datasets.tip_batches import TipBatches
from rhexis.eval.train import loop
from rhexis.eval.train.loading import load_batches
from rhexis.eval.train.tips import _draw_batch


def noise(rng, _):
    return [rng.standard_normal((8, 16, 6, 6), "float32")]


def trained(checkpoint, muon, killed_after=None):
    torch.manual_seed(0)
    model = torch.nn.Conv2d(16, 16, 3)
    losses = []

    def loss_of_batch(pictures):
        if len(losses) == killed_after:
            raise KeyboardInterrupt
        losses.append((model(pictures) - pictures[..., 1:-1, 1:-1]).square().mean())
        return losses[-1]

    loop.fit(model, noise, loss_of_batch, 100, 0.05, checkpoint, Progress(disable=True), muon)
    return model.weight, losses


@pytest.mark.parametrize("muon", [False, True])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch, muon):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 20)
    unbroken, losses = trained(tmp_path / "unbroken.pt", muon)
    assert losses[-1] < losses[0] / 10
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "broken.pt", muon, killed_after=50)
    resumed, losses = trained(tmp_path / "broken.pt", muon)
    assert len(losses) == 60
    assert torch.equal(resumed, unbroken)


def test_a_worker_that_starts_midway_draws_the_batches_of_an_unbroken_run():
    stills = phantom_stills(0, 3)
    recipe = load_settings().tip_training.model_copy(update={"batch": 4})
    draw_batch = partial(_draw_batch, TipBatches(stills, [], stills, 224), recipe, 224, 4)
    unbroken = list(load_batches(draw_batch, 0, 6, workers=0))
    resumed = list(load_batches(draw_batch, 2, 6, workers=1))
    assert not torch.equal(unbroken[0][0], unbroken[1][0])
    torch.testing.assert_close(resumed, unbroken[2:], rtol=0, atol=0)
