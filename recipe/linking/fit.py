"""Fit the rankers that link captions, groups and prompts, and their confidence.

python recipe/linking/fit.py OUT.npz --scans FOLDER... --forms FOLDER RESULTS.jsonl

Each ranker learns from generated pages, and then from those and real ones. The real pages fall into folds by layout,
and each is linked by rankers that never saw its fold. The later steps and the confidence are fitted on that.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from examples import Example, forms, generated, plain, scans
from network import Queries, Ranker
from sklearn.linear_model import LogisticRegression

from benchmarks.answers.captions import is_same, is_same_question
from omrkit.questions.linking.captions import caption_candidates
from omrkit.questions.linking.groups import Options, group_candidates, groups_of
from omrkit.questions.linking.link import link
from omrkit.questions.linking.paragraphs import Paragraphs, join_candidates
from omrkit.questions.linking.prompts import prompt_candidates
from omrkit.questions.linking.ranker import Candidates
from omrkit.text.ocr_models import OcrModels

FOLDS = 3
STEPS = {"join": 3000, "caption": 3000, "group": 4000, "prompt": 3000, "heading": 400}
TUNING_STEPS = 200
LABEL_NOISE = {"generated": 1e-4, "scan": 0.01, "form": 0.1}
MAX_QUERIES = {"join": 100, "caption": 30, "group": 50, "prompt": 14, "heading": 10}  # of one page, so that none rules


@dataclass
class State:
    """An example, and how far it has been linked."""

    example: Example
    fold: int
    """FOLDS for a generated page."""
    paragraphs: Paragraphs = None
    options: Options = None
    groups: list[list[int]] = None

    def candidates(self, task: str) -> Candidates:
        layout = self.example.layout
        if task == "join":
            return join_candidates(layout)
        if task == "caption":
            return caption_candidates(layout, self.paragraphs)
        if task == "group":
            return group_candidates(layout, self.options)
        return prompt_candidates(layout, self.paragraphs, self.options, self.groups)

    def advance(self, task: str, candidates: Candidates, weights: dict) -> None:
        layout, probabilities = self.example.layout, candidates.probabilities(weights, task)
        if task == "join":
            self.paragraphs = Paragraphs(layout, candidates, probabilities)
        elif task == "caption":
            self.options = Options(layout, self.paragraphs, candidates.items[candidates.best(probabilities)])
        else:
            self.groups, _ = groups_of(candidates, probabilities, [None] * len(layout.boxes))

    def judges(self, task: str) -> dict[int, Callable[[int], bool]]:
        """For each query whose answer is known, the test of a right item. NONE is right where no item is."""
        example = self.example
        if task == "join":
            following = {piece: after for run in example.paragraphs for piece, after in pairwise((*run, None))}
            return {piece: lambda item, after=after: item == after for piece, after in following.items()}
        if task == "group":
            return {box: lambda item, own=own: example.groups.get(item) == own for box, own in example.groups.items()}
        runs = example.runs[task]
        if task != "caption":
            runs = {
                at: runs[known[0]]
                for at, group in enumerate(self.groups)
                if (known := [box for box in group if box in runs])
            }
        same = is_same if task == "caption" else is_same_question

        def judge(run: tuple[int, ...]) -> Callable[[int], bool]:
            members, texts = self.paragraphs.members, self.paragraphs.texts
            text = " ".join(example.layout.pieces[piece].text for piece in run)
            if example.kind == "generated":
                return lambda item: tuple(members[item]) == run
            return lambda item: not set(run).isdisjoint(members[item]) and same(text, texts[item])

        return {query: judge(run) for query, run in runs.items()}

    def rows(self, task: str, candidates: Candidates, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        judges, edges = self.judges(task), [*candidates.starts.tolist(), len(candidates.items)]
        known = [query for query in judges if edges[query + 1] - edges[query] > 1]
        rows, right, counts = [], [], []
        for query in rng.permutation(known)[: MAX_QUERIES[task]].tolist():
            own = [judges[query](item) for item in candidates.items[edges[query] + 1 : edges[query + 1]].tolist()]
            rows += range(edges[query], edges[query + 1])
            right += [not any(own), *own]
            counts.append(len(own) + 1)
        noise = np.full(len(counts), LABEL_NOISE[self.example.kind], np.float32)
        return (
            candidates.features(np.array(rows, int)).astype(np.float16),
            np.array(right, bool),
            np.array(counts, int),
            noise,
        )


def fold_of(example: Example) -> int:
    return FOLDS if example.kind == "generated" else zlib.crc32(example.family.encode()) % FOLDS


def fit_rankers(examples: list[Example]) -> list[dict[str, np.ndarray]]:
    """The weights that never saw each fold, and last those that saw all."""
    torch.manual_seed(0)
    rng, weights = np.random.default_rng(0), [{} for _ in range(FOLDS + 1)]
    states = [State(example, fold_of(example)) for example in examples]
    for task, steps in STEPS.items():
        asked = [state for state in states if task != "heading" or state.example.runs[task]]
        candidates = [state.candidates(task) for state in asked]
        rows = [state.rows(task, own, rng) for state, own in zip(asked, candidates, strict=True)]
        made = Queries.joined([own for state, own in zip(asked, rows, strict=True) if state.fold == FOLDS])
        base = Ranker(made.sample(2000).features).trained([made, made], steps // 3, 5e-3)
        base = base.trained([made, hard := base.hardest(made)], steps - steps // 3, 3e-3)
        for fold in range(FOLDS + 1):
            real = defaultdict(list)
            for state, own in zip(asked, rows, strict=True):
                if state.fold not in (fold, FOLDS) and len(own[2]):
                    real[state.example.kind].append(own)  # forms and scans count alike, though scans are fewer
            tuned = (
                base.trained([made, hard, *map(Queries.joined, real.values())], TUNING_STEPS, 5e-4) if real else base
            )
            weights[fold] |= tuned.weights(task)
        for state, own in zip(asked, candidates, strict=True) if task in ("join", "caption", "group") else ():
            state.advance(task, own, weights[state.fold])
        print(
            f"{task}: {len(made.counts)} generated queries, loss {base.losses(made.sample(3000)).mean():.3f}",
            flush=True,
        )
    return weights


def fit_confidence(examples: list[Example], weights: list[dict[str, np.ndarray]]) -> np.ndarray:
    """The logistic weights that turn a text's evidence into the probability that it is right."""
    evidence, right, shares = [], [], []
    for example in examples:
        layout, own = example.layout, []
        for question in link(layout, [None] * len(layout.boxes), weights[fold_of(example)]):
            for box, caption in zip(question.boxes, question.captions, strict=True):
                for task, pick, same in (("caption", caption, is_same), ("prompt", question.prompt, is_same_question)):
                    text = example.texts[task].get(box)
                    # The forms' labels are too often wrong to judge a text by, but only they say where there is none.
                    if text is not None and (example.kind == "scan" or pick.text is None):
                        own.append(pick.evidence(layout.legibility, task == "prompt", question.probability))
                        right.append(same(text, pick.text or "") and bool(plain(text)) == bool(pick.text))
        evidence += own
        shares += [min(1, 8 / max(1, len(own)))] * len(own)
    return LogisticRegression(C=3, fit_intercept=False, max_iter=2000).fit(evidence, right, shares).coef_[0]


def made_examples(count: int) -> list[Example]:
    made = [example for seed in range(count) if (example := generated(seed))]
    return made + [
        example.without_text() for at, example in enumerate(made) if at % 4 == 0 or len(example.groups) > 120
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scans", type=Path, nargs="+", required=True)
    parser.add_argument("--forms", type=Path, nargs=2, required=True, metavar=("FOLDER", "RESULTS"))
    parser.add_argument("--generated", type=int, default=2400, help="pages")
    options = parser.parse_args()
    models = OcrModels("cpu", threads=1)
    real = [*(example for folder in options.scans for example in scans(folder, models)), *forms(*options.forms)]
    weights = fit_rankers(
        [*made_examples(options.generated), *real, *(own.without_text() for own in real if own.groups)]
    )
    np.savez_compressed(options.out, **weights[FOLDS], confidence=fit_confidence(real, weights))


if __name__ == "__main__":
    main()
