"""Every error as a small picture, on one sheet."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from benchmarks.accuracy.tally import ReadPage
from omrkit.datasets.labelled import CHECKED
from omrkit.geometry import Floats

TILE, COLUMNS = 150, 9  # px, and tiles a row
CONTEXT = 2.5  # box sizes on each side of its centre


def draw_mistakes(tallies: list[ReadPage], out: Path) -> None:
    tiles = [tile for tally in tallies for tile in _tiles(tally)]
    sheet = Image.new("RGB", (COLUMNS * TILE, (len(tiles) // COLUMNS + 1) * TILE), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % COLUMNS * TILE, index // COLUMNS * TILE))
    sheet.save(out)


def _tiles(tally: ReadPage) -> Iterator[Image.Image]:
    compared, found = tally.compared, tally.result.checkboxes
    mistakes = [("missed", tally.true_boxes[true]) for true in compared.missed]
    mistakes += [(f"spurious {found[index].confidence:.2f}", tally.found_boxes[index]) for index in compared.spurious]
    for true, index in compared.wrong_state:
        truth = "checked" if compared.true_states[true] == CHECKED else "unchecked"
        mistakes.append((f"is {truth} {found[index].confidence:.2f}", tally.true_boxes[true]))
    if mistakes:
        with Image.open(tally.labels.path) as opened:
            picture = ImageOps.exif_transpose(opened).convert("RGB")
        yield from (_tile(picture, box, f"{tally.labels.path.stem[-26:]}\n{kind}") for kind, box in mistakes)


def _tile(picture: Image.Image, box: Floats, caption: str) -> Image.Image:
    middle, reach = (box[:2] + box[2:]) / 2, CONTEXT * (box[2:] - box[:2]).max()
    tile = picture.crop((*middle - reach, *middle + reach)).resize((TILE - 2, TILE - 2))
    draw = ImageDraw.Draw(tile)
    draw.rectangle((((box - [*middle, *middle]) / reach + 1) * tile.width / 2 + [-3, -3, 3, 3]).tolist(), outline="red")
    draw.rectangle((0, 0, TILE, 25), "white")
    draw.text((1, 0), caption, "blue", spacing=1)
    return tile
