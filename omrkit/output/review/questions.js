// The order of a page's boxes, and the questions that they make up.

const MAX_OPTION_GAP = 1.5; // in steps between a question's options: a new box any farther off stands alone

const isKept = (box) => !box.gone;
const hasGuess = (box) => box.flagged && box.checked !== null;

/** Of boxes in reading order, the one beside which a new box is read: in its row, where the page is read by rows. */
function neighbourOf(ordered, rect) {
  const closest = nearest(ordered, rect);
  const at = ordered.indexOf(closest);
  const byRows = [ordered[at - 1], ordered[at + 1]].some((box) => box && inSameRow(box.rect, closest.rect));
  const inRow = ordered.filter((box) => inSameRow(rect, box.rect));
  return (byRows && nearest(inRow, rect)) || closest;
}

/** The boxes that were found keep their order, and each new one goes beside its neighbour. */
function inReadingOrder(boxes) {
  const ordered = boxes.filter((box) => box.found);
  for (const box of boxes.filter((box) => !box.found)) {
    const beside = neighbourOf(ordered, box.rect) ?? box;
    const axis = inSameRow(box.rect, beside.rect) ? 0 : 1;
    const way = centreOf(box.rect)[axis] > centreOf(beside.rect)[axis] ? 1 : -1;
    let at = Math.max(ordered.indexOf(beside), 0);
    // With a row to itself, it comes after whole rows: all that are read on the way to it.
    const leadsTo = (from, to) =>
      way * (centreOf(to.rect)[1] - centreOf(from.rect)[1]) > 0 && !inSameRow(from.rect, to.rect);
    const passes = (next) => next && leadsTo(next, box) && !leadsTo(next, ordered[at]);
    while (axis === 1 && passes(ordered[at + way])) at += way;
    ordered.splice(at + (way > 0), 0, box);
  }
  return ordered;
}

/** A map from each key to the items that have it, both in the order given. Safari has `Map.groupBy` only from 17.4. */
function groupBy(items, keyOf) {
  const groups = new Map(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item)).push(item);
  return groups;
}

const byQuestion = (boxes) => groupBy(boxes, (box) => box.group);
const keptInOrder = (page) => inReadingOrder(page.boxes.filter(isKept));
const questionsOf = (page) => byQuestion(keptInOrder(page));
const isConflict = (options) => options.filter((box) => box.checked && box.single).length > 1;

/** The marks of the questions that allow one and have several. */
function conflictingMarks(boxes) {
  const conflicts = [...byQuestion(boxes.filter(isKept)).values()].filter(isConflict);
  return conflicts.flat().filter((box) => box.checked);
}

/** An added box that nobody has put in a question joins the one whose run of options it continues, or stands alone. */
function groupAddedBoxes(page) {
  for (const box of page.boxes.filter((box) => box.group === undefined && (isKept(box) || box.name))) {
    const grouped = page.boxes.filter((other) => isKept(other) && other.group !== undefined);
    const beside = neighbourOf(inReadingOrder(grouped), box.rect);
    const mates = grouped.filter((other) => other !== beside && other.group === beside.group);
    const mate = nearest(mates, beside?.rect);
    const continues =
      mate &&
      inSameRow(beside.rect, mate.rect) === inSameRow(beside.rect, box.rect) &&
      gapBetween(beside.rect, box.rect) <= MAX_OPTION_GAP * gapBetween(beside.rect, mate.rect);
    Object.assign(box, continues ? inQuestionOf(beside) : alone(box));
  }
}

const inQuestionOf = ({ group, single }) => ({ group, single });
const alone = (box) => ({ group: box.name ?? `alone ${box.index}`, single: false });

/** What a question's answer holds when this option, of all its `options`, is checked. */
const optionText = (box, options) => box.option || box.found?.caption || String(options.indexOf(box) + 1);
const questionText = (options) => options.find((box) => box.found?.question)?.found.question ?? null;
