"""Fit the rankers that link captions, groups and prompts, and their confidence.

python recipe/linking/fit.py DATA OUT.npz

DATA is the folder that holds the files of labels.jsonl. Each ranker learns from generated pages, and then from those
and real ones. The real pages fall into folds by layout, and each is linked by rankers that never saw its fold. The
later stages and the confidence are fitted on that.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
import torch
from examples import Example, generated, real, rescanned
from network import Queries, Ranker
from sklearn.linear_model import LogisticRegression
from stages import Rows, Stages

from benchmarks.answers.captions import is_same, is_same_question
from omrkit.questions.linking.link import link
from omrkit.text.ocr_models import OcrModels

FOLDS = 3
# For each task: the steps on generated pages, the queries a step (more where a query has few rows), and the networks.
TRAINING = {
    "position": (3000, 192, 1),
    "line": (800, 384, 1),
    "join": (2200, 160, 1),
    "caption": (1900, 96, 1),
    "group": (2000, 128, 2),
    "prompt": (1700, 64, 3),
    "heading": (300, 32, 1),
}
STAGES = ("line", "join", "caption", "group", "prompt", "heading")
TUNING_SHARE = 0.35  # of those steps, taken again with real pages
TURNED_SHARE = 0.5  # of the pages, which the "position" task also sees turned
INKLESS_SHARE = 0.2  # of its upright pages, on which only the boxes show
BOXES_A_PAGE = 2  # that labelled places count for in the confidence: unlike spelt-out texts, they show no misreading

Weights = dict[str, np.ndarray]


def fold_of(example: Example) -> int:
    return FOLDS if example.kind == "generated" else zlib.crc32(example.family.encode()) % FOLDS


def pretrained(made: Queries, steps: int, batch: int) -> Ranker:
    start = Ranker(made.sample(2000)).trained([(made, batch)], steps // 3, 5e-3)
    return start.trained([(made, batch // 2), (start.hardest(made), batch // 2)], steps - steps // 3, 3e-3)


def fit_task(task: str, rows: list[tuple[Example, Rows]], weights: list[Weights]) -> None:
    """Add a task's weights to those that never saw each fold, and to the last, which saw all."""
    made = Queries.joined([own for example, own in rows if example.kind == "generated"])
    steps, batch, count = TRAINING[task]
    bases = [pretrained(made, steps, batch) for _ in range(count)]
    hard = bases[0].hardest(made)
    for fold, own_weights in enumerate(weights):
        sets = [(made, 3 * batch // 8), (hard, batch // 4)]
        for kind in ("form", "scan"):
            if seen := [own for example, own in rows if example.kind == kind and fold_of(example) != fold]:
                sets.append((Queries.joined(seen), 3 * batch // 16))
        networks = [base.trained(sets, round(TUNING_SHARE * steps), 2e-3).weights(task) for base in bases]
        own_weights |= {name: np.stack([network[name] for network in networks]) for name in networks[0]}


def position_rows(pages: list[Stages], rng: np.random.Generator) -> list[tuple[Example, Rows]]:
    """Every page upright, and some turned too, since with no text nothing says which way up a page lies."""
    views = [(page, 0, rng.random() > INKLESS_SHARE) for page in pages]
    views += [(page, rng.choice((90, 180, 270)), True) for page in pages if rng.random() < TURNED_SHARE]
    return [(page.example, page.rows("position", page.turned(*view), rng)) for page, *view in views]


def fit_stage(task: str, pages: list[Stages], weights: list[Weights], rng: np.random.Generator) -> None:
    """Fit a task, and take each page through it with weights that never saw the page's fold."""
    found = [(page, page.candidates(task)) for page in pages if task != "heading" or page.runs[task]]
    fit_task(task, [(page.example, page.rows(task, own, rng)) for page, own in found], weights)
    for page, own in found:
        page.advance(task, own, weights[fold_of(page.example)])


def fit_confidence(pages: list[Stages], weights: list[Weights]) -> np.ndarray:
    """The logistic weights that turn a text's evidence into the probability that it is right."""
    evidence, right, shares = [], [], []
    for page in pages:
        layout, share = page.layout, min(1, BOXES_A_PAGE / len(page.example.boxes))
        for question in link(layout, [None] * len(layout.boxes), weights[fold_of(page.example)]):
            of_prompt, *of_captions = question.evidence(layout.legibility)
            for box, caption, row in zip(question.boxes, question.captions, of_captions, strict=True):
                for task, pick, own in (("caption", caption, row), ("prompt", question.prompt, of_prompt)):
                    if true := page.example.wording.get(box, {}).get(task):
                        right.append((is_same if task == "caption" else is_same_question)(true, pick.text or ""))
                    elif (runs := page.runs[task].get(box)) and not pick.agreement:
                        right.append(any(page.reads_as(task, run, pick.text) for run in runs))
                    else:
                        continue
                    evidence.append(own)
                    shares.append(1 if true else share)
    return LogisticRegression(C=3, fit_intercept=False, max_iter=2000).fit(evidence, right, shares).coef_[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--generated", type=int, default=1400, help="pages")
    options = parser.parse_args()
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    examples = list(real(options.data, OcrModels("cpu", threads=1)))
    labelled = list(map(Stages, examples))
    others = [rescanned(example, rng) for example in examples] + list(map(generated, range(options.generated)))
    pages = [*labelled, *map(Stages, filter(None, others))]
    weights: list[Weights] = [{} for _ in range(FOLDS + 1)]
    fit_task("position", position_rows(pages, rng), weights)
    for task in STAGES:
        fit_stage(task, pages, weights, rng)
    stored = weights[FOLDS] | {"confidence": fit_confidence(labelled, weights)}
    np.savez(options.out, **{name: values.astype(np.float16) for name, values in stored.items()})


if __name__ == "__main__":
    main()
