// Whole pages with their boxes. Only those near the window hold a picture and outlines.

const OUTLINE_GAP = 0.15; // of a box's height: the outline stands off the printed edge

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function outline([x0, y0, x1, y1], gap, attributes = {}) {
  return shape("rect", { x: x0 - gap, y: y0 - gap, width: x1 - x0 + 2 * gap, height: y1 - y0 + 2 * gap, ...attributes });
}

function boxShape(box, index, selected) {
  const [, top, right, bottom] = box.rect;
  const gap = OUTLINE_GAP * (bottom - top);
  const states = ["checked", "flagged", "gone"].filter((state) => box[state]);
  const group = shape("g", { class: ["box", ...states].join(" "), "data-box": index });
  const title = shape("title", {});
  title.textContent = [box.found?.caption, box.gone ? "a missed box?" : box.checked ? "checked" : "unchecked"].filter(Boolean).join(": ");
  group.append(title, outline(box.rect, gap));
  if (selected) group.append(outline(box.rect, 3.5 * gap, { class: "halo", rx: 2 * gap }));
  if (box.checked) group.append(shape("circle", { cx: right + gap, cy: top - gap, r: 2 * gap }));
  return group;
}

const isShown = (box) => box.flagged || !box.gone;

const sheetWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const page = pages[target.dataset.page];
      page.near = isIntersecting;
      const image = target.querySelector("img");
      if (isIntersecting) image.src = pictureUrl(page);
      else image.removeAttribute("src");
      showPage(page);
    }
  },
  { rootMargin: "1200px" },
);

function addSheet(page) {
  const element = document.getElementById("page").content.firstElementChild.cloneNode(true);
  const title = `${page.source}, page ${page.found.number}`;
  Object.assign(element.querySelector("h3"), { textContent: title, title });
  element.querySelector(".sheet").style.aspectRatio = `${page.width} / ${page.height}`;
  element.querySelector("svg").setAttribute("viewBox", `0 0 ${page.width} ${page.height}`);
  element.dataset.page = page.index;
  page.element = element;
  document.getElementById("pages").append(element);
  sheetWatcher.observe(element);
}

function showSheet(page, selected, selectedBox) {
  page.element.classList.toggle("selected", selected);
  page.element.querySelector("input").checked = page.reviewed;
  page.element.querySelector(".remove").disabled = !page.boxes[selectedBox] || !isShown(page.boxes[selectedBox]);
  const shown = page.near || selected ? [...page.boxes.entries()].filter(([, box]) => isShown(box)) : [];
  page.element.querySelector("svg").replaceChildren(...shown.map(([index, box]) => boxShape(box, index, index === selectedBox)));
}

/** Where a pointer event lies in the page's picture. */
function pointOn(page, { clientX, clientY }) {
  const { left, top, width, height } = page.element.querySelector("svg").getBoundingClientRect();
  const share = (value) => Math.min(Math.max(value, 0), 1);
  return [share((clientX - left) / width) * page.width, share((clientY - top) / height) * page.height];
}
