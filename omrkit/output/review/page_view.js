// Whole pages with their boxes. Only those near the window hold a picture and outlines.

const OUTLINE_GAP = 0.15; // of a box's height: the outline stands off the printed edge
const HALO_GAP = 8; // screen pixels from the selected box to its ring
const PAGE_MARGIN = "1200px"; // around the window: a page is drawn before it scrolls into view

const isShown = (box) => box.flagged || !box.gone;

/** The matrix from a page's picture to the window. */
function toWindow(page) {
  const [left, top, right] = boundsOf($(".sheet", page.element));
  const scale = (right - left) / turnedSize(page)[0];
  return rotationMatrix(page).map((value, at) => scale * value + ({ 2: left, 5: top }[at] ?? 0));
}

/** The size of a screen pixel, in pixels of the page's picture. */
const screenPixel = (page) => turnedSize(page)[0] / $(".sheet", page.element).offsetWidth;

function outline(rect, gap) {
  const [x, y, x1, y1] = grown(rect, gap);
  return shape("rect", { x, y, width: x1 - x, height: y1 - y });
}

function boxShape(page, box) {
  const rect = mapBox(rotationMatrix(page), box.rect);
  const gap = OUTLINE_GAP * sizeOf(rect)[1];
  const states = ["checked", "flagged", "gone"].filter((state) => box[state]);
  const group = shape("g", { class: ["box", ...states].join(" "), "data-box": box.index });
  group.append(outline(rect, gap));
  if (box.checked && !box.gone) group.append(shape("circle", { cx: rect[2] + gap, cy: rect[1] - gap, r: 2 * gap }));
  return group;
}

const pageObserver = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      target.page.near = isIntersecting;
      if (isIntersecting && target.page.picture !== null) $("img", target).src = pictureUrl(target.page);
      else $("img", target).removeAttribute("src");
      showPage(target.page);
    }
  },
  { rootMargin: PAGE_MARGIN },
);

function addPage(page) {
  page.element = Object.assign(fromTemplate("page"), { page });
  page.element.classList.add(page.kind);
  for (const part of page.element.querySelectorAll("[data-for]"))
    if (!part.dataset.for.includes(page.kind)) part.remove();
  $("h3", page.element).append(pageLabel(page));
  const lost = page.picture === null && "The reference's file is gone, so only its boxes are shown.";
  $(".note", page.element).textContent = lost || notesOn(page);
  $(page.kind === "reference" ? "#reference" : "#pages").append(page.element);
  pageObserver.observe(page.element);
}

function showFrame(page) {
  const [width, height] = turnedSize(page);
  $(".sheet", page.element).style.aspectRatio = `${width} / ${height}`;
  $("svg", page.element).setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign($("img", page.element).style, {
    width: `${(100 * page.width) / width}%`,
    height: `${(100 * page.height) / height}%`,
    rotate: `${90 * page.turn}deg`,
  });
}

function showPage(page) {
  const { page: selected, onCard } = selection.get();
  const isSelected = selected === page && !onCard;
  const box = isSelected && selection.box();
  const control = (name, properties) => Object.assign($(name, page.element) ?? {}, properties);
  page.element.classList.toggle("selected", isSelected);
  for (const mode of ["zoomed", "adding"]) page.element.classList.toggle(mode, Boolean(page[mode]));
  control(".reviewed input", { checked: page.reviewed });
  control(".zoom", { ariaPressed: Boolean(page.zoomed) });
  control(".add", { ariaPressed: Boolean(page.adding) });
  control(".keep", { disabled: !page.withCards.some(hasGuess) });
  const drawn = page.near && page.boxes;
  if (page.shownTurn !== page.turn) showFrame(page);
  if (page.drawn !== drawn) {
    $(".boxes", page.element).replaceChildren(...(drawn || []).filter(isShown).map((other) => boxShape(page, other)));
    const missed = missedBoxes(page).map((rect) => mapBox(rotationMatrix(page), rect));
    $(".missed", page.element).replaceChildren(...missed.map((rect) => outline(rect, OUTLINE_GAP * sizeOf(rect)[1])));
    const textContent = `Add ${countOf(missed.length, "missed box", "missed boxes")}`;
    control(".add-missed", { hidden: !missed.length, textContent });
  }
  Object.assign(page, { drawn, shownTurn: page.turn });
  const halo = box ? [outline(mapBox(rotationMatrix(page), box.rect), HALO_GAP * screenPixel(page))] : [];
  $(".halo", page.element).replaceChildren(...halo);
}

/** Fill a list with the page's questions, and choose the one that this box is in. */
function showQuestionChoice(list, page, box) {
  const others = [...questionsOf(page)].filter(([, options]) => options.some((other) => other !== box));
  const choices = others.map(([key, options], place) => {
    const text = page.kind === "reference" ? key : (questionText(options) ?? `Question ${place + 1}`);
    return new Option(text, options.find((other) => other !== box).index, false, key === box.group);
  });
  list.replaceChildren(new Option("A question of its own", ""), ...choices);
  list.onchange = () => moveToQuestion(page, page.boxes[box.index], list.value && page.boxes[list.value]);
}

/** The bar at the foot of the window, for the box that is selected on a page. */
function showBoxTools() {
  const [{ page, onCard }, box, tools] = [selection.get(), selection.box(), $("#box-tools")];
  tools.hidden = !box || onCard || !isTrainable(page);
  if (tools.hidden) return;
  $("p", tools).textContent = boxName(page, box);
  showChoices(tools, box);
  $('[data-choice="gone"]', tools).hidden = page.kind === "copy";
  $("label", tools).hidden = page.kind === "copy" || Boolean(box.found) || box.gone;
  if (!$("label", tools).hidden) showQuestionChoice($("select", tools), page, box);
}
