"""The context stage: each candidate in the light of its neighbours and of its whole page.

Only the page tells a chosen ■ beside □ from a bullet, or a shaded bubble from a timing mark.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from omrkit.training.candidates import Candidates

WIDTH = 96  # channels
BLOCKS = 3
NEIGHBOURS = 14  # the nearest candidates, itself among them
EDGE_WIDTH = 24  # channels that describe where a neighbour lies
MESSAGE_WIDTH = 64  # channels
SLOTS = 16  # kinds of candidate that a page is summed up as
FAR = 1e9  # px squared: the distance to a candidate of another image
FADE = 4  # a neighbour fades out over the last 1 / FADE of the squared distance to the first that is left out


class Neighbourhood(NamedTuple):
    others: Tensor  # int64 [N, K]
    weights: Tensor  # [N, K]
    edges: Tensor  # [N, K, EDGE_WIDTH]
    in_image: Tensor  # [N, B], one-hot


def nearest(found: Candidates, in_image: Tensor) -> tuple[Tensor, Tensor]:
    """Each candidate's neighbours [N, K] and their weights [N, K]. `in_image` [N, B] is one-hot.

    A weight reaches 0 at the edge of the neighbourhood, so it does not matter which of equally far ones is taken.
    """
    points = found.centres
    # One product gives the squared distances, less a constant in each row, with no other [N, N] table.
    rows = torch.cat([-2 * points, torch.ones_like(points[:, :1]), in_image], dim=1)
    columns = torch.cat([points, (points * points).sum(1, keepdim=True), FAR * (1 - in_image)], dim=1)
    spare = NEIGHBOURS + 1  # for a page with fewer candidates than that
    nobody = torch.cat([points.new_zeros(spare, 2), points.new_full((spare, 1), FAR)], dim=1)
    columns = torch.cat([columns, torch.cat([nobody, 0 * in_image[:1].expand(spare, -1)], dim=1)])
    ranks, others = (rows @ columns.T).topk(spare, largest=False)
    absent = ranks > FAR / 2
    others = torch.where(absent, 0, others)
    steps = points[others] - points[:, None]
    squares = torch.where(absent, FAR, (steps * steps).sum(2))
    weights = (FADE * (1 - squares[:, :-1] / squares[:, -1:].clamp(1))).clamp(0, 1)
    return others[:, :-1], weights


def _edge_features(found: Candidates, others: Tensor) -> Tensor:
    """[N, K, 9]: each neighbour's offset in box sides, its size against this one's, and how far out of line it is."""
    steps = (found.centres[others] - found.centres[:, None]) / found.sizes[:, None]
    apart, log_sizes = steps.abs(), found.sizes.log()
    growth = 2 * (log_sizes[others] - log_sizes[:, None])
    out_of_line = torch.minimum(apart[..., :1], apart[..., 1:])
    return torch.cat([steps / (1 + apart), (1 + apart).log(), growth, growth.abs(), (2 * out_of_line).tanh()], dim=2)


class Block(nn.Module):
    """An edge convolution over the neighbours, attention to the page's slots, and a perceptron."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.own, self.other = nn.Linear(WIDTH, MESSAGE_WIDTH), nn.Linear(WIDTH, MESSAGE_WIDTH, bias=False)
        self.edge = nn.Linear(EDGE_WIDTH, MESSAGE_WIDTH, bias=False)
        self.key, self.query = nn.Linear(WIDTH, SLOTS), nn.Linear(WIDTH, SLOTS)
        self.update = nn.Sequential(
            nn.Linear(2 * WIDTH + MESSAGE_WIDTH + SLOTS, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, states: Tensor, others: Tensor, weights: Tensor, edges: Tensor, in_image: Tensor) -> Tensor:
        x = self.norm(states)  # [N, WIDTH]
        messages = (functional.embedding(others, self.other(x)) + self.edge(edges) + self.own(x)[:, None]).relu()
        local = (weights[:, None] @ messages)[:, 0] / 4
        keys, queries = (
            (in_image[:, :, None] * layer(x).softmax(1)[:, None]).flatten(1) for layer in (self.key, self.query)
        )
        counts = keys.sum(0)[:, None]  # [B * SLOTS, 1]
        # Means and saturating counts, so that a whole page looks like the crops that were trained on.
        page = queries @ (keys.T @ x / (counts + 1))
        plenty = in_image @ (counts / (counts + 2)).reshape(-1, SLOTS)
        return states + self.update(torch.cat([x, local, page, plenty], dim=1))


def class_head() -> nn.Sequential:
    """From states to logits [N, 3]: checked, unchecked, no box."""
    return nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3))


class Context(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, WIDTH)
        self.edges = nn.Sequential(nn.Linear(9, EDGE_WIDTH), nn.ReLU())
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.classes = class_head()

    def forward(self, embeddings: Tensor, found: Candidates, batch: int) -> tuple[Tensor, Tensor, Neighbourhood]:
        """From embeddings [N, inputs] to logits [N, 3], the states [N, WIDTH] behind them, and who was heard."""
        with torch.autocast(embeddings.device.type, enabled=False):
            in_image = (found.images[:, None] == torch.arange(batch, device=embeddings.device)).float()
            others, weights = nearest(found, in_image)
            around = Neighbourhood(others, weights, self.edges(_edge_features(found, others)), in_image)
            states = self.project(embeddings.float())
            for block in self.blocks:
                states = block(states, *around)
            return self.classes(states), states, around
