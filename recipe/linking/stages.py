"""An example as it goes through the linking: each stage's candidates, and which of them are right."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from examples import Example, Run, covered, run_of

from benchmarks.answers.captions import is_same, is_same_question
from omrkit.geometry import Transform
from omrkit.questions.linking.captions import caption_candidates
from omrkit.questions.linking.grouping import groups_of, position_candidates
from omrkit.questions.linking.groups import Options, group_candidates
from omrkit.questions.linking.layout import Layout
from omrkit.questions.linking.lines import line_candidates, places_of, worth_reading
from omrkit.questions.linking.paragraphs import Paragraphs, join_candidates
from omrkit.questions.linking.prompts import prompt_candidates
from omrkit.questions.linking.ranker import NONE, Pairs, Weights
from omrkit.questions.linking.spatial import take
from omrkit.questions.linking.wording import HINT, LABEL, caption_text, question_text
from omrkit.text.phrases import joined

LABEL_NOISE = {"generated": 1e-4, "scan": 0.003, "form": 0.003}
# Of one page, so that none rules.
MAX_QUERIES = {"position": 50, "line": 100, "join": 70, "caption": 20, "group": 40, "prompt": 16, "heading": 10}

Rows = tuple[np.ndarray, ...]
"""The columns of `Queries`."""
Test = Callable[[int], bool]
"""Whether an item, or NONE, is a right answer to some query."""


class Stages:
    def __init__(self, example: Example) -> None:
        self.example = example

    def candidates(self, task: str) -> Pairs:
        boxes = self.example.boxes
        if task == "line":
            return line_candidates(self.example.text.phrases, boxes)
        if task == "join":
            return join_candidates(self.layout)
        if task == "caption":
            return caption_candidates(self.layout, self.paragraphs)
        if task == "group":
            return group_candidates(self.layout, self.options)
        return prompt_candidates(self.layout, self.paragraphs, self.options, self.groups)

    def turned(self, degrees: float, inked: bool) -> Pairs:
        """The candidates of the "position" task, for the page as it lies after some quarter turns."""
        example, turn = self.example, Transform.rotation(degrees)
        pixels = example.pixels if inked else np.full((1, 1), 255, np.uint8)
        to_pixels = turn.inverse().then(example.to_pixels)
        return position_candidates(turn.boxes(example.boxes), example.checked, pixels, to_pixels)[1]

    def advance(self, task: str, candidates: Pairs, weights: Weights) -> None:
        example = self.example
        if task == "line":
            wanted = worth_reading(example.text, example.boxes, weights)
            self.layout = Layout(example.text, wanted, example.boxes, example.checked)
            self.runs = self._runs()
        elif task == "join":
            self.paragraphs = Paragraphs(self.layout, candidates, candidates.probabilities(weights, task))
        elif task == "caption":
            best = candidates.best(candidates.probabilities(weights, task))
            self.options = Options(self.layout, self.paragraphs, candidates.items[best])
        elif task == "group":
            probabilities, fields = candidates.probabilities(weights, task), [None] * len(example.boxes)
            self.groups, _ = groups_of(candidates, probabilities, self.layout.steps, fields)

    def rows(self, task: str, candidates: Pairs, rng: np.random.Generator) -> Rows:
        """A query whose text is no candidate is left out."""
        tests, edges = self._tests(task), [*candidates.starts.tolist(), len(candidates.items)]
        known = [query for query in tests if edges[query + 1] - edges[query] > 1]
        chosen, rows, right = [], [], []
        for query in rng.permutation(known)[: MAX_QUERIES[task]].tolist():
            none, *own = map(tests[query], candidates.items[edges[query] : edges[query + 1]].tolist())
            if none or any(own) or task in ("position", "group"):
                chosen.append(query)
                rows += range(edges[query], edges[query + 1])
                right += [none or not any(own), *own]
        of_query, of_item, of_pair = (
            own.astype(np.float16)
            for own in (
                candidates.of_query[chosen],
                take(candidates.of_item, candidates.items[rows]),
                candidates.of_pair[rows],
            )
        )
        noise = np.full(len(chosen), LABEL_NOISE[self.example.kind], np.float32)
        return of_query, np.diff(edges)[chosen], noise, of_item, of_pair, np.array(right, bool)

    def reads_as(self, task: str, run: Run, text: str | None) -> bool:
        """Whether a caption or prompt says what some pieces do."""
        tidy, same = (caption_text, is_same) if task == "caption" else (question_text, is_same_question)
        true = tidy(joined(self.layout.pieces[piece].text for piece in run))
        return same(true, text) if true and text else not (run or text)

    def _runs(self) -> dict[str, dict[int, list[Run]]]:
        """For each task and box, the runs of pieces that are right."""
        places, runs = self.layout.places * self.layout.em, defaultdict(dict)
        for task, of_boxes in self.example.texts.items():
            distinct = {id(texts): texts for texts in of_boxes.values()}
            found = {key: {run_of(text, places) for text in texts} - {None} for key, texts in distinct.items()}
            runs[task] = {box: sorted(found[id(texts)]) for box, texts in of_boxes.items() if found[id(texts)]}
        return runs

    def _tests(self, task: str) -> dict[int, Test]:
        """For each query whose answer is known."""
        example = self.example
        if task in ("position", "group"):
            return {box: lambda item, own=own: example.groups.get(item) == own for box, own in example.groups.items()}
        if task == "line":
            texts = [text for of_boxes in example.texts.values() for texts in of_boxes.values() for text in texts]
            used = covered(
                np.unique(np.vstack([np.zeros((1, 4)), *texts]), axis=0), places_of(example.text.phrases)
            ).any(0)
            return {line: lambda item, own=own: (item != NONE) == own for line, own in enumerate(used.tolist())}
        if task == "join":
            return self._join_tests()
        runs = self.runs[task]
        if task != "caption":
            known = ([box for box in group if box in runs] for group in self.groups)
            runs = {at: runs[boxes[0]] for at, boxes in enumerate(known) if boxes}
        tidy = caption_text if task == "caption" else question_text

        def is_right(item: int, own: list[Run]) -> bool:
            members = tuple(self.paragraphs.members[item]) if item != NONE else ()
            near = (run for run in own if not set(run).isdisjoint(members))
            return members in own or any(self.reads_as(task, run, tidy(self.paragraphs.texts[item])) for run in near)

        return {query: lambda item, own=own: is_right(item, own) for query, own in runs.items()}

    def _join_tests(self) -> dict[int, Test]:
        """The pieces of a caption or prompt follow one another, and no other piece runs into them but their number."""
        pieces, following = self.layout.pieces, defaultdict(set)
        for run in {run for of_boxes in self.runs.values() for runs in of_boxes.values() for run in runs}:
            for piece, after in pairwise((*run, NONE)):
                following[piece].add(after)
        asides = {at for at, piece in enumerate(pieces) if piece.text[:1] == "(" and at not in following}
        asides = {at for at in asides if not (HINT.match(pieces[at].text) or LABEL.match(pieces[at].text))}
        tests = {piece: (after | asides if NONE in after else after).__contains__ for piece, after in following.items()}
        others = [
            at for at, piece in enumerate(pieces) if at not in following and piece.text and not LABEL.match(piece.text)
        ]
        return tests | dict.fromkeys(others, lambda item: item not in following)
