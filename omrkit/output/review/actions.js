// What a person can do, whether by key, mouse or finger. Each is an edit, a change of the selection, or both.

const USUAL_BOX = 10 / 792; // of a page's long side: 10 pt on a letter page
const SMALLEST_BOX = 4; // pixels of the picture

const CHOICES = {
  checked: () => ({ checked: true, gone: false }),
  unchecked: () => ({ checked: false, gone: false }),
  gone: () => ({ gone: true }),
  toggle: (box) => ({ checked: !box.checked, gone: false }),
  accept: () => ({}),
};

/** Make an edit that leaves the selection and the window where they are. */
function editInPlace(edit) {
  edits.make(edit);
  selection.set(selection.get(), { scroll: false });
}

/** Settle the selected box. On a card, go on to the next that is open, so that no key overwrites an answer. */
function choose(choice, { byClick = false } = {}) {
  const { page, box, onCard } = selection.get();
  if (!selection.box()) return;
  if (page.kind === "reference") return chooseForColumn(choice);
  if (page.kind === "copy" && choice === "gone")
    return say("A cell cannot be deleted. To drop its whole column, see Columns.");
  if (choice === "accept" && selection.box().checked === null && selection.box().flagged) {
    return say("There is no guess to keep here: choose an answer.");
  }
  const last = edits.last();
  const clickedToSelect = choice === "gone" && last?.byClick && last.page === page.index && last.box === box;
  if (clickedToSelect) edits.undo(); // so that undoing the deletion brings the box back as it was
  edits.make({ page: page.index, box, set: CHOICES[choice](selection.box()), onCard, byClick });
  selection.set(onCard ? (nextOpenCard(selection.get()) ?? {}) : { page, box }, { scroll: onCard });
}

/** Keep every guess on a copy's page, as when a note has flagged all of its cells. */
function keepGuesses(page) {
  const [first, ...more] = page.boxes
    .filter((box) => box.flagged && box.checked !== null)
    .map(({ index }) => ({ box: index, set: {} }));
  if (first) editInPlace({ page: page.index, ...first, more });
}

function step(by) {
  const { page, box, onCard } = selection.get();
  if (onCard) {
    const cards = allCards();
    return selection.set(cards[cards.findIndex(selection.is) + by] ?? selection.get());
  }
  if (!page || !selection.isInView({ page })) {
    const card = [selection.lastCard(), ...cardsOnShow()].find(selection.isInView);
    if (card && box === undefined) return selection.set(card);
  }
  if (!page) return;
  const shown = page.boxes.filter((other) => other.index === box || isShown(other));
  const order = inReadingOrder(shown).map(({ index }) => index);
  const next =
    box === undefined
      ? order.find((index) => selection.isInView({ page, box: index }))
      : order[order.indexOf(box) + by];
  if (next !== undefined) selection.set({ page, box: next });
}

function changePage(by) {
  const { page, onCard } = selection.get();
  selection.set({ page: onCard || !page ? pages[0] : (pages[page.index + by] ?? page) });
}

function showOnPage() {
  if (selection.get().onCard) selection.set({ ...selection.get(), onCard: false });
}

/** To the selected box's card, or else to the card that was left, or else to the first that is open. */
function backToCard() {
  const wanted = [{ ...selection.get(), onCard: true }, selection.lastCard(), nextOpenCard({}), allCards()[0]];
  const card = wanted.find((card) => card?.page?.boxes[card.box]?.hasCard);
  if (card) selection.set(card);
}

function markReviewed(page, reviewed = !page.reviewed) {
  if (isTrainable(page)) editInPlace({ page: page.index, reviewed });
}

/** Change how a page is shown, and keep the selected box, or else the middle of the page, in the window. */
function keepingPlace(page, change) {
  const { page: selected, onCard } = selection.get();
  const box = selected === page && !onCard && selection.box();
  const point = box ? centreOf(box.rect) : selection.middleOf(page);
  change();
  show();
  selection.centreOn(page, point);
}

const zoom = (page) => keepingPlace(page, () => (page.zoomed = !page.zoomed));
const quarterTurn = (page) => ({ page: page.index, turn: (page.turn + 1) % 4 });
const turn = (page) => keepingPlace(page, () => edits.make(quarterTurn(page)));

/** A card's crop turns with its page. */
function turnSelected() {
  const { page, onCard } = selection.get();
  if (onCard) editInPlace(quarterTurn(page));
  else if (page) turn(page);
}

function toggleAdding(page) {
  page.adding = !page.adding;
  show();
  say(page.adding ? "Tap or click the middle of the box, or drag around it." : "");
}

const takesBoxes = (page) => page.kind === "plain" || page.kind === "reference";

/** A box that is drawn over one that is there, or was deleted, is that box again: it keeps its index and its texts. */
function drawBox(page, rect) {
  const under = page.boxes.filter((box) => isSameBox(box.rect, rect));
  const same =
    nearest(under.filter(isKept), rect) ??
    nearest(
      under.filter((box) => box.found || box.doubtful),
      rect,
    ) ??
    under[0];
  if (!same) return addBox(page, rect);
  edits.make({
    page: page.index,
    box: same.index,
    set: { rect, moved: true, gone: false, checked: Boolean(same.checked) },
  });
  selection.set({ page, box: same.index });
}

function addBox(page, rect) {
  const box = page.boxes.length;
  const state = page.kind === "reference" ? { name: freeHeading(`page ${page.number} added box`) } : { checked: false };
  edits.make({ page: page.index, box, set: { rect, gone: false, ...state } });
  selection.set({ page, box });
}

/** The median width and height of a page's boxes. */
function usualSize(page) {
  return [0, 1].map((axis) => {
    const sides = page.boxes
      .filter(isKept)
      .map(({ rect }) => sizeOf(rect)[axis])
      .sort((a, b) => a - b);
    return Math.max(sides[sides.length >> 1] ?? USUAL_BOX * Math.max(page.width, page.height), SMALLEST_BOX);
  });
}

/** A box of the page's usual size around a point, kept on the page. */
function usualBoxAt(page, point) {
  const size = usualSize(page);
  const within = (limit, axis) => Math.max(Math.min(point[axis], limit - size[axis] / 2), size[axis] / 2);
  return boxAround([page.width, page.height].map(within), size);
}

/** The selected box with each edge moved by so many of its heights, in the directions of the page as it is shown. */
function shifted(heights) {
  const turned = turning(selection.get().page);
  const rect = mapBox(turned, selection.box().rect);
  return mapBox(
    inverseAffine(turned),
    rect.map((value, edge) => value + heights[edge] * sizeOf(rect)[1]),
  );
}

/** Below the selected box, or else in the middle of the window. */
function addBoxByKey(page) {
  const point = selection.box() ? centreOf(shifted([0, 1.5, 0, 1.5])) : selection.middleOf(page);
  if (takesBoxes(page)) addBox(page, usualBoxAt(page, point));
}

function nudge(heights) {
  const { page, box, onCard } = selection.get();
  if (!selection.box() || selection.box().gone || onCard || !takesBoxes(page)) return;
  const rect = shifted(heights);
  const onPage = [rect.slice(0, 2), rect.slice(2)].every((corner) => holds([0, 0, page.width, page.height], corner));
  if (!onPage || Math.min(...sizeOf(rect)) < SMALLEST_BOX) return;
  edits.make({ page: page.index, box, set: { rect, moved: true } });
  selection.set({ page, box });
}

/** Show what an undo or a redo has changed. */
function goToEdit(edit) {
  if (!edit) return;
  const page = pages[edit.page];
  const target = { page, box: page.boxes[edit.box] && edit.box, onCard: edit.onCard };
  selection.set(target, { scroll: target.box !== undefined || !selection.isInView({ page }) });
}

const undo = () => goToEdit(edits.undo());

function redo() {
  const edit = edits.redo();
  goToEdit(edit);
  if (edit?.onCard) selection.set(nextOpenCard(selection.get()) ?? {});
}
