import numpy as np
import pytest

from rhexis.eval.datasets.augment import add_real_instruments, random_view
from rhexis.eval.datasets.cataract import read_cataract
from rhexis.eval.datasets.simulated import phantom_stills
from rhexis.eval.datasets.tip_batches import target_maps
from rhexis.stream import InputError
from rhexis.stream.engine.outline import fit_outline


@pytest.mark.parametrize("seed", range(12))
def test_labels_follow_the_picture_through_pasting_and_any_view(seed):
    rng = np.random.default_rng(seed)
    (still,), (donor,) = phantom_stills(seed, 1), phantom_stills(seed + 100, 1)
    view, seen = random_view(add_real_instruments(still, donor, rng), 320, rng)
    rows, columns = np.nonzero(view.instruments > 20)
    for tip in view.tips:
        if 0 <= tip.real < 319 and 0 <= tip.imag < 319 and seen[round(tip.imag), round(tip.real)]:
            assert np.abs(columns + 1j * rows - tip).min() < 0.06 * view.limbus.long
    assert view.pupil.long / view.limbus.long == pytest.approx(still.pupil.long / still.limbus.long, rel=0.09)


def test_target_maps_decode_to_their_labels():
    (still,) = phantom_stills(1, 1)
    inside = target_maps(still)[1].clip(1e-6, 1 - 1e-6)
    limbus = fit_outline(np.log(inside / (1 - inside))).mapped(np.array([[4, 0, 1.5], [0, 4, 1.5]]))
    assert limbus[:4] == pytest.approx(still.limbus[:4], abs=0.2)


def test_a_surgery_that_is_left_out_gives_no_frame(real_data):
    big = ["cadis-02", "cadis-12", "cadis-24"]
    stills = list(read_cataract(real_data, big))
    assert len(stills) == 120
    assert not {still.surgery for still in stills} & set(big)
    assert all(still.instruments.any() for still in stills if len(still.tips))


def test_a_misspelt_surgery_is_not_silently_trained_on(real_data):
    with pytest.raises(InputError, match="no surgery cadis24"):
        next(read_cataract(real_data, ["cadis24"]))
