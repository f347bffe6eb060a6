import os
from pathlib import Path

import pytest
from hypothesis import settings

import omrkit

if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core, and torch's spare threads would spin on it
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="session")
def detector():
    return omrkit.Detector()
