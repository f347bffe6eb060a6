// What a person can do to the table's columns, which are the boxes on the reference's pages.

const allColumns = () => referencePages.flatMap((page) => page.boxes);
const trimmed = (text) => text.trim().replace(/\s+/g, " ");

/** Whether a column besides `own`, even a dropped one, has a heading. `key` is "name" by box, "group" by question. */
function isTaken(key, heading, own = []) {
  return (
    review.table.reserved.includes(heading) || allColumns().some((box) => box[key] === heading && !own.includes(box))
  );
}

/** A heading that neither table has, numbered if need be, as in "Yes (2)". */
function freeHeading(wanted, own = [], alsoTaken = []) {
  let heading = wanted;
  const clashes = () => isTaken("name", heading, own) || isTaken("group", heading, own) || alsoTaken.includes(heading);
  for (let use = 2; clashes(); use++) heading = `${wanted} (${use})`;
  return heading;
}

/** The options of a box's question, dropped ones too, in reading order. */
const optionsBeside = (page, box) => inReadingOrder(page.boxes).filter((other) => other.group === box.group);

function isRefused(key, heading, own) {
  const taken = isTaken(key, heading, own);
  if (taken) showMessage(`Another column is called “${heading}”: choose another name.`);
  if (!heading) showMessage("A column needs a name.");
  return taken || !heading;
}

/** A box that is a question of its own has one heading in both tables. */
function renameColumn(page, box, text) {
  const name = trimmed(text);
  if (isRefused("name", name, [box])) return;
  const isAlone = optionsBeside(page, box).length === 1;
  const question = isAlone ? { group: freeHeading(name, [box]), single: false } : {};
  editBoxes(page, [box], () => ({ name, named: true, ...question }));
}

/** The headings by box follow, as "question: option", except those that a person has given. */
function renameQuestion(page, box, text) {
  const [group, options, given] = [trimmed(text), optionsBeside(page, box), []];
  if (isRefused("group", group, options)) return;
  editBoxes(page, options, (option) => {
    const kept = options.filter((other) => isKept(other) || other === option);
    const wanted = options.length > 1 ? `${group}: ${optionText(option, kept)}` : group;
    given.push(option.named ? option.name : freeHeading(wanted, [option], given));
    return { group, single: option.single, name: given.at(-1) };
  });
}

/** An option with no text goes by its place. */
function renameOption(page, box, text) {
  const option = trimmed(text) || null;
  if (option && optionsBeside(page, box).some((other) => other !== box && other.option === option))
    return showMessage(`Another option is called “${option}”: choose another name.`);
  const follows = option && !box.named && optionsBeside(page, box).length > 1;
  editBoxes(page, [box], () => ({ option, ...(follows && { name: freeHeading(`${box.group}: ${option}`, [box]) }) }));
}

/** A heading such as "Rating: 2" follows its option's place, as others are added or dropped. */
function renumberHeadings(page) {
  const isNumbered = (box) => !box.option && !box.named && box.name.match(/^(.*): \d+$/)?.[1] === box.group;
  const [numbered, questions] = [page.boxes.filter(isNumbered), questionsOf(page)];
  for (const box of numbered.filter(isKept))
    box.name = freeHeading(`${box.group}: ${optionText(box, questions.get(box.group))}`, numbered);
}

function allowOneMark(page, box, single) {
  editBoxes(page, optionsBeside(page, box), () => ({ ...inQuestionOf(box), single }));
}

/** Put a box in the question of `other`, or with no `other` in one of its own. This serves plain pages too. */
function moveToQuestion(page, box, other) {
  const own = () => (page.kind === "reference" ? { group: freeHeading(box.name, [box]), single: false } : alone(box));
  editBoxes(page, [box], () => (other ? inQuestionOf(other) : own()));
}

/** Give a column to each box that the copies have and the reference lacks, as one edit. */
function addMissedColumns(page) {
  const names = [];
  const added = missedBoxes(page).map((rect, at) => ({ rect, index: page.boxes.length + at }));
  editBoxes(page, added, ({ rect }) => {
    names.push(freeHeading(`page ${page.number} added box`, [], names));
    return { rect, gone: false, name: names.at(-1) };
  });
}

const dropColumns = (page, boxes, gone) => editBoxes(page, boxes, () => ({ gone }));

/** What the keys for a box mean on the reference. */
function chooseForColumn(choice) {
  const { page } = selection.get();
  if (choice === "gone") dropColumns(page, [selection.box()], true);
  if (choice === "accept") focusColumn(page, selection.box().index);
}
