"""Which pages of a file make up each copy of a form of several pages."""

from collections.abc import Collection, Sequence

Gathered = dict[int, int]
"""One copy: for each page of the reference that it has, that page's place in the stack."""


def gather(stack: Sequence[Collection[int]], needed: set[int]) -> list[tuple[Gathered, bool]]:
    """Part a stack into copies, each with whether its pages may belong to different people.

    For each page, `stack` holds the pages of the reference that it may be. `needed` are those that have boxes.
    The stack is read in three ways: as pages in order of which some are lost, likewise from its end, as a face-up
    feeder gives them, and as copies in any order. The way that needs the fewest mishaps is taken, and a copy is in
    doubt where another makes sense too and parts it differently.
    """
    pages = list(enumerate(stack))
    forward, backward = _parted(pages, ordered=True), _parted(pages[::-1], ordered=True)[::-1]
    in_any_order = _parted(pages, ordered=False)

    def is_whole(copy: Gathered) -> bool:
        return needed <= copy.keys()

    def mishaps(copies: list[Gathered]) -> int:
        return sum((not is_whole(copy)) + _is_shuffled(copy) for copy in copies)

    copies = min(forward, backward, in_any_order, key=mishaps)
    rivals = in_any_order if all(map(is_whole, in_any_order)) else []
    rivals = rivals if copies is forward else [*rivals, *filter(is_whole, forward)]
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
    """Whether its pages were met in another order than the form's."""
    return list(copy) != sorted(copy)


def _parted(pages: Sequence[tuple[int, Collection[int]]], ordered: bool) -> list[Gathered]:
    copies: list[Gathered] = []
    for place, candidates in pages:
        if not candidates:
            continue
        last = copies[-1] if copies else None
        free = [index for index in candidates if last and (index > max(last) if ordered else index not in last)]
        if not free:
            copies.append({})
        copies[-1][min(free or candidates)] = place
    return copies
