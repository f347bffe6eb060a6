// Clicks, taps and drags on a whole page.

const MIN_DRAG = 6; // screen pixels each way; a shorter move is a slip of the hand
const MIN_DRAWN_BOX = 0.5; // of the sides of the page's usual box
const MIN_REDRAWN_BOX = 0.8; // of the sides of the box on which the drag began, where a click is far likelier
const MAX_SLIP = 25; // screen pixels; a longer move that draws no box is no click either
const FINGER_REACH = 22; // screen pixels from a tap to the box that it means, which may be far smaller than a finger

/** Where a pointer event lies in the page's picture. */
function pointOn(page, { clientX, clientY }) {
  const point = mapPoint(inverseAffine(toWindow(page)), [clientX, clientY]);
  return [page.width, page.height].map((limit, axis) => Math.min(Math.max(point[axis], 0), limit));
}

function boxUnder(page, event) {
  const point = pointOn(page, event);
  const reach = ({ rect }) =>
    event.pointerType === "touch" ? FINGER_REACH * screenPixel(page) : OUTLINE_GAP * sizeOf(rect)[1];
  const inReach = page.boxes.filter((box) => isShown(box) && holds(grown(box.rect, reach(box)), point));
  return nearest(inReach, [...point, ...point]);
}

/** The box that a drag has drawn so far, or undefined while it is still only a click. */
function drawnBy(page, press, event) {
  const rect = boxBetween(press.point, pointOn(page, event));
  const [share, sides] = press.box ? [MIN_REDRAWN_BOX, sizeOf(press.box.rect)] : [MIN_DRAWN_BOX, medianBoxSize(page)];
  const least = (axis) => Math.max(MIN_DRAG * screenPixel(page), share * sides[axis], MIN_BOX_SIDE);
  return takesBoxes(page) && sizeOf(rect).every((side, axis) => side >= least(axis)) ? rect : undefined;
}

/** A click toggles. A finger has no right button, so its first tap only selects, and its second toggles. */
function onRelease(page, press, event) {
  const [{ box, point, byFinger }, { adding }, rect] = [press, page, drawnBy(page, press, event)];
  if (!rect && distance(point, pointOn(page, event)) > MAX_SLIP * screenPixel(page)) return;
  page.adding = false;
  if (rect || adding) return drawBox(page, rect ?? medianBoxAt(page, point));
  const wasSelected = selection.is({ page, box: box?.index });
  selection.set({ page, box: box?.index }, { scroll: Boolean(box) });
  if (box && (wasSelected || !byFinger)) choose("toggle", { byClick: !wasSelected });
}

function connectPointer(page) {
  const svg = $("svg", page.element);
  let press = null;
  let byFinger = false;
  const showDrag = (rect) =>
    $(".drag", svg).replaceChildren(...(rect ? [outline(mapBox(rotationMatrix(page), rect), 0)] : []));
  svg.oncontextmenu = (event) => {
    const box = !byFinger && takesBoxes(page) && boxUnder(page, event);
    if (!box) return;
    event.preventDefault();
    selection.set({ page, box: box.index });
    choose("gone");
  };
  svg.onpointerdown = (event) => {
    byFinger = event.pointerType === "touch";
    if (event.button !== 0 || event.ctrlKey || !event.isPrimary) return;
    press = { point: pointOn(page, event), box: page.adding ? undefined : boxUnder(page, event), byFinger };
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => press && showDrag(drawnBy(page, press, event));
  svg.onpointercancel = () => {
    // a finger has begun to scroll
    showDrag();
    press = null;
  };
  svg.onpointerup = (event) => {
    const ended = press;
    svg.onpointercancel();
    if (ended) onRelease(page, ended, event);
  };
  // The click that follows a tap would land on whatever bar the tap has brought under the finger.
  svg.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
}
