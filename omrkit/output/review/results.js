// The corrected results as plain data: a record for each file or, with --like, for each copy.

const CONFIDENCE_DIGITS = 4;

/** A box that nobody has moved keeps its stored numbers. */
const bboxOf = (page, box) => (box.found && !box.moved ? box.found.bbox : roundedBox(mapBox(page.to_page, box.rect)));

function correctedBox(page, box, options) {
  if (!box.decided) return box.found;
  const bbox = bboxOf(page, box);
  const unmoved = box.found && !box.moved;
  return {
    bbox,
    pdf_rect: unmoved ? box.found.pdf_rect : page.to_pdf && roundedBox(mapBox(page.to_pdf, bbox)),
    checked: Boolean(box.checked),
    confidence: 1,
    needs_review: false,
    state_from: "review",
    caption: box.found?.caption ?? null,
    question: box.found ? box.found.question : questionText(options),
    field: box.found?.field ?? null,
  };
}

/** As `omrkit.Question` works it out from a group and its boxes. */
function correctedQuestion(options, places, checkboxes, { confidence = 1, exclusive = false } = {}) {
  const boxes = options.map((box) => checkboxes[places.get(box)]);
  const answer = options.filter((box) => box.checked).map((box) => optionText(box, options));
  const status = isConflict(options) ? "conflict" : answer.length ? "answered" : "blank";
  return {
    text: questionText(options),
    options: options.map((box) => places.get(box)),
    answer,
    status,
    confidence: rounded(confidence * boxes.reduce((product, box) => product * box.confidence, 1), CONFIDENCE_DIGITS),
    needs_review: confidence < review.sure_group || status === "conflict" || boxes.some((box) => box.needs_review),
    exclusive,
  };
}

/** Whether a page is flagged for a reason that no card shows, which only a look at all of it can settle. */
const needsLook = (page) =>
  page.kind === "plain" && page.found.needs_review && !page.withCards.length && !page.reviewed;

function correctedPage(page) {
  const boxes = keptInOrder(page);
  const [grouped, places] = [byQuestion(boxes), new Map(boxes.map((box, place) => [box, place]))];
  const groups = new Map(page.groups.map((group) => [group.options[0], group]));
  const checkboxes = boxes.map((box) => correctedBox(page, box, grouped.get(box.group)));
  const questions = [...grouped].map(([key, options]) =>
    correctedQuestion(options, places, checkboxes, groups.get(key)),
  );
  const isUnsettled = page.boxes.some((box) => box.flagged || box.conflicting);
  const needs_review = isUnsettled || needsLook(page) || Boolean(page.found.damage);
  return { ...page.found, needs_review, checkboxes, questions };
}

/** The table's columns in order: each one's reference `page`, its `box` there, and what is `stored` of it. */
function correctedColumns() {
  return referencePages.flatMap((page) => {
    const boxes = keptInOrder(page);
    const grouped = byQuestion(boxes);
    return boxes.map((box) => {
      const { name, group: question, single } = box;
      const option = optionText(box, grouped.get(question));
      const stored = { ...box.found, name, question, option, single, page: page.number, bbox: bboxOf(page, box) };
      return { page, box, stored };
    });
  });
}

/** One copy's cells under those columns, each with the copy's `page` that shows it. A missing page's are unread. */
function cellsOf(row, columns) {
  const shown = new Map(pagesOfResult[row].map((page) => [page.form_page, page]));
  const isCopy = !review.documents[row].error;
  const unread = { checked: null, doubtful: isCopy, flagged: isCopy };
  return columns.map((column) => {
    const page = shown.get(column.page.number);
    return { ...unread, ...page?.boxes[column.box.index], page, column: column.stored };
  });
}

function correctedCopy(row, columns, form) {
  const [copy, cells] = [review.documents[row], cellsOf(row, columns)];
  const names = (chosen) => chosen.map((cell) => cell.column.name);
  const byName = (chosen, value) => Object.fromEntries(chosen.map((cell) => [cell.column.name, value(cell)]));
  return {
    ...copy,
    needs_review: Boolean(copy.error) || cells.some((cell) => cell.flagged),
    answers: byName(cells, (cell) => cell.checked),
    doubtful: names(cells.filter((cell) => cell.doubtful && !cell.decided)),
    reviewed: names(cells.filter((cell) => cell.decided)),
    places: byName(
      cells.filter((cell) => cell.page),
      (cell) => ({ page: cell.page.number, bbox: roundedBox(cell.bbox) }),
    ),
    form,
  };
}

function* correctedRecords() {
  const columns = correctedColumns();
  const form = review.table && { ...review.table.form, columns: columns.map((column) => column.stored) };
  for (const [row, result] of review.documents.entries()) {
    if (form) yield correctedCopy(row, columns, form);
    else yield result.pages ? { ...result, pages: pagesOfResult[row].map(correctedPage) } : result;
  }
}
