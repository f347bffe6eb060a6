// The flagged boxes, as zoomed crops. A crop is drawn only when it comes near the window.

const CROP_HEIGHT = 4; // in heights of the box: room for a mark that runs over, and for the line of text beside it
const BOX_AT = 0.3; // of the crop's width, since most captions are on the right

const CARDS_AT_ONCE = 48; // whole rows at any width, and few enough that the pages are a short scroll away

const cards = [];
let firstCard = null; // of those on show
let cropsDrawn = Promise.resolve();
let decoded = { page: null, image: null }; // cards come page by page, so one picture is enough to keep

async function drawCrop(card) {
  const { element } = card; // other cards may be put on show while the picture is decoded
  if (decoded.page !== card.page) {
    const image = Object.assign(new Image(), { src: pictureUrl(card.page) });
    await image.decode();
    decoded = { page: card.page, image };
  }
  const canvas = element.querySelector("canvas");
  const [x0, y0, x1, y1] = card.page.boxes[card.box].rect;
  const zoom = canvas.height / (CROP_HEIGHT * Math.max(y1 - y0, (x1 - x0) / 2));
  const pen = canvas.getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.setTransform(zoom, 0, 0, zoom, BOX_AT * canvas.width - (zoom * (x0 + x1)) / 2, (canvas.height - zoom * (y0 + y1)) / 2);
  pen.drawImage(decoded.image, 0, 0);
  const gap = 9 / zoom; // the outline stands off the box, so that it hides none of the mark
  pen.strokeStyle = getComputedStyle(canvas).getPropertyValue("--selected");
  pen.lineWidth = 2.5 / zoom;
  pen.strokeRect(x0 - gap, y0 - gap, x1 - x0 + 2 * gap, y1 - y0 + 2 * gap);
  element.classList.add("drawn");
}

const cardWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const card = cards[target.dataset.card];
      card.near = isIntersecting;
      const wanted = () => card.near && card.element === target && !target.classList.contains("drawn");
      if (wanted()) cropsDrawn = cropsDrawn.then(() => wanted() && drawCrop(card)).catch(reportError);
    }
  },
  { rootMargin: "600px" },
);

function addCard(page, box) {
  const card = { page, box, index: cards.length };
  cards.push(card);
  page.cards.push(card);
}

function cardElement({ page, box, index }) {
  const element = document.getElementById("card").content.firstElementChild.cloneNode(true);
  const { found } = page.boxes[box];
  const caption = found ? [found.question, found.caption].filter(Boolean).join(": ") || "No caption" : "A missed box?";
  Object.assign(element.querySelector(".caption"), { textContent: caption, title: caption });
  element.querySelector("a").textContent = `${page.source}, page ${page.found.number}`;
  element.dataset.card = index;
  return element;
}

/** Put on show the run of cards that holds this one. */
function showCardsAround({ index }) {
  const first = index - (index % CARDS_AT_ONCE);
  if (first === firstCard) return;
  cardWatcher.disconnect();
  for (const card of cards.slice(firstCard, firstCard + CARDS_AT_ONCE)) card.element = null;
  firstCard = first;
  const shown = cards.slice(first, first + CARDS_AT_ONCE);
  for (const card of shown) {
    card.element = cardElement(card);
    showCard(card, false);
    cardWatcher.observe(card.element);
  }
  document.getElementById("cards").replaceChildren(...shown.map((card) => card.element));
  document.getElementById("run").hidden = cards.length <= CARDS_AT_ONCE;
  document.querySelector("#run span").textContent = `${first + 1} to ${first + shown.length} of ${cards.length}`;
  document.getElementById("earlier").disabled = first === 0;
  document.getElementById("later").disabled = first + shown.length === cards.length;
}

function showCard(card, selected) {
  if (!card.element) return;
  const box = card.page.boxes[card.box];
  const choice = box.gone ? "gone" : box.checked ? "checked" : "unchecked";
  card.element.classList.toggle("selected", selected);
  card.element.classList.toggle("decided", !box.flagged);
  const doubt = box.found ? `${Math.round(100 * box.found.confidence)}% sure` : "unsure";
  card.element.querySelector(".verdict").textContent = box.flagged ? doubt : "✓ done";
  for (const button of card.element.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.dataset.choice === choice);
  }
}
