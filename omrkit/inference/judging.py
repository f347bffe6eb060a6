"""A second opinion on doubtful places, from a model's judge."""

import numpy as np

from omrkit.geometry import Floats
from omrkit.inference.candidates import FAINTEST_SCORE, Candidates
from omrkit.inference.contract import logit, presence_logit, sigmoid
from omrkit.inference.fellows import support
from omrkit.inference.model import Model
from omrkit.inference.portraits import portraits
from omrkit.reading.page import SourcePage

WORTH_JUDGING = 0.25  # the least strength, for a place with no fellows
SURE, SURE_STATE = 0.97, 0.05  # the least strength, and the most that the other state may score
MOST_JUDGED = 1000  # more than a page has boxes, and a bound on what an untrained model costs
AT_ONCE = 32
# The judge is taught on what the first look gets wrong, so alone it would overrule it too often.
JUDGE_WEIGHT, FIRST_WEIGHT, FIRST_STATE_WEIGHT = 0.62, 0.55, 0.75  # of their logits
EVEN_ODDS = 1.2  # the first look's logit at which a place is a box as often as not


def judged(page: SourcePage, model: Model, found: Candidates) -> Candidates:
    """The same places, the doubtful ones with the two networks' joint scores."""
    worth_it = (found.strength >= WORTH_JUDGING) | (support(found) > 0)
    doubtful = np.flatnonzero(worth_it & ((found.strength < SURE) | (found.scores.min(1) > SURE_STATE)))
    chosen = doubtful[np.argsort(-found.strength[doubtful])[:MOST_JUDGED]]
    scores = found.scores.copy()
    scores[chosen] = joint_scores(page, model, found[chosen])
    return Candidates(found.boxes, scores)


def joint_scores(page: SourcePage, model: Model, found: Candidates, prior: float = 0.0) -> Floats:
    """`prior` is a logit in favour of a box at each place."""
    first = np.where(found.strength[:, None], found.scores, FAINTEST_SCORE / 2)
    batches = (portraits(page, found.boxes[start : start + AT_ONCE]) for start in range(0, len(found), AT_ONCE))
    checked, unchecked, nothing = np.concatenate([np.empty((0, 3)), *map(model.judge, batches)]).T
    presence = sigmoid(
        JUDGE_WEIGHT * (np.logaddexp(checked, unchecked) - nothing)
        + FIRST_WEIGHT * (presence_logit(first) - EVEN_ODDS)
        + prior
    )
    leaning = logit(first[:, 0] / first.sum(1))
    state = sigmoid(JUDGE_WEIGHT * (checked - unchecked) + FIRST_STATE_WEIGHT * leaning)
    return presence[:, None] * np.stack([state, 1 - state], axis=1)
