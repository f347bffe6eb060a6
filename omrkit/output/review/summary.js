// How far the work has come, and what went wrong before it began.

const FLAGGED_NOUN = review.table ? ["cell", "cells"] : ["box", "boxes"];
const MAX_OPEN_LIST = 3; // lines; a longer list of failures starts folded, so that the cards are in view

let openBefore = 0;

/** What stays flagged however the cards are answered, as sentences. */
function beyondCards() {
  const needed = referencePages.filter((page) => page.boxes.some(isKept));
  const lacksPage = (shown, row) =>
    !review.documents[row].error && needed.some(({ number }) => shown.every((page) => page.form_page !== number));
  const [unseen, incomplete] = [pages.filter(needsLook).length, pagesOfResult.filter(lacksPage).length];
  const missed = referencePages.flatMap(missedBoxes).length;
  return [
    missed && `The copies have ${countOf(missed, "box", "boxes")} with no column: see Columns.`,
    unseen && `${countOf(unseen, "page is", "pages are")} flagged as a whole: look over each, and tick “Reviewed”.`,
    incomplete && `${countOf(incomplete, "copy lacks", "copies lack")} a page, whose cells stay empty and flagged.`,
  ].filter(Boolean);
}

function whatIsLeft(cards) {
  if (!cards.length) return ["There is no card to answer.", ...beyondCards()].join(" ");
  const next = saving.isSaved() ? "The results are saved." : "Now press “Save results”.";
  return ["✓ All cards are done.", ...beyondCards(), next].join(" ");
}

function showProgress() {
  const [cards, trainable] = [allCards(), pages.filter(isTrainable)];
  const [open, reviewed] = [cards.filter(isOpen).length, trainable.filter((page) => page.reviewed).length];
  const answered = `${cards.length - open} of ${cards.length} flagged ${FLAGGED_NOUN[1]} done`;
  $("#progress").textContent = `${answered}, ${reviewed} of ${trainable.length} pages reviewed`;
  $("#done").textContent = open ? "" : whatIsLeft(cards);
  if (openBefore && !open) showMessage($("#done").textContent);
  openBefore = open;
  $("#save-results").classList.toggle("next", !open && Boolean(edits.last()) && !saving.isSaved());
  $("#undo").disabled = !edits.last();
  $("#redo").disabled = !edits.canRedo();
  $("#warning").hidden = edits.isStored();
  document.body.classList.toggle("no-cards", !cards.length);
}

function problemLine(source, text, page) {
  const link = page ? [" ", element("a", { href: "#", onclick: () => (selection.set({ page }), false) }, "Show")] : [];
  return element("li", {}, text.includes(source) ? text : `${source}: ${text}`, ...link);
}

function* warningsOf(result, shown) {
  for (const page of shown.filter((page) => page.found?.damage))
    yield [`page ${page.number} is damaged: ${page.found.damage}`, page];
  for (const note of result.notes ?? []) yield [note, shown[0]];
}

function listProblems(section, heading, lines) {
  Object.assign(section, { hidden: !lines.length, open: lines.length <= MAX_OPEN_LIST });
  $("h2", section).textContent = heading;
  $("ul", section).append(...lines);
}

function addProblems() {
  const results = review.documents.map((result, row) => [result, pagesOfResult[row]]);
  const failures = results
    .filter(([{ error }]) => error)
    .map(([{ source, error }, shown]) => problemLine(source, error, shown[0]));
  const warnings = results.flatMap(([result, shown]) =>
    Array.from(warningsOf(result, shown), (line) => problemLine(result.source, ...line)),
  );
  for (const page of referencePages.filter((page) => page.missed.length)) {
    const boxes = countOf(page.missed.length, "box", "boxes");
    warnings.unshift(problemLine(page.source, `page ${page.number} has no column for ${boxes} on its copies`, page));
  }
  const all = countOf(results.length, review.table ? "row" : "file");
  listProblems($("#failures"), `Not read: ${failures.length} of ${all}`, failures);
  listProblems($("#warnings"), countOf(warnings.length, "warning"), warnings);
}

/** Bring everything on the screen into line with the pages and the selection. */
function show() {
  showCards();
  pages.forEach(showPage);
  showBoxTools();
  referencePages.forEach(showColumnList);
  if (review.table) showTable();
  showProgress();
}
