import numpy as np
import pytest

from scenes import nuisances

FPS = 2


def odd_sized_footage():
    return np.random.default_rng(0).integers(0, 256, (24, 119, 161, 3), np.uint8)


@pytest.mark.parametrize(
    "name", ["clock", "foliage", "rain", "sensor_noise", "shake", "clouds", "exposure_step", "infrared"]
)
def test_a_nuisance_changes_a_copy_of_the_footage_repeatably(name):
    footage = odd_sized_footage()
    first, second = (np.array(list(getattr(nuisances, name)(footage, FPS, 1))) for _ in range(2))
    assert (first.shape, first.dtype) == (footage.shape, footage.dtype)
    assert np.array_equal(first, second)
    assert not np.array_equal(first, footage)
    assert np.array_equal(footage, odd_sized_footage())


@pytest.mark.parametrize(("name", "first"), [("moved", 4), ("covered", 4), ("blurred", 4), ("frozen", 5)])
def test_a_fault_lasts_from_its_start_to_its_end(name, first):
    footage = odd_sized_footage()
    faulty = np.array(list(getattr(nuisances, name)(footage, FPS, 1, start_s=2, end_s=5)))
    assert np.flatnonzero((faulty != footage).any(axis=(1, 2, 3))).tolist() == list(range(first, 10))
