import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.template.stack import gather

STACKS = {
    "in order": ("0101", [({0: 0, 1: 1}, False), ({0: 2, 1: 3}, False)]),
    "one copy back to front": ("0110", [({0: 0, 1: 1}, False), ({0: 3, 1: 2}, False)]),
    "a lost first page": ("101", [({1: 0}, False), ({0: 1, 1: 2}, False)]),
    "a lost last page": ("001", [({0: 0}, False), ({0: 1, 1: 2}, False)]),
    "all fronts, then all backs": ("0011", [({0: 0}, False), ({0: 1, 1: 2}, True), ({1: 3}, False)]),
}


@pytest.mark.parametrize("case", STACKS)
def test_gather(case):
    stack, expected = STACKS[case]
    assert gather([{int(page)} for page in stack], {0, 1}) == expected


def test_pages_that_look_the_same_are_taken_in_order():
    assert gather([{0, 1}] * 4, {0, 1}) == [({0: 0, 1: 1}, False), ({0: 2, 1: 3}, False)]


@given(st.lists(st.permutations(range(4)), min_size=1, max_size=6))
def test_whole_copies_are_found_however_each_is_shuffled(copies):
    expected = [({page: 4 * at + place for place, page in enumerate(copy)}, False) for at, copy in enumerate(copies)]
    assert gather([{page} for copy in copies for page in copy], {0, 1, 2, 3}) == expected
