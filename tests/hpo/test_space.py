from collections import Counter
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.hpo.space import Choice, Integer, Logit, Real, uniform_draws
from vmlbench.support.hashing import digest

SMOOTH = [
    Real(0, 0.5),
    Real(-3, 7),
    Real(1e-5, 10, log=True),
    Real(1000, 1000.1),
    Logit(0.001, 0.999),
]
STEPPED = [
    Integer(1, 15),
    Integer(1, 900, log=True),
    Integer(0, 10, step=4),
    Real(0.1, 0.7, step=0.1),
    Real(2, 2),
    Choice((1, True, None, "a")),
]


@given(st.floats(-1, 2))
def test_every_position_gives_an_allowed_value_that_maps_back(position):
    for parameter in SMOOTH + STEPPED:
        value = parameter.at(position)
        assert parameter.accept(value) == value
        if parameter in SMOOTH:
            assert parameter.position(value) == pytest.approx(min(max(position, 0), 1), abs=3e-4)
        else:
            assert repr(parameter.at(parameter.position(value))) == repr(value)


def test_the_scales():
    assert Real(1, 100, log=True).at(0.5) == 10
    assert Logit(0.1, 0.9).at(0.75) == 0.75  # Odds of 3, midway between 1 and 9.
    assert Real(0, 1).shortened(0.123456789) == 0.1235
    assert digest(Logit(0.1, 0.9)) != digest(Real(0.1, 0.9))


def test_the_ends_of_an_integers_range_are_drawn_as_often_as_its_middle():
    counts = Counter(draw["n"] for draw in islice(uniform_draws({"n": Integer(1, 3)}, 0), 3000))
    assert all(900 < counts[n] < 1100 for n in (1, 2, 3))
