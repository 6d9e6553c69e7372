import numpy as np
import pytest
from unprompt.index.vectors.permutation import best_split, two_sets

NO_TWINS, IS_SECOND = np.zeros((0, 2), int), np.arange(60) >= 30


def noise(seed):
    return np.random.default_rng(seed).standard_t(4, (60, 12))


def test_noise_is_called_a_difference_about_once_in_twenty():
    p_values = [two_sets(noise(s), IS_SECOND, NO_TWINS, 0).p_values.min() for s in range(200)]
    assert 3 <= sum(p < 0.05 for p in p_values) <= 18


def test_pairing_finds_a_shift_that_the_spread_between_pairs_hides():
    first = 20 * noise(0)[:30]
    rows = np.vstack([first, first + noise(1)[:30] + 2 * np.eye(12)[3]])
    twins = np.arange(60).reshape(2, 30).T
    assert np.flatnonzero(two_sets(rows, IS_SECOND, twins, 0).p_values < 0.05).tolist() == [3]
    assert two_sets(rows, IS_SECOND, NO_TWINS, 0).p_values.min() > 0.5


@pytest.mark.parametrize("at", [8, 30, 50])
def test_a_change_is_placed_where_it_is(at):
    rows = noise(at)
    assert best_split(rows, 5).p_value(0) > 0.02
    rows[at:, :3] += 4
    split = best_split(rows, 5)
    assert abs(split.at - at) <= 1
    assert split.p_value(0) < 0.01
