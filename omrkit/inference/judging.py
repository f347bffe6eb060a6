"""A second opinion on doubtful places, from a model's judge."""

import numpy as np
from numpy.typing import NDArray

from omrkit.geometry import Floats
from omrkit.inference.candidates import FAINTEST_SCORE, Candidates
from omrkit.inference.contract import logit, presence_logit, sigmoid
from omrkit.inference.fellows import support
from omrkit.inference.model import Model
from omrkit.inference.portraits import portraits
from omrkit.reading.page import SourcePage

SURE, SURE_STATE = 0.95, 0.1  # the least strength, and the most that the other state may score
ROUNDS, MOST_JUDGED = 2, 600  # in a round: more than a page has boxes, and a bound on what an untrained model costs
AT_ONCE = 32
OPEN_FROM, OPEN_BELOW = 0.1, 0.95  # a joint strength, and the better state's score, between which it looks again
# The judge is taught on what the first look gets wrong, so alone it would overrule it too often.
JUDGE_WEIGHT, FIRST_WEIGHT, FIRST_STATE_WEIGHT = 0.9, 0.5, 0.75  # of their logits
EVEN_ODDS = 1.2  # the first look's logit at which a place is a box as often as not


def judged(page: SourcePage, model: Model, found: Candidates, likely: NDArray[np.bool_]) -> Candidates:
    """The same places, the doubtful ones with the two networks' joint scores.

    A place that is not `likely` is judged only if it has fellows, which the judging of others may bring.
    """
    waiting = (found.strength < SURE) | (found.scores.min(1) > SURE_STATE)
    for _ in range(ROUNDS):
        doubtful = np.flatnonzero(waiting & (likely | (support(found) > 0)))
        if not len(doubtful):
            break
        chosen, scores = doubtful[np.argsort(-found.strength[doubtful])[:MOST_JUDGED]], found.scores.copy()
        scores[chosen], waiting[chosen] = joint_scores(page, model, found[chosen]), False
        found = Candidates(found.boxes, scores)
    return found


def joint_scores(page: SourcePage, model: Model, found: Candidates, prior: float = 0.0) -> Floats:
    """`prior` is a logit in favour of a box at each place."""
    scores = np.where(found.strength[:, None], found.scores, FAINTEST_SCORE / 2)
    for start in range(0, len(found), AT_ONCE):
        batch = slice(start, start + AT_ONCE)
        first, pictures = scores[batch], portraits(page, found.boxes[batch])
        verdicts = model.judge(pictures)
        joint = _joined(first, verdicts, prior)
        if (still_open := (joint.sum(1) > OPEN_FROM) & (joint.max(1) < OPEN_BELOW)).any():
            # The judge errs differently each way up, and nothing says which way up the page is.
            turned = [model.judge(np.rot90(pictures[still_open], turns, (2, 3)).copy()) for turns in (1, 2, 3)]
            verdicts[still_open] = np.mean([verdicts[still_open], *turned], axis=0)
        scores[batch] = _joined(first, verdicts, prior)
    return scores


def _joined(first: Floats, verdicts: Floats, prior: float) -> Floats:
    checked, unchecked, nothing = verdicts.T
    presence = sigmoid(
        JUDGE_WEIGHT * (np.logaddexp(checked, unchecked) - nothing)
        + FIRST_WEIGHT * (presence_logit(first) - EVEN_ODDS)
        + prior
    )
    leaning = logit(first[:, 0] / first.sum(1))
    state = sigmoid(JUDGE_WEIGHT * (checked - unchecked) + FIRST_STATE_WEIGHT * leaning)
    return presence[:, None] * np.stack([state, 1 - state], axis=1)
