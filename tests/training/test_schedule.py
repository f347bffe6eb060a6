import pytest
from hypothesis import given
from hypothesis import strategies as st

from omrkit.training.schedule import rate_share


@pytest.mark.parametrize(
    ("schedule", "progress", "share"),
    [
        ("cosine", 0.015, 0.5),
        ("cosine", 0.03, 1),
        ("cosine", 0.515, 0.505),
        ("cosine", 1, 0.01),
        ("one-cycle", 0, 0.04),
        ("one-cycle", 0.15, 0.52),
        ("one-cycle", 0.3, 1),
        ("one-cycle", 1, 0.01),
    ],
)
def test_the_rate_at_known_points(schedule, progress, share):
    assert rate_share(schedule, progress, step=1000) == pytest.approx(share)


@given(st.sampled_from(["cosine", "one-cycle"]), st.floats(0, 1), st.integers(0, 100))
def test_a_short_run_still_warms_up_and_never_stands_still(schedule, progress, step):
    assert 0 < rate_share(schedule, progress, step) <= min(1, (step + 1) / 20)
