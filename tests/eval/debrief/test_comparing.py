from rhexis.eval.debrief.attempts import MEASURES
from rhexis.eval.debrief.comparing import MAX_MARKS, Comparison


def test_a_small_group_has_a_mark_for_each_case():
    comparison = Comparison(MEASURES[0], 30.0, [], [20.0, 10.0, 20.0])
    assert comparison.places(comparison.reference) == [4, 50, 50]
    assert (comparison.place(30.0), comparison.places(comparison.earlier)) == (96, [])


def test_a_large_group_is_drawn_by_its_quantiles():
    comparison = Comparison(MEASURES[0], None, [], [0.0] * 75_000 + [1.0] * 25_000)
    assert comparison.places(comparison.reference) == [4] * (3 * MAX_MARKS // 4) + [96] * (MAX_MARKS // 4)
