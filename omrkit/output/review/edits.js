// The pages as they stand: what the model found, with a person's edits played over it.
// Only the list of edits is stored, so undo is a matter of dropping the last one.

const review = JSON.parse(document.getElementById("review").textContent);
const STORAGE_KEY = `omrkit-review-${review.format}-${review.id}`;

const pages = review.sheets.map((sheet, index) => ({
  ...sheet,
  index,
  source: review.documents[sheet.document].source,
  found: review.documents[sheet.document].pages[sheet.page],
}));
let edits = [];

/** The upright bounds of a box under an affine matrix [a, b, c, d, e, f], given row by row. */
function mapBox([a, b, c, d, e, f], [x0, y0, x1, y1]) {
  const corners = [[x0, y0], [x1, y0], [x0, y1], [x1, y1]];
  const xs = corners.map(([x, y]) => a * x + b * y + c);
  const ys = corners.map(([x, y]) => d * x + e * y + f);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function pictureText(page) {
  return document.getElementById(`picture-${page.index}`).textContent;
}

function pictureUrl(page) {
  return `data:image/jpeg;base64,${pictureText(page)}`;
}

/** Each box has `rect` in the picture's pixels. A place where one may have been missed is a flagged box that is gone. */
function rebuild(page) {
  page.reviewed = false;
  page.boxes = [
    ...page.found.checkboxes.map((found) => ({
      found,
      rect: mapBox(page.to_picture, found.bbox),
      checked: found.checked,
      flagged: found.needs_review,
      gone: false,
    })),
    ...page.half_seen.map((bbox) => ({ rect: mapBox(page.to_picture, bbox), checked: false, flagged: true, gone: true })),
  ];
  for (const edit of edits) if (edit.page === page.index) play(edit);
}

function play(edit) {
  const page = pages[edit.page];
  page.reviewed = edit.reviewed ?? true;
  if (edit.box !== undefined) {
    page.boxes[edit.box] = { ...page.boxes[edit.box], ...edit.set, flagged: false, decided: true };
  }
}

function storeEdits() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(edits));
  } catch {
    warn("This browser cannot keep your work: save the results before you close or reload the page.");
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function loadEdits() {
  try {
    edits = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? [];
  } catch {
    edits = []; // storage is turned off; the first edit says so
  }
  pages.forEach(rebuild);
}

/** `edit` is {page, box, set} for a box, or {page, reviewed} for a page. */
function makeEdit(edit) {
  edits.push(edit);
  play(edit);
  storeEdits();
}

function undoEdit() {
  const edit = edits.pop();
  if (edit) {
    rebuild(pages[edit.page]);
    storeEdits();
  }
  return edit;
}

function warn(message) {
  const warning = document.getElementById("warning");
  warning.textContent = message;
  warning.hidden = false;
}
