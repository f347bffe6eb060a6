// The flagged boxes, as zoomed crops. A card is {page, box, onCard: true}, and so can be selected as it is.

const CROP_HEIGHT = 5; // in heights of the box: room for a mark that runs over, and for the lines of text beside it
const BOX_POSITION = 0.4; // of the crop's width, since most captions are on the right
const CROP_OUTLINE_GAP = 9; // canvas pixels from the box, so that the outline hides none of the mark
const CROP_OUTLINE_WIDTH = 2.5; // canvas pixels
const CARD_MARGIN = "600px"; // around the window: a crop is drawn before it scrolls into view
const CARDS_AT_ONCE = 48; // whole rows at any width, and few enough that the pages are a short scroll away

const cardView = { first: 0, cards: [], elements: new Map(), drawing: Promise.resolve(), picture: null, image: null };

const allCards = () => pages.flatMap((page) => page.withCards.map(({ index }) => ({ page, box: index, onCard: true })));
const isOpen = ({ page, box }) => page.boxes[box].flagged;
const cardKey = ({ page, box }) => `${page.index} ${box}`;
const cardsOnShow = () => cardView.cards;
const cardElementOf = (card) => cardView.elements.get(cardKey(card));

/** The first open card after this one, going round to the start. */
function nextOpenCard({ page, box }) {
  const open = allCards().filter(isOpen);
  return open.find((card) => card.page.index > page?.index || (card.page === page && card.box > box)) ?? open[0];
}

async function drawCrop(canvas, { page, box }) {
  if (cardView.picture !== page.picture) {
    // cards come page by page, so one picture is enough to keep
    const image = element("img", { src: pictureUrl(page) });
    await image.decode();
    Object.assign(cardView, { picture: page.picture, image });
  }
  if (!page.boxes[box]) return; // an undo has taken it away meanwhile
  const [a, b, c, d, e, f] = rotationMatrix(page);
  const rect = mapBox(rotationMatrix(page), page.boxes[box].rect);
  const [[x, y], [width, height]] = [centreOf(rect), sizeOf(rect)];
  const scale = canvas.height / (CROP_HEIGHT * Math.max(height, width / 2));
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.setTransform(scale, 0, 0, scale, BOX_POSITION * canvas.width - scale * x, canvas.height / 2 - scale * y);
  pen.save();
  pen.transform(a, d, b, e, c, f);
  pen.drawImage(cardView.image, 0, 0);
  pen.restore();
  const gap = CROP_OUTLINE_GAP / scale;
  pen.strokeStyle = getComputedStyle(document.body).getPropertyValue("--selected");
  pen.lineWidth = CROP_OUTLINE_WIDTH / scale;
  pen.strokeRect(rect[0] - gap, rect[1] - gap, width + 2 * gap, height + 2 * gap);
  canvas.parentElement.classList.add("drawn");
}

const cardObserver = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      cardObserver.unobserve(target);
      cardView.drawing = cardView.drawing
        .then(() => target.isConnected && drawCrop($("canvas", target), target.card))
        .catch(reportError);
    }
  },
  { rootMargin: CARD_MARGIN },
);

function newCard(card) {
  const made = Object.assign(fromTemplate("card"), { card });
  $(".about a", made).append(pageLabel(card.page));
  $(".note", made).textContent = notesOn(card.page);
  if (card.page.kind === "copy") $('[data-choice="gone"]', made).remove();
  return made;
}

/** What to call a box. A cell goes by its column's heading in the table that is on show. */
function boxName(page, box) {
  if (page.kind === "plain") return [box.found?.question, box.found?.caption].filter(Boolean).join(": ");
  const reference = page.kind === "copy" ? referenceOf(page) : page;
  const column = reference.boxes[box.index];
  if (tableView.by === "boxes" || column.gone) return column.name;
  const options = inReadingOrder(reference.boxes.filter((other) => isKept(other) && other.group === column.group));
  return options.length > 1 ? `${column.group}: ${optionText(column, options)}` : column.group;
}

function whatIsAsked(page, box) {
  if (page.kind === "plain" && !box.found) return "Was a box missed here?";
  return box.conflicting ? "One mark is allowed, and there are several. Is this box checked?" : "Is this box checked?";
}

function doubtAbout(box) {
  if (box.found) return `${Math.round(100 * box.found.confidence)}% sure`;
  return box.checked === null ? "no guess" : "unsure";
}

const choiceOf = (box) => (box.gone ? "gone" : box.checked ? "checked" : "unchecked");

/** A button is lit only for a person's answer. The model's is marked as the guess. */
function showChoices(within, box) {
  for (const button of within.querySelectorAll("[data-choice]")) {
    const applies = button.dataset.choice === choiceOf(box);
    button.setAttribute("aria-pressed", applies && !box.flagged);
    button.classList.toggle("guess", applies && hasGuess(box));
  }
}

function showCard(card) {
  const [target, box] = [cardElementOf(card), card.page.boxes[card.box]];
  target.classList.toggle("selected", selection.is(card));
  target.classList.toggle("decided", !box.flagged);
  $(".asked", target).textContent = whatIsAsked(card.page, box);
  $(".caption", target).textContent = boxName(card.page, box);
  $(".status", target).textContent = box.flagged ? doubtAbout(box) : "✓ done";
  showChoices(target, box);
  const crop = `${card.page.turn} ${box.rect}`;
  if (target.crop !== crop) cardObserver.observe(Object.assign(target, { crop }));
}

/** Put on show the run of cards that holds the selected one. A card that stays keeps its element. */
function showCards() {
  const cards = allCards();
  const selected = cards.findIndex(selection.is);
  const at = selected >= 0 ? selected : Math.max(Math.min(cardView.first, cards.length - 1), 0);
  cardView.first = at - (at % CARDS_AT_ONCE);
  const shown = cards.slice(cardView.first, cardView.first + CARDS_AT_ONCE);
  if (shown.map(cardKey).join() !== cardView.cards.map(cardKey).join()) {
    const elements = new Map(shown.map((card) => [cardKey(card), cardElementOf(card) ?? newCard(card)]));
    for (const [key, old] of cardView.elements) if (!elements.has(key)) cardObserver.unobserve(old);
    Object.assign(cardView, { cards: shown, elements });
    $("#cards").replaceChildren(...elements.values());
  }
  shown.forEach(showCard);
  showPager($("#run"), cardView.first, shown.length, cards.length);
}

const showOtherCards = (by) => selection.set(allCards()[cardView.first + by * CARDS_AT_ONCE]);
