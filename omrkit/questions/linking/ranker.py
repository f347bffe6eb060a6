"""The small fitted networks that pick one of some candidates, or none. `recipe/linking` fits them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from omrkit.geometry import Floats
from omrkit.questions.linking.spatial import Indices, take

WEIGHTS = Path(__file__).parents[2] / "weights" / "linking.npz"
NONE = -1
ROWS_AT_ONCE = 8  # of a product: a larger one wakes the threads of OpenBLAS, which then spin

Weights = Mapping[str, Floats]


@cache
def bundled_weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


@dataclass(frozen=True)
class Pairs:
    """A row for each pair of a query and an item, sorted by query. Each query's first row is for NONE."""

    queries: Indices
    items: Indices
    of_query: Floats
    of_item: Floats
    of_pair: Floats
    """Features [queries, F], [items, G] and [rows, H]."""

    @classmethod
    def of(cls, pairs: Indices, of_query: Floats, of_item: Floats, of_pair: list[Floats]) -> Self:
        """From pairs [N, 2] of a query and an item, and columns of features for them."""
        count = len(of_query)
        queries, items = np.concatenate([np.stack([np.arange(count), np.full(count, NONE)], axis=1), pairs]).T
        order = np.argsort(queries, kind="stable")
        features = np.column_stack([np.ones(len(pairs)), *of_pair]).astype(np.float32)
        features = take(features, np.maximum(order - count, NONE))
        return cls(queries[order], items[order], of_query.astype(np.float32), of_item.astype(np.float32), features)

    @cached_property
    def starts(self) -> Indices:
        return np.flatnonzero(self.items == NONE)

    def probabilities(self, weights: Weights, task: str) -> Floats:
        """Each row's probability. Those of a query add up to 1. A task's weights are stacked for its ensemble."""
        networks = range(len(weights[f"{task}.score.bias"]))
        scores = np.mean([self._scores(weights, task, network) for network in networks], axis=0)
        odds = np.exp(scores - np.maximum.reduceat(scores, self.starts)[self.queries])
        return odds / np.add.reduceat(odds, self.starts)[self.queries]

    def _scores(self, weights: Weights, task: str, network: int) -> Floats:
        def layer(name: str, values: Floats) -> Floats:
            weight, bias = (weights[f"{task}.{name}.{part}"][network] for part in ("weight", "bias"))
            padded = np.zeros((len(values) // ROWS_AT_ONCE + 1, ROWS_AT_ONCE, len(weight)), np.float32)
            padded.reshape(len(padded) * ROWS_AT_ONCE, -1)[: len(values)] = values
            return (padded @ weight).reshape(-1, weight.shape[1])[: len(values)] + bias

        of_items = np.concatenate([self.of_item, np.zeros((1, self.of_item.shape[1]), np.float32)])  # the last is NONE
        own = layer("query", self.of_query)[self.queries] + layer("item", of_items)[self.items]
        own = np.maximum(layer("second", np.maximum(own + layer("pair", self.of_pair), 0)), 0)
        rivals = layer("rivals", np.maximum.reduceat(own, self.starts))[self.queries]
        return layer("score", np.maximum(layer("third", own) + rivals, 0))[:, 0]

    def best(self, probabilities: Floats) -> Indices:
        """Each query's most likely row."""
        return np.lexsort((-probabilities, self.queries))[self.starts]


def logit(probability: Floats | float) -> Floats:
    bounded = np.clip(probability, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(bounded / (1 - bounded)))
