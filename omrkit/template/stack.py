"""Which pages of a file make up each copy of a form of several pages."""

from collections.abc import Collection, Sequence

Gathered = dict[int, int]
"""One copy: for each page of the reference that it has, that page's place in the stack."""


def gather(stack: Sequence[Collection[int]], needed: set[int]) -> list[tuple[Gathered, bool]]:
    """Part a stack into copies, each with whether its pages may belong to different people.

    For each page, `stack` holds the pages of the reference that it may be. `needed` are those that have boxes.
    The stack is read in two ways, as pages in order of which some are lost and as copies in any order. The way that
    needs fewer mishaps is taken, and a copy is in doubt where the other makes sense too and parts it differently.
    """
    in_order, in_any_order = _parted(stack, ordered=True), _parted(stack, ordered=False)

    def is_whole(copy: Gathered) -> bool:
        return needed <= copy.keys()

    def mishaps(copies: list[Gathered]) -> int:
        all_reversed = all(list(copy) == sorted(copy, reverse=True) for copy in copies)  # as a face-up feeder gives
        return sum((not is_whole(copy)) + (_is_shuffled(copy) and not all_reversed) for copy in copies)

    if mishaps(in_order) <= mishaps(in_any_order):
        copies, rivals = in_order, in_any_order if all(map(is_whole, in_any_order)) else []
    else:
        copies, rivals = in_any_order, list(filter(is_whole, in_order))
    rival_at = {place: rival for rival in rivals for place in rival.values()}
    broken = [not is_whole(copy) for copy in copies]
    any_broken, doubts = any(broken), []
    for at, copy in enumerate(copies):
        places = {copy[index] for index in needed & copy.keys()}
        # Where all the fronts were scanned and then all the backs, the last front and the first back meet by chance.
        between_broken = 0 < at < len(copies) - 1 and broken[at - 1] and broken[at + 1]
        disputed = any(not places.issubset(rival_at.get(place, copy).values()) for place in places)
        doubts.append(len(places) > 1 and (between_broken or disputed or (_is_shuffled(copy) and any_broken)))
    return list(zip(copies, doubts, strict=True))


def _is_shuffled(copy: Gathered) -> bool:
    return list(copy) != sorted(copy)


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
