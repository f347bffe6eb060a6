"""The heading of each box's column."""

from collections.abc import Iterable

from omrkit.results import Checkbox, Page
from omrkit.template.copies import LEADING_COLUMNS


def column_names(pages: Iterable[Page]) -> tuple[str, ...]:
    """A name for each box, in order. A repeated name is numbered from its second use, as in "Yes (2)"."""
    wanted = [_name(box, place) for page in pages for place, box in enumerate(page.checkboxes, 1)]
    names, given, reserved = [], set(LEADING_COLUMNS), set(wanted)
    uses: dict[str, int] = {}
    for name in wanted:
        unique = name
        while unique in given or (unique != name and unique in reserved):
            uses[name] = uses.get(name, 1) + 1
            unique = f"{name} ({uses[name]})"
        given.add(unique)
        names.append(unique)
    return tuple(names)


def _name(box: Checkbox, place: int) -> str:
    question, caption, field = (" ".join(str(text or "").split()) for text in (box.question, box.caption, box.field))
    if caption:
        return f"{question}: {caption}" if question else caption
    return field or (f"{question}: box {place}" if question else f"page {box.page} box {place}")
