// The one owner of edits: nothing else changes what would be saved, or touches the browser's storage.
// A page is what was read with its edits played over it. Only the edits are kept, so to undo is to drop the last one.
//
// An edit is {page, reviewed}, {page, turn}, or {page, box, set}, with `more` such pairs if it changes several boxes.

const EDITS_KEY = `omrkit-review-${review.format}-${review.id}`;
const UNDONE_KEY = `${EDITS_KEY}-undone`;

const edits = (() => {
  let [done, undone] = [[], []];
  let isStored = true;

  /** Also gives each box `index`, `decided`, `flagged` while a doubt about it is open, and `hasCard`. */
  function rebuild(page) {
    const boxes = BOXES_AS_READ[page.kind](page);
    Object.assign(page, { boxes, reviewed: false, turn: page.upright_turn ?? 0 });
    for (const box of conflictingMarks(boxes)) box.hasCard = true;
    for (const edit of done.filter((edit) => edit.page === page.index)) {
      page.reviewed = edit.reviewed ?? page.reviewed;
      page.turn = edit.turn ?? page.turn;
      for (const { box, set } of edit.set ? [edit, ...(edit.more ?? [])] : []) {
        boxes[box] = { ...boxes[box], ...set, decided: true, hasCard: boxes[box]?.hasCard || edit.onCard };
      }
    }
    boxes.forEach((box, index) => (box.index = index));
    groupAddedBoxes(page);
    if (page.kind === "reference") renumberHeadings(page);
    for (const box of conflictingMarks(boxes)) box.conflicting = true;
    for (const box of boxes) {
      const isDropped = page.kind === "copy" && box.gone;
      box.hasCard = !isDropped && Boolean(box.hasCard || box.doubtful || box.conflicting);
      box.flagged = !isDropped && !box.decided && Boolean(box.doubtful || box.conflicting);
    }
    page.withCards = boxes.filter((box) => box.hasCard);
  }

  function commit(edit) {
    if (!edit) return undefined;
    const page = pages[edit.page];
    [page, ...(page.kind === "reference" ? copiesOf(page) : [])].forEach(rebuild);
    try {
      localStorage.setItem(EDITS_KEY, JSON.stringify(done));
      localStorage.setItem(UNDONE_KEY, JSON.stringify(undone));
      isStored = true;
    } catch {
      isStored = false;
    }
    edits.version++;
    return edit;
  }

  function move(from, to) {
    to.push(...from.splice(-1));
    return to.at(-1);
  }

  return {
    /** Changes whenever the pages do. */
    version: 0,
    load() {
      try {
        [done, undone] = [EDITS_KEY, UNDONE_KEY].map((key) => JSON.parse(localStorage.getItem(key)) ?? []);
      } catch {
        isStored = false;
      }
      pages.forEach(rebuild); // the reference's pages come first
      edits.version++;
    },
    make(edit) {
      done.push(edit);
      undone = [];
      commit(edit);
    },
    /** `undo` and `redo` give the edit, or undefined if there is none. */
    undo: () => commit(done.length && move(done, undone)),
    redo: () => commit(undone.length && move(undone, done)),
    last: () => done.at(-1),
    canRedo: () => undone.length > 0,
    isStored: () => isStored,
  };
})();
