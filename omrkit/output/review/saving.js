// The one owner of saving: what leaves the page, under which name, and whether any work could still be lost.

const saving = (() => {
  let savedVersion = null;

  function download(blob, ending) {
    const name = `${review.name}-${ending}`;
    element("a", { href: URL.createObjectURL(blob), download: name }).click();
    return name;
  }

  return {
    results() {
      if (review.table && !correctedColumns().length)
        return showMessage("Every column is dropped: restore one before you save.");
      const lines = Array.from(correctedRecords(), (record, row) => `${row ? "," : ""}\n${JSON.stringify(record)}`);
      const name = download(new Blob(["[", ...lines, "\n]\n"], { type: "application/json" }), "results.json");
      savedVersion = edits.version;
      show();
      const open = allCards().filter(isOpen).length;
      const left = open ? `, with ${countOf(open, ...FLAGGED_NOUN)} still flagged` : "";
      const advice = "For a workbook, run detect-forms on it with -o answers.xlsx";
      showMessage([`Saved ${name}${left}.`, ...beyondCards(), advice].join(" "));
    },
    dataset() {
      const count = reviewedPictures().length;
      if (!count)
        return showMessage("No page is in the dataset yet: look over each whole page, and tick its “Reviewed”.");
      const name = download(zip(datasetFiles()), "dataset.zip");
      const isCorrected = (page) => page.boxes.some((box) => box.decided);
      const left = pages.filter((page) => isTrainable(page) && !page.reviewed && isCorrected(page)).length;
      const leftOut = left ? ` Left out, corrected but not ticked “Reviewed”: ${countOf(left, "page")}.` : "";
      showMessage(`Saved ${countOf(count, "page")} in ${name}.${leftOut}`);
    },
    isSaved: () => savedVersion === edits.version,
    isAtRisk: () => !edits.isStored() && Boolean(edits.last()) && !saving.isSaved(),
  };
})();
