// What a person can do to the table's columns, which are the boxes on the reference's pages.

const allColumns = () => referencePages.flatMap((page) => page.boxes);
const tidy = (text) => text.trim().replace(/\s+/g, " ");

/** `key` is "name" for the table by box and "group" for that by question. A dropped column keeps its headings. */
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

/** With its dropped options, in reading order. */
const optionsBeside = (page, box) => inReadingOrder(page.boxes).filter((other) => other.group === box.group);

function editColumns(page, boxes, setFor) {
  const [first, ...more] = boxes.map((box) => ({ box: box.index, set: setFor(box) }));
  editInPlace({ page: page.index, ...first, more });
}

function isRefused(key, heading, own) {
  const taken = isTaken(key, heading, own);
  if (taken) say(`Another column is called “${heading}”: choose another name.`);
  if (!heading) say("A column needs a name.");
  return taken || !heading;
}

/** A box that is a question of its own has one heading in both tables. */
function renameColumn(page, box, text) {
  const name = tidy(text);
  if (isRefused("name", name, [box])) return;
  const isAlone = optionsBeside(page, box).length === 1;
  editColumns(page, [box], () => ({
    name,
    named: true,
    ...(isAlone && { group: freeHeading(name, [box]), single: false }),
  }));
}

/** The headings by box follow, as "question: option", except those that a person has given. */
function renameQuestion(page, box, text) {
  const [group, options, given] = [tidy(text), optionsBeside(page, box), []];
  if (isRefused("group", group, options)) return;
  editColumns(page, options, (option) => {
    const wanted =
      options.length > 1
        ? `${group}: ${optionText(
            option,
            options.filter((other) => isKept(other) || other === option),
          )}`
        : group;
    given.push(option.named ? option.name : freeHeading(wanted, [option], given));
    return { group, single: option.single, name: given.at(-1) };
  });
}

/** An option with no text goes by its place. */
function renameOption(page, box, text) {
  const option = tidy(text) || null;
  const follows = option && !box.named && optionsBeside(page, box).length > 1;
  editColumns(page, [box], () => ({ option, ...(follows && { name: freeHeading(`${box.group}: ${option}`, [box]) }) }));
}

function allowOneMark(page, box, single) {
  editColumns(page, optionsBeside(page, box), () => ({ ...inQuestionOf(box), single }));
}

/** Put a box in the question of `other`, or with no `other` in one of its own. This serves plain pages too. */
function moveToQuestion(page, box, other) {
  const own = () => (page.kind === "reference" ? { group: freeHeading(box.name, [box]), single: false } : alone(box));
  editColumns(page, [box], () => (other ? inQuestionOf(other) : own()));
}

const dropColumns = (page, boxes, gone) => editColumns(page, boxes, () => ({ gone }));

/** What the keys for a box mean on the reference. */
function chooseForColumn(choice) {
  const { page } = selection.get();
  if (choice === "gone") dropColumns(page, [selection.box()], true);
  if (choice === "accept") focusColumn(page, selection.box().index);
}
