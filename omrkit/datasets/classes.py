"""Which class means which state: read from the class names, or given with `--classes`. It is never guessed."""

import re
from collections.abc import Sequence
from typing import Literal, cast, get_args

from omrkit.errors import UsageError

ClassState = Literal["checked", "unchecked", "skip"]
Classes = str | Sequence[str]
"""The state of each class in id order: "checked,unchecked", or a list of the same words."""

_MARKED = "checked|selected|ticked|marked|filled|crossed|shaded|check|tick|on"
_BLANK = "empty|blank|off"
# What is marked, which says nothing about its state. Longer words come first, or "checkbox" would leave "check".
_NOUNS = re.compile("checkbox(es)?|tickbox(es)?|selectionmark|radio|button|bubble|circle|square|box(es)?")


def parse_classes(classes: Classes) -> tuple[ClassState, ...]:
    """The state of each class in id order."""
    given = classes.split(",") if isinstance(classes, str) else classes
    states = tuple(str(state).strip().lower() for state in given)
    if not set(states) <= set(get_args(ClassState)) or set(states) <= {"skip"}:
        raise UsageError(
            f"--classes {','.join(states)} is not understood: give checked, unchecked or skip for each class in id "
            "order, as in --classes checked,unchecked"
        )
    return cast(tuple[ClassState, ...], states)


def state_of_name(name: str) -> ClassState | None:
    """The state that a class name such as `Ticked` or `checkbox_empty` plainly gives, or None."""
    word = _NOUNS.sub("", re.sub(r"[\W_]+", "", name.casefold())).removeprefix("is")
    if re.fullmatch(_MARKED, word):
        return "checked"
    if re.fullmatch(f"{_BLANK}|(un|no|not|non|de)({_MARKED})", word):
        return "unchecked"
    return None


def class_states(names: Sequence[str], classes: Classes | None, owner: str) -> tuple[ClassState, ...]:
    """The state of each of a file's classes, whose `names` come in id order. `owner` names the file in messages."""
    named = [state_of_name(name) for name in names]
    listed = ", ".join(map(repr, names))
    if classes is None:
        if None in named:
            raise UsageError(
                f"{owner} has the classes {listed}, and their names do not say which are checked: pass --classes "
                "with checked, unchecked or skip for each, in that order"
            )
        return cast(tuple[ClassState, ...], tuple(named))
    states = parse_classes(classes)
    if len(states) != len(names):
        raise UsageError(f"--classes gives {len(states)} states, but {owner} has {len(names)} classes: {listed}")
    for name, by_name, given in zip(names, named, states, strict=True):
        if by_name is not None and given not in (by_name, "skip"):
            raise UsageError(
                f"--classes would make the class {name!r} of {owner} {given}. Its classes in id order are {listed}: "
                "give --classes in that order, or rename the class"
            )
    return states
