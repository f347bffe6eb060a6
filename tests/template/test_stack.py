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


def people(copies, pages):
    return [("".join(sorted(pages[at][0] for at in copy.values())), mixed) for copy, mixed in copies]


def test_a_lost_first_page_and_lost_last_pages_mix_nobody():
    pages = ["A2", "A3", "B1", "B2", "B3", "C1", "C2", "C3", "D1"]
    copies = gather([{int(page[1]) - 1} for page in pages], {0, 1, 2})
    # Three whole copies, each with its first page last, would look the same.
    assert people(copies, pages) == [("AA", False), ("BBB", True), ("CCC", True), ("D", False)]


def test_a_stack_that_was_fed_from_its_end():
    pages = ["B3", "B2", "B1", "A3", "A2", "A1"]
    assert people(gather([{int(page[1]) - 1} for page in pages], {0, 1, 2}), pages) == [("BBB", False), ("AAA", False)]


@given(st.lists(st.permutations(range(4)), min_size=1, max_size=6))
def test_whole_copies_are_found_or_flagged_however_each_is_shuffled(copies):
    whole = [{page: 4 * at + place for place, page in enumerate(copy)} for at, copy in enumerate(copies)]
    for found, mixed in gather([{page} for copy in copies for page in copy], {0, 1, 2, 3}):
        assert found in whole or mixed or len(found) < 4


@given(st.integers(2, 4), st.integers(4, 6), st.integers(0, 2), st.integers(0, 2))
def test_a_stack_that_is_cut_short_at_both_ends_mixes_nobody_unflagged(length, people, first, last):
    pages = [(person, page) for person in range(people) for page in range(length)][first : people * length - last]
    for copy, mixed in gather([{page} for _, page in pages], set(range(length))):
        assert mixed or len({pages[at][0] for at in copy.values()}) == 1


@given(st.integers(2, 4), st.data())
def test_a_page_that_is_lost_or_doubled_within_a_reversed_stack_mixes_nobody_unflagged(length, data):
    pages = [(person, page) for person in range(5) for page in range(length)][::-1]
    at = data.draw(st.integers(length, 4 * length - 1))
    pages[at : at + 1] *= data.draw(st.sampled_from([0, 2]))
    for copy, mixed in gather([{page} for _, page in pages], set(range(length))):
        assert mixed or len({pages[at][0] for at in copy.values()}) == 1
