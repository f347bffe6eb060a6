"""The pictures in a run's folder."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from omrkit.datasets.labelled import CHECKED, IGNORED, UNCHECKED
from omrkit.files import replacing
from omrkit.training.batches import Batch

SHEET_COLUMNS = 4  # and as many rows at most
GUTTER = 4  # px
COLOURS = {CHECKED: "#00a040", UNCHECKED: "#0060ff", IGNORED: "#ff9000"}
PANELS = {"loss": "loss", "learning_rate": "learning rate", "f1": "validation F1", "crops_a_second": "crops a second"}


def draw_batch(batch: Batch, path: Path) -> None:
    """Augmented crops as the network sees them, with their true boxes."""
    crops = batch.pixels[: SHEET_COLUMNS**2, 0].cpu().numpy()
    pitch = crops.shape[1] + GUTTER
    sheet = Image.new("RGB", (pitch * SHEET_COLUMNS, pitch * -(-len(crops) // SHEET_COLUMNS)), "grey")
    for number, pixels in enumerate(crops):
        crop, own = Image.fromarray(pixels).convert("RGB"), batch.images == number
        for (x0, top, x1, bottom), state in zip(batch.boxes[own].tolist(), batch.states[own].tolist(), strict=True):
            ImageDraw.Draw(crop).rectangle((x0 - 2, top - 2, x1 + 1, bottom + 1), outline=COLOURS[state])
        sheet.paste(crop, (number % SHEET_COLUMNS * pitch, number // SHEET_COLUMNS * pitch))
    with replacing(path) as aside:
        sheet.save(aside)


def draw_curves(rows: Sequence[dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    names = dict.fromkeys(name for row in rows for name in row)
    for axes, (panel, title) in zip(figure.subplots(2, 2).flat, PANELS.items(), strict=True):
        for name in (name for name in names if name.endswith(panel)):
            axes.plot(*zip(*((row["step"], row[name]) for row in rows if name in row), strict=True), ".-", label=name)
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
        if len(axes.lines) > 1:
            axes.legend()
    with replacing(path) as aside:
        figure.savefig(aside)


def draw_range_test(rates: Sequence[float], losses: Sequence[float], chosen: float, path: Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(rates, losses)
    axes.axvline(chosen, color="tab:red", label=f"chosen: {chosen:.1e}")
    axes.set(xlabel="learning rate", ylabel="loss, smoothed")
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as aside:
        figure.savefig(aside)
