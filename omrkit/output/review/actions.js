// What a person can do, whether by key or by mouse.

const USUAL_BOX = 10 / 792; // of a page's long side: 10 pt on a letter page
const SMALLEST_BOX = 4; // pixels of the picture; anything smaller is a slip of the hand

// `card` is set while the flagged boxes are being worked through, and `box` may be missing on a whole page.
let selection = {};

function showPage(page) {
  const selected = selection.page === page;
  showSheet(page, selected && !selection.card, selected ? selection.box : undefined);
  for (const card of page.cards) showCard(card, card === selection.card);
}

function showProgress() {
  const done = cards.filter(({ page, box }) => !page.boxes[box].flagged).length;
  const reviewed = pages.filter((page) => page.reviewed).length;
  document.getElementById("progress").textContent =
    `${done} of ${cards.length} flagged boxes done, ${reviewed} of ${pages.length} pages reviewed`;
  document.getElementById("undo").disabled = !edits.length;
  document.getElementById("save-dataset").disabled = !reviewed;
}

/** Select a page, a box on it or a card, and show whatever has changed on that page. */
function select(next, reveal = true) {
  const previous = selection.page;
  selection = next;
  if (next.card) showCardsAround(next.card);
  for (const page of new Set([previous, next.page])) if (page) showPage(page);
  showProgress();
  if (!reveal) return;
  const target = next.card?.element ?? next.page.element.querySelector(`[data-box="${next.box}"]`);
  if (target) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  else next.page.element.scrollIntoView();
}

const selectCard = (card, reveal) => select({ page: card.page, box: card.box, card }, reveal);
const selectedBox = () => selection.page?.boxes[selection.box];

function editBox(set) {
  if (!selectedBox()) return;
  makeEdit({ page: selection.page.index, box: selection.box, set, onCard: Boolean(selection.card) });
  select(selection, false);
}

const CHOICES = {
  checked: () => ({ checked: true, gone: false }),
  unchecked: () => ({ checked: false, gone: false }),
  gone: () => ({ gone: true }),
  toggle: (box) => ({ checked: !box.checked, gone: false }),
  accept: () => ({}),
};

function choose(choice) {
  if (selectedBox()) editBox(CHOICES[choice](selectedBox()));
}

/** One key settles a flagged box and moves on to the next one that is still open. */
function chooseAndMoveOn(choice) {
  choose(choice);
  if (!selection.card) return;
  const at = selection.card.index;
  const next = [...cards.slice(at), ...cards.slice(0, at)].find(({ page, box }) => page.boxes[box].flagged);
  if (next) selectCard(next);
}

function step(by) {
  const { card, page, box } = selection;
  if (card) return selectCard(cards[card.index + by] ?? card);
  const order = [...page.boxes.keys()].filter((index) => index === box || isShown(page.boxes[index]));
  select({ page, box: order[order.indexOf(box) + by] ?? box });
}

function turnPage(by) {
  select({ page: selection.card ? pages[0] : (pages[selection.page.index + by] ?? selection.page) });
}

function markReviewed(page, reviewed) {
  makeEdit({ page: page.index, reviewed });
  select(selection.page === page ? selection : { page }, false);
}

function addBox(page, rect) {
  if (Math.min(rect[2] - rect[0], rect[3] - rect[1]) < SMALLEST_BOX) return;
  const box = page.boxes.length;
  makeEdit({ page: page.index, box, set: { rect, checked: false, gone: false } });
  select({ page, box });
}

/** A box of the page's usual size around a point, kept on the page. */
function usualBoxAt(page, centre) {
  const boxes = page.boxes.filter((box) => !box.gone);
  const [[x0, x1], [y0, y1]] = [page.width, page.height].map((limit, axis) => {
    const sides = boxes.map(({ rect }) => rect[axis + 2] - rect[axis]).sort((a, b) => a - b);
    const side = Math.max(sides[sides.length >> 1] ?? USUAL_BOX * Math.max(page.width, page.height), SMALLEST_BOX + 1);
    const start = Math.max(Math.min(centre[axis] - side / 2, limit - side), 0);
    return [start, start + side];
  });
  return [x0, y0, x1, y1];
}

function addBoxBelowSelection() {
  const { page } = selection;
  const [x0, y0, x1, y1] = selectedBox()?.rect ?? [0, 0, page.width, 0];
  addBox(page, usualBoxAt(page, [(x0 + x1) / 2, y1 + (y1 - y0)]));
}

/** Move each edge of the selected box by so many quarters of its height. */
function nudge(quarters) {
  const { rect } = selectedBox() ?? {};
  if (!rect || selection.card) return;
  const moved = rect.map((value, edge) => value + (quarters[edge] * (rect[3] - rect[1])) / 4);
  const [x0, y0, x1, y1] = moved;
  const onPage = x0 >= 0 && y0 >= 0 && x1 <= selection.page.width && y1 <= selection.page.height;
  if (!onPage || Math.min(x1 - x0, y1 - y0) < SMALLEST_BOX) return;
  editBox({ rect: moved, moved: true });
  select(selection);
}

function undo() {
  const edit = undoEdit();
  if (!edit) return;
  const page = pages[edit.page];
  const card = edit.onCard ? page.cards.find((card) => card.box === edit.box) : undefined;
  select({ page, card, box: page.boxes[edit.box] ? edit.box : undefined }, edit.box < page.boxes.length);
}
