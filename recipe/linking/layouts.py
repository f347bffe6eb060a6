"""The parts that generated forms are made of. Each fills a width from a height down, and gives where it ends."""

from itertools import accumulate
from random import Random

from printing import Canvas, Printed, TrueBox
from words import FIELDS, FOLLOW_UPS, HINTS, PERSONS

WAYS = ("list", "row", "columns")


def generated_page(seed: int) -> Canvas:
    page = Canvas(rng := Random(seed))
    left, right = 4.0, 4 + rng.uniform(42, 80)
    if page.chance(0.14):
        answer_sheet(page, left, right, fields(page, left, right, heading(page, left, right, 3) + 1) + 2)
        return page
    favourite, loyalty = rng.choice(PARTS), rng.choice((0.2, 0.2, 0.7))
    count = rng.choices((1, 2, 3), (1, 2, 2) if favourite is card else (8, 2, 0.5))[0]
    width = (right - left) / count
    for column in range(count):
        y, x = 3.0, left + column * width
        while y < 55 / count**0.5:
            part = favourite if page.chance(loyalty) else rng.choices(PARTS, WEIGHTS)[0]
            y = spaced(page, x, x + width - 1.5, part(page, x, x + width - 1.5, y))
    share = rng.choice((0, 0, 0.02, 0.06))
    page.missed = [box for box in page.boxes if page.chance(share)]
    page.boxes = [box for box in page.boxes if box not in page.missed]
    return page


def spaced(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Where the next part starts, after one whose last line is at `y`."""
    gap = page.row + page.rng.choice((0, 0.3, 0.8, 1.5, 3)) * page.rng.random()
    if page.ruled and page.chance(0.8):
        gap += 0.3
        page.rules.append((x0 - 0.5, y + gap / 2, x1 + 0.7, y + gap / 2))
    return y + gap


def number(page: Canvas, x: float, y: float) -> float:
    """Write an item's number, on forms that have them, and give where its text starts."""
    if not page.numbered or page.chance(0.15):
        return x
    _, end, _ = page.write(page.number_style.format(len(page.prompts) + 1), x, y, bold=page.bold_prompts)
    return max(end + 0.3, x + page.rng.choice((0, 1.8, 2.5)))


def heading(page: Canvas, x0: float, x1: float, y: float) -> float:
    text = page.rng.choice(("", "", "Part 2. ", "Section B - ")) + page.say.label(4)
    text = text.upper() if page.chance(0.5) else text
    return page.write(text, x0, y + 0.4, x1, size=page.rng.uniform(1, 1.5), bold=True, centred=page.chance(0.35))[2]


def prose(page: Canvas, x0: float, x1: float, y: float) -> float:
    text = page.rng.choice(("", "", "", "Note: ")) + page.say.statement().removesuffix(".") + "."
    return page.write(text, number(page, x0, y), y, x1, size=page.rng.choice((1, 1, 0.85)))[2]


def fields(page: Canvas, x0: float, x1: float, y: float) -> float:
    rng = page.rng
    count, style = rng.randint(1, max(1, int((x1 - x0) / 15))), rng.random()
    width = (x1 - x0) / count
    for x in (x0 + width * at for at in range(count)):
        text = rng.choice(FIELDS) if page.say.language == "english" and page.chance(0.6) else page.say.label()
        if style < 0.6:
            _, end, _ = page.write(
                text + ":" * (style < 0.4), number(page, x, y) if x == x0 else x, y, bold=page.bold_prompts
            )
            page.blank(end + 0.3, x + width - 1, y) if style > 0.15 else page.scribble(end + 1, y, x + width)
        else:
            above = style < 0.85
            page.write(text, x, y + 1.4 * (not above), size=0.85)
            page.scribble(x + 1, y + 1.4 * above, x + width)
            page.rules.append((x, y + 0.7 + 1.4 * above, x + width - 1, y + 0.7 + 1.4 * above))
    return y + 1.4 * (style >= 0.6)


def cells(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Parts side by side."""
    count = page.rng.randint(2, max(2, int((x1 - x0) / 15)))
    if x1 - x0 < 36:
        return choice(page, x0, x1, y)
    width = (x1 - x0) / count
    starts = [x0 + width * at for at in range(count)]
    parts = page.rng.choices((choice, fields, lone), (6, 3, 1), k=count)
    margin = page.rng.uniform(0.6, 1.5)
    end = max(part(page, x, x + width - margin, y) for x, part in zip(starts, parts, strict=True))
    page.rules += [(x - 0.4, y - 1, x - 0.4, end + 1) for x in starts if page.ruled or margin < 1]
    return end


def option(page: Canvas, text: str, x: float, y: float, right: float, side: str) -> tuple[TrueBox, float, float]:
    """A box with its caption on its "right", on its "left", or on its left with the box at a "tab"."""
    if side == "right":
        start = x + page.box_width + page.pad
        caption, end, last = page.write(text, start, y, right, x if page.chance(0.08) else start)
        if text.startswith("Other") or page.chance(0.04):
            page.blank(end + 0.3, end := min(right, end + page.rng.uniform(4, 20)), last)
        return page.box(x, (y + last) / 2 if page.centred_boxes else y, caption), end, last
    caption, end, last = page.write(text, x, y, right - page.box_width - page.pad)
    start = right - page.box_width if side == "tab" else end + page.pad
    if side == "tab" and start - end > 6 and page.numbered:
        page.words[-1].reach = start - 0.5
    return (
        page.box(start, last if side == "left" else page.rng.choice((y, last, (y + last) / 2)), caption),
        start + page.box_width,
        last,
    )


def options(
    page: Canvas, texts: list[str], x0: float, x1: float, y: float, way: str, nested: bool = False
) -> tuple[list[TrueBox], float, float]:
    """Options as a "list", in a "row" or in "columns". Gives their boxes, and the x and y at which they end."""
    rng, boxes = page.rng, []
    side = rng.choices(
        ("right", "left", "tab"), (8, 0.2, 1.2) if way == "list" else (7, 2 * (way == "row"), 1.5 * (way != "row"))
    )[0]
    widest = max(map(page.width, texts)) + page.box_width + page.pad + 0.01
    x, end, last = x0, x0, y
    if way == "list":
        explained, numbered = page.chance(0.1), page.chance(0.06) and side == "right"
        for at, text in enumerate(texts):
            if numbered:
                x = page.write(page.number_style.format(at + 1), x0, y)[1] + 0.5
            box, end, last = option(page, text, x, y, min(x1, x + widest + 2) if side == "tab" else x1, side)
            boxes.append(box)
            inner = x + page.box_width + page.pad
            if side == "right" and not nested and page.chance(0.06):
                inside, _, last = options(
                    page,
                    page.say.options(False)[:4],
                    inner + rng.uniform(0, 2),
                    x1,
                    last + page.row,
                    rng.choice(("list", "row")),
                    True,
                )
                page.ask(box.caption, inside)
            elif explained and page.chance(0.6) and x1 - inner > 15:
                last = rng.choice((fields, fields, prose))(page, inner + 1, x1, last + page.row + 0.3)
            elif len(text) < 4 and x1 - end > 16 and page.chance(0.2):
                page.write(rng.choice(FOLLOW_UPS), end + rng.uniform(1.5, 4), last)
            y = last + page.row
        return boxes, end, last
    gap = page.pad * rng.uniform(1, 2) + rng.choice((0.3, 1, 2, 5)) * rng.uniform(0.3, 1.3)
    if way == "columns":
        count = max(1, min(len(texts), rng.randint(2, 5), int((x1 - x0) / min(widest + 1, 12))))
        step = rng.choice(((x1 - x0) / count, min(widest + gap, (x1 - x0) / count)))
        for at, text in enumerate(texts):
            y = last + page.row if at and at % count == 0 else y
            x = x0 + at % count * step
            box, end, bottom = option(page, text, x, y, x + min(step - 0.8, widest + 0.5), side)
            boxes.append(box)
            last = max(last, bottom)
        return boxes, end, last
    margin, numbered = rng.choice((x0, x0, max(4, x0 - 10))), page.chance(0.08) and side == "right"
    for at, text in enumerate(texts):
        if boxes and x + page.width(text) + page.box_width + page.pad > x1:
            x, last = margin, last + page.row
        x = page.write(f"({at + 1})", x, last)[1] + rng.uniform(0.2, 0.6) if numbered else x
        box, end, last = option(page, text, x, last, x1, side)
        boxes.append(box)
        x = end + gap
    return boxes, end, last


def choice(page: Canvas, x0: float, x1: float, y: float) -> float:
    """A prompt over, before or beside its options, or none."""
    rng, say = page.rng, page.say
    where = rng.choices(("over", "before", "beside", "band", "none"), (10, 7, 3 * (x1 - x0 > 28), 2, 1.2))[0]
    long = where != "before" and page.chance(0.22)
    texts = say.options(long)
    way = "list" if long else rng.choices(WAYS, (1, 8, 1) if where == "before" else (4, 3, 3))[0]
    prompt, top, x, size = None, y, x0, rng.choice((1, 1, 1, 0.85, 1.15))
    hint = rng.choice(HINTS) if say.language == "english" and page.chance(0.25) else None
    if where == "band":
        prompt, _, y = page.write(
            rng.choice((str.upper, str.title))(say.label(4)), x0, y, x1, size=size, bold=True, centred=page.chance(0.7)
        )
        page.rules.append((x0, y + 0.75, x1, y + 0.75))
        y += page.row + rng.uniform(0.3, 1.2)
        y = prose(page, x0, x1, y) + page.row + 0.5 if page.chance(0.25) else y
        x += rng.choice((0, 0, 2, 6))
    elif where == "none":
        x = number(page, x0, y)
    else:
        x = number(page, x0, y)
        if where == "before" and x1 - x0 > 45 and page.chance(0.15):  # another field stands first on the line
            end = page.write(say.label(2) + ":", x, y)[1]
            page.blank(end + 0.3, x := end + rng.uniform(4, 10), y)
            x += rng.uniform(0.4, 2)
        right = x0 + (x1 - x0) * rng.uniform(0.2, 0.5) if where == "beside" else x1
        text, centred = say.prompt(short=where != "over" and page.chance(0.6)), where == "beside" and page.chance(0.3)
        prompt, end, y = page.write(text, x, y, right, rng.choice((x, x, x0)), size, page.bold_prompts, centred)
        if hint and (hint[0] == "(" or page.chance(0.3)) and page.chance(0.7):
            _, end, y = page.write(hint, end + 0.3, y, right, x)
        elif where != "before" and (hint or page.chance(0.12)):
            for word in page.words if not hint else []:  # a prompt stands out from the notes under it
                word.bold |= word.paragraph == prompt
            _, end, y = page.write(
                hint or say.statement(), x, y + page.pitch + rng.uniform(0, 0.6), right, size=rng.choice((1, 0.85))
            )
        if where == "before" and end + 12 < x1:
            x = min(end + rng.choice((0.3, 0.8, 2, 5, 12)) * rng.uniform(0.8, 1.5), x1 - 10)
        elif where == "beside":
            x, bottom, y = right + rng.uniform(0.8, 3), y, top
        else:
            x, y = (
                x + min(rng.choice((0, 0, 0, 1, 2, 4, 8, 20)) * rng.random(), (x1 - x0) / 2),
                y + page.row + rng.choice((0, 0.4, 1.2)) * rng.random(),
            )
    boxes, end, y = options(page, texts, x, x1, y, way)
    page.ask(prompt, boxes)
    if where == "beside":
        if y > bottom and page.chance(0.4) and not hint:
            page.move(prompt, (y - bottom) / 2)
        y = max(y, bottom)
        page.rules += [(x - 0.4, top - 1, x - 0.4, y + 1)] * page.ruled
    elif way == "row" and x1 - end > 22 and page.chance(0.5):
        start = end + rng.uniform(1.2, 5)
        if page.chance(0.5):
            prompt, end, _ = page.write(say.label(2) + rng.choice(":?"), start, y, bold=page.bold_prompts)
            boxes, _, y = options(page, say.answers(), end + rng.uniform(0.4, 2), x1 + 6, y, "row")
            page.ask(prompt, boxes)
        else:
            page.blank(page.write(rng.choice(FOLLOW_UPS + FIELDS), start, y)[1] + 0.3, x1, y)
    return y


def labelled_rows(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Several questions one under another, whose options stand in the same columns."""
    rng, say = page.rng, page.say
    if x1 - x0 < 36:
        return choice(page, x0, x1, y)
    over, count = page.chance(0.3), rng.randint(2, 5)
    start = x0 + (rng.uniform(0, 2) if over else (x1 - x0) * rng.uniform(0.15, 0.45))
    step, side = (x1 - start) / count * rng.uniform(0.7, 1), rng.choices(("right", "left", "tab"), (8, 1, 1))[0]
    size, gap, centred = rng.choice((1, 1, 0.8)), rng.choice((0, 0, 0.4, 1)), page.chance(0.4)
    in_cell = centred and not over and page.chance(0.6)
    start = min(start, x0 + rng.uniform(7, 14)) if in_cell else start
    for _ in range(rng.randint(2, 5)):
        x, top, boxes = number(page, x0, y), y, []
        prompt, _, last = page.write(
            say.prompt(short=True), x, y, x1 if over else start - 1, size=size, bold=page.bold_prompts, centred=in_cell
        )
        y, bottom = (last + page.row, last) if over else (y, last)
        lowest = y = y + (last - y) / 2 * in_cell
        for at, text in enumerate([say.label(2) for _ in range(rng.choice((count, count, 2, 2 * count, count + 2)))]):
            y = lowest + page.row if at and at % count == 0 else y
            box, _, end = option(page, text, start + at % count * step, y, start + (at % count + 1) * step - 0.6, side)
            boxes.append(box)
            lowest = max(lowest, end)
        page.ask(prompt, boxes)
        page.move(prompt, max(0, lowest - bottom) / 2 * (centred and not over and not in_cell))
        last = max(lowest, bottom)
        if page.ruled:
            page.rules.append((x0, last + (page.row + gap) / 2, x1, last + (page.row + gap) / 2))
            page.rules += [(start - 0.5, top - 1, start - 0.5, last + 1)] * (not over)
        y = last + page.row + gap
    return last


def section(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Ruled sections, each with a title in a column of its own, which is the prompt of options that have no other."""
    rng, say = page.rng, page.say
    if x1 - x0 < 40:
        return choice(page, x0, x1, y)
    wall, size, level = x0 + rng.uniform(6, 15), rng.choice((1, 1, 1.15)), rng.choice((0, 0, 0.5))
    numbers, bold, pad = rng.choice((0, 0, 2.5)), page.chance(0.6), rng.uniform(0.6, 1.4)
    for at in range(rng.randint(2, 4)):
        top, x, first = y, wall + numbers + 0.6, len(page.words)
        title, _, bottom = page.write(say.prompt(short=True), x0, y, wall - 0.5, size=size, bold=bold)
        if not level and bold and page.chance(0.5):
            bottom = page.write(say.statement()[:70], x0, bottom + page.pitch, wall - 0.5, size=0.85)[2]
        own, kind = page.words[first:], rng.random()
        if kind < 0.6:
            long = page.chance(0.25)
            boxes, _, y = options(page, say.options(long), x, x1, y, "list" if long else rng.choice(WAYS))
            page.ask(title, boxes)
            y = rng.choice((fields, prose))(page, x, x1, y + page.row) if page.chance(0.2) else y
        else:
            y = rng.choice((choice, choice, fields, prose))(page, x, x1, y)
        for word in own:
            word.y += level * max(0, y - bottom)
        y = max(y, bottom)
        if numbers:
            page.write(str(at + 1), wall + 0.8, (top + y) / 2, bold=True)
        page.rules += [
            (x0, y + pad, x1, y + pad),
            *[(wall + own, top - pad, wall + own, y + pad) for own in (0, numbers)],
        ]
        y += 2 * pad
    return y - 2 * pad


def entries(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Close lines of names with what was filled in, some of which are answered by boxes."""
    rng, say = page.rng, page.say
    tab, ending = rng.choice((0, rng.uniform(8, 14))), rng.choice(("", ":", ":"))
    for _ in range(rng.randint(2, 5)):
        x, last = number(page, x0, y), y
        while x + 12 < x1:
            text = rng.choice(FIELDS) if say.language == "english" and page.chance(0.3) else say.label()
            name, end, _ = page.write(text + ending, x, y, bold=page.bold_prompts)
            x, kind = max(end + rng.uniform(0.3, 1.5), x0 + tab), rng.random()
            if kind < 0.62:
                page.blank(x, end := min(x1, x + rng.uniform(4, 14)), y) if page.chance(0.6) else page.scribble(
                    x, y, end := x + 12
                )
                x = end + rng.uniform(0.4, 3)
            if kind > 0.5 and x + 9 < x1:  # as in "Time ____ [] AM [] PM"
                boxes, x, last = options(page, say.answers() if page.chance(0.5) else say.scale()[:4], x, x1, y, "row")
                page.ask(name, boxes)
                x += rng.uniform(1, 4)
            if last > y or page.chance(0.6):
                break
        y = last + page.row
    return last


def questionnaire(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Long questions whose answers stand at the right margin, with notes between them."""
    rng, say = page.rng, page.say
    texts, side, gap = say.answers()[:3], rng.choice(("right", "right", "left")), rng.uniform(0.6, 2)
    widths = [page.width(text) + page.box_width + page.pad + gap for text in texts]
    start, recalled, drop = x1 - sum(widths), page.chance(0.35), rng.choice((0, 0, 0, 1))
    if start - x0 < 14:
        return choice(page, x0, x1, y)
    right, leaders, level = x1 if drop else start - 1 - 2.5 * recalled, page.chance(0.5), rng.choice((0, 1, 1))
    for at in range(rng.randint(2, 5)):
        x = number(page, x0, y)
        prompt, _, last = page.write(say.prompt(), x, y, right, bold=page.bold_prompts)
        page.words[-1].reach = right * (leaders and not drop)
        line = last + page.row if drop else y + level * (last - y)
        if recalled and not drop:
            page.write(f"{at + 1}{rng.choice(('', 'a'))}", start - 2.5, line)
        places = zip(texts, accumulate(widths, initial=start), strict=False)
        page.ask(prompt, [option(page, text, own, line, 1e9, side)[0] for text, own in places])
        last = max(last, line)
        if page.chance(0.3):
            last = page.write(rng.choice((*FOLLOW_UPS, say.statement())), x, last + page.row, right)[2]
        y = last + page.row + rng.choice((0, 0.3))
    return last


def panel(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Rows of questions, each asked of several people, whose answers may be evenly spaced right across the row."""
    rng, say = page.rng, page.say
    texts, names, side = say.answers(), rng.choice(PERSONS), rng.choice(("right", "right", "left"))
    step = max(map(page.width, texts)) + page.box_width + page.pad + rng.uniform(0.5, 3)
    span = step * (len(texts) + rng.choice((0, 0, 0.3, 0.7)) * rng.random())
    starts = [x1 - span * (len(names) - at) for at in range(len(names))]
    if starts[0] - x0 < 12:
        return choice(page, x0, x1, y)
    titles = [
        page.write(name, x, y, x + span, bold=True, centred=True)[0] for name, x in zip(names, starts, strict=True)
    ]
    top, gap, lined = y - 1, rng.uniform(0, 1.2), page.chance(0.7)
    for _ in range(rng.randint(1, 7)):
        page.rules += [(x0, y + (page.row + gap) / 2, x1, y + (page.row + gap) / 2)] * lined
        first = y + page.row + gap
        prompt, _, y = page.write(say.prompt(page.chance(0.6)), number(page, x0, first), first, starts[0] - 1.5)
        for x, title in zip(starts, titles, strict=True):
            boxes = [option(page, text, x + at * step, (first + y) / 2, 1e9, side)[0] for at, text in enumerate(texts)]
            page.headings[page.ask(prompt, boxes)] = title
    margin = rng.uniform(0.3, 1)
    page.rules += [(x - margin, top, x - margin, y + 1) for x in starts] * page.chance(0.6)
    return y


def lone(page: Canvas, x0: float, x1: float, y: float) -> float:
    """Boxes that answer no prompt, each a question of its own, or that stand within a sentence."""
    rng = page.rng
    if page.chance(0.2) and x1 - x0 > 35:
        prompt, end, y = page.write(page.say.prompt(short=True).rstrip(":?."), x0, y, x1)
        boxes, end, y = options(page, [page.say.run(1), page.say.run(2)], end + 0.5, x1, y, "row")
        page.ask(prompt, boxes)
        return page.write(page.say.run(9) + ".", end + 1, y, x1, x0)[2]
    side = rng.choices(("right", "left", "tab"), (6, 1, 2))[0]
    text = page.say.statement() if page.chance(0.6) else page.say.label(4)
    text = text.rsplit(maxsplit=1)[0] if page.chance(0.2) else text  # its wording then seems to go on
    y = fields(page, x0, x1, y) + page.row if page.chance(0.25) else y
    box, _, y = option(page, text, number(page, x0, y), y, x1, side)
    page.ask(None, [box])
    if page.chance(0.3):  # the next cell of a table starts hard under it
        page.rules.append((x0 - 1, y + page.pitch / 2, x1, y + page.pitch / 2))
        y = page.write(page.say.run(3), x0 + page.box_width + page.pad, y + page.pitch)[2]
    return y


def table(page: Canvas, x0: float, x1: float, y: float) -> float:
    """A question a row, with its options in columns: under headings, or each with a caption."""
    rng, say = page.rng, page.say
    texts = say.answers() if page.chance(0.6) else say.scale()
    headed = page.chance(0.85 if len(texts) > 2 else 0.35)
    persons = rng.choice(PERSONS) if len(texts) == 2 and x1 - x0 > 45 and page.chance(0.5) else [""]
    turned = headed and len(texts) > 2 and page.chance(0.15)
    widest = max(page.width(word) for text in texts for word in (text.split() if headed else [text]))
    step = (
        max(rng.choice((1.2, 2.5)) if turned else widest + 0.3, page.box_width)
        + rng.choice((0, 0.5, 1.5, 3)) * rng.random()
    )
    step += 0 if headed else page.box_width + 2 * page.pad + 0.4
    span = step * len(texts) + (len(persons) > 1) * rng.choice((0, 0, 0.25, 0.5, 1, 2)) * rng.uniform(0.6, 1.4) * step
    if span * len(persons) > 0.75 * (x1 - x0):
        return choice(page, x0, x1, y)
    leading, short = len(persons) == 1 and len(texts) < 4 and page.chance(0.45), page.chance(0.4)
    first = x0 if leading else x1 - span * len(persons) - short * rng.uniform(0, 0.5) * (x1 - x0 - span * len(persons))
    left, right = (x0 + span + rng.choice((0, 0, 1.5)) * rng.random(), x1) if leading else (x0, first - 1)
    if page.chance(0.4):
        y = page.write(say.prompt(), x0, y, x1, bold=page.bold_prompts)[2] + page.row
        y = page.write(rng.choice(HINTS), x0, y, x1)[2] + page.row if page.chance(0.2) else y
    names = [
        page.write(name, first + at * span, y, first + at * span + step * len(texts), bold=True, centred=True)[0]
        for at, name in enumerate(persons)
        if name
    ]
    y += page.row * bool(names)
    columns = [[first + person * span + at * step for at in range(len(texts))] for person in range(len(persons))]
    blank, title = page.chance(0.1), None  # rows to fill in, whose prompt is over the columns if anywhere
    if blank and not names and page.chance(0.6):
        title, _, y = page.write(say.prompt(short=True), first, y, first + span, centred=headed)
        y += page.row
    top, captions = y, []
    if headed:
        captions, y = column_headings(page, texts, columns, step, y, turned)
        if page.chance(0.3) and not leading:
            page.write(say.label(), x0, y, bold=True)
        y += page.row + rng.uniform(0, 0.8)
    titled = page.chance(0.15)
    level, side, lines = rng.choice((0, 0, 0.5, 1)), rng.choice(("right", "right", "left")), page.chance(0.5)
    leaders, under = page.chance(0.3), leading and not headed and page.chance(0.5)
    tight, lower = leading and not headed and page.chance(0.6), page.chance(0.2)
    if tight:
        columns, gap = [[x0]], rng.uniform(0.3, 1.2)
        for text in texts:
            columns[0].append(columns[0][-1] + page.box_width + page.pad + page.width(text) + gap + page.pad / 2)
        left = columns[0].pop() + rng.uniform(0, 0.5)
    for _ in range(rng.choice((1, 1, 2, 3, 4, 6, 10))):
        if titled and page.chance(0.3):
            y = page.write(say.label(), left, y + 0.3, bold=True)[2] + page.row + 0.3
        x = left if leading else number(page, left, y)
        text = say.label(4) if short and not tight else say.prompt().rstrip(":")
        prompt, _, last = page.write(text.lower() if lower else text, x, y, right, x0 if under else x)
        page.words[-1].reach = right if leaders and not leading else 0
        page.words = [word for word in page.words if word.paragraph != prompt] if blank else page.words
        at = y + (last - y) * level * (not leading)
        for person, places in enumerate(columns):
            if headed:
                boxes = [
                    page.box(x + (step - page.box_width) / 2, at, caption)
                    for x, caption in zip(places, captions[person], strict=True)
                ]
            else:
                boxes = [option(page, text, x, at, 1e9, side)[0] for x, text in zip(places, texts, strict=True)]
            group = page.ask(title if blank else prompt, boxes)
            page.headings |= {group: names[person]} if names else {}
        if not short and page.chance(0.12):
            last = page.write(rng.choice(FOLLOW_UPS), left + 2, last + page.row)[2]
        page.rules += [(x0, last + page.row / 2, x1, last + page.row / 2)] * lines
        y = last + page.row
    if page.chance(0.6 if lines else 0.2):
        page.rules += [
            (x, top - 0.7, x, last + 0.7) for places in columns for x in (places if headed else [places[0] - 0.4])
        ]
    return last


def column_headings(
    page: Canvas, texts: list[str], columns: list[list[float]], step: float, y: float, turned: bool
) -> tuple[list[list[int]], float]:
    size, bold, ends = page.rng.uniform(0.75, 1), page.chance(0.4), {}
    for x, text in (pair for places in columns for pair in zip(places, texts, strict=True)):
        if turned:
            page.paragraphs += 1
            foot = y + max(map(page.width, texts))
            lines = text.split(maxsplit=1) if step > 2.4 else [text]
            for at, line in enumerate(lines):
                start = x + step / 2 + 1.15 * (at - len(lines) / 2)
                page.words.append(Printed(line, start, start + 1, foot, 1, bold, page.paragraphs, turned=True))
            ends[page.paragraphs] = foot
        else:
            paragraph, _, ends[paragraph] = page.write(text, x, y, x + step - 0.2, size=size, bold=bold, centred=True)
    bottom, share = max(ends.values()), page.rng.choice((0, 0.5, 1))
    for paragraph, end in ends.items():
        page.move(paragraph, (bottom - end) * share)
    return [list(ends)[at : at + len(texts)] for at in range(0, len(ends), len(texts))], bottom


def scale(page: Canvas, x0: float, x1: float, y: float) -> float:
    """A prompt over one row of boxes, with captions over them, under them or only at the ends."""
    rng = page.rng
    texts, where = page.say.scale(), rng.choice(("over", "under", "ends", "ends"))
    step = max(page.box_width, *(page.width(word) for text in texts for word in text.split())) + rng.uniform(0.5, 3)
    if step * len(texts) + 14 > x1 - x0:
        return choice(page, x0, x1, y)
    prompt, _, y = page.write(page.say.prompt(), number(page, x0, y), y, x1, bold=page.bold_prompts)
    y = page.write(rng.choice(HINTS), x0, y + page.row, x1)[2] if page.chance(0.15) else y
    x, y = x0 + rng.uniform(0, 5), y + page.row + rng.uniform(0, 0.8)
    reach = page.box_height / 2 + rng.uniform(0.6, 1.3)
    if where == "ends":
        step, count = page.box_width + rng.uniform(0.3, 2), rng.randint(4, 7)
        labelled, pad = x1 - x0 > 50 and page.chance(0.35), rng.uniform(0.4, 1.5)
        for row in range(rng.randint(2, 5) if labelled else 1):
            y += page.row * bool(row)
            prompt = page.write(page.say.label(2), x0, y)[0] if labelled else prompt
            text = page.say.run(rng.randint(1, 2))
            start = x + (30 if labelled else page.width(text) + pad)
            low = page.write(text, start - pad - page.width(text), y)[0]
            high = page.write(page.say.run(1), start + count * step, y)[0]
            page.ask(prompt, [page.box(start + at * step, y, {0: low, count - 1: high}.get(at)) for at in range(count)])
        return y
    places = [x + at * step for at in range(len(texts))]
    [captions], last = column_headings(page, texts, [places], step, y + reach * (where == "under"), False)
    y = y if where == "under" else last + reach
    page.ask(
        prompt,
        [page.box(x + (step - page.box_width) / 2, y, caption) for x, caption in zip(places, captions, strict=True)],
    )
    return max(y, last)


def card(page: Canvas, x0: float, x1: float, y: float) -> float:
    """A title, a hint and well-spaced options that may have a line of detail, as on a ballot or a printed web form."""
    rng, say = page.rng, page.say
    top, framed, centred = y - 1, page.chance(0.6), page.chance(0.3)
    x1 = min(x1, x0 + rng.uniform(18, 70))
    if page.chance(0.25):
        y = page.write(say.label(2).upper(), x0, y, x1, size=0.85, centred=centred)[2] + page.pitch
    size, bold = rng.uniform(1, 1.3), page.chance(0.7)
    title = (say.label(4) if page.chance(0.6) else say.prompt()) + " *" * page.chance(0.15)
    prompt, _, y = page.write(title, number(page, x0, y), y, x1, size=size, bold=bold, centred=centred)
    if bold and page.chance(0.2):
        y = page.write(say.statement(), x0, y + page.row, x1, size=0.9)[2]
    if page.chance(0.8):
        y += page.pitch + rng.random()
        y = page.write(rng.choice(HINTS), x0, y, x1, size=rng.uniform(0.8, 1), centred=centred)[2]
    page.rules += [(x0 - 0.5, y + 0.8, x1, y + 0.8)] * page.chance(0.3)
    detail, gap, lined, boxes = rng.choice((0, 0, 0.7, 0.85, 0.9)), rng.uniform(0.3, 1.3), page.chance(0.4), []
    side, bold = rng.choices(("right", "tab"), (4, 1))[0], page.chance(0.6) and bool(detail)
    for text in [say.label(2).title() for _ in range(rng.randint(1, 6))] if detail else say.options(False):
        first = len(page.words)
        box, _, y = option(page, text, x0, y + page.row + gap, x1, side)
        boxes.append(box)
        for word in page.words[first:]:
            word.bold = bold
        if detail:
            y = page.write(say.label(1), page.words[first].x0, y + page.pitch, size=detail)[2]
        page.rules += [(x0 - 0.5, y + (page.row + gap) / 2, x1, y + (page.row + gap) / 2)] * lined
    page.ask(prompt, boxes)
    left, right, y = x0 - 0.5, x1 + 0.5, y + 1
    page.rules += [(left, top, right, top), (left, y, right, y), (left, top, left, y), (right, top, right, y)] * framed
    return y


def repeated(page: Canvas, x0: float, x1: float, y: float) -> float:
    """The same questions for each of several people or things, with or without a heading for each."""
    rng = page.rng
    thing = page.say.label(1)
    names = rng.choice([*PERSONS, (f"{thing} 1", f"{thing} 2")])
    asked = [(page.say.prompt(short=True), page.say.answers()) for _ in range(rng.randint(1, 3))]
    named, beside, way = page.chance(0.75), x1 - x0 > 24 * len(names) and page.chance(0.4), rng.choice(("row", "list"))
    top, width = y, (x1 - x0) / (len(names) if beside else 1)
    for at, name in enumerate(names):
        x, y = (x0 + at * width, top) if beside else (x0, y + page.row * 1.4 * bool(at))
        title = page.write(name, x, y, size=rng.choice((1, 1.2)), bold=True)[0] if named else None
        for text, answers in asked:
            if page.chance(0.4):
                y = fields(page, x, x + width - 2, y + page.row + 0.2)
            prompt, end, y = page.write(text, x, y + page.row + 0.3, x + width - 2)
            inline = way == "row" and end + 14 < x + width
            boxes, _, y = options(
                page, answers, end + 1 if inline else x, x + width - 1, y + page.row * (not inline), way, True
            )
            page.headings[page.ask(prompt, boxes)] = title
    return y


def answer_sheet(page: Canvas, x0: float, x1: float, y: float) -> None:
    """Numbered rows or columns of bubbles, perhaps under a grid for a number or a name."""
    rng = page.rng
    page.box_height = rng.choice((rng.uniform(0.7, 1.6), rng.uniform(0.5, 2.8)))
    page.box_width = page.box_height * rng.choice((1, 1, 1.4, rng.uniform(1, 3)))
    across, down = (
        side + rng.choice((0.02, 0.25, 0.4, 0.8, 1.6)) * rng.uniform(0.5, 1.3)
        for side in (page.box_width, page.box_height)
    )
    inside = page.chance(0.5)
    if page.chance(0.3):
        marks, x = rng.choice(["0123456789"] * 4 + ["ABCDEFGHIJKLMNOPQRSTUVWXYZ"]), x0 + 3
        for _ in range(rng.randint(1, 2)):
            count = rng.randint(3, 11)
            title = page.write(page.say.label(2), x, y, x + count * across, centred=True)[0]
            top = y + rng.choice((1.8, 3.5))
            rows = [None if inside else page.write(mark, x - 1.3, top + at * down)[0] for at, mark in enumerate(marks)]
            for column in range(count):
                page.ask(
                    title,
                    [
                        page.box(x + column * across, top + at * down, rows[at], mark * inside)
                        for at, mark in enumerate(marks)
                    ],
                )
            x += count * across + rng.uniform(3, 6)
        y = top + len(marks) * down + rng.uniform(2, 5)
    marks = rng.choice(("ABCDEFGH", "ABCDEFGH", "abcdefgh", "12345678"))[
        : rng.choice((2, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5, 6, 8))
    ]
    style, pad = (
        rng.choice(("{}", "{}", "{}.", "{:02}", "Q{}", "{})")),
        rng.choice((0.3, 0.7, 2)) * rng.uniform(0.6, 1.5),
    )
    if inside and page.chance(0.3):
        across = max(across, 1.6)
        for block in range(rng.randint(2, 8)):
            x, top = x0 + block % 4 * across * 6.5, y + block // 4 * down * (len(marks) + 2.2)
            for column in range(5):
                prompt = page.write(
                    str(5 * block + column + 1),
                    x + column * across,
                    top,
                    x + column * across + page.box_width,
                    centred=True,
                )[0]
                page.ask(
                    prompt,
                    [
                        page.box(x + column * across, top + (at + 1) * down + 0.2, None, mark)
                        for at, mark in enumerate(marks)
                    ],
                )
        return
    rows, split = rng.choice((4, 5, 5, 10, 10, 12, 15, 20, 25, 30, 45)), rng.choice((0, 0, 0.4, 1)) * down
    step = (
        across * len(marks) + rng.choice((max(across, 1.4), pad + 1.5, pad + 2.5, pad + 4, pad + 8)) + rng.random() / 2
    )
    pad, headed, ruled = (
        min(pad, step - across * len(marks) - 1),
        page.chance(0.15 if inside else 0.8),
        page.chance(0.35),
    )
    found = rng.choice((1, 1, 1, 0.7, 0.3, 0))  # OCR misses many small numbers
    for block in range(rng.randint(1, 5)):
        x, captions = x0 + 3 + block * step, [None] * len(marks)
        if headed:
            [captions], _ = column_headings(
                page, list(marks), [[x + at * across - 0.1 for at in range(len(marks))]], page.box_width + 0.4, y, False
            )
        for row in range(rows - rng.choice((0, 0, 1)) * block):
            level, text = y + (row + 1) * max(down, 1.05) + 0.3 + row // 5 * split, style.format(block * rows + row + 1)
            prompt = page.write(text, x - pad - page.width(text), level)[0] if page.chance(found) else None
            page.ask(
                prompt,
                [
                    page.box(x + at * across, level, None if inside else captions[at], mark * inside)
                    for at, mark in enumerate(marks)
                ],
            )
            page.rules += [(x - 3, level + down / 2, x + across * len(marks), level + down / 2)] * ruled
        walls = range(len(marks) + 1) if across < page.box_width + 0.1 else (0, len(marks))
        page.rules += [
            (wall, y, wall, level + 1)
            for at in walls
            if ruled and (wall := x + at * across - (across - page.box_width) / 2)
        ]


PARTS = (
    choice,
    labelled_rows,
    table,
    cells,
    section,
    entries,
    questionnaire,
    panel,
    lone,
    scale,
    card,
    repeated,
    fields,
    prose,
    heading,
)
WEIGHTS = (10, 2.2, 3, 3.5, 1.8, 2.2, 1.6, 1.2, 2.2, 1.2, 1.2, 0.5, 4, 1.8, 1.8)
