// The pages as they were read, before any edit.
//
// A page's `kind` is "plain" without --like. With it, a page is of the "reference", and its boxes are the table's
// columns; of a "copy", and its boxes are cells, under the same indexes as their columns; or "refused", with no boxes.
// A box has `rect` in the picture's pixels, `checked` (null if nothing was read), `gone`, `doubtful`, the key of its
// question in `group`, and `single` if that allows one mark. `found` is its stored data, which an added box lacks.

const review = JSON.parse(document.getElementById("review").textContent);

const pages = review.sheets.map((sheet, index) => {
  const result = review.documents[sheet.document];
  const found = review.table ? undefined : result.pages[sheet.page];
  return { kind: "plain", index, result, found, source: result?.source, number: found?.number, ...sheet };
});
const referencePages = pages.filter((page) => page.kind === "reference");
const referenceOf = (page) => referencePages.find(({ number }) => number === page.form_page);
const copiesOf = (reference) => pages.filter((page) => page.form_page === reference.number);
const notesOn = ({ found, result }) =>
  [found?.damage, result?.error, ...(result?.notes ?? [])].filter(Boolean).join("; ");
const isTrainable = (page) => page.kind === "plain" || page.kind === "copy";

/** For each record of the results, its pages. */
const pagesOfResult = review.documents.map(() => []);
for (const page of pages) pagesOfResult[page.document]?.push(page);

const pictureText = (page) => document.getElementById(`picture-${page.picture}`).textContent;
const pictureUrl = (page) => `data:image/jpeg;base64,${pictureText(page)}`;

/** A place where a box may have been missed is a doubtful box that is gone, unless a box is there already. */
function plainBoxes(page) {
  const boxes = page.found.checkboxes.map((found) => ({
    found,
    rect: mapBox(page.to_picture, found.bbox),
    checked: found.checked,
    doubtful: found.needs_review,
    gone: false,
  }));
  for (const { options, exclusive } of page.groups) {
    for (const index of options) Object.assign(boxes[index], { group: options[0], single: exclusive });
  }
  for (const rect of page.half_seen.map((bbox) => mapBox(page.to_picture, bbox))) {
    boxes.push({ rect, checked: null, gone: true, doubtful: !boxes.some((box) => isSameBox(box.rect, rect)) });
  }
  return boxes;
}

/** Whether a heading was made from its option or its place, and not given by a person or a form field. */
function isAutomatic(column) {
  const [name, option] = [column.name, column.option ?? ""].map((text) => text.replace(/ \(\d+\)$/, ""));
  return name === option || name.endsWith(`: ${option}`) || /(box|:) \d+$/.test(name);
}

/** An option with no `option` goes by its place in its question, which changes as others are added or dropped. */
function columnBoxes(page) {
  return page.columns.map((found) => ({
    found,
    rect: mapBox(page.to_picture, found.bbox),
    name: found.name,
    named: !isAutomatic(found),
    group: found.question,
    option: found.option,
    single: found.single,
    gone: false,
  }));
}

/** The places on a page of the reference where most copies have a box, and nobody has added a column yet. */
function missedBoxes(page) {
  const rects = (page.missed ?? []).map((bbox) => mapBox(page.to_picture, bbox));
  return rects.filter((rect) => !page.boxes.some((box) => isSameBox(box.rect, rect)));
}

/** The cell of an added or displaced column is doubtful. Its guess is the box that plain detection found there. */
function cellBoxes(page) {
  const reference = referenceOf(page);
  const unread = (column) => {
    const bbox = mapBox(page.from_reference, mapBox(reference.to_page, column.rect));
    return { bbox, checked: null, ...page.detected.find((box) => isSameBox(box.bbox, bbox)), doubtful: true };
  };
  return reference.boxes.map((column, index) => {
    const isInPlace = column.found && isSameBox(column.rect, mapBox(reference.to_picture, column.found.bbox));
    const { bbox, checked, doubtful } = isInPlace ? page.cells[index] : unread(column);
    const { group, single, gone } = column;
    return { bbox, rect: mapBox(page.to_picture, bbox), checked, doubtful, group, single, gone };
  });
}

const BOXES_AS_READ = { plain: plainBoxes, reference: columnBoxes, copy: cellBoxes, refused: () => [] };
