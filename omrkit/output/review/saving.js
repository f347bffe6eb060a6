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
        return say("Every column is dropped: restore one before you save.");
      const lines = Array.from(correctedRecords(), (record, row) => `${row ? "," : ""}\n${JSON.stringify(record)}`);
      const name = download(new Blob(["[", ...lines, "\n]\n"], { type: "application/json" }), "results.json");
      savedVersion = edits.version;
      show();
      const open = allCards().filter(isOpen).length;
      const left = open ? `, with ${counted(open, ...FLAGGED_THING)} still flagged` : "";
      say(
        [`Saved ${name}${left}.`, ...beyondCards(), "For a workbook, run detect-forms on it with -o answers.xlsx"].join(
          " ",
        ),
      );
    },
    dataset() {
      const count = reviewedPictures().length;
      if (!count) return say("No page is in the dataset yet: look over each whole page, and tick its “Reviewed”.");
      const name = download(zip(datasetFiles()), "dataset.zip");
      const left = pages.filter(
        (page) => isTrainable(page) && !page.reviewed && page.boxes.some((box) => box.decided),
      ).length;
      const leftOut = left ? ` Left out, corrected but not ticked “Reviewed”: ${counted(left, "page")}.` : "";
      say(`Saved ${counted(count, "page")} in ${name}.${leftOut}`);
    },
    isSaved: () => savedVersion === edits.version,
    isAtRisk: () => !edits.isStored() && Boolean(edits.last()) && !saving.isSaved(),
  };
})();
