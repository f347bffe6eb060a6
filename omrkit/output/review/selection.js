// The one owner of the selection, which is always something that is in view: keys never change what cannot be seen.
//
// It is {page, box, onCard: true} for a card, {page, box} for a box on its page, {page} for a page, or {} for nothing.
// `box` is an index.

const selection = (() => {
  let current = {};
  let lastCard = {};

  /** The part of the window that no bar covers. For a page, that is below its own bar and within its frame. */
  function freeArea(page) {
    const area = [0, boundsOf($("header"))[3], innerWidth, innerHeight - $("#box-tools").offsetHeight];
    if (!page) return area;
    const [frame, bar] = [".frame", ".bar"].map((part) => boundsOf($(part, page.element)));
    const list = page.kind === "reference" && boundsOf($(".columns", page.element));
    const listTop = list && list[0] < frame[2] - 1 ? list[1] : Infinity; // on a narrow screen it lies over the picture
    return intersection(area, [frame[0], bar[3], frame[2], listTop]);
  }

  const partInView = (page) => intersection(freeArea(page), boundsOf($(".sheet", page.element)));
  const heightInView = (page) => sizeOf(intersection(freeArea(), boundsOf(page.element)))[1];

  function isInView({ page, box, onCard }) {
    const card = onCard && cardElementOf({ page, box });
    if (onCard) return Boolean(card) && holds(freeArea(), centreOf(boundsOf(card)));
    if (page?.boxes[box]) return holds(freeArea(page), centreOf(mapBox(toWindow(page), page.boxes[box].rect)));
    return Boolean(page) && 2 * heightInView(page) >= Math.min(sizeOf(freeArea())[1], page.element.offsetHeight);
  }

  /** Scroll a point of a page's picture to the middle of the window. */
  function centreOn(page, point) {
    const offset = (axis, area) => mapPoint(toWindow(page), point)[axis] - centreOf(area)[axis];
    scrollBy(0, offset(1, freeArea())); // so that the page's bars are where they will stay
    const [, top, , bottom] = freeArea(page);
    if (!holds([-Infinity, top, Infinity, bottom], mapPoint(toWindow(page), point)))
      scrollBy(0, offset(1, freeArea(page)));
    $(".frame", page.element).scrollBy(offset(0, freeArea(page)), 0);
  }

  function reveal() {
    const { page, box, onCard } = current;
    if (onCard) cardElementOf(current).scrollIntoView({ block: "nearest" });
    else if (box === undefined) page?.element.scrollIntoView();
    else if (!isInView(current)) centreOn(page, centreOf(page.boxes[box].rect));
  }

  /** Select, and show the pages as they now stand. A card or a box that is no longer there gives way to its page. */
  function set({ page, box, onCard }, { scroll = true } = {}) {
    const target = page?.boxes[box];
    current = target ? { page, box, onCard: Boolean(onCard && target.hasCard) } : { page };
    if (current.onCard) lastCard = current;
    show();
    if (scroll) reveal();
  }

  /** If the selection has left the window, move it to the first open card in view, or else to the page in view. */
  function follow() {
    if (isInView(current)) return;
    const shown = pages.filter((page) => heightInView(page) > 0).sort((a, b) => heightInView(b) - heightInView(a));
    const next = cardsOnShow().find((card) => isOpen(card) && isInView(card)) ?? { page: shown[0] };
    if (next.page !== current.page || next.box !== current.box || next.onCard) set(next, { scroll: false });
  }

  return {
    get: () => current,
    box: () => current.page?.boxes[current.box],
    lastCard: () => lastCard,
    is: ({ page, box, onCard = false }) => current.page === page && current.box === box && current.onCard === onCard,
    /** The middle of what shows of a page, in its picture. */
    middleOf: (page) => mapPoint(inverseAffine(toWindow(page)), centreOf(partInView(page))),
    set,
    isInView,
    centreOn,
    follow,
  };
})();
