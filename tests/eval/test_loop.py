import pytest
import torch
from rich.progress import Progress

from rhexis.eval.train import loop


def trained(checkpoint, muon, killed_after=None):
    torch.manual_seed(0)
    model = torch.nn.Conv2d(16, 16, 3)
    losses = []

    def loss_of_batch(rng, _):
        if len(losses) == killed_after:
            raise KeyboardInterrupt
        pictures = torch.from_numpy(rng.standard_normal((8, 16, 6, 6), "float32"))
        losses.append((model(pictures) - pictures[..., 1:-1, 1:-1]).square().mean())
        return losses[-1]

    loop.fit(model, loss_of_batch, 100, 0.05, checkpoint, Progress(disable=True), muon)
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
