// Beside each page of the reference, the list of its columns. It is built anew only when its rows change, so that a
// field keeps the focus while a person goes from name to name.

function columnRow(box, template) {
  const row = fromTemplate(template);
  row.dataset.box = box.index;
  return row;
}

function listRows(questions) {
  if (tableView.by === "boxes") return questions.flat().map((box) => columnRow(box, "column-row"));
  const optionRows = (options) => (options.length > 1 ? options : []).map((box) => columnRow(box, "option-row"));
  return questions.flatMap((options) => [
    columnRow(options[0], options.length > 1 ? "question-row" : "lone-row"),
    ...optionRows(options),
  ]);
}

function showColumnRow(page, row, options) {
  const [box, field] = [page.boxes[row.dataset.box], $("[data-field]", row)];
  const isQuestion = row.matches(".question");
  const kept = options.filter((other) => isKept(other) || other === box);
  field.defaultValue = { name: box.name, question: box.group, option: box.option ?? "" }[field.dataset.field];
  if (field !== document.activeElement) field.value = field.defaultValue; // a scroll must not wipe what is being typed
  field.placeholder = field.dataset.field === "option" ? optionText(box, kept) : "";
  const isDropped = isQuestion ? !options.some(isKept) : box.gone;
  const isSelected = !isQuestion && selection.is({ page, box: box.index });
  row.classList.toggle("dropped", isDropped);
  row.classList.toggle("selected", isSelected);
  $(".drop", row).textContent = isDropped ? "Restore" : "Drop";
  if (isQuestion) $(".single input", row).checked = box.single;
  if (isSelected && $("select", row)) showQuestionChoice($("select", row), page, box);
}

function showColumnList(page) {
  const list = $(".columns", page.element);
  const ordered = inReadingOrder(page.boxes);
  const grouped = byQuestion(ordered);
  const questions = tableView.by === "boxes" ? [ordered] : [...grouped.values()];
  const layout = JSON.stringify([tableView.by, questions.map((options) => options.map((box) => box.index))]);
  if (list.layout !== layout) Object.assign(list, { layout }).replaceChildren(...listRows(questions));
  for (const row of list.children) showColumnRow(page, row, grouped.get(page.boxes[row.dataset.box].group));
  const selected = $(".selected", list);
  if (selected && selected !== list.shown) {
    // within the list alone, which scrollIntoView would not keep to
    const [[, top, , bottom], [, listTop, , listBottom]] = [boundsOf(selected), boundsOf(list)];
    list.scrollBy(0, Math.min(top - listTop, 0) || Math.max(bottom - listBottom, 0));
  }
  list.shown = selected;
}

/** Start on the heading of a column: its question's if `whole`, and else its own. */
function focusColumn(page, box, whole = false) {
  selection.set({ page, box });
  const fields = [...page.element.querySelectorAll(`.columns [data-box="${box}"] [data-field]`)];
  const field = fields.at(whole ? 0 : -1);
  field.focus();
  field.select();
}

function connectColumnList(page) {
  const list = $(".columns", page.element);
  const boxOf = (event) => page.boxes[event.target.closest("[data-box]")?.dataset.box];
  const renaming = { name: renameColumn, question: renameQuestion, option: renameOption };
  list.addEventListener("focusin", (event) => {
    if (event.target.dataset.field) selection.set({ page, box: boxOf(event).index });
  });
  list.onchange = (event) => {
    const { target } = event;
    if (target.type === "checkbox") allowOneMark(page, boxOf(event), target.checked);
    if (!target.dataset.field) return;
    renaming[target.dataset.field](page, boxOf(event), target.value);
    target.value = target.defaultValue; // the name as it was tidied, or the old one if it was refused
  };
  list.onclick = (event) => {
    if (!event.target.matches(".drop")) return;
    const row = event.target.closest("li");
    const boxes = row.matches(".question") ? optionsBeside(page, boxOf(event)) : [boxOf(event)];
    dropColumns(page, boxes, !row.matches(".dropped"));
  };
  list.onkeydown = (event) => {
    if (!event.target.dataset.field || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    const fields = [...list.querySelectorAll("[data-field]")];
    const next = event.key === "Enter" ? fields[fields.indexOf(event.target) + 1] : undefined;
    if (event.key === "Escape") event.target.value = event.target.defaultValue;
    event.target.blur();
    next?.focus({ preventScroll: true });
    next?.select();
  };
}
