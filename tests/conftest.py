from pathlib import Path

import pytest
from hypothesis import settings

import omrkit

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="session")
def detector():
    return omrkit.Detector()
