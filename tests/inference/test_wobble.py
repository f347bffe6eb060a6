import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.geometry import Transform
from omrkit.inference.candidates import Candidates
from omrkit.inference.wobble import without_handwriting, wobble


def column(count=12, unsteadiness=0.0, indent=0, pitch=30):
    middles = np.array([[100 + indent * (row % 2), pitch * row] for row in range(count)], float)
    chance = np.random.default_rng(0)
    middles += chance.normal(0, 20 * unsteadiness, middles.shape)
    halves = 10 * np.exp(chance.normal(0, unsteadiness, middles.shape))
    return np.hstack([middles - halves, middles + halves])


def places(boxes):
    return Candidates(boxes, np.tile([0.05, 0.85], (len(boxes), 1)))


@given(st.integers(0, 40), st.floats(0, 0.02), st.integers(0, 15), st.integers(20, 90), st.floats(0, 360))
def test_printed_boxes_never_wobble(count, unsteadiness, indent, pitch, degrees):
    found = places(Transform.rotation(degrees).boxes(column(count, unsteadiness, indent, pitch).reshape(-1, 4)))
    assert not wobble(found, found.strength).any()
    assert np.array_equal(without_handwriting(found, wobble(found, found.strength)).scores, found.scores)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_written_column_is_put_down_and_the_printed_one_near_it_is_not(degrees):
    boxes = np.vstack([column(unsteadiness=0.13), column() + np.array([250, 0, 250, 0])])
    found = places(Transform.rotation(degrees).boxes(boxes))
    strength = without_handwriting(found, wobble(found, found.strength)).strength
    assert strength[:12].max() < 0.75 and np.median(strength[:12]) < 0.4
    assert strength[12:].min() == pytest.approx(0.9)


def test_a_run_that_measures_unevenly_is_spared_when_many_of_its_places_are_plainly_boxes():
    found = places(column(unsteadiness=0.13))
    assert not wobble(found, np.resize([1.0, 1.0, 0.6], len(found))).any()
