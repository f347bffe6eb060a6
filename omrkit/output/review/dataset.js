// The pages that a person has looked over, as the files of a COCO dataset.

/** For each picture that goes in, the pages that show it: two copies on one sheet go in together or not at all. */
function reviewedPictures() {
  const byPicture = groupBy(pages.filter(isTrainable), (page) => page.picture);
  return [...byPicture.values()].filter((sharing) => sharing.every((page) => page.reviewed));
}

/** A page's COCO annotations. A box that nobody has settled, or one of a dropped column, counts neither way. */
function* labelsOf(page, categoryIds) {
  for (const box of page.boxes.filter((box) => isShown(box) || page.kind === "copy")) {
    const rect = intersection(box.rect, [0, 0, page.width, page.height]);
    if (!areaOf(rect)) continue;
    yield {
      category_id: categoryIds[box.checked ? "checked" : "unchecked"],
      bbox: roundedBox([rect[0], rect[1], ...sizeOf(rect)]),
      area: Math.round(areaOf(rect)),
      iscrowd: Number(box.flagged || box.gone),
      segmentation: [],
    };
  }
}

function pictureBytes(page) {
  const text = atob(pictureText(page));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** The [name, bytes] of each file. */
function* datasetFiles() {
  const labels = { ...review.dataset, images: [], annotations: [] };
  const categoryIds = Object.fromEntries(labels.categories.map(({ id, name }) => [name, id]));
  for (const sharing of reviewedPictures()) {
    const { file_name, width, height, source, number } = sharing[0];
    const image = { id: labels.images.length + 1, file_name, width, height, source, page: number };
    labels.images.push(image);
    for (const label of sharing.flatMap((page) => [...labelsOf(page, categoryIds)])) {
      labels.annotations.push({ id: labels.annotations.length + 1, image_id: image.id, ...label });
    }
    yield [`images/${file_name}`, pictureBytes(sharing[0])];
  }
  yield ["annotations.json", new TextEncoder().encode(JSON.stringify(labels))];
}
