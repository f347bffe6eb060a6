import pytest

from omrkit.datasets.classes import class_states, parse_classes, state_of_name
from omrkit.errors import UsageError


@pytest.mark.parametrize(
    ("state", "names"),
    [
        ("checked", ["Checked", "selected", "TICKED", "checkbox_checked", "filled box", ":selected:", "isChecked"]),
        ("unchecked", ["Un-checked", "empty", "unselected", "not ticked", "EmptyCheckbox", "radio_off", "no_tick"]),
        (None, ["checkbox", "check-box", "Check boxes", "box", "0", "yes", "no", "crossed out", "not empty", ""]),
    ],
)
def test_a_name_gives_a_state_only_where_it_is_plain(state, names):
    assert {name: state_of_name(name) for name in names} == dict.fromkeys(names, state)


@pytest.mark.parametrize(
    "given", ["unchecked,skip,checked", " Unchecked, SKIP ,checked", ["unchecked", "skip", "checked"]]
)
def test_classes_are_read_as_typed(given):
    assert parse_classes(given) == ("unchecked", "skip", "checked")


@pytest.mark.parametrize("given", ["", "checked,", "yes,no", "skip,skip", []])
def test_other_classes_are_refused(given):
    with pytest.raises(UsageError, match="checked, unchecked or skip"):
        parse_classes(given)


@pytest.mark.parametrize(
    ("names", "classes", "message"),
    [
        pytest.param(["a", "b"], None, "'a', 'b'.*--classes", id="unknown names"),
        pytest.param(["checked", "other"], None, "'checked', 'other'.*--classes", id="the other is not assumed"),
        pytest.param(["a", "b"], "checked", "1 states.*2 classes", id="too few"),
        pytest.param(["empty", "ticked"], "checked,unchecked", "make the class 'empty'", id="a swap"),
    ],
)
def test_the_order_is_never_guessed(names, classes, message):
    with pytest.raises(UsageError, match=message):
        class_states(names, classes, "forms")
