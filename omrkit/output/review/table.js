// The table as it would be saved, by box or by question. A cell leads to its box, and a heading to its column.

const ROWS_AT_ONCE = 50; // with some hundreds of columns, as many cells as a browser lays out at once
const TABLE_MARGIN = "300px"; // around the window: the table is drawn only while it is this near

const tableView = { by: review.table?.by, first: 0, near: true, drawn: null };

/** For each column of the table that is on show, its heading and its boxes' indexes into `columns`. */
function columnRuns(columns) {
  const key = tableView.by === "boxes" ? "name" : "question";
  return [...groupBy([...columns.keys()], (at) => columns[at].stored[key])];
}

function tableCell(cells) {
  const marked = cells.filter((cell) => cell.checked);
  const open = cells.find((cell) => cell.flagged);
  const digit = { true: "1", false: "0", null: "" }[cells[0].checked];
  const text = tableView.by === "boxes" ? digit : marked.map((cell) => cell.column.option).join("; ");
  const { page, index } = open ?? marked[0] ?? cells[0];
  const className = open ? "flagged" : cells.some((cell) => cell.decided) ? "decided" : "";
  return element("td", { className, target: page && { page, box: index } }, open ? `${text} ?` : text);
}

function tableRow(row, columns, runs) {
  const [{ source, pages: numbers, error }, cells] = [review.documents[row], cellsOf(row, columns)];
  const where = numbers.length ? `, page${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}` : "";
  const [page] = pagesOfResult[row];
  const heading = element("th", { scope: "row", target: page && { page } }, sourceLabel(source, where));
  if (error && cells.every((cell) => !cell.page))
    return element("tr", {}, heading, element("td", { colSpan: runs.length, className: "error" }, error));
  return element("tr", {}, heading, ...runs.map(([, run]) => tableCell(run.map((at) => cells[at]))));
}

function showTable() {
  for (const button of document.querySelectorAll("[data-by]")) button.ariaPressed = button.dataset.by === tableView.by;
  const state = [edits.version, tableView.by, tableView.first].join();
  if (!tableView.near || tableView.drawn === state) return;
  tableView.drawn = state;
  const columns = correctedColumns();
  const runs = columnRuns(columns);
  const headings = runs.map(([heading, [at]]) => {
    const onclick = () => focusColumn(columns[at].page, columns[at].box.index, true);
    const button = element("button", { onclick, title: `Rename or drop: ${heading}` }, heading);
    return element("th", { scope: "col" }, button);
  });
  const rows = [...review.documents.keys()].slice(tableView.first, tableView.first + ROWS_AT_ONCE);
  $("#table thead").replaceChildren(element("tr", {}, element("th", { scope: "col" }, "Copy"), ...headings));
  $("#table tbody").replaceChildren(...rows.map((row) => tableRow(row, columns, runs)));
  showPager($("#rows"), tableView.first, rows.length, review.documents.length);
}

function connectTable() {
  const change = (view) => {
    Object.assign(tableView, view);
    show();
  };
  const onIntersect = (entries) => change({ near: entries.at(-1).isIntersecting });
  new IntersectionObserver(onIntersect, { rootMargin: TABLE_MARGIN }).observe($("#table"));
  for (const button of document.querySelectorAll("[data-by]")) button.onclick = () => change({ by: button.dataset.by });
  $("#rows .earlier").onclick = () => change({ first: tableView.first - ROWS_AT_ONCE });
  $("#rows .later").onclick = () => change({ first: tableView.first + ROWS_AT_ONCE });
  $("#table tbody").onclick = (event) => {
    const { target } = event.target.closest("td, th") ?? {};
    if (target) selection.set(target);
  };
}
