// Making and measuring elements. A user's text only ever goes in as text.

const $ = (selector, within = document) => within.querySelector(selector);
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const countOf = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** An element's box in the window. */
function boundsOf(target) {
  const { left, top, right, bottom } = target.getBoundingClientRect();
  return [left, top, right, bottom];
}

/** An element with the file's name, `where`, and then its folder, whose start is cut if there is no room. */
function sourceLabel(source, where = "") {
  const cut = Math.max(source.lastIndexOf("/"), source.lastIndexOf("\\")) + 1;
  const folder = element("span", { className: "folder" }, element("bdi", {}, source.slice(0, cut)));
  return element(
    "span",
    { className: "source", title: source },
    element("span", { className: "file" }, source.slice(cut) + where),
    folder,
  );
}

const pageLabel = (page) => sourceLabel(page.source, `, page ${page.number}`);

/** Say which part of a long list is on show, between its "Earlier" and "Later" buttons. */
function showPager(control, first, shown, total) {
  control.hidden = shown === total;
  $("span", control).textContent = `${first + 1} to ${first + shown} of ${total}`;
  $(".earlier", control).disabled = first === 0;
  $(".later", control).disabled = first + shown === total;
}

/** A message that stays until the next key, click or tap. */
function showMessage(message) {
  $("#message").textContent = message;
}
