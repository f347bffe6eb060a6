"""Which pages of a file make up each copy of a form of several pages."""

from collections.abc import Collection, Sequence

Gathered = dict[int, int]
"""One copy: for each page of the reference that it has, that page's place in the stack."""


def gather(stack: Sequence[Collection[int]], needed: set[int]) -> list[tuple[Gathered, bool]]:
    """Part a stack into copies, each with whether its pages may belong to different people.

    For each page, `stack` holds the pages of the reference that it may be. `needed` are those that have boxes.
    """
    in_order, in_any_order = _parted(stack, ordered=True), _parted(stack, ordered=False)
    copies = in_order if len(in_order) <= len(in_any_order) else in_any_order
    lacking = [needed - copy.keys() for copy in copies]
    any_broken = any(lacking)
    doubts = []
    for at, copy in enumerate(copies):
        # Where all the fronts were scanned and then all the backs, the last front and the first back meet by chance.
        between_broken = 0 < at < len(copies) - 1 and bool(lacking[at - 1] and lacking[at + 1])
        shuffled = list(copy) != sorted(copy)
        doubts.append(len(needed & copy.keys()) > 1 and (between_broken or (shuffled and any_broken)))
    return list(zip(copies, doubts, strict=True))


def _parted(stack: Sequence[Collection[int]], ordered: bool) -> list[Gathered]:
    copies: list[Gathered] = []
    for place, candidates in enumerate(stack):
        if not candidates:
            continue
        last = copies[-1] if copies else None
        free = [index for index in candidates if last and (index > max(last) if ordered else index not in last)]
        if not free:
            copies.append({})
        copies[-1][min(free or candidates)] = place
    return copies
