// The two things that a review gives: corrected results, and a dataset to train on.

const rounded = (numbers) => numbers.map((value) => Math.round(value * 100) / 100);

function correctedBox(page, box) {
  if (!box.decided) return box.found;
  const bbox = mapBox(page.to_page, box.rect);
  return {
    bbox: rounded(bbox),
    pdf_rect: page.to_pdf && rounded(mapBox(page.to_pdf, bbox)),
    checked: box.checked,
    confidence: 1,
    needs_review: false,
    state_from: "review",
    caption: box.found?.caption ?? null,
    question: box.found?.question ?? null,
    field: box.found?.field ?? null,
    ...(box.found && !box.moved && { bbox: box.found.bbox, pdf_rect: box.found.pdf_rect }),
  };
}

/** The boxes that the model found keep their order, and each new one goes beside its nearest neighbour. */
function inReadingOrder(boxes) {
  const ordered = boxes.filter((box) => box.found);
  for (const box of boxes.filter((box) => !box.found)) {
    const [x0, y0, , y1] = box.rect;
    const distances = ordered.map(({ rect }) => Math.hypot(rect[0] - x0, rect[1] - y0));
    const nearest = distances.indexOf(Math.min(...distances));
    const [left, top] = ordered[nearest]?.rect ?? [0, 0];
    const sameRow = Math.abs(top - y0) < (y1 - y0) / 2;
    ordered.splice(nearest + (sameRow ? x0 > left : y0 > top), 0, box);
  }
  return ordered;
}

function correctedResults() {
  const documents = structuredClone(review.documents);
  for (const page of pages) {
    const corrected = documents[page.document].pages[page.page];
    corrected.checkboxes = inReadingOrder(page.boxes.filter((box) => !box.gone)).map((box) => correctedBox(page, box));
    corrected.needs_review = page.boxes.some((box) => box.flagged) || (corrected.needs_review && !page.reviewed);
  }
  return new Blob([`[\n${documents.map((result) => JSON.stringify(result)).join(",\n")}\n]\n`], { type: "application/json" });
}

function* datasetFiles() {
  const labels = { ...review.dataset, images: [], annotations: [] };
  const categoryIds = Object.fromEntries(labels.categories.map(({ id, name }) => [name, id]));
  for (const page of pages.filter((page) => page.reviewed)) {
    const { file_name, width, height, source } = page;
    const image = { id: labels.images.length + 1, file_name, width, height, source, page: page.found.number };
    labels.images.push(image);
    for (const box of page.boxes.filter((box) => box.flagged || !box.gone)) {
      const [x0, y0, x1, y1] = box.rect.map((value, at) => Math.min(Math.max(value, 0), at % 2 ? height : width));
      labels.annotations.push({
        id: labels.annotations.length + 1,
        image_id: image.id,
        category_id: categoryIds[box.checked ? "checked" : "unchecked"],
        bbox: rounded([x0, y0, x1 - x0, y1 - y0]),
        area: Math.round((x1 - x0) * (y1 - y0)),
        iscrowd: Number(box.flagged), // nobody has settled it, so training counts it neither way
        segmentation: [],
      });
    }
    const text = atob(pictureText(page));
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    yield [`images/${file_name}`, bytes];
  }
  yield ["annotations.json", new TextEncoder().encode(JSON.stringify(labels))];
}

function download(blob, ending) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: `${review.name}-${ending}` }).click();
}

const saveResults = () => download(correctedResults(), "results.json");
const saveDataset = () => download(zip(datasetFiles()), "dataset.zip");
