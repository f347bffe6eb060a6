"""The learning rate, as a share of its peak, at each point of a run."""

import math

from omrkit.training.settings import ScheduleName

WARM_UP = 0.03  # of the run
ONE_CYCLE_RISE = 0.3  # of the run
ONE_CYCLE_START = 0.04  # of the peak
FINAL_RATE = 0.01  # of the peak
MIN_WARM_UP = 20  # steps: Adam's first steps are full-sized whatever the gradient, and would spoil good weights


def rate_share(schedule: ScheduleName, progress: float, step: int) -> float:
    """`progress` runs from 0 to 1, by the clock or by steps."""
    rise = WARM_UP if schedule == "cosine" else ONE_CYCLE_RISE
    if progress >= rise:
        share = _eased(1.0, FINAL_RATE, min((progress - rise) / (1 - rise), 1.0))
    elif schedule == "cosine":
        share = max(progress / rise, FINAL_RATE)
    else:
        share = _eased(ONE_CYCLE_START, 1.0, progress / rise)
    return min(share, (step + 1) / MIN_WARM_UP)


def _eased(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2
