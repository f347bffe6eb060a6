// Keys, clicks and drags, and the start of the page.

const DRAG_FROM = 5; // screen pixels; a shorter move is a click

const KEYS = {
  c: () => chooseAndMoveOn("checked"),
  u: () => chooseAndMoveOn("unchecked"),
  delete: () => chooseAndMoveOn("gone"),
  backspace: () => chooseAndMoveOn("gone"),
  enter: () => chooseAndMoveOn("accept"),
  " ": () => chooseAndMoveOn("toggle"),
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  "]": () => turnPage(1),
  "[": () => turnPage(-1),
  r: () => markReviewed(selection.page, !selection.page.reviewed),
  n: addBoxBelowSelection,
  "+": () => nudge([-0.25, -0.25, 0.25, 0.25]),
  "-": () => nudge([0.25, 0.25, -0.25, -0.25]),
  z: undo,
};
const MOVES = { arrowleft: [-1, 0, -1, 0], arrowright: [1, 0, 1, 0], arrowup: [0, -1, 0, -1], arrowdown: [0, 1, 0, 1] };

function onKey(event) {
  const key = event.key.toLowerCase();
  const browsersOwn = (event.ctrlKey || event.metaKey || event.altKey) && !"z[]".includes(key); // AltGr types brackets
  const pressesControl = (key === " " || key === "enter") && event.target.matches("button, input, a");
  const action = event.shiftKey && MOVES[key] ? () => nudge(MOVES[key]) : KEYS[key];
  if (!action || browsersOwn || pressesControl || !selection.page) return;
  event.preventDefault();
  action();
}

function onCardClick(event) {
  const card = cards[event.target.closest(".card")?.dataset.card];
  if (!card) return;
  event.preventDefault();
  selectCard(card, false);
  if (event.target.matches("a")) select({ page: card.page, box: card.box });
  else if (event.target.matches("canvas")) choose("toggle");
  else if (event.target.dataset.choice) choose(event.target.dataset.choice);
}

function flip(button) {
  const pressed = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", pressed);
  return pressed;
}

function connectSheet(page) {
  const part = (selector) => page.element.querySelector(selector);
  const boxOf = (event) => event.target.closest("[data-box]") && Number(event.target.closest("[data-box]").dataset.box);
  const svg = part("svg");
  let drag = null;
  part("input").onchange = (event) => markReviewed(page, event.target.checked);
  part(".add").onclick = (event) => flip(event.target);
  part(".remove").onclick = () => choose("gone");
  part(".zoom").onclick = (event) => page.element.classList.toggle("zoomed", flip(event.target));
  svg.oncontextmenu = (event) => {
    if (boxOf(event) === null) return;
    event.preventDefault();
    select({ page, box: boxOf(event) }, false);
    choose("gone");
  };
  svg.onpointerdown = (event) => {
    if (event.button !== 0 || event.ctrlKey) return;
    drag = { start: event, from: pointOn(page, event), box: boxOf(event) };
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => {
    if (!drag || Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) < DRAG_FROM) return;
    drag.rect = mapBox([1, 0, 0, 0, 1, 0], [...drag.from, ...pointOn(page, event)]);
    drag.shape ??= svg.appendChild(shape("g", { class: "box" }));
    drag.shape.replaceChildren(outline(drag.rect, 0));
  };
  svg.onpointercancel = () => {
    drag?.shape?.remove(); // a finger has begun to scroll
    drag = null;
  };
  svg.onpointerup = () => {
    if (!drag) return;
    const { rect, from, box } = drag;
    svg.onpointercancel();
    const adding = part(".add").getAttribute("aria-pressed") === "true" && !flip(part(".add"));
    if (rect || adding) return addBox(page, rect ?? usualBoxAt(page, from));
    select({ page, box: box ?? undefined }, false);
    choose("toggle");
  };
}

function start() {
  for (const page of pages) {
    page.cards = [];
    rebuild(page);
    for (const [index, box] of page.boxes.entries()) if (box.flagged) addCard(page, index);
    addSheet(page);
    connectSheet(page);
  }
  for (const { error } of review.documents.filter((result) => result.error)) {
    document.getElementById("failures").append(Object.assign(document.createElement("li"), { textContent: error }));
  }
  document.getElementById("none-flagged").hidden = cards.length > 0;
  const refresh = () => {
    loadEdits();
    pages.forEach(showPage);
    showProgress();
  };
  refresh();
  const first = cards.find(({ page, box }) => page.boxes[box].flagged) ?? cards[0];
  if (first) selectCard(first, edits.length > 0);
  else select({ page: pages[0] }, false);

  const header = document.querySelector("header");
  new ResizeObserver(() => document.getElementById("pages").style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);
  window.addEventListener("storage", refresh); // the same review, open in another tab
  document.addEventListener("keydown", onKey);
  // A control that kept the focus after a click would take the next Space or Enter for itself.
  document.addEventListener("click", (event) => event.detail && setTimeout(() => document.activeElement.blur()));
  document.getElementById("cards").onclick = onCardClick;
  document.getElementById("earlier").onclick = () => selectCard(cards[firstCard - CARDS_AT_ONCE]);
  document.getElementById("later").onclick = () => selectCard(cards[firstCard + CARDS_AT_ONCE]);
  document.getElementById("undo").onclick = undo;
  document.getElementById("save-results").onclick = saveResults;
  document.getElementById("save-dataset").onclick = saveDataset;
}

start();
