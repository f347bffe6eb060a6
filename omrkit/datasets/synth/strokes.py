"""The paths of marks made by hand, about the origin and in box sizes."""

from itertools import pairwise

import numpy as np

from omrkit.datasets.synth.pen import arc, loop, smooth, turned
from omrkit.datasets.synth.rng import Rng
from omrkit.geometry import Floats


def tick(rng: Rng, size: float, alike: Rng) -> list[Floats]:
    """A sharp or a rounded one, flat or as steep as a V. `alike` gives what all of one person's ticks share."""
    heart = np.array([alike.uniform(-0.3, 0.05), alike.uniform(0.1, 0.4)]) * min(size, 1)
    down, up = np.radians([alike.uniform(30, 88) + rng.gauss(0, 7), alike.triangular(22, 80, 45) + rng.gauss(0, 5)])
    short = min(size, 1.7) * alike.spread(0.15, 0.8) * rng.uniform(0.7, 1.3)
    start = heart - np.array([np.cos(down), np.sin(down)]) * short
    end = heart + np.array([np.cos(up), -np.sin(up)]) * size * rng.uniform(0.8, 1.35)
    first, second = arc(start, heart, rng.gauss(0, 0.06)), arc(heart, end, alike.gauss(0, 0.06) + rng.gauss(0, 0.03))
    rounding = alike.pick({"none": 4, "some": 3, "full": 3})
    if rounding == "full":
        path = smooth([start, heart + np.array([0, 0.3 * short]), *second[3::2]], 3)
    else:
        path = np.concatenate([first, second]) if rounding == "none" else smooth([*first[:-1:3], heart, *second[2::2]])
    return [path * [-1, 1] if alike.chance(0.06) else path]  # the left hand's runs the other way


def cross(rng: Rng, size: float) -> list[Floats]:
    half, strokes = min(size, 2.4) * 0.62, []
    for angle in np.radians([rng.gauss(47, 9), rng.gauss(130, 9)]):
        way = half * np.array([np.cos(angle), np.sin(angle)])
        strokes.append(arc(-way * rng.uniform(0.65, 1.3), way * rng.uniform(0.65, 1.3), rng.gauss(0, 0.05)))
    if rng.chance(0.15):  # the pen stays on the paper
        return [np.concatenate([strokes[0], smooth([strokes[0][-1], [1.2 * half, 0], strokes[1][0]]), strokes[1]])]
    return strokes


def slash(rng: Rng, size: float) -> list[Floats]:
    angle = np.radians(rng.gauss(rng.pick({128: 7, 50: 2, 175: 1}), 10))
    way = np.clip(size, 0.8, 1.9) * 0.6 * np.array([np.cos(angle), np.sin(angle)])
    stroke = arc(way, -way, rng.gauss(0, 0.05))
    return [stroke - 0.1, stroke + 0.1] if rng.chance(0.15) else [stroke]


def shading(rng: Rng, rounded: bool, pen_width: float) -> list[Floats]:
    """To and fro, or round and round, over the square or disc of radius 1."""
    passes = int(np.clip(2 / pen_width * rng.uniform(0.45, 1.5), 4, 26))
    if rng.chance(0.45 if rounded else 0.15):
        return [loop(rng, passes / 2 + 1, shrink=rng.uniform(0.6, 1))]
    across = np.linspace(-0.95, 0.95, passes) + rng.arrays.normal(0, 0.05, passes)
    along = np.sqrt(np.clip(1.05 - across**2, 0.05, 1)) if rounded else np.full(passes, 1.1)
    along = along * np.resize([1, -1], passes) * rng.arrays.uniform(0.75, 1.1, passes)
    path = turned(np.stack([across, along], axis=1), rng.choice((0, 30, 45, 60, 90)) + rng.gauss(0, 8))
    path = np.clip(path, -1.05, 1.05)
    if rng.chance(0.45):  # a loose scribble, which turns in curves
        return [smooth(path[:: 3 if passes > 14 else 1] * 1.35)]
    return [np.concatenate([np.linspace(a, b, 4) for a, b in pairwise(path)])]


def scribble(rng: Rng) -> Floats:
    """A few loose turns of the pen over the disc of radius 1, which leave most of it bare."""
    kind = rng.pick({"coil": 3, "wave": 3, "tangle": 2, "loop": 1})
    if kind == "tangle":
        return smooth(rng.arrays.uniform(-1.5, 1.5, (rng.randint(6, 14), 2)), 3)
    if kind == "wave":
        count = rng.randint(5, 10)
        heights = np.resize([1.4, -1.4], count) * rng.arrays.uniform(0.6, 1.1, count)
        wave = smooth(np.stack([np.linspace(-0.9, 0.9, count), heights], axis=1))
        return turned(wave, rng.choice((0, 0, 20, 80)) + rng.gauss(0, 10))
    if kind == "loop":
        return loop(rng, rng.uniform(1, 1.6)) * rng.arrays.uniform(0.45, 0.8, 2)
    coil = loop(rng, rng.uniform(2, 5), shrink=rng.uniform(0.2, 0.8))
    return coil * rng.arrays.uniform(0.6, 1, 2) + np.linspace(-1, 1, len(coil))[:, None] * [rng.uniform(0, 0.5), 0]
