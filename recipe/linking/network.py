"""The torch twin of `omrkit.questions.linking.ranker`, and its training."""

from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

WIDTH, HIDDEN = 96, 64
HARD_SHARE = 0.15  # of the generated queries, most of which are easy
DROPOUT = 0.3  # of the features, so that no one cue is leaned on
MASKS = 64
PARTS = ("query", "item", "pair")


class Queries(NamedTuple):
    """Many queries, and their rows one after another."""

    query: Tensor
    counts: Tensor
    """Rows a query."""
    noise: Tensor
    """For each query, about how likely its label is to be wrong. A label that seems less likely teaches little."""
    item: Tensor
    pair: Tensor
    right: Tensor
    """Whether each row is a right answer."""

    @classmethod
    def joined(cls, parts: list[tuple[np.ndarray, ...]]) -> Self:
        return cls(*(torch.from_numpy(np.concatenate(columns)) for columns in zip(*parts, strict=True)))

    def sample(self, count: int) -> "Queries":
        return self.some(torch.randint(len(self.counts), (count,)))

    def some(self, chosen: Tensor) -> "Queries":
        counts, starts = self.counts[chosen], (self.counts.cumsum(0) - self.counts)[chosen]
        rows = (starts - counts.cumsum(0) + counts).repeat_interleave(counts) + torch.arange(int(counts.sum()))
        return Queries(
            *(own.index_select(0, chosen) for own in self[:3]), *(own.index_select(0, rows) for own in self[3:])
        )


class Input(nn.Linear):
    """A first layer, whose features are standardised by way of its weights."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__(sample.shape[1], WIDTH)
        self.mean, self.spread = sample.float().mean(0), sample.float().std(0).clamp(min=0.3)
        self.weight.data *= 0.6

    def folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight / self.spread
        return weight, self.bias - weight @ self.mean

    def forward(self, features: Tensor) -> Tensor:
        features = features.float()
        if self.training:  # a few masks are drawn and shared among the rows, as drawing is slow
            masks = (torch.rand(MASKS, len(self.mean)) > DROPOUT) / (1 - DROPOUT)
            features = torch.lerp(self.mean, features, masks.index_select(0, torch.randint(MASKS, (len(features),))))
        return nn.functional.linear(features, *self.folded())


class Ranker(nn.Module):
    def __init__(self, sample: Queries) -> None:
        super().__init__()
        self.query, self.item, self.pair = (Input(getattr(sample, part)) for part in PARTS)
        self.second, self.third = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.rivals, self.score = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, 1)

    def losses(self, batch: Queries) -> Tensor:
        """For each query, minus the log of the probability of any right answer."""
        owners = torch.arange(len(batch.counts)).repeat_interleave(batch.counts)
        own = self.query(batch.query).index_select(0, owners) + self.item(batch.item) + self.pair(batch.pair)
        own = self.second(own.relu()).relu()
        rivals = self.rivals(torch.segment_reduce(own, "max", lengths=batch.counts)).index_select(0, owners)
        scores = self.score((self.third(own) + rivals).relu())[:, 0]
        odds = (scores - torch.segment_reduce(scores.detach(), "max", lengths=batch.counts)[owners]).exp()
        right, total = (torch.segment_reduce(part, "sum", lengths=batch.counts) for part in (odds * batch.right, odds))
        return -(right / total + batch.noise).log()

    @torch.no_grad()
    def hardest(self, queries: Queries) -> Queries:
        parts = torch.arange(len(queries.counts)).split(500)
        losses = torch.cat([self.losses(queries.some(part)) for part in parts])
        return queries.some(losses.topk(int(HARD_SHARE * len(losses)) + 1).indices)

    def trained(self, sets: list[tuple[Queries, int]], steps: int, rate: float) -> "Ranker":
        """A copy that has been trained on so many queries a step from each set."""
        model = deepcopy(self).train()
        optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
        for _ in range(steps):
            optimiser.zero_grad()
            parts = (own.sample(count) for own, count in sets)
            model.losses(Queries(*map(torch.cat, zip(*parts, strict=True)))).mean().backward()
            optimiser.step()
            schedule.step()
        return model.eval()

    def weights(self, task: str) -> dict[str, np.ndarray]:
        """Its weights for NumPy, which multiplies by them from the right."""
        stored = {}
        for name, layer in self.named_children():
            weight, bias = layer.folded() if name in PARTS else (layer.weight, layer.bias)
            stored |= {f"{task}.{name}.weight": weight.T.contiguous(), f"{task}.{name}.bias": bias}
        return {name: values.detach().numpy() for name, values in stored.items()}
