"""The torch twin of `omrkit.questions.linking.ranker`, and its training."""

from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

WIDTH, HIDDEN = 96, 64
QUERIES_PER_STEP = 64  # from each set
HARD_SHARE = 0.12  # of the generated queries, most of which are easy
DROPOUT = 0.03  # of the features, so that no one cue is leaned on


class Queries(NamedTuple):
    """The rows of many queries, one after another."""

    features: Tensor
    right: Tensor
    """Whether each row is a right answer."""
    counts: Tensor
    """Rows a query."""
    noise: Tensor
    """For each query, about how likely its label is to be wrong. A label that seems less likely teaches little."""

    @classmethod
    def joined(cls, parts: list[tuple[np.ndarray, ...]]) -> Self:
        return cls(*(torch.from_numpy(np.concatenate(columns)) for columns in zip(*parts, strict=True)))

    def sample(self, count: int) -> "Queries":
        return self.some(torch.randint(len(self.counts), (count,)))

    def some(self, chosen: Tensor) -> "Queries":
        counts, starts = self.counts[chosen], (self.counts.cumsum(0) - self.counts)[chosen]
        rows = (starts - counts.cumsum(0) + counts).repeat_interleave(counts) + torch.arange(int(counts.sum()))
        return Queries(self.features[rows], self.right[rows], counts, self.noise[chosen])


class Ranker(nn.Module):
    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = sample.float().mean(0), sample.float().std(0).clamp(min=0.3)
        self.first, self.second = nn.Linear(sample.shape[1], WIDTH), nn.Linear(WIDTH, HIDDEN)
        self.third, self.rivals, self.score = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, 1)

    def losses(self, batch: Queries) -> Tensor:
        """For each query, minus the log of the probability of any right answer."""
        owners = torch.arange(len(batch.counts)).repeat_interleave(batch.counts)
        kept = (torch.rand(len(batch.counts), len(self.mean)) > DROPOUT) / (1 - DROPOUT)
        own = self.second(self.first((batch.features.float() - self.mean) / self.spread * kept[owners]).relu()).relu()
        rivals = self.rivals(torch.segment_reduce(own, "max", lengths=batch.counts))[owners]
        scores = self.score((self.third(own) + rivals).relu())[:, 0]
        odds = (scores - torch.segment_reduce(scores.detach(), "max", lengths=batch.counts)[owners]).exp()
        right, total = (torch.segment_reduce(part, "sum", lengths=batch.counts) for part in (odds * batch.right, odds))
        return -(right / total + batch.noise).log()

    @torch.no_grad()
    def hardest(self, queries: Queries) -> Queries:
        parts = torch.arange(len(queries.counts)).split(2000)
        losses = torch.cat([self.losses(queries.some(part)) for part in parts])
        return queries.some(losses.topk(int(HARD_SHARE * len(losses)) + 1).indices)

    def trained(self, sets: list[Queries], steps: int, rate: float) -> "Ranker":
        """A copy that has been trained on equal shares of some sets."""
        model = deepcopy(self)
        optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
        for _ in range(steps):
            optimiser.zero_grad()
            parts = (own.sample(QUERIES_PER_STEP) for own in sets)
            model.losses(Queries(*map(torch.cat, zip(*parts, strict=True)))).mean().backward()
            optimiser.step()
            schedule.step()
        return model

    def weights(self, task: str) -> dict[str, np.ndarray]:
        """Its weights for NumPy, with the features' scaling folded into the first layer."""
        state = dict(self.state_dict())
        state["first.weight"] = state["first.weight"] / self.spread
        state["first.bias"] = state["first.bias"] - state["first.weight"] @ self.mean
        return {f"{task}.{name}": values.numpy() for name, values in state.items()}
