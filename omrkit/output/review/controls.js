// Keys and buttons, and the start of the page.

const NUDGE_STEP = 0.25; // box heights that one key moves a box
const RESIZE_STEP = NUDGE_STEP / 4; // box heights that one key moves each of its edges

/** A key for the whole page does nothing while a card is selected, since that page is out of view. */
const onPageInView = (action) => () => {
  const { page, onCard } = selection.get();
  if (page && !onCard) action(page);
};

const ANSWER_KEYS = { c: "checked", u: "unchecked", delete: "gone", backspace: "gone", enter: "accept", " ": "toggle" };
const KEYS = {
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  "]": () => changePage(1),
  "[": () => changePage(-1),
  p: showOnPage,
  b: backToCard,
  r: onPageInView(markReviewed),
  n: onPageInView(addBoxByKey),
  m: onPageInView(zoom),
  t: turnSelected,
  "+": () => nudge([-1, -1, 1, 1].map((way) => way * RESIZE_STEP)),
  "-": () => nudge([1, 1, -1, -1].map((way) => way * RESIZE_STEP)),
  z: undo,
  y: redo,
  s: saving.results,
};
const MOVES = { arrowleft: [-1, 0, -1, 0], arrowright: [1, 0, 1, 0], arrowup: [0, -1, 0, -1], arrowdown: [0, 1, 0, 1] };

function onKey(event) {
  const key = event.key.toLowerCase();
  const isBrowsers = (event.ctrlKey || event.metaKey || event.altKey) && !"zys[]".includes(key); // AltGr types brackets
  const pressesControl = (key === " " || key === "enter") && event.target.matches("button, input, a, summary");
  if (isBrowsers || pressesControl || event.target.matches("[data-field], select")) return;
  const before = selection.get();
  selection.follow();
  let action = KEYS[key];
  if (event.shiftKey && key === "z") action = redo;
  if (event.shiftKey && MOVES[key]) action = () => nudge(MOVES[key].map((way) => way * NUDGE_STEP));
  // An answer is only for a box that was seen to be selected, and a key that is held down gives one.
  if (ANSWER_KEYS[key] && selection.box())
    action = () => before === selection.get() && !event.repeat && choose(ANSWER_KEYS[key]);
  if (!action) return;
  event.preventDefault();
  showMessage("");
  action();
}

function onCardClick(event) {
  const { card } = event.target.closest(".card") ?? {};
  if (!card) return;
  event.preventDefault();
  if (event.detail > 1 && event.pointerType !== "touch") return; // the first click may have scrolled another card here
  selection.set(card, { scroll: false });
  if (event.target.closest("a")) showOnPage();
  else if (event.target.dataset.choice) choose(event.target.dataset.choice);
}

function connectPage(page) {
  const buttons = {
    ".add": toggleAdding,
    ".add-missed": addMissedColumns,
    ".zoom": zoom,
    ".turn": turn,
    ".keep": keepGuesses,
    ".back": backToCard,
  };
  for (const [name, action] of Object.entries(buttons))
    $(name, page.element)?.addEventListener("click", () => action(page));
  $(".reviewed input", page.element)?.addEventListener("change", (event) => markReviewed(page, event.target.checked));
  connectPointer(page);
  if (page.kind === "reference") connectColumnList(page);
}

function connectWindow() {
  const buttons = {
    "#undo": undo,
    "#redo": redo,
    "#save-results": saving.results,
    "#save-dataset": saving.dataset,
    "#run .earlier": () => showOtherCards(-1),
    "#run .later": () => showOtherCards(1),
    "#cards": onCardClick,
    "#box-tools": (event) => event.target.dataset.choice && choose(event.target.dataset.choice),
  };
  for (const [name, action] of Object.entries(buttons)) $(name).addEventListener("click", action);
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => showMessage(""), { capture: true });
  document.addEventListener("scroll", selection.follow, { capture: true });
  // A control that kept the focus after a click would take the next Space or Enter for itself.
  document.addEventListener("click", (event) => {
    if (event.detail)
      setTimeout(() => document.activeElement.matches("[data-field], select") || document.activeElement.blur());
  });
  window.addEventListener("beforeunload", (event) => saving.isAtRisk() && event.preventDefault());
  window.addEventListener("storage", (event) => {
    // the same review, open in another tab
    if (!event.key?.startsWith(EDITS_KEY)) return;
    edits.load();
    selection.set(selection.get(), { scroll: false });
  });
  new ResizeObserver(() =>
    document.documentElement.style.setProperty("--header", `${$("header").offsetHeight}px`),
  ).observe($("header"));
}

function start() {
  for (const part of document.querySelectorAll(review.table ? ".plain-only" : ".table-only")) part.remove();
  edits.load();
  for (const page of pages) {
    addPage(page);
    connectPage(page);
  }
  addProblems();
  connectWindow();
  if (review.table) connectTable();
  selection.set(nextOpenCard({}) ?? {}, { scroll: false });
}

start();
