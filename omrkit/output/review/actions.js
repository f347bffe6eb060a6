// What a person can do, whether by key, mouse or finger. Each is an edit, a change of the selection, or both.

const DEFAULT_BOX_SIDE = 10 / 792; // of a page's long side: 10 pt on a letter page
const MIN_BOX_SIDE = 4; // pixels of the picture
const NEW_BOX_STEP = 1.5; // box heights from the selected box down to one that a key adds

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

/** Give each of several boxes what `setFor` returns for it, as one edit. */
function editBoxes(page, boxes, setFor) {
  const [first, ...more] = boxes.map((box) => ({ box: box.index, set: setFor(box) }));
  if (first) editInPlace({ page: page.index, ...first, more });
}

function editAndSelect(page, box, set) {
  edits.make({ page: page.index, box, set });
  selection.set({ page, box });
}

/** Settle the selected box. On a card, go on to the next that is open, so that no key overwrites an answer. */
function choose(choice, { byClick = false } = {}) {
  const { page, box, onCard } = selection.get();
  if (!selection.box()) return;
  if (page.kind === "reference") return chooseForColumn(choice);
  if (page.kind === "copy" && choice === "gone")
    return showMessage("A cell cannot be deleted. To drop its whole column, see Columns.");
  if (choice === "accept" && selection.box().checked === null && selection.box().flagged) {
    return showMessage("There is no guess to keep here: choose an answer.");
  }
  const last = edits.last();
  const clickedToSelect = choice === "gone" && last?.byClick && last.page === page.index && last.box === box;
  if (clickedToSelect) edits.undo(); // so that undoing the deletion brings the box back as it was
  edits.make({ page: page.index, box, set: CHOICES[choice](selection.box()), onCard, byClick });
  selection.set(onCard ? (nextOpenCard(selection.get()) ?? {}) : { page, box }, { scroll: onCard });
}

/** Keep every guess on a copy's page, as when a note has flagged all of its cells. */
const keepGuesses = (page) => editBoxes(page, page.boxes.filter(hasGuess), CHOICES.accept);

/** Select the next or the previous card, or box of the page: `by` is 1 or -1. */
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
  showMessage(page.adding ? "Tap or click the middle of the box, or drag around it." : "");
}

const takesBoxes = (page) => page.kind === "plain" || page.kind === "reference";

/** A box that is drawn over one that is there, or was deleted, is that box again: it keeps its index and its texts. */
function drawBox(page, rect) {
  const under = page.boxes.filter((box) => isSameBox(box.rect, rect));
  const detected = under.filter((box) => box.found || box.doubtful);
  const same = nearest(under.filter(isKept), rect) ?? nearest(detected, rect) ?? under[0];
  if (!same) return addBox(page, rect);
  editAndSelect(page, same.index, { rect, moved: true, gone: false, checked: Boolean(same.checked) });
}

function addBox(page, rect) {
  const state = page.kind === "reference" ? { name: freeHeading(`page ${page.number} added box`) } : { checked: false };
  editAndSelect(page, page.boxes.length, { rect, gone: false, ...state });
}

/** The median width and height of a page's boxes. */
function medianBoxSize(page) {
  return [0, 1].map((axis) => {
    const sides = page.boxes
      .filter(isKept)
      .map(({ rect }) => sizeOf(rect)[axis])
      .sort((a, b) => a - b);
    return Math.max(sides[sides.length >> 1] ?? DEFAULT_BOX_SIDE * Math.max(page.width, page.height), MIN_BOX_SIDE);
  });
}

/** A box of the page's median size around a point, kept on the page. */
function medianBoxAt(page, point) {
  const size = medianBoxSize(page);
  const within = (limit, axis) => Math.max(Math.min(point[axis], limit - size[axis] / 2), size[axis] / 2);
  return boxAround([page.width, page.height].map(within), size);
}

/** The selected box with each edge moved by so many of its heights, in the directions of the page as it is shown. */
function shifted(heights) {
  const turned = rotationMatrix(selection.get().page);
  const rect = mapBox(turned, selection.box().rect);
  const moved = rect.map((value, edge) => value + heights[edge] * sizeOf(rect)[1]);
  return mapBox(inverseAffine(turned), moved);
}

/** Below the selected box, or else in the middle of the window. */
function addBoxByKey(page) {
  const point = selection.box() ? centreOf(shifted([0, NEW_BOX_STEP, 0, NEW_BOX_STEP])) : selection.middleOf(page);
  if (takesBoxes(page)) addBox(page, medianBoxAt(page, point));
}

/** Move the edges of the selected box, as `shifted` does, unless it would leave the page or vanish. */
function nudge(heights) {
  const { page, box, onCard } = selection.get();
  if (!selection.box() || selection.box().gone || onCard || !takesBoxes(page)) return;
  const rect = shifted(heights);
  const onPage = [rect.slice(0, 2), rect.slice(2)].every((corner) => holds([0, 0, page.width, page.height], corner));
  if (!onPage || Math.min(...sizeOf(rect)) < MIN_BOX_SIDE) return;
  editAndSelect(page, box, { rect, moved: true });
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
